import json
import os
import random
import struct
from unittest.mock import Mock

import huggingface_hub
import ml_dtypes
import numpy as np
import pytest
import safetensors
from safetensors.numpy import save_file

from opkiln.errors import InputError, UsageError
from opkiln.validation import Ineligible
from opkiln.validation.inputs import find_tensors

WEIGHT = np.arange(12).reshape(3, 4).astype(ml_dtypes.bfloat16)


def refusal(source, kind=InputError):
    with pytest.raises(kind) as caught:
        find_tensors(str(source))
    return str(caught.value)


def write_safetensors(file, entry, data):
    header = json.dumps({"w": entry}).encode()
    file.write_bytes(struct.pack("<Q", len(header)) + header + data)
    return file


@pytest.fixture
def sharded(tmp_path):
    save_file({"a": WEIGHT}, tmp_path / "model-1.safetensors")
    save_file({"b": np.ones(2, np.int64)}, tmp_path / "model-2.safetensors")
    index = {"weight_map": {"a": "model-1.safetensors", "b": "model-2.safetensors"}}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps(index), encoding="utf-8-sig")
    return tmp_path


def test_a_folder_gives_every_tensor(sharded):
    (sharded / "子 folder").mkdir()
    np.save(sharded / "子 folder" / "c.npy", np.float32(1))
    (sharded / "._model-1.safetensors").write_text("a hidden file")
    tensors = find_tensors(str(sharded))
    assert [(t.name, t.dtype, t.shape) for t in tensors] == [
        ("a", "bfloat16", (3, 4)),
        ("b", "int64", (2,)),
        ("c", "float32", ()),
    ]
    assert (tensors[0].read().dtype, tensors[0].read().tobytes()) == (WEIGHT.dtype, WEIGHT.tobytes())


def test_a_model_name_is_fetched_and_a_missing_file_is_not(sharded, monkeypatch):
    def download(name, allow_patterns):
        if name != "owner/model-1.5":
            raise OSError("404 Not Found\nand much more")
        return str(sharded)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert [tensor.name for tensor in find_tensors("owner/model-1.5")] == ["a", "b"]
    assert refusal("owner/typo", UsageError) == (
        "--input owner/typo is not a file or folder, and no such model can be fetched: 404 Not Found"
    )
    for path in ("weights/w.npy", "./weights", "a/b/c", ""):
        assert refusal(path, UsageError) == f"--input {path}: there is no such file or folder"


def test_an_index_must_tell_the_truth(sharded):
    index = sharded / "model.safetensors.index.json"
    save_file({"other": WEIGHT}, sharded / "model-2.safetensors")
    assert refusal(sharded) == f"{index} lists the tensor 'b' in 'model-2.safetensors', which does not hold it"
    (sharded / "model-2.safetensors").unlink()
    assert refusal(sharded) == f"{index} lists the shard 'model-2.safetensors', which is not in the folder"
    index.write_text("[]")
    assert refusal(sharded) == f"{index} is not an index of shards: Expected `object`, got `array`"


def test_other_things_are_refused(tmp_path):
    assert refusal(tmp_path) == f"--input {tmp_path} holds no .safetensors or .npy file"
    (tmp_path / "model.bin").touch()
    os.mkfifo(tmp_path / "pipe.npy")
    for file in tmp_path.iterdir():
        assert refusal(file, UsageError) == f"--input {file} is not a .safetensors or .npy file"


@pytest.mark.parametrize("shape", [(3, 4), (0, 4)])
def test_npy_comes_contiguous_and_in_native_order(tmp_path, shape):
    values = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    np.save(tmp_path / "w.npy", np.asfortranarray(values.astype(">f4")))
    tensor = find_tensors(str(tmp_path / "w.npy"))[0].read()
    assert (tensor.dtype, tensor.shape, tensor.flags.c_contiguous) == (values.dtype, shape, True)
    assert tensor.tobytes() == values.tobytes()


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ((5,), "it is shorter than its header's shape and dtype need"),
        ((1 << 50,), "it is shorter than its header's shape and dtype need"),
        ((3,), "its header's shape and dtype need 140 bytes"),
    ],
)
def test_a_lying_npy_is_refused(tmp_path, shape, cause):
    file = tmp_path / "w.npy"
    with file.open("wb") as stream:
        np.lib.format.write_array_header_1_0(stream, {"descr": "<f4", "fortran_order": False, "shape": shape})
        stream.write(bytes(16))
    assert refusal(file) == f"{file} (144 bytes) is not a valid .npy file: {cause}"


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "w.npy", np.array([{}]))
    assert "Python objects in dtype" in refusal(tmp_path / "w.npy")


@pytest.mark.parametrize(
    ("shape", "offsets"), [([8], [0, 32]), ([1 << 40], [0, 4 << 40]), ([1 << 62, 8], [0, 16]), ([5], [0, 16])]
)
def test_a_lying_safetensors_file_is_refused(tmp_path, shape, offsets):
    entry = {"dtype": "F32", "shape": shape, "data_offsets": offsets}
    file = write_safetensors(tmp_path / "w.safetensors", entry, bytes(16))
    assert refusal(file).startswith(f"{file} ({file.stat().st_size} bytes) is not a valid .safetensors file: ")


def test_a_dtype_that_cannot_be_read_is_ineligible(tmp_path):
    entry = {"dtype": "F8_E4M3", "shape": [4], "data_offsets": [0, 4]}
    (tensor,) = find_tensors(str(write_safetensors(tmp_path / "w.safetensors", entry, bytes(4))))
    with pytest.raises(Ineligible, match=r"^safetensors cannot read F8_E4M3 into NumPy$"):
        tensor.read()


@pytest.mark.parametrize("name", ["w.npy", "w.safetensors"])
def test_damage_gives_a_refusal_or_a_tensor(tmp_path, name):
    file = tmp_path / name
    values = np.ones((2, 3), np.float16)
    np.save(file, values) if name == "w.npy" else save_file({"w": values}, file)
    whole = file.read_bytes()
    for length in range(len(whole)):
        file.write_bytes(whole[:length])
        assert "is not a valid" in refusal(file)
    rng = random.Random(2)
    for _ in range(400):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] = rng.choice(b"\x00\xff-019(['\",OV")
        file.write_bytes(damaged)
        try:
            tensors = [tensor.read() for tensor in find_tensors(str(file))]
        except InputError:
            continue
        assert [tensor.nbytes for tensor in tensors] == [values.nbytes]


@pytest.mark.parametrize(("mapped_bytes", "openings"), [(1 << 20, 1), (40, 10)])
def test_the_header_is_not_read_again_for_each_small_tensor(tmp_path, monkeypatch, mapped_bytes, openings):
    save_file({f"t{i:02}": np.full(1, i, np.int32) for i in range(100)}, tmp_path / "many.safetensors")
    tensors = find_tensors(str(tmp_path))
    safe_open = Mock(wraps=safetensors.safe_open)
    monkeypatch.setattr(safetensors, "safe_open", safe_open)
    monkeypatch.setattr("opkiln.validation.inputs._MAPPED_BYTES", mapped_bytes)
    assert [tensor.read().item() for tensor in tensors] == list(range(100))
    assert safe_open.call_count == openings
