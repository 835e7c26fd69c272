"""The pointwise high-level calls, on the architecture that has them all. The other shares their arithmetic."""

import math

import numpy as np
import pytest
from high_level import Calls, assert_rounded, normal
from numerics import DTYPES, blank, edge_values, every_value, is_blank, random_bits
from snippets import on_950

pytestmark = on_950
CALLS = Calls("math", "constexpr LogicalAndsConfig kLeft = {false, 0};")


def each(function, fallback):
    """A function of `math` for arrays. `fallback` gives the value where it raises."""

    def one(x):
        try:
            return function(x)
        except (ValueError, OverflowError):
            return fallback(x)

    return np.vectorize(one, otypes=[float])


def logistic(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    # 0.5 * (1 + tanh(u)), without its cancellation
    return x * logistic(2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))


def parabolic_gelu(x):
    return x * (np.sign(x) * (0.5 - 0.1444 * (np.minimum(abs(0.7071 * x), 1.769) - 1.769) ** 2) + 0.5)


UNARY = {
    "Acos": np.arccos,
    "Acosh": np.arccosh,
    "Asin": np.arcsin,
    "Asinh": np.arcsinh,
    "Atan": np.arctan,
    "Atanh": np.arctanh,
    "Ceil": np.ceil,
    "Cos": np.cos,
    "Cosh": np.cosh,
    "Erf": each(math.erf, None),
    "Erfc": each(math.erfc, None),
    "FasterGelu": lambda x: x * logistic(1.702 * x),
    "FasterGeluV2": parabolic_gelu,
    "Floor": np.floor,
    "Frac": lambda x: np.fmod(x, 1),
    "Gelu": gelu,
    "IsFinite": np.isfinite,
    "IsInf": np.isinf,
    "IsNan": np.isnan,
    "Lgamma": each(math.lgamma, lambda x: np.inf),
    "Log": np.log,
    "Log10": np.log10,
    "Log2": np.log2,
    "Rint": np.rint,
    "Round": np.rint,
    "Sigmoid": logistic,
    "Sign": lambda x: np.nan_to_num(np.sign(x)),
    "Silu": lambda x: x * logistic(x),
    "Sin": np.sin,
    "Sinh": np.sinh,
    "Tan": np.tan,
    "Tanh": np.tanh,
    "Trunc": np.trunc,
}
# `y` is the result, and `x`, `v` and `w` are sources of `n` elements.
FORMULAS = {f"{name}(y, x, n)": lambda x, v, w, f=function: f(x) for name, function in UNARY.items()} | {
    "Axpy(y, x, T(1.5), i, n)": lambda x, v, w: 1.5 * x + w,
    "Clamp(y, x, T(-1), v, n)": lambda x, v, w: np.where(np.maximum(x, -1) > v, v, np.maximum(x, -1)),
    "ClampMax(y, x, T(0.5), n)": lambda x, v, w: np.minimum(x, 0.5),
    "ClampMin(y, x, i, T(0.5), n)": lambda x, v, w: np.maximum(x, 0.5),
    "Exp<T, 0>(y, x, n)": lambda x, v, w: np.exp(x),
    "Exp<T, 15>(y, x, i, n)": lambda x, v, w: np.exp(x),
    "Exp<T, 2>(y, x, n)": lambda x, v, w: np.exp(np.floor(x)) * np.nan_to_num(1 + x % 1 + (x % 1) ** 2 / 2, nan=1),
    "Fma(y, x, v, y, n)": lambda x, v, w: x * v + w,
    "Fmod(y, x, v, n)": lambda x, v, w: np.fmod(x, v),
    "GeGLU(y, x, v, i, n)": lambda x, v, w: x * gelu(v),
    "Hypot(y, x, v, n)": lambda x, v, w: np.hypot(x, v),
    "Power(y, x, v, n)": lambda x, v, w: x**v,
    "Power(y, x, T(3), n)": lambda x, v, w: x * x * x,
    "Power(y, T(2), x, n)": lambda x, v, w: np.exp2(x),
    "ReGlu(y, x, v, n)": lambda x, v, w: x * np.maximum(v, 0),
    "SinCos(y, v, x, n)": lambda x, v, w: np.sin(x),
    "SinCos(v, y, x, n)": lambda x, v, w: np.cos(x),
    "SwiGLU(y, x, v, 1.5f, n)": lambda x, v, w: x * v * logistic(1.5 * v),
    "Swish(y, x, n, T(1.5))": lambda x, v, w: x * logistic(1.5 * x),
}
OPERANDS = "using T = {0}; auto y = As<T>(a), x = As<T>(b), v = As<T>(c); const uint32_t n = U(1); {1};"
FLOAT_CALLS = {
    (statement, element): CALLS.add(OPERANDS.format(element, statement))
    for statement in FORMULAS
    for element in ("half", "float")
}


def pairs(dtype):
    """Every pair of edge values, then ordinary ones."""
    edges = np.concatenate([edge_values(dtype), np.array([1.5, 2.5, -2.5, 11, -11], dtype)])
    x, v = (grid.reshape(-1) for grid in np.meshgrid(edges, edges))
    return np.concatenate([x, normal(200, dtype), normal(200, dtype, 1, 0.4)]), np.concatenate(
        [v, normal(400, dtype, 2)]
    )


@pytest.mark.parametrize(("statement", "element"), FLOAT_CALLS)
def test_floats(run, statement, element):
    x, v = pairs(DTYPES[element])
    before = normal(x.size + 1, x.dtype, 3)
    y = before.copy()
    with np.errstate(all="ignore"):
        expected = FORMULAS[statement](*(each.astype(float) for each in (x, v, before[:-1])))
    FLOAT_CALLS[statement, element](run, y, x, v, *blank((5, 1)), blank(4096), p=[x.size])
    assert_rounded(y[:-1], expected)
    assert y[-1] == before[-1]


def sweep(dtype, size=8192):
    """Pairs of any bits, and of values near zeros, poles, ties and the ends of domains and of reductions."""
    rng = np.random.default_rng(5)
    if dtype == np.float16:
        firsts = every_value(dtype).reshape(-1, size)
    else:
        near_one = rng.choice([-1, 1], size) * (1 + rng.uniform(-1, 1, size) * 0.5 ** rng.integers(0, 24, size))
        turns = np.rint(2 ** rng.uniform(0, 28, size)) * np.pi / 2
        ordinary = (rng.uniform(-reach, reach, size) for reach in (1.1, 11, 105))
        firsts = [random_bits(dtype, size), near_one, turns, rng.integers(-8192, 8192, size), *ordinary]
    for x in firsts:
        seconds = [random_bits(dtype, size, 1), rng.integers(-3, 4, size), rng.uniform(-40, 40, size)]
        yield x.astype(dtype), np.choose(rng.integers(0, 3, size), [each.astype(dtype) for each in seconds])


# These are defined by their function alone, so the nearest value is the only right one.
NEAREST = [
    "Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Ceil", "Cos", "Cosh", "Erf", "Erfc", "Floor", "Hypot", "Log",
    "Log10", "Log2", "Power", "Rint", "Sin", "SinCos", "Sinh", "Tan", "Tanh", "Trunc",
]  # fmt: skip


@pytest.mark.parametrize(("statement", "element"), FLOAT_CALLS)
def test_sweeps_agree_with_float64_on_every_level(run_every_level, statement, element):
    for x, v in sweep(DTYPES[element]):
        y = x[::-1].copy()
        with np.errstate(all="ignore"):
            expected = FORMULAS[statement](*(each.astype(float) for each in (x, v, y)))
            nearest = expected.astype(y.dtype)
        FLOAT_CALLS[statement, element](run_every_level, y, x, v, *blank((5, 1)), blank(4096), p=[x.size])
        if statement.partition("(")[0] in NEAREST:
            numbers = ~np.isnan(nearest)
            np.testing.assert_array_equal(y, nearest)
            np.testing.assert_array_equal(np.signbit(y[numbers]), np.signbit(nearest[numbers]))
        else:
            assert_rounded(y, expected)


IN_PLACE = CALLS.add("Sin(F(a), F(a), U(1));")


def test_in_place_the_lanes_that_need_the_c_library_still_have_their_source(run):
    x = normal(1001) * np.float32(10) ** (np.arange(1001, dtype=np.float32) % 12)
    expected = np.sin(x.astype(float)).astype(x.dtype)
    IN_PLACE(run, x, p=[x.size])
    assert x.tolist() == expected.tolist()


BFLOAT_HYPOT = CALLS.add("using T = bfloat16_t; Hypot(As<T>(a), As<T>(b), As<T>(c), U(1));")


def test_bfloat16_is_rounded_once_even_where_it_is_subnormal(run_every_level):
    x, v = (np.random.default_rng(seed).integers(0, 0x300, 4000, np.uint16) for seed in (0, 1))
    exact = np.hypot(*((each.astype(np.uint32) << 16).view(np.float32).astype(float) for each in (x, v)))
    unit = np.ldexp(1.0, np.maximum(np.frexp(exact)[1] - 8, -133))
    y = blank(x.size, np.uint16)
    BFLOAT_HYPOT(run_every_level, y, x, v, p=[x.size])
    assert y.tolist() == ((np.rint(exact / unit) * unit).astype(np.float32).view(np.uint32) >> 16).tolist()


SATURATED = CALLS.add("SetCtrlSpr<48, 48>(0); Sinh(H(a), H(c), 4); Sum(H(b), H(d), {1, 16, 2});")


def test_results_obey_the_mode_of_saturation(run):
    y, total = blank(4, np.float16), blank(1, np.float16)
    SATURATED(run, y, total, np.array([20, -20, np.nan, 1], y.dtype), np.full(16, 60000, y.dtype))
    assert [*y, *total] == [65504, -65504, 0, np.float16(math.sinh(1)), 65504]


DIGAMMA = CALLS.add("Digamma(F(a), F(b), U(1));")


def test_digamma(run):
    euler = 0.5772156649015329
    known = {1: -euler, 0.5: -euler - math.log(4), 0.0: -np.inf, -1: np.nan, np.inf: np.inf, -np.inf: np.nan}
    others = [0.001, 0.3, 2.25, 15.5, 1000, -0.25, -7.875]
    slopes = [(math.lgamma(x + 1e-6) - math.lgamma(x - 1e-6)) / 2e-6 for x in others]
    y = blank(len(known) + len(others))
    DIGAMMA(run, y, np.array([*known, *others], np.float32), p=[y.size])
    assert_rounded(y, [*known.values(), *slopes], units=8)


WHOLE_TENSOR = CALLS.add("Floor(F(a), F(b));")


def test_without_a_count_the_source_decides(run):
    x, y = normal(13), blank(16)
    WHOLE_TENSOR(run, y, x)
    assert y[:13].tolist() == np.floor(x).tolist()
    assert is_blank(y[13:])


def whole_power(x, v):
    def one(base, exponent):
        return pow(base, abs(exponent), 2**64) if exponent >= 0 or abs(base) == 1 else 0

    return np.array(list(map(one, x.tolist(), v.tolist())), np.uint64).astype(x.dtype)


INTEGER_FORMULAS = {
    ("BitwiseAnd(y, x, v, n)", "int64_t"): np.bitwise_and,
    ("BitwiseOr(y, x, v, n)", "uint8_t"): np.bitwise_or,
    ("BitwiseXor(y, x, v, n)", "uint32_t"): np.bitwise_xor,
    ("BitwiseNot(y, x, n)", "int16_t"): lambda x, v: ~x,
    ("Xor(y, x, v, n)", "uint16_t"): np.bitwise_xor,
    ("Sign(y, x, n)", "int64_t"): lambda x, v: np.sign(x),
    ("Clamp(y, x, -2, v, n)", "int64_t"): lambda x, v: np.minimum(np.maximum(x, -2), v),
    ("Clamp(y, x, v, 200, n)", "uint8_t"): lambda x, v: np.minimum(np.maximum(x, v), 200),
    ("Power(y, x, v, n)", "int32_t"): whole_power,
    ("Power(y, x, v, n)", "uint8_t"): whole_power,
    ("Where(y, x, 7, As<bool>(d), n)", "int64_t"): lambda x, v: np.where(v > 0, x, 7),
    ("Where(y, v, x, As<bool>(d), n)", "uint16_t"): lambda x, v: np.where(v > 0, v, x),
}
INTEGER_CALLS = {key: CALLS.add(OPERANDS.format(key[1], key[0])) for key in INTEGER_FORMULAS}


@pytest.mark.parametrize(("statement", "element"), INTEGER_CALLS)
def test_integers(run, statement, element):
    dtype = DTYPES[element]
    grids = np.meshgrid(edge_values(dtype), edge_values(dtype))
    x, v = (np.concatenate([grid.reshape(-1), random_bits(dtype, 50, seed)]) for seed, grid in enumerate(grids))
    y = blank(x.size, dtype)
    INTEGER_CALLS[statement, element](run, y, x, v, v > 0, p=[x.size])
    assert y.tolist() == INTEGER_FORMULAS[statement, element](x, v).tolist()


TRUTHS = {
    "LogicalAnd(y, x, v, n)": np.logical_and,
    "LogicalOr(y, x, v, n)": np.logical_or,
    "LogicalXor(y, x, v, n)": np.logical_xor,
    "LogicalNot(y, x, n)": lambda x, v: x == 0,
    "LogicalAnds(y, x, 2.0f, n)": lambda x, v: x != 0,
    "LogicalAnds<kLeft>(y, x[1], v, n)": lambda x, v: np.logical_and(x[1], v),
    "LogicalOrs(y, 0.0f, v, n)": lambda x, v: v != 0,
    "LogicalOrs(y, x, v, n)": lambda x, v: np.logical_or(x, v[0]),
    "IsNan(y, x, n)": lambda x, v: np.isnan(x),
}
TRUTH_CALLS = {
    each: CALLS.add(f"auto y = As<bool>(a); auto x = F(b), v = F(c); auto n = U(1); {each};") for each in TRUTHS
}


@pytest.mark.parametrize("statement", TRUTHS)
def test_truth_values(run, statement):
    x, v = pairs(DTYPES["float"])
    y = blank(x.size, np.uint8)
    TRUTH_CALLS[statement](run, y, x, v, p=[x.size])
    assert y.tolist() == TRUTHS[statement](x, v).astype(int).tolist()
