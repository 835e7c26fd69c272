"""RegBase's calls whose result lane comes from the same lane of each source."""

import operator

import numpy as np
import pytest
from formulas import flushed, maximum, minimum, quotient, relu, unrounded_sum
from numerics import (
    assert_same,
    edge_values,
    every_value,
    exact,
    is_integer,
    random_bits,
    round_to,
    round_to_whole,
    unbounded,
)
from register_file import Kind, RegisterFile, kinds, one
from snippets import on_950

pytestmark = [on_950, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

SIGNED = "int8_t int16_t int32_t int64_t"
INTEGERS = f"{SIGNED} uint8_t uint16_t uint32_t uint64_t"
WORDS = "int16_t uint16_t int32_t uint32_t int64_t uint64_t"
FLOATS = "half float"
NUMBERS = f"{INTEGERS} {FLOATS} bfloat16_t"

file = RegisterFile(
    "regbase_arithmetic",
    "".join(
        f"constexpr {name}SpecificMode k{name} = {{.algo = {name}Algo::PRECISION_1ULP_FTZ_FALSE}};\n"
        for name in ("Exp", "Ln", "Log", "Log2", "Log10", "Div", "Sqrt")
    ),
)


def fused(product, addend, bits):
    if product.dtype == object:
        return product + addend
    # That of 16-bit floats is a float, which is exact while it is in range.
    return unrounded_sum(exact(product.astype(np.float32)) if bits == 16 else product, addend)


def shifts(b, bits):
    return np.minimum(b % 2**bits, bits)


# The call, its types, and its result from exact values.
CALLS = [
    ("Add(d, a, b, m)", NUMBERS, lambda a, b, **_: a + b),
    ("Sub(d, a, b, m)", NUMBERS, lambda a, b, **_: a - b),
    ("Mul(d, a, b, m)", f"{WORDS} {FLOATS} bfloat16_t", lambda a, b, **_: a * b),
    ("Div(d, a, b, m)", WORDS, lambda a, b, **_: quotient(a, b)),
    ("Max(d, a, b, m)", NUMBERS, lambda a, b, **_: maximum(a, b)),
    ("Min(d, a, b, m)", NUMBERS, lambda a, b, **_: minimum(a, b)),
    ("And(d, a, b, m)", INTEGERS, lambda a, b, **_: a & b),
    ("Or(d, a, b, m)", INTEGERS, lambda a, b, **_: a | b),
    ("Xor(d, a, b, m)", INTEGERS, lambda a, b, **_: a ^ b),
    ("Not(d, a, m)", INTEGERS, lambda a, **_: ~a),
    ("Abs(d, a, m)", f"{SIGNED} {FLOATS}", lambda a, **_: abs(a)),
    ("Neg(d, a, m)", f"{SIGNED} {FLOATS}", lambda a, **_: -a),
    ("Relu(d, a, m)", f"int32_t int64_t {FLOATS}", lambda a, **_: relu(a)),
    ("Prelu(d, a, b, m)", FLOATS, lambda a, b, **_: np.where(np.signbit(a), a * b, a)),
    ("AbsSub(d, a, b, m)", FLOATS, lambda a, b, **_: abs(a - b)),
    ("AbsSub(d, a, b, m)", "int64_t", lambda a, b, **_: abs((a - b + 2**63) % 2**64 - 2**63)),
    ("ShiftLeft(d, a, b, m)", INTEGERS, lambda a, b, bits, **_: a << shifts(b, bits)),
    ("ShiftRight(d, a, b, m)", INTEGERS, lambda a, b, bits, **_: a >> shifts(b, bits)),
    ("ShiftLefts(d, a, int16_t(5), m)", INTEGERS, lambda a, **_: a << 5),
    ("ShiftRights(d, a, int16_t(5), m)", INTEGERS, lambda a, **_: a >> 5),
    ("ShiftRights(d, a, int16_t(257), m)", "int8_t uint8_t", lambda a, **_: a >> 257),
    ("Adds(d, a, 3, m)", NUMBERS, lambda a, **_: a + 3),
    ("Muls(d, a, 3, m)", f"{WORDS} {FLOATS}", lambda a, **_: a * 3),
    ("Maxs(d, a, 3, m)", NUMBERS, lambda a, **_: np.maximum(a, 3)),
    ("Mins(d, a, 3, m)", NUMBERS, lambda a, **_: np.minimum(a, 3)),
    ("LeakyRelu(d, a, 0.25f, m)", FLOATS, lambda a, **_: np.where(a < 0, a / 4, a)),
    ("Axpy(d, a, 3, m)", f"{FLOATS} int64_t uint64_t", lambda a, d, bits, **_: fused(a * 3, d, bits)),
    ("MulAddDst(d, a, b, m)", f"{WORDS} {FLOATS} bfloat16_t", lambda a, b, d, bits: fused(a * b, d, bits)),
    ("MulDstAdd(d, a, b, m)", f"{FLOATS} bfloat16_t", lambda a, b, d, bits: fused(d * a, b, bits)),
    ("Duplicate(d, 7, m)", NUMBERS, lambda a, **_: np.full_like(a, 7)),
    ("Duplicate(d, a, m)", NUMBERS, lambda a, **_: a[:, :1].repeat(a.shape[1], 1)),
    ("Duplicate<DefaultType, HIGHEST>(d, a, m)", "half", lambda a, **_: a[:, -1:].repeat(a.shape[1], 1)),
    ("Add<DefaultType, MERGING>(d, a, b, m)", "int8_t float int64_t", lambda a, b, **_: a + b),
    ("Max<DefaultType, MERGING>(d, a, b, m)", "half", lambda a, b, **_: maximum(a, b)),
    ("Duplicate<DefaultType, MERGING>(d, 7, m)", "half int64_t", lambda a, **_: np.full_like(a, 7)),
    ("Move<DefaultType, MERGING>(d, a, m)", "int8_t half int64_t", lambda a, **_: a),
    ("Reg::Copy<DefaultType, MERGING>(d, a, m)", "float", lambda a, **_: a),
    ("FusedAbsSub(d, a, b, m)", "half", lambda a, b, **_: abs(a - b)),
    ("Mula(d, a, b, m)", "half", lambda a, b, d, bits: fused(a * b, d, bits)),
    ("FusedMulDstAdd(d, a, b, m)", "half", lambda a, b, d, bits: fused(d * a, b, bits)),
    *(
        (
            f"Truncate<DefaultType, RoundMode::CAST_{mode}>(d, a, m)",
            f"{FLOATS} bfloat16_t",
            lambda a, mode=mode, **_: round_to_whole(a, mode),
        )
        for mode in ("RINT", "FLOOR", "CEIL", "ROUND", "TRUNC")
    ),
]
LANEWISE = {file.add(code, kind): reference for code, names, reference in CALLS for kind in kinds(names)}

FUNCTIONS = {
    "Exp": np.exp,
    "Ln": np.log,
    "Log": np.log,
    "Log2": np.log2,
    "Log10": np.log10,
    "Sqrt": np.sqrt,
    "Div": quotient,
}
FLUSHING = {
    file.add(f"{name}{f'<DefaultType, &k{name}>' * keeps}(d, a, {'b, ' * (name == 'Div')}m)", kind): (name, keeps)
    for name in FUNCTIONS
    for kind in kinds(FLOATS)
    for keeps in (False, True)
}

MODES = ("LT", "GT", "EQ", "LE", "GE", "NE")
COMPARISONS = {
    file.add(
        f"Compare<DefaultType, CMPMODE::{mode}>(k, a, b, m); {call}<DefaultType, CMPMODE::{mode}>(j, a, 1, m)", kind
    ): mode
    for at, kind in enumerate(kinds(NUMBERS))
    for mode, call in ((MODES[at % 6], "Compares"), (MODES[(at + 3) % 6], "CompareScalar"))
}
SELECTS = [file.add("Select(d, a, b, m)", kind) for kind in kinds("uint8_t half float int64_t")]
PRODUCTS = [file.add("Mull(d, e, a, b, m)", kind) for kind in kinds("int32_t uint32_t")]
CARRIES = {
    file.add(f"{call}(k, d, a, b, {'n, ' * chained}m)", one("uint32_t")): (call.startswith("Sub"), chained)
    for chained, calls in enumerate(("Add Sub AddCarryOut SubCarryOut", "AddC SubC AddCarryOuts SubCarryOuts"))
    for call in calls.split()
}
RANGES = [
    file.add("Arange(d, 100); Arange<DefaultType, IndexOrder::DECREASE_ORDER>(e, -3)", kind)
    for kind in kinds(f"{SIGNED} {FLOATS}")
]
COMPLEX = [
    Kind(name, np.dtype(dtype), count) for name, dtype in (("complex32", "u4"), ("complex64", "u8")) for count in (1, 2)
]
COMPLEX_CALLS = {
    file.add(code, kind): function
    for code, function in {
        "Add(d, a, b, m)": operator.add,
        "Sub(d, a, b, m)": operator.sub,
        "Mul(d, a, b, m)": operator.mul,
        "Div(d, a, b, m)": operator.truediv,
        "Muls(d, a, std::decay_t<decltype(a)>::ActualT(2, 3), m)": lambda a, _: a * (2 + 3j),
    }.items()
    for kind in COMPLEX
}
MAGNITUDES = [file.add("Abs(d, a, m)", one("half" if kind.dtype.itemsize == 4 else "float"), kind) for kind in COMPLEX]
ZERO = file.add("Xor(d, a, a, m); And(e, a, b, m)", one("uint8_t"))
file.finish()


def operands(kind, seed):
    """Each pair of edge values, then values of like size, then random bits."""
    edges = edge_values(kind.dtype)
    grid = np.meshgrid(edges, edges, edges[2:3])[seed].ravel()
    rng = np.random.default_rng(seed)
    alike = rng.integers(0, 70, 700) if is_integer(kind.dtype) else rng.normal(0, 4, 700)
    rows = kind.rows(np.concatenate([grid, alike.astype(kind.dtype), random_bits(kind.dtype, 700, seed)]))
    return np.concatenate([rows, rows])


def kept(values, dtype):
    if is_integer(dtype):
        return (values % 2 ** (8 * dtype.itemsize)).astype(f"u{dtype.itemsize}").view(dtype)
    return round_to(values, dtype)


@pytest.mark.parametrize("statement", LANEWISE, ids=str)
def test_lanewise_calls(run_every_level, statement):
    kind = statement.result
    given = {name: operands(kind, seed) for seed, name in enumerate("abd")}
    selected = kind.some_lanes(len(given["a"]))
    found = statement(run_every_level, m=kind.mask(selected), **given)["d"]
    results = LANEWISE[statement](
        **{name: unbounded(rows) for name, rows in given.items()}, bits=8 * kind.dtype.itemsize
    )
    others = given["d"] if "MERGING" in statement.code else np.zeros_like(found)
    expected = np.where(selected, kept(results, kind.dtype), others)
    assert_same(found.ravel(), expected.ravel(), *(rows.ravel() for rows in given.values()))


@pytest.mark.parametrize("statement", FLUSHING, ids=str)
def test_functions_flush_subnormals_unless_asked(run_every_level, statement):
    kind, (name, keeps) = statement.result, FLUSHING[statement]
    a = kind.rows(every_value(kind.dtype)) if kind.element == "half" else operands(kind, 0)
    b = np.resize(operands(kind, 1), a.shape)
    # Log2 and Log10 widen a half first.
    keeps |= kind.element == "half" and name in ("Log2", "Log10")

    def flush(x):
        return x if keeps else flushed(x, kind.dtype)

    expected = flush(FUNCTIONS[name](*(flush(exact(x)) for x in (a, b)[: 1 + (name == "Div")])))
    found = statement(run_every_level, a=a, b=b, m=np.ones((len(a), 256), bool))["d"]
    ulps = name not in ("Div", "Sqrt")
    assert_same(found.ravel(), round_to(expected, kind.dtype).ravel(), a.ravel(), b.ravel(), ulps=ulps)


def lowest_bits(kind, lanes):
    bits = np.zeros((len(lanes), 256), bool)
    bits[:, :: kind.stride] = lanes
    return bits


@pytest.mark.parametrize("statement", COMPARISONS, ids=str)
def test_comparisons(run_every_level, statement):
    kind, compare = statement.result, getattr(operator, COMPARISONS[statement].lower())
    a, b = operands(kind, 0), operands(kind, 1)
    selected = kind.some_lanes(len(a))
    found = statement(run_every_level, a=a, b=b, m=kind.mask(selected))
    np.testing.assert_array_equal(found["k"], lowest_bits(kind, compare(exact(a), exact(b)) & selected))
    np.testing.assert_array_equal(found["j"], lowest_bits(kind, compare(exact(a), 1) & selected))


@pytest.mark.parametrize("statement", SELECTS, ids=str)
def test_select(run_every_level, statement):
    kind = statement.result
    a, b = operands(kind, 0), operands(kind, 1)
    selected = kind.some_lanes(len(a))
    found = statement(run_every_level, a=a, b=b, m=kind.mask(selected))["d"]
    assert found.tobytes() == np.where(selected, a, b).tobytes()


@pytest.mark.parametrize("statement", PRODUCTS, ids=str)
def test_wide_products(run, statement):
    kind = statement.result
    a, b = operands(kind, 0), operands(kind, 1)
    selected = kind.some_lanes(len(a))
    found = statement(run, a=a, b=b, m=kind.mask(selected))
    products = unbounded(a) * unbounded(b) * selected
    np.testing.assert_array_equal(found["d"], kept(products, kind.dtype))
    np.testing.assert_array_equal(found["e"], kept(products >> 32, kind.dtype))


@pytest.mark.parametrize("statement", CARRIES, ids=str)
def test_a_carry_is_set_where_a_difference_borrows_nothing(run, statement):
    kind, (subtracts, chained) = statement.result, CARRIES[statement]
    a, b = operands(kind, 0), operands(kind, 1)
    selected, carried = kind.some_lanes(len(a)), np.random.default_rng(5).random(a.shape) < 0.5
    found = statement(run, a=a, b=b, m=kind.mask(selected), n=kind.mask(carried))
    x, y = a.astype(np.int64), b.astype(np.int64)
    result = x - y - ~carried * chained if subtracts else x + y + carried * chained
    np.testing.assert_array_equal(found["d"], result % 2**32 * selected)
    np.testing.assert_array_equal(found["k"], lowest_bits(kind, (result >= (0 if subtracts else 2**32)) & selected))


@pytest.mark.parametrize("statement", RANGES, ids=str)
def test_a_descending_range_ends_at_the_scalar(run, statement):
    kind = statement.result
    found = statement(run, m=np.zeros((1, 256), bool))
    np.testing.assert_array_equal(found["d"][0], (np.arange(kind.lanes) + 100).astype(kind.dtype))
    np.testing.assert_array_equal(found["e"][0], (np.arange(kind.lanes) - 3)[::-1].astype(kind.dtype))


def complex_rows(kind, seed):
    """As lanes, and as numbers."""
    parts = np.random.default_rng(seed).normal(0, 4, (6, 2 * kind.lanes)).astype(f"f{kind.dtype.itemsize // 2}")
    return parts.view(kind.dtype), parts.astype(float).view(complex)


@pytest.mark.parametrize("statement", COMPLEX_CALLS, ids=str)
def test_complex_arithmetic(run, statement):
    kind, part = statement.result, np.dtype(f"f{statement.result.dtype.itemsize // 2}")
    (a, x), (b, y) = complex_rows(kind, 0), complex_rows(kind, 1)
    selected = kind.some_lanes(len(a))
    found = statement(run, a=a, b=b, m=kind.mask(selected))["d"]
    expected = np.where(selected, COMPLEX_CALLS[statement](x, y), 0)
    assert_same(found.view(part).ravel(), expected.view(float).astype(part).ravel(), ulps=1)


@pytest.mark.parametrize("statement", MAGNITUDES, ids=str)
def test_magnitudes_fill_the_lowest_lanes(run, statement):
    a, x = complex_rows(statement.source, 0)
    selected = statement.source.some_lanes(len(a))
    found = statement(run, a=a, m=statement.source.mask(selected))["d"]
    expected = np.zeros_like(found)
    expected[:, : x.shape[1]] = abs(x) * selected
    assert_same(found.ravel(), expected.ravel())


def test_halves_saturate_on_request(run):
    add = next(each for each in LANEWISE if each.code.startswith("Add(") and each.result.element == "half")
    a = np.resize(np.float16([60000, -np.inf, np.nan, 1]), (2, 128))
    found = add(run, a=a, b=a, m=np.ones((2, 256), bool), control=(1, 0, 0))["d"]
    np.testing.assert_array_equal(found, np.resize([65504, -65504, 0, 2], a.shape))


def test_undefined_bits_reach_all_that_they_can_change(run):
    for statement in file.all:
        statement.assert_doubts_cover_differences(run)


def test_undefined_bits_stay_in_their_lane_and_end_at_the_mask(run):
    for statement in (each for each in LANEWISE if not each.code.startswith("Duplicate")):
        kind = statement.result
        selected = kind.some_lanes(4)
        records = statement.records(m=kind.mask(selected), b=np.full((4, kind.lanes), 3, kind.dtype))
        undefined = np.zeros((4, kind.lanes), f"u{kind.dtype.itemsize}")
        undefined[:, ::3] = ~undefined[:, ::3]
        records["a"][:, 1, : kind.count] = kind.split(undefined)
        found = kind.join(statement.launch(run, records)["d"][:, 1]).view(undefined.dtype)
        assert not found[(undefined == 0) | ~selected].any(), statement
        # A long shift leaves nothing of an unsigned lane.
        assert found[(undefined != 0) & selected].all() or ("257" in statement.code and kind.dtype.kind == "u"), (
            statement
        )


def test_a_sure_zero_is_defined(run):
    records = ZERO.records(b=np.full((1, 256), 0x0F, np.uint8), m=np.ones((1, 256), bool))
    records["a"][:, 1] = 0xFF
    ZERO.launch(run, records)
    assert (set(records["d"][0, 1, 0]), set(records["e"][0, 1, 0])) == ({0}, {0x0F})
