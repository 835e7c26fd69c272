"""Tiling data declared with macros, functions set on the OpDef, and the words with which host code fails."""

import struct

import pytest

from opkiln import TensorSpec, TilingError

X = TensorSpec((2, 3, 5), "float32")


def test_fields_by_name(ops):
    assert ops.macro_style.tiling(X).fields == {
        "rank": 3,
        "elements": 30,
        "scale": 0.5,
        "window": {"width": 65535, "pads": [-1, 2]},
        "dims": [2, 3, 5],
    }


def test_fields_align_to_their_size_and_classes_to_eight_bytes(ops):
    assert ops.macro_style.tiling(X).data == struct.pack("<B7x q f4x H2h2x 3I4x", 3, 30, 0.5, 65535, -1, 2, 2, 3, 5)


def test_what_tiling_leaves_unset_is_zero(ops):
    tiling = ops.macro_style.tiling(X)
    assert (tiling.key, tiling.workspace_bytes, tiling.schedule_mode, tiling.local_memory_bytes) == (0, 0, 0, 0)


def test_appended_bytes_take_the_class_of_their_key(ops):
    tiling = ops.macro_style.tiling(X, fault="keyed")
    assert (tiling.key, tiling.fields) == (7, {"word": 77})


def test_shape_inference_sizes_the_output(ops):
    assert ops.macro_style.tiling(X).outputs == (TensorSpec(30, "float32"),)


FAULTS = {
    "log": "first: 100% of 输入\nsecond",
    "long": "x" * 5000,
    "null": "absent is nullptr",
    "dtype": "invalid dtype of x: found DT_FLOAT, needed DT_INT8",
    "shape": "invalid shape of x: found [2, 3, 5]. It must be square",
    "silent": "the operator's tiling returned 0xffffffff and logged no reason",
    "exception": "the operator's host code threw an exception: no such tile",
    "throw_int": "the operator's host code threw something other than a std::exception",
    "no_room": "the tiling data optiling::MacroTiling has 48 bytes; SaveToBuffer was given room for 8",
    "no_size": "tiling saved optiling::MacroTiling but left the data's size 0; call SetDataSize(48)",
    "oversize": "the tiling data has 49 bytes; optiling::MacroTiling declares 48",
    "keyed_oversize": "the tiling data has 48 bytes; optiling::KeyedTiling declares 8",
    "workspace": f"workspace 0 has {2**64 - 32} bytes, which takes the total past 2^63 - 1",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failure_has_its_own_text_and_spoils_no_later_call(ops, fault):
    with pytest.raises(TilingError) as caught:
        ops.macro_style.tiling(X, fault=fault)
    assert str(caught.value) == FAULTS[fault]
    assert ops.macro_style.tiling(X).blocks == 1
