"""The C API's vector calls, which only the older SoCs have."""

import numpy as np
import pytest
from c_api import BYTES, COMPARE, PLAIN, ROUNDED, PointerCalls, conversion_case, ctype_of, values
from formulas import relu
from fractals import raw
from numerics import lane_indices, unpack
from snippets import Snippets, on_910b

pytestmark = on_910b
S = Snippets("c_api_vector", '#include "c_api/asc_simd.h"')

STRIDES = {"z": (2, 17), "x": (1, 9), "y": (3, 24)}


def lanes(operand, itemsize):
    return lane_indices(range(256 // itemsize), 2, itemsize, *STRIDES[operand])


def strides(*operands):
    return ", ".join(["2", *(str(STRIDES[name][kind]) for kind in (0, 1) for name in operands)])


# The operands of each call, its type, and the result from those of z, x and y.
LANEWISE = {
    "abs": ("z, x", "float", lambda z, x, y: abs(x)),
    "copy": ("z, x", "int32_t", lambda z, x, y: x),
    "exp": ("z, x", "float", lambda z, x, y: np.exp(x)),
    "log": ("z, x", "float", lambda z, x, y: np.log(x)),
    "not": ("z, x", "int16_t", lambda z, x, y: ~x),
    "rcp": ("z, x", "float", lambda z, x, y: 1 / x),
    "relu": ("z, x", "half", lambda z, x, y: relu(x)),
    "rsqrt": ("z, x", "float", lambda z, x, y: 1 / np.sqrt(x)),
    "sqrt": ("z, x", "float", lambda z, x, y: np.sqrt(x)),
    "add_scalar": ("z, x, 3", "half", lambda z, x, y: x + 3),
    "sub_scalar": ("z, x, 3", "half", lambda z, x, y: x - 3),
    "mul_scalar": ("z, x, 3", "int16_t", lambda z, x, y: x * 3),
    "max_scalar": ("z, x, 1", "float", lambda z, x, y: np.maximum(x, 1)),
    "min_scalar": ("z, x, 1", "int32_t", lambda z, x, y: np.minimum(x, 1)),
    "leakyrelu": ("z, x, 0.5f", "float", lambda z, x, y: np.maximum(x, x / 2)),
    "shiftleft": ("z, x, 2", "uint16_t", lambda z, x, y: x << 2),
    "shiftright": ("z, x, 2", "int32_t", lambda z, x, y: x >> 2),
    "shiftright_round": ("z, x, 2", "int32_t", lambda z, x, y: (x + 2) >> 2),
    "axpy": ("z, x, 3", "float", lambda z, x, y: z + 3 * x),
    "duplicate": ("z, 3", "half", lambda z, x, y: 3),
    "add": ("z, x, y", "float", lambda z, x, y: x + y),
    "sub": ("z, x, y", "int16_t", lambda z, x, y: x - y),
    "mul": ("z, x, y", "half", lambda z, x, y: x * y),
    "div": ("z, x, y", "float", lambda z, x, y: x / y),
    "max": ("z, x, y", "int32_t", lambda z, x, y: np.maximum(x, y)),
    "min": ("z, x, y", "half", lambda z, x, y: np.minimum(x, y)),
    "and": ("z, x, y", "int16_t", lambda z, x, y: x & y),
    "or": ("z, x, y", "uint16_t", lambda z, x, y: x | y),
    "fma": ("z, x, y", "float", lambda z, x, y: x * y + z),
    "mul_add": ("z, x, y", "float", lambda z, x, y: x * z + y),
    "mul_add_relu": ("z, x, y", "float", lambda z, x, y: relu(x * z + y)),
    "add_relu": ("z, x, y", "half", lambda z, x, y: relu(x + y)),
    "sub_relu": ("z, x, y", "float", lambda z, x, y: relu(x - y)),
}


def lanewise_statement(name, form):
    operands, ctype, _ = LANEWISE[name]
    rest = "77" if form == "count" else strides(*(each for each in "zxy" if each in operands))
    return f"asc_{name}({operands}, {rest})", ctype, ctype


LANEWISE_CALLS = PointerCalls(S, (lanewise_statement(name, form) for name in LANEWISE for form in ("count", "repeat")))


@pytest.mark.parametrize("form", ["count", "repeat"])
@pytest.mark.parametrize("name", LANEWISE)
def test_lanewise_calls(run, name, form):
    _, ctype, reference = LANEWISE[name]
    z, x, y = (values(ctype, seed) for seed in range(3))
    at = {each: np.arange(77) if form == "count" else lanes(each, z.itemsize) for each in "zxy"}
    found = LANEWISE_CALLS.run(run, lanewise_statement(name, form), z, x, y).view(z.dtype)
    with np.errstate(invalid="ignore"):
        z[at["z"]] = reference(z[at["z"]], x[at["x"]], y[at["y"]])
    np.testing.assert_allclose(found, z, rtol=3e-7)


CONVERSIONS = [
    (source, result, suffix)
    for suffixes, pairs in [
        (PLAIN, "bfloat16>float half>float int4>half int8>half uint8>half int16>float int32>int16 int32>int64"),
        (PLAIN, "int64>int32"),
        (ROUNDED, "bfloat16>int32 float>bfloat16 float>float float>int16 float>int32 float>int64 half>int16"),
        (ROUNDED, "half>int32 int64>float"),
        (PLAIN + ROUNDED, "float>half half>int4 half>int8 half>uint8 int16>half int32>float"),
        (["_ro"], "float>half"),
    ]
    for source, result in (pair.split(">") for pair in pairs.split())
    for suffix in suffixes
]


def conversion_statement(source, result, suffix):
    return f"asc_{source}2{result}{suffix}(z, x, 128)", ctype_of(result), ctype_of(source)


CONVERSION_CALLS = PointerCalls(S, (conversion_statement(*each) for each in CONVERSIONS))


@pytest.mark.parametrize(("source", "result", "suffix"), CONVERSIONS)
def test_conversions(run, source, result, suffix):
    is_exact = (source, result, "_rn") not in CONVERSIONS
    x, converted = conversion_case(source, result, suffix, is_exact)
    expected = raw(converted[:128])
    found = CONVERSION_CALLS.run(run, conversion_statement(source, result, suffix), np.zeros_like(expected), x)
    np.testing.assert_array_equal(found, expected)


def bits(truths):
    return np.packbits(truths, bitorder="little")


def strided(x, name):
    return x[lanes(name, 4)]


def with_indices(rows, pick):
    return np.stack(
        [pick(rows, 1).astype(np.int32), np.take_along_axis(rows, pick(rows, 1)[:, None], 1)[:, 0].view("i4")], 1
    )


def comparisons(name, compare):
    both = strides("z", "x", "y")
    yield f"asc_{name}(z, x, y, {both})", "uint8_t", lambda x, y: bits(compare(strided(x, "x"), strided(y, "y")))
    yield f"asc_{name}_scalar(z, x, 1, {strides('z', 'x')})", "uint8_t", lambda x, y: bits(compare(strided(x, "x"), 1))
    yield (
        f"asc_{name}(x, y, {both}); asc_get_cmp_mask(z)",
        "uint8_t",
        lambda x, y: bits(compare(strided(x, "x"), strided(y, "y"))[:64]),
    )


def extremes(name, value, index):
    def rows(x):
        return x[:128].reshape(2, 64)

    yield f"asc_datablock_reduce_{name}(z, x, 128)", "float", lambda x, y: value(x[:128].reshape(-1, 8), 1)
    call = f"asc_repeat_reduce_{name}_{{}}(z, x, 128)".format
    yield call("only_value"), "float", lambda x, y: value(rows(x), 1)
    yield call("only_index"), "float", lambda x, y: index(rows(x), 1).astype(np.int32)
    yield call("index_value"), "float", lambda x, y: with_indices(rows(x), index)
    yield call("value_index"), "float", lambda x, y: with_indices(rows(x), index)[:, ::-1]


OFFSETS = "__ubuf__ uint32_t at[128]; for (int i = 0; i < 128; ++i) at[i] = 4 * (127 - i); "
# Statements on floats, the type of z, and what its first bytes become.
OTHERS = [
    *(row for name, compare in COMPARE.items() for row in comparisons(name, compare)),
    *extremes("max", np.max, np.argmax),
    *extremes("min", np.min, np.argmin),
    ("asc_pair_reduce_sum(z, x, 128)", "float", lambda x, y: x[:128].reshape(-1, 2).sum(1)),
    ("asc_datablock_reduce_sum(z, x, 128)", "float", lambda x, y: x[:128].reshape(-1, 8).sum(1)),
    ("asc_repeat_reduce_sum(z, x, 100)", "float", lambda x, y: np.stack([x[:64].sum(), x[64:100].sum()])),
    ("asc_repeat_reduce_sum(z, x, 2, 1, 1, 9)", "float", lambda x, y: strided(x, "x").reshape(2, 64).sum(1)),
    (
        "asc_set_cmp_mask(y); asc_select(z, x, y, 64)",
        "float",
        lambda x, y: np.where(unpack(y)[:64], x[:64], y[:64]),
    ),
    (OFFSETS + "asc_gather(z, x, at, 128)", "float", lambda x, y: x[127::-1]),
    (OFFSETS + "asc_gather(z, x, at, 8, 2)", "float", lambda x, y: x[127::-1]),
    ("asc_brcb(z, (uint32_t*)x, 1, 8, 2)", "uint32_t", lambda x, y: x[:16].repeat(8)),
    ("asc_float2half(z, x, 2, 1, 1, 4, 9)", "half", lambda x, y: strided(x, "x").astype(np.float16)),
    ("asc_add_relu(z, x, y, 64)", "half", lambda x, y: relu(x + y)[:64].astype(np.float16)),
    ("asc_sub_relu(z, x, y, 64)", "half", lambda x, y: relu(x - y)[:64].astype(np.float16)),
    *(
        (
            f"asc_float2half((half*)x + 512, x, 64); asc_mul_cast_half2{name}(z, (half*)x + 512, (half*)x + 512, 64)",
            f"{name}_t",
            lambda x, y: np.rint(x[:64] ** 2).astype(np.int8),
        )
        for name in ("int8", "uint8")
    ),
    (
        "asc_set_vector_mask(0, 5); asc_copy(z, x, 1, 1, 1, 8, 8); asc_set_vector_mask(-1, -1)",
        "float",
        lambda x, y: x[:4] * np.float32([1, 0, 1, 0]) + 0,
    ),
    (
        "asc_set_mask_count(); asc_set_vector_mask(0, 70); asc_copy(z, x, 1, 1, 1, 8, 8); asc_set_mask_norm()",
        "float",
        lambda x, y: np.append(x[:70], np.float32(0)),
    ),
]
OTHER_CALLS = PointerCalls(S, ((text, result, "float") for text, result, _ in OTHERS))


@pytest.mark.parametrize(("text", "result", "reference"), OTHERS, ids=[row[0][-48:] for row in OTHERS])
def test_other_calls(run, text, result, reference):
    x, y = values("float", 1), values("float", 2)
    expected = raw(reference(x, y))
    found = OTHER_CALLS.run(run, (text, result, "float"), np.zeros(BYTES, np.uint8), x, y)
    np.testing.assert_array_equal(found[: expected.size], expected)
