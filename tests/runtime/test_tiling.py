"""The OpDef as Python sees it, and calls of host code alone."""

import math
import re

import ml_dtypes
import numpy as np
import pytest
from toolbox import line_of

import opkiln
from opkiln import ABSENT, ArgumentError, TensorSpec, TilingError, UsageError
from opkiln.definition import Attribute, Parameter, snake_case
from opkiln.dtypes import DTYPES
from opkiln.runtime import open_operators

X = TensorSpec((2, 3), "float32")


def test_definition(ops):
    probe = ops.probe.definition
    assert (probe.type, probe.name, probe.combinations) == ("Probe", "probe", 3)
    assert probe.socs == ("ascend950", "ascend910b")
    assert [p.kind for p in probe.inputs] == ["required", "optional", "dynamic", "optional"]
    assert probe.inputs[3] == Parameter("limits", "optional", ("int64",) * 3, (2,) * 3, True, aclnn_form="array")
    assert probe.attrs[:3] == (
        Attribute("count", "int", True),
        Attribute("widen", "bool", False, False),
        Attribute("scale", "float", False, "inf"),
    )
    assert [attr.default for attr in probe.attrs[3:8]] == ['a"""\\', [True], [1, 2], [0.5], [[1], [2, 3]]]
    assert "Outputs:\n    counts (in place): uint8\n" in ops.tally.__doc__


@pytest.mark.parametrize(
    ("op_type", "name"), [("Add", "add"), ("ReduceSumV2", "reduce_sum_v2"), ("LSTMCell", "lstm_cell")]
)
def test_snake_case(op_type, name):
    assert snake_case(op_type) == name


def test_the_dtype_tables_agree(repository):
    table = (repository / "framework_runtime/src/data_types.cpp").read_text()
    rows = re.findall(r'\{(\d+), "(\w+)", (\d+)\}', table)
    assert rows == [(str(dtype.value), dtype.name, str(dtype.bits)) for dtype in DTYPES]
    for dtype in DTYPES:
        if dtype.in_numpy:
            assert np.dtype(getattr(ml_dtypes, dtype.name, dtype.name)).itemsize * 8 == dtype.bits


def test_tiling_needs_no_memory(ops):
    x = TensorSpec((2**20, 2**20), ml_dtypes.bfloat16)
    tiling = ops.probe.using(aiv_cores=5, ub_bytes=4096).tiling(x, x, [x, x], count=1)
    assert (tiling.key, tiling.blocks, tiling.workspace_bytes) == (7, 5, ops.soc.system_workspace_bytes + 64)
    assert [tiling.fields[name] for name in ("elements", "hasBias", "extraCount", "ubBytes")] == [2**40, 1, 2, 4096]
    assert tiling.data[:8] == (2**40).to_bytes(8, "little")
    assert tiling.outputs == (x, [x, x], None)


def test_attributes(ops):
    names = ("count", "widen", "scale", "nameLength", "lastFlag", "lastAxis", "lastWeight", "lastPad")
    defaults = ops.probe.tiling(X, count=-(2**63)).fields
    assert [defaults[name] for name in names] == [-(2**63), 0, math.inf, 5, 1, 2, 0.5, 3]
    given = ops.probe.tiling(
        X,
        count=np.int32(4),
        widen=np.True_,
        scale=2,
        name="权重",
        flags=(True, False),
        axes=np.arange(10),
        weights=[],
        pads=[[], [7, 8]],
    ).fields
    assert [given[name] for name in names] == [4, 1, 2.0, 6, 0, 9, 0.0, 8]


@pytest.mark.parametrize(
    ("name", "value", "needed"),
    [
        ("count", 2.5, "a 64-bit integer"),
        ("count", 2**63, "a 64-bit integer"),
        ("count", True, "a 64-bit integer"),
        ("widen", "false", "True or False"),
        ("scale", 1e39, "a 32-bit float"),
        ("scale", "1", "a 32-bit float"),
        ("name", "a\0", "a string without NUL"),
        ("name", None, "a string without NUL"),
        ("axes", 1, "a list of 64-bit integers"),
        ("axes", "", "a list of 64-bit integers"),
        ("pads", [1], "a list of lists of 64-bit integers"),
    ],
)
def test_attribute_of_the_wrong_kind(ops, refusal, name, value, needed):
    found = refusal(ArgumentError, ops.probe.tiling, X, **{"count": 1, name: value})
    assert found == f"probe: attribute '{name}' is {value!r}, but it must be {needed}"


def test_wrong_names(ops, refusal):
    assert refusal(ArgumentError, ops.probe.tiling, X) == "probe: attribute 'count' is required"
    assert (
        refusal(ArgumentError, ops.probe.tiling, X, cuont=1)
        == "probe: unknown attribute 'cuont'; did you mean 'count'?"
    )
    assert (
        refusal(ArgumentError, ops.tally.tiling, x=X) == "tally: 'x' is an input, and inputs are positional: x, counts"
    )
    assert refusal(UsageError, getattr, ops, "Prob") == "unknown operator 'Prob'; did you mean 'probe'?"
    assert refusal(UsageError, ops.using, thread=1) == "unknown option 'thread'; did you mean 'threads'?"
    assert not hasattr(ops, "nothing")


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"platform": "gpu"}, "unknown platform 'gpu'; did you mean 'npu' or 'cpu'?"),
        ({"device": 1}, 'device is only for platform="npu"'),
        ({"threads": 0}, "threads is 0, but it must be an integer from 1 to 1024"),
        ({"aiv_cores": -1}, "aiv_cores is -1, but it must be an integer from 0 to 4294967295"),
        ({"check": "no"}, "check is 'no', but it must be True or False"),
        ({"time_limit": math.nan}, "time_limit is nan, but it must be a number of seconds above 0"),
    ],
)
def test_wrong_option(ops, refusal, option, message):
    assert refusal(UsageError, ops.using, **option) == message


def test_tiling_sees_only_the_values_that_it_declares(ops, refusal):
    fields = ops.probe.tiling(np.zeros(3, np.float32), None, None, np.arange(9)[::-4], count=1).fields
    assert (fields["seesX"], fields["lastLimit"]) == (0, 0)
    found = refusal(ArgumentError, ops.probe.tiling, X, None, None, TensorSpec(3, "int64"), count=1)
    assert found == "probe: tiling reads the values of input 'limits', so it needs a tensor with memory"


def test_dtype_inference_chooses_among_combinations(ops):
    x = TensorSpec(4, "bfloat16")
    assert ops.probe.tiling(x, count=1).outputs[0].dtype == "bfloat16"
    assert ops.probe.tiling(x, count=1, widen=True).outputs[0].dtype == "float32"


def test_the_operator_objects_first(ops, refusal):
    assert "x is missing or int8" in refusal(TilingError, ops.probe.tiling, TensorSpec(4, "int8"), count=1)
    assert "x is missing or int8" in refusal(TilingError, ops.probe.tiling, ABSENT, out=(X, [], ABSENT), count=1)
    assert refusal(ArgumentError, ops.probe.tiling, TensorSpec(4, "int16"), count=1) == (
        "probe: the dtypes are (x: int16), but they must be one of\n  (x: float32)\n  (x: bfloat16)"
    )


def test_rules_win_over_shape_inference(ops):
    counts = TensorSpec(4, "uint8")
    assert ops.tally.tiling(X, counts).outputs == (counts, X, TensorSpec(48, "uint8"), X)


def test_other_socs(ops, host_only, refusal):
    x = np.zeros(1, np.float32)
    on_910b = ops.using(soc="ascend910b")
    assert on_910b.probe.tiling(X, count=1).blocks == on_910b.soc.aiv_cores != ops.soc.aiv_cores
    assert refusal(UsageError, on_910b.tally.tiling, X, X) == "tally: its OpDef supports ascend950, not Ascend910B"
    assert refusal(UsageError, on_910b.probe, x, count=1) == (
        "probe: its kernel was built for ascend950, so on ascend910b it has only tiling(); "
        "build it with --soc ascend910b"
    )
    assert refusal(UsageError, open_operators(host_only, "ascend950").probe, x, count=1) == (
        "probe: only its host code was built, so it has tiling() but cannot be called"
    )


@pytest.mark.parametrize(
    ("fault", "text"),
    [
        ("overflow", "overflow: probe: tiling trapped: a signed result does not fit its type"),
        ("null", "crash: probe: tiling touched invalid memory at 0x8"),
        ("library", "crash: probe: tiling touched invalid memory at 0x"),
        ("recurse", "crash: probe: tiling touched invalid memory at 0x"),
        ("abort", "crash: probe: tiling aborted"),
        ("hang", "timeout: probe: tiling ran past the time limit of 0.05 s"),
    ],
)
def test_a_fault_in_host_code_fails_one_call(ops, host_only, refusal, fault, text):
    source = next(op.folder for op in host_only if op.definition.name == "probe") / "op_host/probe.cpp"
    line = line_of(source, f"fault: {fault}")
    probe = ops.probe.using(time_limit=0.05) if fault == "hang" else ops.probe
    for _ in range(2):
        heading, shown = refusal(TilingError, probe.tiling, X, count=8, name=fault).splitlines()
        assert heading.startswith(f"{source}:{line}: error: {text}")
        assert shown.endswith(f"fault: {fault}")
    assert ops.probe.tiling(X, count=8).fields["count"] == 8


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((2, -1), "the shape is (2, -1), but no dimension may be negative"),
        ((1.5,), "the shape is (1.5,), but it must be made of integers"),
        ((2**61, 0), f"the shape ({2**61}, 0) of float32 is past the limit of {2**63 - 1} bytes"),
    ],
)
def test_wrong_spec(refusal, shape, message):
    assert refusal(opkiln.Error, TensorSpec, shape, np.float32) == message
