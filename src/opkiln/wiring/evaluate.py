"""Has CMake evaluate a folder's files against the functions in cmake/, and keeps what it found."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec.structs import asdict

from opkiln.codegen import digest, write_if_changed
from opkiln.errors import BuildError

Records = dict[str, list[str]]

_HARNESS = Path(__file__).parent / "cmake"
_CACHE = "evaluation.json"
_ENTRIES = ("CMakeLists.txt", "op_kernel/CMakeLists.txt", "tests/ut/op_kernel/CMakeLists.txt")


class _Evaluation(msgspec.Struct):
    watched: list[str]
    stamp: str
    records: Records


def has_cmake_files(folder: Path) -> bool:
    return any((folder / entry).is_file() for entry in _ENTRIES)


def recall(root: Path, out: Path) -> Records | None:
    """What `evaluate` last found, if that still holds."""
    try:
        earlier = msgspec.convert(json.loads((out / _CACHE).read_bytes()), _Evaluation)
    except (FileNotFoundError, ValueError, msgspec.ValidationError):
        return None
    return earlier.records if earlier.stamp == _stamp(root, earlier.watched) else None


def evaluate(root: Path, folder: Path, soc_name: str, out: Path) -> Records:
    """`out` is CMake's binary folder, where tests' links and copies go."""
    records = _run_cmake(root, folder, soc_name, out)
    # A folder's time changes with its list of files, which is all that a glob sees.
    folders = [parent for part in ("op_host", "op_kernel", "tests") for parent, _, _ in os.walk(folder / part)]
    watched = [*records.pop("watched", ()), *_files_read(out), str(folder), *folders]
    # msgspec cannot write a file name that is not UTF-8.
    write_if_changed(out / _CACHE, json.dumps(asdict(_Evaluation(watched, _stamp(root, watched), records))))
    return records


def _stamp(root: Path, paths: Iterable[str]) -> str:
    statuses = [os.stat(path) if os.access(path, os.F_OK) else None for path in paths]  # noqa: PTH116
    return digest(str(root), [status and (status.st_size, status.st_mtime_ns) for status in statuses])


def _run_cmake(root: Path, folder: Path, soc_name: str, out: Path) -> Records:
    import cmake
    import ninja

    shutil.rmtree(out, ignore_errors=True)
    write_if_changed(out / ".cmake/api/v1/query/cmakeFiles-v1", "")
    command = [f"{cmake.CMAKE_BIN_DIR}/cmake", f"-S{_HARNESS}", f"-B{out}", "-GNinja", "-Wno-dev", "-Wno-deprecated"]
    command += [f"-DCMAKE_MAKE_PROGRAM={Path(ninja.BIN_DIR, 'ninja')}", "-DCMAKE_SUPPRESS_REGENERATION=ON"]
    command += [f"-DOPKILN_ROOT={root}", f"-DOPKILN_FOLDER={folder}", f"-DASCEND_COMPUTE_UNIT={soc_name}"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        first_error = re.search(r"CMake Error.*?(?=\nCall Stack|\n\n\S|\Z)", done.stderr, re.DOTALL)
        cause = (first_error[0] if first_error else done.stderr).strip()
        raise BuildError(f"the CMake files of {folder} cannot be evaluated:\n{cause}")
    records: Records = {}
    for record in os.fsdecode((out / "records").read_bytes()).split("\x1e")[:-1]:
        key, _, value = record.partition("\x1f")
        records.setdefault(key, []).append(value)
    return records


def _files_read(out: Path) -> list[str]:
    (reply,) = (out / ".cmake/api/v1/reply").glob("cmakeFiles-*.json")
    inputs = msgspec.json.decode(reply.read_bytes())["inputs"]
    return [str(_HARNESS / file["path"]) for file in inputs if not (file.get("isCMake") or file.get("isGenerated"))]
