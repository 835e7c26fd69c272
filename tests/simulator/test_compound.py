"""Fused calls, calls that convert as they compute, and the modes of saturation."""

import functools

import numpy as np
import pytest
from formulas import flushed, quotient, relu
from numerics import (
    DTYPES,
    assert_same,
    edge_values,
    exact,
    is_integer,
    lane_indices,
    mask_words,
    narrow_values,
    nibbles_of,
    packed,
    random_bits,
    round_to,
    round_to_whole,
    unbounded,
)
from snippets import BYTES_AS, SOCS, Snippets, if_950, on_910b, on_950, switch

HALF, FLOAT = DTYPES["half"], DTYPES["float"]
SCALE = 2.0**-7
PLAIN, SATURATE_FLOATS, SATURATE_INTEGERS, WRAP_CASTS = range(4)


def rounded(x, dtype, mode=PLAIN):
    """Exact values as the type keeps them. Integers come as Python's."""
    if is_integer(dtype):
        info = np.iinfo(dtype)
        return np.clip(x, info.min, info.max) if mode == SATURATE_INTEGERS else (x - info.min) % 2**info.bits + info.min
    x = exact(round_to(x, dtype))
    return np.nan_to_num(x, posinf=65504, neginf=-65504) if (mode, dtype) == (SATURATE_FLOATS, HALF) else x


def divided(a, b, dtype):
    if is_integer(dtype):
        return quotient(a, b)
    return flushed(rounded(flushed(a, dtype) / flushed(b, dtype), dtype), dtype)


# The arguments after dst; `s` is a scalar. A model gets d, a, b, a function that rounds a step, and the sources' type.
MODELS = {
    "AddRelu(a, b)": lambda d, a, b, r, t: relu(r(a + b)),
    "SubRelu(a, b)": lambda d, a, b, r, t: relu(r(a - b)),
    "AbsSub(a, b)": lambda d, a, b, r, t: abs(r(a - b)),
    "FusedMulAdd(a, b)": lambda d, a, b, r, t: r(a * d) + b,
    "MulAddRelu(a, b)": lambda d, a, b, r, t: relu(r(r(a * d) + b)),
    "MulAddDst(a, b)": lambda d, a, b, r, t: r(a * b) + d,
    "Add(a, b)": lambda d, a, b, r, t: a + b,
    "Sub(a, b)": lambda d, a, b, r, t: a - b,
    "Mul(a, b)": lambda d, a, b, r, t: a * b,
    "Abs(a)": lambda d, a, b, r, t: abs(a),
    "Neg(a)": lambda d, a, b, r, t: -a,
    "Reciprocal(a)": lambda d, a, b, r, t: divided(a * 0 + 1, a, t),
    "Prelu(a, b)": lambda d, a, b, r, t: np.where(np.signbit(a), a * b, a),
    "Subs(a, s)": lambda d, a, b, r, t: a - b,
    "Subs(s, a)": lambda d, a, b, r, t: b - a,
    "Divs(a, s)": lambda d, a, b, r, t: divided(a, b, t),
    "Divs(s, a)": lambda d, a, b, r, t: divided(b, a, t),
    "Ands(a, s)": lambda d, a, b, r, t: a & b,
    "Ors(s, a)": lambda d, a, b, r, t: a | b,
    "MulCast(a, b)": lambda d, a, b, r, t: r(a * b),
    "MulsCast(s, a)": lambda d, a, b, r, t: round_to(r(a * b), HALF, "ROUND").astype(np.longdouble),
    "AddReluCast(a, b)": lambda d, a, b, r, t: relu(a + b if t == np.int16 else r(a + b)),
    "SubReluCast(a, b)": lambda d, a, b, r, t: relu(a - b if t == np.int16 else r(a - b)),
    "AddDeqRelu(a, b)": lambda d, a, b, r, t: relu(r(a + b).astype(np.longdouble) * SCALE),
    "CastDequant(a)": lambda d, a, b, r, t: a.astype(np.longdouble) * SCALE,
    "ExpSub(a, b)": lambda d, a, b, r, t: flushed(np.exp(rounded(a - b, FLOAT)), FLOAT),
}
RELU_CASTS = ("half>int8_t int16_t>int8_t float>half", "int64_t>float int64_t>int32_t")
# The types on ascend910b, and those that ascend950 adds.
SUPPORT = {
    **dict.fromkeys(["AddRelu(a, b)", "SubRelu(a, b)"], ("int16_t half float", "int64_t uint64_t")),
    **dict.fromkeys(["AbsSub(a, b)", "Prelu(a, b)"], ("", "half float")),
    **dict.fromkeys(["Subs(a, s)", "Subs(s, a)"], ("", "int16_t bfloat16_t float uint64_t")),
    **dict.fromkeys(["Divs(a, s)", "Divs(s, a)"], ("", "half float int64_t")),
    **dict.fromkeys(["Ands(a, s)", "Ors(s, a)"], ("", "int16_t uint64_t")),
    **dict.fromkeys(["AddReluCast(a, b)", "SubReluCast(a, b)"], RELU_CASTS),
    **dict.fromkeys(["AddDeqRelu(a, b)", "CastDequant(a)"], ("int32_t>half", "")),
    "FusedMulAdd(a, b)": ("half float", "bfloat16_t int64_t"),
    "MulAddRelu(a, b)": ("half float", "int64_t uint64_t"),
    "Neg(a)": ("", "int8_t int16_t int32_t int64_t half float"),
    "Reciprocal(a)": ("", "int64_t uint64_t"),
    "MulCast(a, b)": ("half>int8_t half>uint8_t", "int64_t>float int64_t>int32_t"),
    "MulsCast(s, a)": ("", "float>half"),
    "ExpSub(a, b)": ("", "half half>float float"),
}
SATURATED = {
    **dict.fromkeys(["Add(a, b)", "Sub(a, b)", "Mul(a, b)"], ("int16_t int32_t half", "int64_t uint64_t")),
    **dict.fromkeys(["MulAddDst(a, b)", "FusedMulAdd(a, b)", "MulAddRelu(a, b)", "Abs(a)"], ("half", "")),
}


def cases(support, soc):
    return [(call, pair) for call, both in support.items() for pair in " ".join(both[: 1 + ("950" in soc)]).split()]


def on_each_soc(support):
    return pytest.mark.parametrize(
        ("soc", "call", "pair"), [(soc, *each) for soc in SOCS for each in cases(support, soc)]
    )


def statement(call, pair):
    source, result = pair.split(">")[0], pair.split(">")[-1]
    name, arguments = call[:-1].split("(")
    sources = [f"First<{source}>(b)" if each == "s" else f"As<{source}>({each})" for each in arguments.split(", ")]
    text = f"{name}(As<{result}>(dst), {', '.join(sources)}, p[1]);"
    return text if (call, pair) in cases(SUPPORT, "910b") + cases(SATURATED, "910b") else if_950(text)


CASES = list(dict.fromkeys(cases(SUPPORT, "950") + cases(SATURATED, "950")))
ROUNDINGS = ("RINT", "FLOOR", "CEIL", "ROUND", "TRUNC")
TRUNCATIONS = [("float", mode) for mode in ROUNDINGS] + [("half", "ROUND"), ("bfloat16_t", "FLOOR")]
COMPLEX = [(call, part) for call in ("Mul", "Div", "Abs") for part in ("half", "float")]
WRAPPED = [("int32_t", "int16_t"), ("int64_t", "int32_t"), ("half", "int8_t"), ("float", "int16_t")]
NARROW = {
    "fp8_e4m3fn_t": ("float", ["RINT"]),
    "fp8_e5m2_t": ("float", ["RINT"]),
    "hifloat8_t": ("float", ["ROUND"]),
    "fp4x2_e2m1_t": ("bfloat16_t", ROUNDINGS),
    "fp4x2_e1m2_t": ("bfloat16_t", ROUNDINGS),
}
RARE = [
    *(f"Truncate<{name}, RoundMode::CAST_{mode}>(As<{name}>(dst), As<{name}>(a), p[1]);" for name, mode in TRUNCATIONS),
    *(
        f"Abs(As<{part}>(dst), As<Complex<{part}>>(a), p[1]);"
        if call == "Abs"
        else f"{call}(As<Complex<{part}>>(dst), As<Complex<{part}>>(a), As<Complex<{part}>>(b), p[1]);"
        for call, part in COMPLEX
    ),
    *(f"Mull(As<{t}>(dst), As<{t}>(dst)[96], As<{t}>(a), As<{t}>(b), p[1]);" for t in ("int32_t", "uint32_t")),
    *(f"Cast(As<{name}>(dst), As<{wide}>(a), RoundMode(p[3]), p[1]);" for name, (wide, _) in NARROW.items()),
    *(f"Cast(As<{wide}>(dst), As<{name}>(a), RoundMode::CAST_NONE, p[1]);" for name, (wide, _) in NARROW.items()),
]
STATEMENTS = [
    *(statement(*case) for case in CASES),
    *map(if_950, RARE),
    *(f"Cast(As<{to}>(dst), As<{source}>(a), RoundMode(p[3]), p[1]);" for source, to in WRAPPED),
    "MulCast(As<half>(dst), As<float>(a), As<float>(b), p[1]);",
]

kernels = Snippets(
    "compound",
    BYTES_AS
    + """
    template <typename T>
    T First(const LocalTensor<uint8_t>& bytes) { return As<T>(bytes).GetValue(0); }
    """,
)
counted = kernels.on_chip(
    f"""
    SetDeqScale(half({SCALE}));
    SetSaturationFlag<SaturationMode::FLOAT>(p[2] == {SATURATE_FLOATS});
    SetSaturationFlag<SaturationMode::INT>(p[2] == {SATURATE_INTEGERS});
    SetSaturationFlag<SaturationMode::CAST>(p[2] != {WRAP_CASTS});
    """
    + switch("p[0]", STATEMENTS),
    **dict.fromkeys(["dst", "a", "b"], "uint8_t"),
)
repeated = kernels.on_chip(
    """
    const uint64_t mask[] = {uint64_t(p[0]), uint64_t(p[1])};
    AddReluCast(narrow, a, b, mask, 2, {1, 1, 2, 5, 8, 16});
    FusedMulAddRelu(fused, a, b, mask, 2, {2, 1, 2, 16, 8, 16});
    SubRelu(total, a, total, 128, 3, {1, 1, 1, 0, 8, 0});
    """,
    narrow="int8_t",
    **dict.fromkeys(["fused", "total", "a", "b"], "half"),
)
quantised = kernels.on_chip(
    """
    VdeqInfo info;
    for (int i = 0; i < 16; ++i) {
        info.vdeqScale[i] = scales.GetValue(i);
        info.vdeqOffset[i] = 20 * i - 150;
        info.vdeqSignMode[i] = true;
    }
    const uint64_t mask[] = {uint64_t(p[1]), uint64_t(p[2])};
    SetDeqScale(table, info);
    if (p[0] == 1) SetDeqScale(scales.GetValue(0), -7, false);
    if (p[0] == 0) CastDequant(dst, src, 200);
    if (p[0] > 0) CastDeq<uint8_t, int16_t, true, false, false>(dst.ReinterpretCast<uint8_t>(), src, mask, 2,
                                                                {2, 1, 16, 8});
    """,
    dst="int8_t",
    src="int16_t",
    scales="float",
    table="uint64_t",
)
interpolated = kernels.on_chip(
    "BilinearInterpolation(dst, src, offsets, weights, p[0], 3, p[1], 2, 256, 2, memory.Alloc<uint8_t>(p[2]));",
    dst="half",
    src="half",
    offsets="uint32_t",
    weights="half",
)
interpolated_twice = kernels.on_chip(
    """
    const auto temporary = memory.Alloc<uint8_t>(1024);
    for (int at : {0, 256}) BilinearInterpolation(dst[at], src, offsets, weights, 128, 3, false, 1, 128, 1, temporary);
    """,
    **interpolated.tensors,
)
undefined_lanes = kernels.on_chip(
    """
    const auto fresh = memory.Alloc<half>(16);
    MulCast(dst, fresh, a, 16);
    PipeBarrier<PIPE_ALL>();
    printf("%d", dst.GetValue(p[0]));
    """,
    dst="int8_t",
    a="half",
)


def index_of(text):
    (index,) = (i for i, each in enumerate(STATEMENTS) if text in each)
    return index


def ordinary(dtype, seed):
    return (np.random.default_rng(seed).uniform(0 if dtype.kind == "u" else -1, 1, 99) * 12).astype(dtype)


def check_values(run, call, pair, mode):
    source, result = DTYPES[pair.split(">")[0]], DTYPES[pair.split(">")[-1]]
    edges = edge_values(source)
    pairs = (np.repeat(edges, len(edges)), np.tile(edges, len(edges)))
    a, b = (np.concatenate([each, random_bits(source, 99, i), ordinary(source, i)]) for i, each in enumerate(pairs))
    for second in [np.full_like(a, scalar) for scalar in edges] if "s" in call.split("(")[1] else [b]:
        dst = np.resize(np.concatenate([edge_values(result), ordinary(result, 2)[:1]]), len(a))
        step = functools.partial(rounded, dtype=source, mode=mode)
        with np.errstate(all="ignore"):
            model = MODELS[call](unbounded(dst), unbounded(a), unbounded(second), step, source)
            expected = step(model).astype(object if is_integer(source) else float) if source == result else model
            if source != result:
                expected = round_to(expected.astype(np.longdouble), result)
            expected = expected.astype(result)
        run(counted, [CASES.index((call, pair)), len(a), mode], dst=dst, a=a, b=second)
        assert_same(dst, expected, a, second, ulps=int("Exp" in call))


@on_each_soc(SUPPORT)
def test_values(run, call, pair):
    check_values(run, call, pair, PLAIN)


@on_each_soc(SATURATED)
def test_every_step_saturates_on_request(run, call, pair):
    check_values(run, call, pair, SATURATE_FLOATS if pair == "half" else SATURATE_INTEGERS)


def unary(run, index, a, result, count=None, mode=PLAIN, rounding="NONE"):
    count = count or len(a)
    dst = np.zeros(count, result)
    run(counted, [index, count, mode, ("NONE", *ROUNDINGS).index(rounding)], dst=dst, a=a, b=a.copy())
    return dst


@pytest.mark.parametrize(("source", "to"), WRAPPED)
def test_casts_wrap_on_request(run, source, to):
    a = np.array([0, 1.5, -1.5, 127, 128, -129, 300, 40000, -65504]).astype(DTYPES[source])
    a = a * 70001 if source == "int64_t" else a
    index = index_of(f"Cast(As<{to}>(dst), As<{source}>(a), RoundMode(")
    found = unary(run, index, a, DTYPES[to], mode=WRAP_CASTS, rounding="NONE" if "int" in source else "FLOOR")
    assert_same(found, np.floor(a.astype(float)).astype(np.int64).astype(DTYPES[to]))


@on_950
@pytest.mark.parametrize(("name", "mode"), TRUNCATIONS)
def test_truncate(run, name, mode):
    dtype = DTYPES[name]
    a = np.concatenate([edge_values(dtype), (np.arange(-20, 20) / 4).astype(dtype), random_bits(dtype, 200)])
    found = unary(run, index_of(f"Truncate<{name}, RoundMode::CAST_{mode}>"), a, dtype)
    assert_same(found, round_to(round_to_whole(exact(a), mode), dtype), a)


@on_950
@pytest.mark.parametrize(("call", "part"), COMPLEX)
def test_complex_arithmetic(run, call, part):
    dtype = DTYPES[part]
    large = np.finfo(dtype).max / 2
    a, b = (np.concatenate([ordinary(dtype, seed)[:40], np.array([large, large], dtype)]) for seed in (0, 1))
    x, y = (each.astype(float).view(complex) for each in (a, b))
    dst = np.zeros_like(a)
    run(counted, [len(CASES) + len(TRUNCATIONS) + COMPLEX.index((call, part)), len(x), PLAIN], dst=dst, a=a, b=b)
    expected = round_to(exact({"Mul": x * y, "Div": x / y, "Abs": abs(x)}[call].view(float)), dtype)
    assert_same(dst[: len(expected)], expected, ulps=1)


@on_950
@pytest.mark.parametrize("name", ["int32_t", "uint32_t"])
def test_mull_gives_both_words(run, name):
    a = np.resize(edge_values(DTYPES[name]), 96)
    b, dst = np.sort(a), np.zeros(192, a.dtype)
    run(counted, [index_of(f"Mull(As<{name}>"), 96, PLAIN], dst=dst, a=a, b=b)
    wide = a.astype(f"{a.dtype.kind}8") * b
    assert_same(dst, wide.view(a.dtype).reshape(-1, 2).T.ravel())


@on_950
def test_the_words_of_mull_cannot_share_memory(refusal):
    dst, a, b = np.zeros((3, 200), np.int32)
    found = refusal(counted, p=[index_of("Mull(As<int32_t>"), 97, PLAIN], dst=dst, a=a, b=b)
    assert found == "overlap: Mull's dst1 shares memory with dst0"


def narrowed(run, name, values, **options):
    wide = NARROW[name][0]
    codes = unary(run, index_of(f"Cast(As<{name}>"), values.astype(DTYPES[wide]), np.uint8, **options)
    return narrow_values(name)[nibbles_of(codes)[: len(values)] if "fp4" in name else codes]


@on_950
@pytest.mark.parametrize("name", NARROW)
def test_narrow_floats_widen_exactly(run, name):
    values, wide = narrow_values(name), DTYPES[NARROW[name][0]]
    codes = np.arange(len(values), dtype=np.uint8)
    stored = packed(codes) if "fp4" in name else codes
    assert_same(unary(run, index_of(f"As<{name}>(a)"), stored, wide, len(values)), values.astype(wide))


@on_950
@pytest.mark.parametrize(("name", "mode"), [(name, mode) for name, (_, modes) in NARROW.items() for mode in modes])
def test_narrow_floats_round_in_each_mode(run_every_level, name, mode):
    grid = np.unique(abs(narrow_values(name)))
    grid = grid[np.isfinite(grid)]
    steps = np.arange(4 * len(grid) - 3) / 4
    steps = np.concatenate([steps, -steps])
    found = narrowed(
        run_every_level, name, np.sign(steps) * np.interp(abs(steps), range(len(grid)), grid), rounding=mode
    )
    np.testing.assert_array_equal(found, np.sign(steps) * grid[abs(round_to_whole(steps, mode)).astype(int)])


@on_950
@pytest.mark.parametrize(
    ("name", "most", "beyond", "overflow"),
    [
        ("fp8_e4m3fn_t", 448, 465, np.nan),
        ("fp8_e5m2_t", 57344, 61440, np.inf),
        ("hifloat8_t", 32768, 40960, np.inf),
        ("fp4x2_e2m1_t", 6, 100, 6),
    ],
)
def test_narrow_floats_overflow_or_saturate(run, name, most, beyond, overflow):
    # Enough for whole registers and a rest.
    values, rounding = np.array([beyond - 1, beyond, -np.inf, np.nan] * 5), NARROW[name][1][0]
    plain = [most, overflow, -overflow, 0 if "fp4" in name else np.nan] * 5
    np.testing.assert_array_equal(narrowed(run, name, values, rounding=rounding), plain)
    saturated = narrowed(run, name, values, rounding=rounding, mode=SATURATE_FLOATS)
    np.testing.assert_array_equal(saturated, [most, most, -most, 0] * 5)


def test_masks_strides_and_running_totals(run):
    lanes = [0, 3, 17, 64, 127]
    a, b = (np.random.default_rng(seed).integers(-9, 9, 512).astype(HALF) for seed in (0, 1))
    narrow, fused, total = np.full(320, -1, np.int8), np.full(512, -2, HALF), np.ones(128, HALF)
    expected = [narrow.copy(), fused.copy(), total.copy()]
    x, y = a[lane_indices(lanes, 2, 2)], b[lane_indices(lanes, 2, 2, 2, 16)]
    expected[0][lane_indices(lanes, 2, 1, 1, 5)] = np.maximum(x + y, 0)
    expected[1][lane_indices(lanes, 2, 2, 2, 16)] = np.maximum(-2 * x + y, 0)
    for row in a.reshape(4, 128)[:3]:
        expected[2] = np.maximum(row - expected[2], 0)
    run(repeated, mask_words(lanes), narrow=narrow, fused=fused, total=total, a=a, b=b)
    for found, wanted in zip((narrow, fused, total), expected, strict=True):
        np.testing.assert_array_equal(found, wanted)


def quantiser_arrays():
    src = np.concatenate([edge_values(DTYPES["int16_t"]), np.arange(-120, 125, dtype=np.int16)])
    scales = np.linspace(0.7, -2.1, 16, dtype=np.float32)
    return {"dst": np.full(1024, 9, np.int8), "src": src, "scales": scales, "table": np.zeros(16, np.uint64)}


@pytest.mark.parametrize("by_table", [True, False])
def test_quantised_bytes_fill_half_of_each_block(run, by_table):
    arrays, lanes = quantiser_arrays(), [0, 5, 16, 100, 127]
    src, expected = arrays["src"], arrays["dst"].copy()
    scales = (arrays["scales"].view(np.uint32) >> 13 << 13).view(np.float32)
    if by_table:
        at = np.arange(200)
        values = np.rint(src[at] * scales[at % 16] + np.float32(20 * (at % 16) - 150)).clip(-128, 127)
        expected[at // 16 * 32 + 16 + at % 16] = values
    else:
        at = lane_indices(lanes, 2, 2)
        expected.view(np.uint8)[at // 16 * 64 + at % 16] = np.rint(src[at] * scales[0] - 7).clip(0, 255)
    run(quantised, [not by_table, *mask_words(lanes)], **arrays)
    np.testing.assert_array_equal(arrays["dst"], expected)


def interpolation_arrays():
    rng = np.random.default_rng(0)
    return {
        "dst": np.full(512, -1, HALF),
        "src": rng.normal(size=320).astype(HALF),
        "offsets": rng.integers(0, 20, 48).astype(np.uint32) * 32,
        "weights": rng.normal(size=48).astype(HALF),
    }


@pytest.mark.parametrize(("lanes", "per_block"), [(128, False), (37, True)])
def test_bilinear_interpolation(run, lanes, per_block):
    arrays = interpolation_arrays()
    weights = arrays["weights"].reshape(2, 3, 8, 1) if per_block else arrays["weights"][:6].reshape(2, 3, 1, 1)
    terms = arrays["src"].reshape(-1, 16)[arrays["offsets"] // 32].reshape(2, 3, 8, 16) * weights
    expected = arrays["dst"].copy()
    sums = (terms[:, 0] + terms[:, 1] + terms[:, 2]).reshape(2, 128)
    expected[lane_indices(range(lanes), 2, 2, 2, 16)] = sums[:, :lanes].ravel()
    run(interpolated, [lanes, per_block, 3072], **arrays)
    assert_same(arrays["dst"], expected)


def test_interpolations_that_share_a_temporary_buffer_waste_nothing(run, monkeypatch):
    monkeypatch.setenv("OPKILN_STRICT", "1")
    arrays = interpolation_arrays()
    terms = arrays["src"].reshape(-1, 16)[arrays["offsets"][:24] // 32].reshape(3, 128) * arrays["weights"][:3, None]
    run(interpolated_twice, **arrays)
    assert_same(arrays["dst"].reshape(2, 256)[:, :128], np.tile(terms[0] + terms[1] + terms[2], (2, 1)))


@on_910b
def test_refusals(refusal):
    blank = {name: np.zeros(64, np.uint8) for name in ("dst", "a", "b")}
    stray = interpolation_arrays()
    stray["offsets"][9] = 640
    assert [
        refusal(counted, p=[len(STATEMENTS) - 1, 8, PLAIN], **blank),
        refusal(quantised, p=[2, 1, 0], **quantiser_arrays()),
        refusal(interpolated, p=[128, 0, 1024], **interpolation_arrays()),
        refusal(interpolated, p=[128, 0, 3072], **stray),
    ] == [
        "unsupported: on Ascend910B this form of MulCast does not take float to half; it takes half to int8_t, "
        "half to uint8_t",
        "uninitialized: CastDequant needs SetDeqScale(scale, offset, signMode), and that is not set",
        "out-of-bounds: BilinearInterpolation writes 1728 bytes of sharedTmpBuffer, which has 1024 from there on",
        "out-of-bounds: BilinearInterpolation reads 32 bytes of src0, which has 0 from there on",
    ]


def test_undefined_lanes_pass_through(run, refusal):
    arrays = {"dst": np.full(32, 5, np.int8), "a": np.ones(16, HALF)}
    assert run(undefined_lanes, [16], **arrays) == "5"
    assert refusal(undefined_lanes, p=[15], **arrays) == (
        "uninitialized: GetValue's element is read by the scalar unit, and it is undefined"
    )
