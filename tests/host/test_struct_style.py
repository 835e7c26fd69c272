"""A plain struct as tiling data, and all that tiling can see: tensors, attributes and the platform."""

import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from opkiln import TensorSpec, TilingError

X = TensorSpec((4, 6), "float32")
SIZES = np.array([7, -9], np.int32)
KIB = 1024


def test_every_kind_of_field_by_name(ops):
    fields = ops.struct_style.tiling(X, None, SIZES, [TensorSpec(11, "float32")]).fields
    del fields["platform"]
    assert fields == {
        "inputs": 3,
        "attrs": {
            "flag": True,
            "count": -3,
            "scale": 0.25,
            "labelStart": ord("s"),
            "lastFlag": True,
            "lastAxis": 5,
            "weight": 2.5,
            "groups": [[1, 0], [2, 3]],
        },
        "sizes": [7, -9],
        "extras": [{"elements": 11}, {"elements": -1}],
        "hasBias": 0,
        "minusTwo": -2,
        "seesValuesOfX": False,
        "one": 1.0,
        "oneAsBits": 0x3F800000,
        "secondInputElements": 2,
        "neverSet": 0,
    }


def test_plain_indexes_count_only_the_inputs_that_are_given(ops):
    fields = ops.struct_style.tiling(X, TensorSpec(6, "float32"), SIZES.astype(np.int64), [X, X]).fields
    assert [fields[name] for name in ("inputs", "hasBias", "secondInputElements", "sizes")] == [5, 1, 6, [7, -9]]


def test_launch_settings(ops):
    tiling = ops.struct_style.tiling(X, None, SIZES, [])
    assert (tiling.key, tiling.blocks, tiling.schedule_mode, tiling.local_memory_bytes) == (2**63, 72, 1, 4096)
    assert tiling.workspace_bytes == 16 * KIB * KIB + 96


def test_an_output_that_follows_an_input_needs_no_inference(ops):
    x = TensorSpec((3, 1, 2), "float16")
    assert ops.struct_style.tiling(x, None, SIZES, []).outputs == (x,)


@pytest.mark.parametrize(
    ("options", "dtype", "expected"),
    [
        ({}, "float32", ("Ascend950", 3510, 72, 36, 248 * KIB, 512 * KIB)),
        ({"aiv_cores": 5, "ub_bytes": 20 * KIB}, "float32", ("Ascend950", 3510, 5, 36, 20 * KIB, 512 * KIB)),
        ({"soc": "Ascend910B4"}, "bfloat16", ("Ascend910B", 2201, 40, 20, 192 * KIB - 256, 512 * KIB - 256)),
        (
            {"soc": Path(__file__).parents[1] / "soc/platform.ini"},
            "float16",
            ("Ascend950", 3510, 6, 3, 128 * KIB, 256 * KIB),
        ),
    ],
)
def test_platform_queries(ops, options, dtype, expected):
    seen = ops.struct_style.using(**options).tiling(TensorSpec(4, dtype), None, SIZES, []).fields["platform"]
    family = bytes(seen["family"]).rstrip(b"\0").decode()
    assert (family, *(seen[name] for name in ("arch", "vectorCores", "cubeCores", "ub", "l1"))) == expected
    assert seen["ubAfterReserving"] == seen["ub"] - 16 * KIB


def test_tiling_parse_can_refuse(ops):
    with pytest.raises(TilingError, match=r"^13 cores cannot be split$"):
        ops.struct_style.using(aiv_cores=13).tiling(X, None, SIZES, [])


@pytest.mark.parametrize(
    ("level", "logged"), [("0", r"\[DEBUG\] \S*struct_style_tiling\.cpp:\d+: tiled 2 inputs\n"), ("1", "")]
)
def test_the_environment_sets_the_log_level(ops, level, logged):
    done = subprocess.run(
        [sys.executable, "-c", "import pickle, sys; op, *inputs = pickle.load(sys.stdin.buffer); op.tiling(*inputs)"],
        input=pickle.dumps([ops.struct_style, X, None, SIZES, []]),
        env={**os.environ, "ASCEND_GLOBAL_LOG_LEVEL": level},
        capture_output=True,
        check=True,
    )
    assert re.fullmatch(logged, done.stderr.decode())
