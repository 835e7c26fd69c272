"""The SIMT functions of values, against NumPy. A 16-bit operand takes every value."""

import math
import re

import ml_dtypes
import numpy as np
import pytest
from numerics import (
    DTYPES,
    assert_same,
    edge_values,
    every_value,
    exact,
    hifloat8_values,
    hybrid_rounded,
    is_integer,
    random_bits,
    round_to,
)
from simt_formulas import conversions, float_formulas, half_formulas, integer_formulas
from simt_snippets import SimtSnippets
from snippets import on_950

pytestmark = on_950
CONVERSIONS = dict(conversions())
REAL = [*float_formulas(), *half_formulas("half"), *half_formulas("bfloat16"), *CONVERSIONS]
WHOLE = list(integer_formulas())
CONSTANTS = {
    "INF": math.inf, "MIN_DENORM": 2.0**-149, "MAX_NORMAL": np.finfo("f4").max, "NEG_ZERO": -0.0, "NAN": math.nan,
    "SQRT_HALF": 0.5**0.5, "SQRT_HALF_LO": 0.5**0.5 - float(np.float32(0.5**0.5)), "SQRT_TWO": 2**0.5, "THIRD": 1 / 3,
    "PIO4": math.pi / 4, "PIO2": math.pi / 2, "3PIO4": 0.75 * math.pi, "2_OVER_PI": 2 / math.pi, "PI": math.pi,
    "SQRT_2_OVER_PI": (2 / math.pi) ** 0.5, "L2E": math.log2(math.e), "L2T": math.log2(10), "LG2": math.log10(2),
    "LGE": math.log10(math.e), "LN2": math.log(2), "LNT": math.log(10), "LNPI": math.log(math.pi),
}  # fmt: skip
SPECIAL = {f"ASCRT_{name}_F": value for name, value in CONSTANTS.items()}
for suffix, info in {"FP16": np.finfo("f2"), "BF16": ml_dtypes.finfo(ml_dtypes.bfloat16)}.items():
    values = {"INF": math.inf, "MAX_NORMAL": info.max, "MIN_DENORM": info.smallest_subnormal, "NAN": math.nan, "ONE": 1}
    SPECIAL |= {f"ASCRT_{name}_{suffix}": value for name, value in values.items()}
SPECIAL |= {
    "sinpif(-3)": -0.0, "sinpif(1e30f)": 0, "cospif(2.5f)": 0, "cospif(ASCRT_INF_F)": math.nan,
    "tanpif(0.5f)": math.inf, "erfinvf(0x1p-100f)": 2.0**-101 * math.pi**0.5,
    "erfinvf(-1)": -math.inf, "erfinvf(1.5f)": math.nan, "erfinvf(-0.0f)": -0.0,
    "erfcinvf(0)": math.inf, "erfcinvf(2)": -math.inf, "erfcinvf(ASCRT_NAN_F)": math.nan, "normcdfinvf(0.5f)": 0,
    "erfcxf(ASCRT_INF_F)": 0, "erfcxf(0x1p40f)": 2.0**-40 / math.pi**0.5, "erfcxf(-ASCRT_INF_F)": math.inf,
    "cyl_bessel_i0f(ASCRT_NAN_F)": math.nan, "cyl_bessel_i1f(-ASCRT_INF_F)": -math.inf, "cyl_bessel_i0f(0)": 1,
    "__uint_as_float(__float_as_uint(1) + 1)": 1 + 2.0**-23, "__int_as_float(__float_as_int(-1) + 1)": -1 - 2.0**-23,
    "__bfloat1622float2(__float2bfloat162_rn(3)).y + __bfloat162bfloat162(2).y": 5,
    "sizeof(char3) + alignof(short4) + sizeof(long2) + alignof(ulonglong3) + alignof(half2)": 4 + 8 + 16 + 32 + 4,
}  # fmt: skip


def operand_names(formula):
    return "xyz"[: max("xyz".index(name) for name in re.findall(r"(?<!\.)\b[xyz]\b", formula.code)) + 1]


def function(formula):
    operands = "".join(f"const auto {name} = {name}s.As<{formula.operand}>(); " for name in operand_names(formula))
    return f"[](Bits xs, Bits ys, Bits zs) {{ {operands}return Bits::Of({formula.result}({formula.code})); }},\n"


SNIPPETS = SimtSnippets(
    "simt_math",
    """
    using Bits = opkiln::sim::Scalar;
    // Gives the first of two forms of a call, and fails if the other differs.
    template <typename T, typename U>
    __attribute__((noinline)) T Agreed(T first, U second) {
        assert(Bits::Of(first).bits == Bits::Of(second).bits || (first != first && second != second));
        return first;
    }
    template <typename Pair>
    auto Both(Pair pair) { return Agreed(pair.x, pair.y); }
    """,
)
SNIPPETS.prelude += f"Bits (*const kFormulas[])(Bits, Bits, Bits) = {{\n{''.join(map(function, REAL + WHOLE))}}};\n"
SNIPPETS.prelude += """
__simt_vf__ inline void Apply(Bits* v, int64_t formula, int64_t count) {
    for (int64_t i = threadIdx.x; i < count; i += blockDim.x)
        v[i] = kFormulas[formula](v[i], v[count + i], v[2 * count + i]);
}
"""
APPLY = SNIPPETS.kernel(
    """
    if (p[2] != 0) p[2] == 60 ? SetCtrlSpr<60, 60>(0) : SetCtrlSpr<48, 48>(0);
    asc_vf_call<Apply>(dim3(2), reinterpret_cast<Bits*>(values.GetPhyAddr(0)), p[0], p[1]);
    """,
    values="uint64_t",
)


def operands_for(formula):
    dtype, count = DTYPES[formula.operand], len(operand_names(formula))
    rng = np.random.default_rng(0)
    if formula.span:
        return rng.uniform(*formula.span, (count, 500)).astype(dtype)
    if dtype.itemsize == 2 and count == 1:
        return every_value(dtype)[None]
    edges = np.reshape(np.meshgrid(*[edge_values(dtype)] * count), (count, -1))
    size = count * 1000
    if is_integer(dtype):
        usual = random_bits(dtype, size, 1) >> rng.integers(0, 8 * dtype.itemsize, size).astype(dtype)
        # Few set bits make ties.
        usual[::2] &= random_bits(dtype, size, 2)[::2] << dtype.type(8 * dtype.itemsize - 30)
    else:
        usual = (rng.integers(-(2**13), 2**13, size) * 2.0 ** rng.integers(-14, 2, size)).astype(dtype)
    return np.hstack([edges, usual.reshape(count, -1), random_bits(dtype, size).reshape(count, -1)])


@pytest.fixture
def apply(run):
    def launch(formula, operands, cleared_bit=0):
        values = np.zeros((3, operands.shape[1]), np.uint64)
        values[: len(operands)] = operands.view(f"u{operands.itemsize}")
        run(APPLY, [(REAL + WHOLE).index(formula), operands.shape[1], cleared_bit], values=values, check=False)
        return values[0].astype(f"u{DTYPES[formula.result].itemsize}").view(DTYPES[formula.result])

    return launch


def expected_of(formula, operands):
    with np.errstate(all="ignore"):
        return round_to(
            np.asarray(formula.reference(*exact(operands)), np.longdouble), DTYPES[formula.result], formula.mode
        )


def label(formula):
    return f"{formula.operand} {formula.code.replace('Agreed(', '')[:40]}"


@pytest.mark.parametrize("formula", REAL, ids=label)
def test_floats(apply, formula):
    operands = operands_for(formula)
    assert_same(apply(formula, operands), expected_of(formula, operands), *operands, ulps=formula.ulps)


@pytest.mark.parametrize("formula", WHOLE, ids=label)
def test_integers(apply, formula):
    operands = operands_for(formula)
    expected = np.array([formula.reference(*values) % 2**64 for values in operands.T.tolist()], np.uint64)
    assert_same(apply(formula, operands), expected.astype(operands.dtype), *operands)


@pytest.mark.parametrize(
    "formula", [each for each in CONVERSIONS if re.search("2half_rn|float2bfloat16_rn|Cast", each.code)], ids=label
)
@pytest.mark.parametrize("cleared_bit", [48, 60])
def test_the_control_register_decides_on_saturation(apply, formula, cleared_bit):
    operands = operands_for(formula)
    expected = expected_of(formula, operands)
    if cleared_bit == 48 or CONVERSIONS[formula]:
        largest = float(ml_dtypes.finfo(expected.dtype).max)
        expected = np.nan_to_num(exact(expected), posinf=largest, neginf=-largest).astype(float).astype(expected.dtype)
    assert_same(apply(formula, operands, cleared_bit), expected, *operands)


SPECIAL_VALUES = SNIPPETS.threads("\n".join(f"out[{at}] = {code};" for at, code in enumerate(SPECIAL)), out="float")


def test_constants_and_special_values(run):
    out = np.zeros(len(SPECIAL), np.float32)
    run(SPECIAL_VALUES, [1], out=out)
    assert_same(out, np.array([float(value) for value in SPECIAL.values()], np.float32), np.array(list(SPECIAL)))


BYTES = SNIPPETS.threads(
    """
    for (int64_t i = t; i < p[0]; i += blockDim.x) {
        const float2 v = make_float2(1, x[i]);
        const half2 h = make_half2(1, x[i]);
        const auto e4 = __asc_cvt_float2_to_fp8x2(v, __ASC_NOSAT, __ASC_E4M3);
        const auto e5 = __asc_cvt_float2_to_fp8x2(v, __ASC_SATFINITE, __ASC_E5M2);
        float* next = out + i * 6;
        *next++ = __e4m3x22float2(__builtin_bit_cast(float8_e4m3x2_t, e4)).y;
        *next++ = __e5m2x22float2(__builtin_bit_cast(float8_e5m2x2_t, e5)).y;
        *next++ = __hif822float2(__float22hif82_rna(v)).y;
        *next++ = __hif822half2(__half22hif82_rna_sat(h)).y;
        *next++ = __hif822float2(__float22hif82_rh_sat(v)).y;
        *next++ = __hif822float2(__half22hif82_rh(h)).y;
    }
    """,
    x="float",
    out="float",
)


@pytest.mark.filterwarnings("ignore:invalid value")
def test_8_bit_floats_from_every_half(run):
    halves = every_value(DTYPES["half"])
    x, out = halves.astype(np.float32), np.zeros((halves.size, 6), np.float32)
    run(BYTES, [64, x.size], x=x, out=out, check=False)
    for column, dtype in enumerate((ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2)):
        assert_same(out[:, column].copy(), x.astype(dtype).astype(np.float32), x)
    grid = np.unique(np.nan_to_num(hifloat8_values()[:128], posinf=1.5 * 2**15))
    nearest = grid[np.searchsorted((grid[1:] + grid[:-1]) / 2, abs(x), "right")]
    away = np.where(np.isnan(x), np.nan, np.copysign(np.where(nearest == grid[-1], np.inf, nearest), x))
    np.testing.assert_array_equal(out[:, 2:4].T, [away, away])
    finite = np.isfinite(x)
    np.testing.assert_array_equal(out[finite, 4:].T, [hybrid_rounded(x[finite]), hybrid_rounded(halves[finite])])
