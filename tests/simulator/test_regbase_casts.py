"""RegBase's conversions, over every value of the types of up to 16 bits."""

import itertools

import numpy as np
import pytest
from numerics import (
    DTYPES,
    NARROW_FLOATS,
    assert_same,
    cast_inputs,
    exact,
    hybrid_rounded,
    is_integer,
    narrow_values,
    nibbles_of,
    packed,
    round_to,
    round_to_whole,
)
from register_file import Kind, RegisterFile, kinds, one
from snippets import on_950

import opkiln

pytestmark = [on_950, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

PLAIN, ROUNDED = ["UNKNOWN"], ["RINT", "FLOOR", "CEIL", "ROUND", "TRUNC"]
# The reference's tables.
CASTS = {
    "int4x2_t": {"int16_t half bfloat16_t": PLAIN},
    "int8_t": {"int16_t half int32_t": PLAIN},
    "uint8_t": {"uint16_t half uint32_t": PLAIN},
    "fp4x2_e2m1_t": {"bfloat16_t": PLAIN},
    "fp4x2_e1m2_t": {"bfloat16_t": PLAIN},
    "hifloat8_t": {"half float": PLAIN},
    "fp8_e8m0_t": {"bfloat16_t": PLAIN},
    "fp8_e5m2_t": {"float": PLAIN},
    "fp8_e4m3fn_t": {"float": PLAIN},
    "int16_t": {"int4x2_t uint8_t int32_t uint32_t float": PLAIN, "half": ROUNDED},
    "uint16_t": {"uint8_t uint32_t": PLAIN},
    "half": {"int4x2_t int8_t uint8_t int16_t bfloat16_t int32_t": ROUNDED, "hifloat8_t": ["ROUND"], "float": PLAIN},
    "bfloat16_t": {"fp4x2_e2m1_t fp4x2_e1m2_t half int32_t": ROUNDED, "fp8_e8m0_t float": PLAIN},
    "int32_t": {"uint8_t int16_t uint16_t int64_t": PLAIN, "float": ROUNDED},
    "uint32_t": {"uint8_t int16_t uint16_t": PLAIN},
    "float": {
        "hifloat8_t": ["ROUND"],
        "fp8_e5m2_t fp8_e4m3fn_t": ["RINT"],
        "int16_t bfloat16_t int32_t int64_t": ROUNDED,
        "half": [*ROUNDED, "ODD"],
    },
    "int64_t": {"int32_t": PLAIN, "float": ROUNDED},
}
LAYOUTS = ("ZERO", "ONE", "TWO", "THREE")
PER_CAST, ALL_WRAP, ALL_SATURATE = (0, 1, 0), (1, 1, 1), (1, 0, 0)

file = RegisterFile("regbase_casts")


def is_paired(name):
    return "4x2" in name


def kind_of(name, count=1):
    return Kind(name, DTYPES.get(name, np.dtype(np.uint8)), count)


class Cast:
    """The wider type has `lanes`, or pairs of them, and the narrower has a place in each."""

    def __init__(self, source, result, mode, place=0, saturation="UNKNOWN", merging="ZEROING"):
        self.source, self.result, self.mode = source, result, "RINT" if mode == "UNKNOWN" else mode
        self.pair = 2 if is_paired(source.element + result.element) else 1
        self.units = [kind.lanes // (1 if is_paired(kind.element) else self.pair) for kind in (source, result)]
        self.lanes = min(self.units)
        self.place = place % (max(self.units) // self.lanes)
        rounding = mode if mode == "UNKNOWN" else f"CAST_{mode}"
        trait = (
            f"RegLayout::{LAYOUTS[self.place]}, SatMode::{saturation}, MaskMergeMode::{merging}, RoundMode::{rounding}"
        )
        code = f"static constexpr CastTrait kTrait = {{{trait}}}; Cast<DefaultType, DefaultType, kTrait>(d, a, m)"
        self.statement = file.add(code, result, source)

    def __str__(self):
        return f"{self.source}-{self.result}-{self.mode}-{self.place}"

    def places(self, rows, side):
        step = self.units[side] // self.lanes
        return rows.reshape(len(rows), self.lanes, step, -1)[:, :, self.place % step]

    def __call__(self, run, values, selected=None, **options):
        """The results in order, once the other places are seen to be zero."""
        a = np.ones((-(-len(values) // (self.lanes * self.pair)), self.source.lanes), self.source.dtype)
        given = packed(values) if is_paired(self.source.element) else values
        self.places(a, 0)[:] = np.resize(given, self.places(a, 0).shape)
        lanes = np.zeros(a.shape, bool)
        self.places(lanes, 0)[:, :, 0] = True if selected is None else np.resize(selected, self.lanes)
        d = self.statement(run, a=a, m=self.source.mask(lanes), **options)["d"]
        found = self.places(d, 1).flatten()
        self.places(d, 1)[:] = 0
        assert not d.view(np.uint8).any()
        return (nibbles_of(found) if is_paired(self.result.element) else found)[: len(values)]


places = itertools.count()
PAIRS = [
    (source, result, modes) for source, row in CASTS.items() for names, modes in row.items() for result in names.split()
]
EVERY = [
    Cast(kind_of(source, 1 + two * ("64" in source)), kind_of(result, 1 + two * ("64" in result)), mode, next(places))
    for source, result, modes in PAIRS
    for mode in modes
    for two in range(1 + ("64" in source + result))
]
WIDTHS = [
    ("half", "float"),
    ("float", "half"),
    ("int8_t", "int32_t"),
    ("int32_t", "uint8_t"),
    ("int4x2_t", "half"),
    ("half", "int4x2_t"),
]
PLACED = [Cast(*map(kind_of, pair), "UNKNOWN", place) for pair in WIDTHS for place in range(4)]
OVERFLOWS = [
    ("half", "uint8_t"),
    ("half", "int4x2_t"),
    ("float", "int16_t"),
    ("int32_t", "uint8_t"),
    ("int64_t", "int32_t"),
]
WRAPPING = [Cast(*map(kind_of, pair), "TRUNC", saturation="NO_SAT") for pair in OVERFLOWS]
SATURATING = [
    Cast(one("float"), kind_of(name), "RINT", saturation="SAT") for name in ("half", "fp8_e4m3fn_t", "int16_t")
]
HYBRID = [Cast(one(name), kind_of("hifloat8_t"), "HYBRID") for name in ("half", "float")]
MERGING = Cast(one("float"), one("half"), "RINT", 1, merging="MERGING").statement
REFUSED = {
    Cast(one("int32_t"), one("half"), "RINT").statement: "registers have no Cast from int32_t to half",
    Cast(one("float"), one("int32_t"), "ODD").statement: "Cast from float to int32_t does not take CAST_ODD",
}
EXPONENTIALS = {
    file.add(f"{call}<float, {kind.element}, RegLayout::{LAYOUTS[place]}>(d, a, b, m)", one("float"), kind): place
    for kind in kinds("half float")
    for place, call in enumerate(("ExpSub", "FusedExpSub"))
}
SCALINGS = {
    file.add(
        f"{call}<half, float, float, RegLayout::{LAYOUTS[place]}>(d, a, 0.5f, m)", one("half"), one("float")
    ): place
    for place, call in enumerate(("MulsCast", "FusedMulsCast"))
}
file.finish()


def inputs(name):
    """As a register holds them, and as numbers."""
    if name in DTYPES:
        return cast_inputs(name), exact(cast_inputs(name))
    codes = np.arange(16 if is_paired(name) else 256, dtype=np.uint8)
    return codes, exact((codes.astype(int) ^ 8) - 8 if name == "int4x2_t" else narrow_values(name))


def on_grid(x, name, mode):
    """Rounds to a format that NumPy cannot, by places among its magnitudes."""
    grid = np.unique(abs(narrow_values(name)))
    grid = grid[np.isfinite(grid)]
    limits, values = ([*grid, 49152], [*grid, np.inf]) if name == "hifloat8_t" else (grid, grid)
    steps = np.copysign(np.interp(abs(np.nan_to_num(x.astype(float))), limits, range(len(limits))), x)
    rounded = np.copysign(np.take(values, abs(round_to_whole(steps, mode)).astype(int)), x)
    return np.where(np.isnan(x), np.nan if name == "hifloat8_t" else 0, rounded)


def assert_converted(found, x, name, mode):
    if name in DTYPES:
        return assert_same(found, round_to(x, DTYPES[name], mode), x)
    if name == "int4x2_t":
        return np.testing.assert_array_equal(found, round_to(x, np.dtype(np.int8), mode).clip(-8, 7) & 15)
    if name == "fp8_e8m0_t":
        exponents = np.where(abs(x) < 2.0**-126, -127, np.minimum(np.floor(np.log2(abs(x))), 127))
        return np.testing.assert_array_equal(narrow_values(name)[found], 2.0**exponents)
    expected = x.astype(np.float32).astype(NARROW_FLOATS[name]) if "fp8" in name else on_grid(x, name, mode)
    return np.testing.assert_array_equal(narrow_values(name)[found], expected.astype(float))


@pytest.mark.parametrize("cast", EVERY, ids=str)
def test_values(run, cast):
    values, x = inputs(cast.source.element)
    assert_converted(cast(run, values), x, cast.result.element, cast.mode)


@pytest.mark.parametrize("cast", PLACED, ids=str)
def test_the_mask_goes_by_the_source(run_every_level, cast):
    values = np.resize(np.arange(1, 8), cast.lanes * cast.pair).astype(cast.source.dtype)
    selected = np.random.default_rng(0).random(cast.lanes) < 0.5
    found = cast(run_every_level, values, selected)
    np.testing.assert_array_equal(found, np.where(selected.repeat(cast.pair), values, 0))


@pytest.mark.parametrize("cast", WRAPPING, ids=str)
def test_a_trait_wraps_only_once_bit_60_is_clear(run, cast):
    values, x = inputs(cast.source.element)
    saturated = cast(run, values)
    assert_converted(saturated, x, cast.result.element, "TRUNC")
    bits = 4 if cast.pair == 2 else 8 * cast.result.dtype.itemsize
    whole = values if is_integer(values.dtype) else np.where(abs(x) < 2.0**63, x, 0).astype(np.int64)
    expected = np.where(np.isinf(x), saturated, (whole % 2**bits).astype(saturated.dtype))
    for control in (PER_CAST, ALL_WRAP):
        within = ~(np.isfinite(x) & (abs(x) >= 2.0**63))
        np.testing.assert_array_equal(cast(run, values, control=control)[within], expected[within])


@pytest.mark.parametrize(("cast", "most"), list(zip(SATURATING, (65504, 448, 32767), strict=True)), ids=str)
@pytest.mark.parametrize("control", [PER_CAST, ALL_SATURATE])
def test_saturation(run, cast, most, control):
    found = cast(run, np.float32([1e9, np.inf, np.nan, 2]), control=control)
    name = cast.result.element
    np.testing.assert_array_equal(found if name in DTYPES else narrow_values(name)[found], [most, most, 0, 2])


@pytest.mark.parametrize("cast", HYBRID, ids=str)
def test_hybrid_rounding(run, cast):
    x = cast_inputs(cast.source.element)
    x = x[np.isfinite(x)]
    np.testing.assert_array_equal(narrow_values("hifloat8_t")[cast(run, x)], hybrid_rounded(x))


def test_merging_keeps_the_other_places(run):
    selected = np.arange(64)[None] % 3 == 0
    d = np.full((1, 128), -1, np.float16)
    found = MERGING(run, a=np.float32(np.arange(64))[None], d=d, m=one("float").mask(selected))["d"]
    d[:, 1::2] = np.where(selected, np.arange(64), -1)
    np.testing.assert_array_equal(found, d)


@pytest.mark.parametrize("statement", REFUSED, ids=["pair", "mode"])
def test_other_casts_are_refused(run, statement):
    with pytest.raises(opkiln.KernelError) as failure:
        statement(run, m=np.ones((1, 256), bool))
    assert [(each.kind, each.message) for each in failure.value.findings] == [("unsupported", REFUSED[statement])]


@pytest.mark.parametrize("statement", EXPONENTIALS, ids=str)
def test_exponentials_of_differences(run_every_level, statement):
    kind, step = statement.source, 4 // statement.source.dtype.itemsize
    a, b = np.random.default_rng(0).normal(0, 8, (2, 6, kind.lanes)).astype(kind.dtype)
    selected = kind.some_lanes(6)
    found = statement(run_every_level, a=a, b=b, m=kind.mask(selected))["d"]
    expected = np.exp((np.float32(a) - np.float32(b)).astype(float)) * selected
    assert_same(found.ravel(), np.float32(expected[:, EXPONENTIALS[statement] % step :: step]).ravel(), ulps=1)


@pytest.mark.parametrize("statement", SCALINGS, ids=str)
def test_a_scaled_cast_rounds_ties_away(run, statement):
    a = statement.source.rows(cast_inputs("float"))
    selected = statement.source.some_lanes(len(a))
    found = statement(run, a=a, m=statement.source.mask(selected))["d"]
    expected = np.zeros_like(found)
    expected[:, SCALINGS[statement] :: 2] = np.where(selected, round_to(exact(a / 2), found.dtype, "ROUND"), 0)
    assert_same(found.ravel(), expected.ravel())


def test_undefined_bits_reach_all_that_they_can_change(run):
    for statement in file.all:
        if statement not in REFUSED:
            statement.assert_doubts_cover_differences(run)
