"""Casts of tensors and scalars, in every rounding mode."""

import numpy as np
import pytest
from numerics import (
    DTYPES,
    assert_same,
    cast_inputs,
    exact,
    hifloat8_values,
    hybrid_rounded,
    lane_indices,
    mask_words,
    packed,
    round_to,
    round_to_whole,
)
from snippets import SOCS, Snippets, if_950, on_910b, on_950, switch

MODES = ["NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"]
PLAIN, ROUNDED, USUAL = MODES[:1], MODES[1:6], MODES[:6]


def pairs(text, modes):
    return {tuple(pair.split(">")): modes for pair in text.split()}


ON_910B = {
    **pairs("int4b_t>half int8_t>half uint8_t>half int16_t>float half>float bfloat16_t>float", PLAIN),
    **pairs("int32_t>int16_t int32_t>int64_t int64_t>int32_t", PLAIN),
    **pairs("int16_t>half int32_t>float half>int4b_t half>int8_t half>uint8_t", USUAL),
    **pairs("half>int16_t half>int32_t bfloat16_t>int32_t int64_t>float", ROUNDED),
    **pairs("float>int16_t float>int32_t float>int64_t float>bfloat16_t float>float", ROUNDED),
    **pairs("float>half", MODES),
}
ADDED_BY_950 = {
    **pairs("int4b_t>int16_t int4b_t>bfloat16_t int8_t>int16_t int8_t>int32_t uint8_t>uint16_t", PLAIN),
    **pairs("uint8_t>uint32_t int16_t>int4b_t int16_t>uint8_t int16_t>int32_t int16_t>uint32_t", PLAIN),
    **pairs("uint16_t>uint8_t uint16_t>uint32_t int32_t>uint8_t int32_t>uint16_t", PLAIN),
    **pairs("uint32_t>uint8_t uint32_t>int16_t uint32_t>uint16_t", PLAIN),
    **pairs("half>bfloat16_t bfloat16_t>half int64_t>double double>bfloat16_t double>float", ROUNDED),
    **pairs("double>int32_t double>int64_t", ["TRUNC"]),
}
SUPPORT = {"ascend910b": ON_910B, "ascend950": ON_910B | ADDED_BY_950}
PAIRS = [*SUPPORT["ascend950"], ("complex64", "complex32"), ("int32_t", "half")]
BATCH = 16384

kernels = Snippets("cast")
counted = kernels.on_chip(
    switch(
        "p[0]",
        [f"Cast(dst.ReinterpretCast<{b}>(), src.ReinterpretCast<{a}>(), RoundMode(p[1]), p[2]);" for a, b in PAIRS],
    ),
    dst="uint8_t",
    src="uint8_t",
)
scaled = kernels.on_chip(
    "SetDeqScale(half(0.25)); Cast(dst, src, RoundMode::CAST_NONE, src.GetSize());", dst="half", src="int32_t"
)
MASKED = """
    const uint64_t mask[2] = {uint64_t(p[0]), 0};
    const UnaryRepeatParams params(p[2], p[4], p[3], p[5]);
    if (p[1] != 0) Cast(dst, src, RoundMode::CAST_NONE, mask, 3, params);
    else Cast(dst, src, RoundMode::CAST_NONE, p[0], 3, params);
"""
WIDTHS = [("half", "float"), ("float", "half")]
masked = {(a, b): kernels.on_chip(MASKED, dst=b, src=a) for a, b in WIDTHS}
in_place = kernels.on_chip("Cast(x.ReinterpretCast<half>(), x, RoundMode::CAST_NONE, x.GetSize());", x="float")
SCALAR_CASTS = {
    "ToBfloat16(x)": ("float", "bfloat16_t", "RINT"),
    "Cast(x)": ("float", "bfloat16_t", "RINT"),
    "half(x)": ("float", "half", "RINT"),
    "ToFloat(x)": ("bfloat16_t", "float", "RINT"),
    "Cast<bfloat16_t>(x)": ("bfloat16_t", "float", "RINT"),
    "float(x)": ("half", "float", "RINT"),
    "ScalarCast<float, half, RoundMode::CAST_ODD>(x)": ("float", "half", "ODD"),
    **{f"Cast<float, int32_t, RoundMode::CAST_{mode}>(x)": ("float", "int32_t", mode) for mode in MODES[1:5]},
}
scalar_casts = {
    text: kernels.kernel(
        f"for (int i = 0; i < p[0]; ++i) {{ const auto x = src.GetPhyAddr()[i]; *dst.GetPhyAddr(i) = {text}; }}",
        dst=b,
        src=a,
    )
    for text, (a, b, _) in SCALAR_CASTS.items()
}


def reference(values, source, result, mode, soc):
    x = exact(values)
    if result == "int4b_t":
        return round_to(x, np.dtype(np.int8), mode).clip(-8, 7)
    if source == result:
        # ascend910b gives no negative zero.
        x = round_to_whole(x, mode) + (0.0 if soc == "ascend910b" else -0.0)
    return round_to(x, DTYPES[result], mode)


@pytest.mark.parametrize(("soc", "source", "result"), [(soc, *pair) for soc in SOCS for pair in SUPPORT[soc]])
def test_values(run_every_level, soc, source, result):
    values = cast_inputs(source)
    for mode in SUPPORT[soc][source, result]:
        for part in np.split(values, range(BATCH, len(values), BATCH)):
            expected = reference(part, source, result, mode, soc)
            expected = packed(expected) if result == "int4b_t" else expected
            dst = np.ones(len(expected) + 1, expected.dtype)
            p = [PAIRS.index((source, result)), MODES.index(mode), len(part)]
            run_every_level(counted, p, dst=dst, src=packed(part) if source == "int4b_t" else part)
            assert_same(dst[:-1], expected, part)
            assert dst[-1] == 1


@pytest.mark.parametrize("name", ["half", "bfloat16_t"])
def test_the_model_of_rounding_agrees_with_numpy(name):
    values = cast_inputs("float")
    with np.errstate(all="ignore"):
        assert_same(round_to(exact(values), DTYPES[name]), values.astype(DTYPES[name]), values)


def refuse(refusal, pair, mode="NONE", count=8):
    arrays = {name: np.zeros(256, np.uint8) for name in ("dst", "src")}
    return refusal(counted, p=[PAIRS.index(pair), MODES.index(mode), count], **arrays)


def test_other_modes_are_refused(refusal, soc):
    for (a, b), modes in SUPPORT[soc].items():
        taken = ", ".join(f"CAST_{mode}" for mode in modes)
        for mode in set(MODES) - set(modes):
            expected = f"unsupported: on {soc.title()} Cast from {a} to {b} does not take CAST_{mode}; it takes {taken}"
            assert refuse(refusal, (a, b), mode) == expected


@on_910b
def test_910b_refuses_the_pairs_that_950_adds(refusal):
    for a, b in ADDED_BY_950:
        assert refuse(refusal, (a, b)) == f"unsupported: Ascend910B has no Cast from {a} to {b}"


def test_half_a_byte_is_refused(refusal):
    expected = "misaligned: Cast's count selects only one of the two int4b_t in a byte"
    assert refuse(refusal, ("half", "int4b_t"), count=7) == expected


def test_int32_to_half_multiplies_by_the_scale(run_every_level, refusal):
    src = np.arange(-300_000, 300_000, 997, dtype=np.int32)
    dst = np.zeros(len(src), np.float16)
    run_every_level(scaled, dst=dst, src=src)
    assert_same(dst, round_to(exact(src) / 4, dst.dtype), src)
    expected = "uninitialized: Cast from int32_t to half multiplies by a scale, and none is set"
    assert refuse(refusal, ("int32_t", "half")) == expected


@on_950
def test_complex_numbers_convert_part_by_part(run_every_level):
    src, dst = cast_inputs("float")[:2000], np.zeros(2000, np.float16)
    run_every_level(counted, [PAIRS.index(("complex64", "complex32")), MODES.index("CEIL"), 1000], dst=dst, src=src)
    assert_same(dst, round_to(exact(src), dst.dtype, "CEIL"), src)


@pytest.mark.parametrize(("source", "result"), WIDTHS)
@pytest.mark.parametrize("lanes", [range(64), range(21), [0, 3, 17, 40, 63]], ids=["all", "leading", "bitwise"])
@pytest.mark.parametrize(("to", "origin"), [((1, 8), (1, 4)), ((2, 17), (3, 1))])
def test_the_wider_type_sets_the_lanes_of_a_repeat(run_every_level, source, result, lanes, to, origin):
    src, dst = np.arange(1024).astype(DTYPES[source]), np.full(1024, -1, DTYPES[result])
    expected = dst.copy()
    expected[lane_indices(lanes, 3, dst.itemsize, *to)] = src[lane_indices(lanes, 3, src.itemsize, *origin)]
    bitwise = isinstance(lanes, list)
    mask = mask_words(lanes)[0] if bitwise else len(lanes)
    run_every_level(masked[source, result], [mask, bitwise, *to, *origin], dst=dst, src=src)
    assert_same(dst, expected)


def test_narrowing_in_place(run_every_level):
    x = np.arange(1000, dtype=np.float32)
    run_every_level(in_place, x=x)
    assert_same(x.view(np.float16)[:1000], np.arange(1000).astype(np.float16))


@on_950
@pytest.mark.parametrize("text", SCALAR_CASTS)
def test_scalar_casts(run, text):
    source, result, mode = SCALAR_CASTS[text]
    src = cast_inputs(source)
    dst = np.zeros(len(src), DTYPES[result])
    run(scalar_casts[text], [len(src)], dst=dst, src=src)
    assert_same(dst, round_to(exact(src), dst.dtype, mode), src)


hybrid = kernels.on_chip(
    if_950(
        """
        const auto codes = y.ReinterpretCast<hifloat8_t>();
        p[0] ? Cast(codes, x.ReinterpretCast<half>(), RoundMode::CAST_HYBRID, p[1])
             : Cast(codes, x.ReinterpretCast<float>(), RoundMode::CAST_HYBRID, p[1]);
        """,
    ),
    y="uint8_t",
    x="uint8_t",
)


@on_950
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_hybrid_rounding(run, dtype):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    rng = np.random.default_rng(0)
    floats = np.concatenate([rng.normal(size=2**16) * 2.0 ** rng.integers(-26, 18, 2**16), 2.0 ** np.arange(-32, 32)])
    for x in np.array_split(halves[np.isfinite(halves)] if dtype == np.float16 else floats.astype(dtype), 2):
        codes = np.zeros(len(x), np.uint8)
        run(hybrid, [dtype == np.float16, len(x)], y=codes, x=x.view(np.uint8))
        np.testing.assert_array_equal(hifloat8_values()[codes], hybrid_rounded(x))
