"""The tensors that `--input` names. Headers are checked at once; data is read one tensor at a time."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (registers bfloat16 with NumPy)
import msgspec
import numpy as np
from numpy.typing import NDArray

from opkiln.errors import InputError, UsageError
from opkiln.validation.cases import Ineligible

_SUFFIXES = (".safetensors", ".npy")
_INDEX_PATTERN = "*.safetensors.index.json"
_INDEX_LIMIT_BYTES = 100_000_000  # safetensors' own limit for a header
_MAPPED_BYTES = 32 << 20
_MODEL_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)
# The dtypes that safetensors hands to NumPy.
_SAFETENSORS_DTYPES = {"BOOL": "bool", "BF16": "bfloat16", "C64": "complex64"} | {
    f"{kind[0].upper()}{bits}": f"{kind}{bits}"
    for kind, widths in (("float", (16, 32, 64)), ("int", (8, 16, 32, 64)), ("uint", (8, 16, 32, 64)))
    for bits in widths
}


@dataclass(frozen=True)
class StoredTensor:
    name: str
    file: Path
    dtype: str
    shape: tuple[int, ...]
    read: Callable[[], NDArray[Any]]
    """Gives a contiguous copy in native byte order, or raises Ineligible."""


class _ShardIndex(msgspec.Struct):
    weight_map: dict[str, str]


def find_tensors(source: str) -> list[StoredTensor]:
    """`source` is a file, a folder or, if there is no such path, the name of a Hugging Face model."""
    path = Path(source)
    try:
        if not (source and path.exists()):
            if path.suffix.lower() in _SUFFIXES or not _MODEL_NAME.fullmatch(source):
                raise UsageError(f"--input {source}: there is no such file or folder")
            path = _download(source)
        return _read_folder(path, source) if path.is_dir() else _read_file(path)
    except OSError as error:
        raise InputError(f"--input {source} cannot be read: {error}") from None


def _require(module: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise UsageError(f"{purpose} needs the package {module}: pip install 'opkiln[models]'") from None


def _download(name: str) -> Path:
    hub = _require("huggingface_hub", f"--input {name} is not a file or folder, and fetching it as a model")
    try:
        return Path(hub.snapshot_download(name, allow_patterns=["*.safetensors", _INDEX_PATTERN]))
    except Exception as error:  # the classes depend on the client's version and its HTTP library
        cause = str(error).strip().partition("\n")[0]
        raise UsageError(f"--input {name} is not a file or folder, and no such model can be fetched: {cause}") from None


def _read_folder(folder: Path, source: str) -> list[StoredTensor]:
    visible = [file for file in sorted(folder.rglob("*")) if "/." not in f"/{file.relative_to(folder)}"]
    files = {file: _read_file(file) for file in visible if file.suffix.lower() in _SUFFIXES and not file.is_dir()}
    for index in visible:
        if index.match(_INDEX_PATTERN):
            _check_shards(index, files)
    if not files:
        raise InputError(f"--input {source} holds no .safetensors or .npy file")
    return [tensor for tensors in files.values() for tensor in tensors]


def _check_shards(index: Path, files: dict[Path, list[StoredTensor]]) -> None:
    """A model that lacks a shard must not pass as validated."""
    if not index.is_file() or index.stat().st_size > _INDEX_LIMIT_BYTES:
        raise InputError(f"{index} is not a file of at most {_INDEX_LIMIT_BYTES} bytes")
    try:
        listed = msgspec.json.decode(index.read_bytes().removeprefix(b"\xef\xbb\xbf"), type=_ShardIndex).weight_map
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise InputError(f"{index} is not an index of shards: {error}") from None
    names = {file: {tensor.name for tensor in tensors} for file, tensors in files.items()}
    for name, shard in listed.items():
        if index.parent / shard not in names:
            raise InputError(f"{index} lists the shard {shard!r}, which is not in the folder")
        if name not in names[index.parent / shard]:
            raise InputError(f"{index} lists the tensor {name!r} in {shard!r}, which does not hold it")


def _read_file(file: Path) -> list[StoredTensor]:
    suffix = file.suffix.lower()
    if suffix not in _SUFFIXES or not file.is_file():
        raise UsageError(f"--input {file} is not a .safetensors or .npy file")
    return [_read_npy(file)] if suffix == ".npy" else list(_read_safetensors(file))


def _damaged(file: Path, cause: object) -> InputError:
    return InputError(f"{file} ({file.stat().st_size} bytes) is not a valid {file.suffix} file: {str(cause)[:300]}")


def _map_npy(file: Path) -> np.memmap[Any, Any]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            mapped: np.memmap[Any, Any] = np.lib.format.open_memmap(file, mode="r")
    except OSError:
        raise
    except Exception as error:  # NumPy evaluates the header as a Python literal, and lets through what that raises
        truncated = "mmap length" in str(error)
        raise _damaged(file, "it is shorter than its header's shape and dtype need" if truncated else error) from None
    if mapped.offset + mapped.nbytes != file.stat().st_size:
        raise _damaged(file, f"its header's shape and dtype need {mapped.offset + mapped.nbytes} bytes")
    return mapped


def _read_npy(file: Path) -> StoredTensor:
    mapped = _map_npy(file)
    native = mapped.dtype.newbyteorder("=")
    return StoredTensor(file.stem, file, native.name, mapped.shape, lambda: np.array(_map_npy(file), native, order="C"))


class _SafetensorsReader:
    """Opening reads the whole header, so it serves many tensors. Not all, since the pages that it maps add up."""

    def __init__(self, safetensors: Any, file: Path, count: int) -> None:
        self._safetensors = safetensors
        self._file = file
        self._count = count
        self._stored: Any = None
        self._read_bytes = 0

    def read(self, index: int, name: str, dtype: str) -> NDArray[Any]:
        try:
            if dtype not in _SAFETENSORS_DTYPES:
                raise Ineligible(f"safetensors cannot read {dtype} into NumPy")
            if self._stored is None:
                self._stored, self._read_bytes = self._safetensors.safe_open(self._file, "numpy"), 0
            tensor: NDArray[Any] = self._stored.get_tensor(name)
            self._read_bytes += tensor.nbytes
            return tensor
        except (self._safetensors.SafetensorError, ValueError) as error:
            raise _damaged(self._file, error) from None
        finally:
            if self._read_bytes >= _MAPPED_BYTES or index + 1 == self._count:
                self._stored = None


def _read_safetensors(file: Path) -> Iterator[StoredTensor]:
    safetensors = _require("safetensors", f"reading {file}")
    try:
        with safetensors.safe_open(file, "numpy") as stored:
            views = {name: stored.get_slice(name) for name in stored.keys()}  # noqa: SIM118 (not a dict)
    except safetensors.SafetensorError as error:
        cause = str(error).removeprefix("Error while deserializing header: ")
        if "not fully covered" in cause:
            cause = "its size is not what its header's offsets add up to; it may be cut short"
        raise _damaged(file, cause) from None
    reader = _SafetensorsReader(safetensors, file, len(views))
    for index, (name, view) in enumerate(views.items()):
        dtype = view.get_dtype()
        shape = tuple(view.get_shape())
        yield StoredTensor(
            name, file, _SAFETENSORS_DTYPES.get(dtype, dtype), shape, partial(reader.read, index, name, dtype)
        )
