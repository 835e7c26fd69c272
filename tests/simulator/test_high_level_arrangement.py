"""Sorting, changes of shape, filters, sequences and quantisation."""

import ml_dtypes
import numpy as np
import pytest
from high_level import Calls, fractal, normal
from numerics import DTYPES, blank, edge_values, is_blank, random_bits
from snippets import on_950

pytestmark = on_950
CALLS = Calls(
    "arrangement",
    """
    #define I(x) As<int32_t>(x)
    #define W(x) As<uint32_t>(x)
    #define S(x) As<int16_t>(x)
    constexpr SortConfig kFalling = {SortType::RADIX_SORT, true};

    template <typename T>
    struct Sorter {
        void Descend(const LocalTensor<float>& y, const LocalTensor<float>& x);
        static constexpr SortConfig kOrder = {SortType::RADIX_SORT, true};
    };
    template <typename T>
    void Sorter<T>::Descend(const LocalTensor<float>& y, const LocalTensor<float>& x) {
        Sort<float, false, kOrder>(y, x, 8);
    }
    """,
)


def tied(shape, dtype=np.float32):
    x = np.rint(normal(shape)).astype(dtype)
    x.reshape(-1)[:3] = np.inf, -np.inf, -0.0
    return x


SORT = {
    element: CALLS.add(
        f"using T = {element}; LocalTensor<T> joined; Concat(joined, As<T>(c), As<T>(f), 6);"
        "if (p[1]) Sort<T, true>(As<T>(e), joined, W(d), As<T>(f), 3); "
        "else Sort<T, false>(As<T>(e), joined, W(d), As<T>(f), 3);"
        "Extract(As<T>(a), W(b), As<T>(e), 3); static_assert(GetSortLen<T>(3) * sizeof(T) == 24);"
    )
    for element in ("half", "float")
}
MERGE = CALLS.add(
    "const uint16_t lengths[] = {4, 4, 0, 0}; uint32_t taken[4];"
    "MrgSort<float, true>(F(a), {F(b), F(c), {}, {}}, lengths, taken, 3, 1); "
    "W(d).SetValue(0, 10 * taken[0] + taken[1]);"
)
RADIX_SORT = CALLS.add(
    "using T = int64_t; Sort(As<T>(a), As<T>(b), U(1)); Sort<T, false, kFalling>(As<T>(c), W(d), As<T>(b), U(1));"
    "Sort(As<T>(e), As<T>(f), As<T>(b), As<T>(g), U(1));"
)


@pytest.mark.parametrize("run_length", [32, 96])
@pytest.mark.parametrize("element", SORT)
def test_sort_is_stable(run, element, run_length):
    x, labels = tied(96, DTYPES[element]), random_bits(np.uint32, 96)
    values, indices = blank(96, x.dtype), blank(96, np.uint32)
    SORT[element](run, values, indices, x, labels, blank(192), blank(192), p=[run_length == 96])
    order = np.lexsort([-x, np.arange(96) // run_length])
    assert (values.tobytes(), indices.tolist()) == (x[order].tobytes(), labels[order].tolist())


def test_a_merge_that_stops_says_how_far_it_got(run):
    merged, taken = blank((8, 2)), blank(1, np.uint32)
    MERGE(run, merged, *np.repeat(np.array([[9, 8, 6, 5], [7, 3, 2, 1]], np.float32), 2, 1), taken)
    assert (merged[:5, 0].tolist(), taken[0]) == ([9, 8, 7, 6, 5], 41)


@pytest.mark.parametrize("others", [0, 100])
def test_sorting_integers(run, others):
    x = np.tile(np.concatenate([edge_values(DTYPES["int64_t"]), random_bits(np.int64, others + 1)]), 3)
    labels, places = random_bits(np.int64, x.size), blank(x.size, np.uint32)
    rising, falling, again, carried = blank((4, x.size), np.int64)
    RADIX_SORT(run, rising, x, falling, places, again, carried, labels, p=[x.size])
    assert rising.tolist() == again.tolist() == falling[::-1].tolist() == sorted(x.tolist())
    assert places.tolist() == np.argsort(~x, kind="stable").tolist()
    assert carried.tolist() == labels[np.argsort(x, kind="stable")].tolist()


OWN_OPTIONS = CALLS.add("Sorter<int>().Descend(F(a), F(b));")


def test_a_class_template_holds_the_options_of_a_call(run):
    y = blank(8)
    OWN_OPTIONS(run, y, np.arange(8, dtype=np.float32))
    assert y.tolist() == [7, 6, 5, 4, 3, 2, 1, 0]


TOP_K = CALLS.add("TopK<half, true, true>(H(a), I(b), H(c), I(d), As<bool>(e), 5, {}, {3, 64, 50}, p[1]);")
SMALL_TOP_K = CALLS.add(
    "TopK<float, false, false, false, TopKMode::TOPK_NSMALL>(F(a), I(b), F(c), {}, {}, 3, {}, {4, 32, 32});"
)


@pytest.mark.parametrize("largest", [True, False])
def test_top_k_puts_nan_first_and_ignores_padding(run, largest):
    x, labels = tied((3, 64), np.float16), np.arange(100, 164, dtype=np.int32)
    x[0, 7], x[:, 50:] = np.nan, np.nan
    values, indices = blank((3, 16), x.dtype), blank((3, 8), np.int32)
    TOP_K(run, values, indices, x, labels, np.array([False, True, False]), p=[largest])
    order = np.lexsort([-x[:, :50] if largest else x[:, :50], ~np.isnan(x[:, :50])])[:, :5]
    assert values[:, :5].tobytes() == np.take_along_axis(x, order, 1).tobytes()
    assert indices[:, :5].tolist() == [labels[order[0]].tolist(), [50] * 5, labels[order[2]].tolist()]
    assert is_blank(values[:, 5:])


LONG_TOP_K = CALLS.add("TopK(F(a), I(b), F(c), {}, {}, U(1), {}, {1, 512, 512}, p[2]);")


@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize("k", [8, 64, 400])
def test_top_k_of_a_long_row(run, k, largest):
    x, values, indices = tied(512), blank(k), blank(k, np.int32)
    x[300:], x[[9, 200]] = normal(212, seed=1), [np.nan, -np.nan]
    LONG_TOP_K(run, values, indices, x, p=[k, largest])
    order = np.lexsort([-x if largest else x, ~np.isnan(x)])[:k]
    assert (indices.tolist(), values.tobytes()) == (order.tolist(), x[order].tobytes())


def test_small_top_k_packs_its_results(run):
    x, values, indices = tied((4, 32)), blank((4, 3)), blank((4, 3), np.int32)
    SMALL_TOP_K(run, values, indices, x)
    assert indices.tolist() == np.argsort(-x, kind="stable")[:, :3].tolist()
    assert values.tolist() == (-np.sort(-x))[:, :3].tolist()


SHAPES = "const uint32_t to[] = {U(1), U(2), U(3)}, from[] = {U(4), U(5), U(6)};"
BROADCASTS = [
    ((7,), (1,), CALLS.add(SHAPES + "Broadcast<int16_t, 1, 0>(S(a), S(b), to, from);")),
    ((3, 16), (1, 16), CALLS.add(SHAPES + "Broadcast<int16_t, 2, 0>(S(a), S(b), to, from);")),
    ((3, 5), (3, 1), CALLS.add(SHAPES + "BroadCast<int16_t, 2, 1>(S(a), S(b), to, from, c);")),
    (
        (2, 3, 5),
        (1, 3, 1),
        CALLS.add(
            SHAPES + "BroadcastTiling plan; GetBroadcastTilingInfo<int16_t>(3, to, from, false, plan);"
            "Broadcast(S(a), S(b), to, from, &plan);"
        ),
    ),
]


def counting(*shape):
    return np.arange(1, np.prod(shape) + 1, dtype=np.int16).reshape(shape)


@pytest.mark.parametrize(("result", "source", "call"), BROADCASTS)
def test_broadcast(run, result, source, call):
    x, y = counting(*source), blank(result, np.int16)
    call(run, y, x, p=[*(*result, 0, 0)[:3], *(*source, 0, 0)[:3]])
    assert (y == x).all()


PAD = CALLS.add("Pad(S(a), S(b), PadParams(U(3), 2, -7), {4, U(1), U(2)});")
UNPAD = CALLS.add("UnPad(S(a), S(b), UnPadParams(0, 3), {4, 32});")


def test_pad_and_unpad(run):
    y = blank((4, 16), np.int16)
    PAD(run, y, counting(4, 12), p=[12, 12, 1])
    assert y[:, :15].tolist() == np.pad(counting(4, 12), [(0, 0), (1, 2)], constant_values=-7).tolist()
    PAD(run, y, counting(4, 16), p=[16, 14, 0])
    assert y.tolist() == np.where(np.arange(16) < 14, counting(4, 16), -7).tolist()
    y = blank((4, 29), np.int16)
    UNPAD(run, y, counting(4, 32))
    assert y.tolist() == counting(4, 32)[:, :29].tolist()


def merged_heads(x):
    return x.swapaxes(1, 2).reshape(x.shape[0], x.shape[2], -1)


TRANSPOSE = CALLS.add("Transpose(S(a), S(b), static_cast<TransposeType>(p[1]), {U(2), U(3), U(4), U(5)});")
TRANSPOSES = {
    1: ((2, 3, 16, 32), fractal, lambda x: x.swapaxes(1, 2)),
    2: ((1, 16, 32, 32), fractal, lambda x: fractal(x.swapaxes(1, 2))),
    3: ((2, 3, 16, 32), lambda x: fractal(merged_heads(x)), fractal),
    4: ((2, 3, 16, 32), lambda x: fractal(merged_heads(x)), np.copy),
    5: ((2, 3, 16, 32), fractal, merged_heads),
    6: ((2, 3, 16, 32), fractal, lambda x: fractal(merged_heads(x))),
    7: ((1, 1, 16, 48), np.copy, lambda x: x.swapaxes(2, 3)),
    13: ((1, 2, 3, 5), np.copy, lambda x: x.swapaxes(2, 3)),
    14: ((1, 2, 3, 5), np.copy, lambda x: x.swapaxes(1, 2)),
    15: ((1, 2, 3, 5), np.copy, lambda x: x.swapaxes(1, 3)),
}


@pytest.mark.parametrize("kind", TRANSPOSES)
def test_transpose(run, kind):
    shape, source, result = TRANSPOSES[kind]
    y = blank(np.prod(shape), np.int16)
    TRANSPOSE(run, y, source(counting(*shape)), p=[kind, *shape])
    assert y.tolist() == result(counting(*shape)).reshape(-1).tolist()


PAIRED_ROWS = CALLS.add("Transpose(a, b, TransposeType::TRANSPOSE_ND2NZ_WITH_INTLV, {1, 1, U(1), U(2)});")


def test_transpose_interleaves_pairs_of_rows(run, refusal):
    x, y = random_bits(np.uint8, 6 * 64).reshape(6, 64), blank((4, 3, 16, 2), np.uint8)
    PAIRED_ROWS(run, y, x, p=x.shape)
    for row, column in np.ndindex(x.shape):
        assert y[column // 16, row // 2, column % 16, row % 2] == x[row, column]
    assert (
        PAIRED_ROWS(refusal, y, x, p=[3, 64]) == "misaligned: Transpose's axis length is 3; it must be a multiple of 2"
    )


TRANS_DATA = {
    name: CALLS.add(
        f"static constexpr TransDataConfig there = {{DataFormat::NCDHW, DataFormat::{name}}}, "
        f"back = {{there.dstFormat, there.srcFormat}};"
        "auto plain = MakeLayout(MakeShape(3, 18, 2, 2, 3), MakeStride()); "
        "auto packed = MakeLayout(MakeShape(1), MakeStride());"
        "TransData<there>(S(a), S(b), TransDataParams<decltype(plain), decltype(packed)>{plain, packed});"
        "TransData<back>(S(c), S(a), TransDataParams<decltype(packed), decltype(plain)>{packed, plain});"
    )
    for name in ("NDC1HWC0", "FRACTAL_Z_3D")
}


@pytest.mark.parametrize(
    ("name", "samples", "order"), [("NDC1HWC0", 3, (0, 3, 1, 4, 2)), ("FRACTAL_Z_3D", 16, (3, 1, 4, 0, 2))]
)
def test_trans_data(run, name, samples, order):
    x = counting(3, 18, 2, 16)
    expected = (
        np.pad(x[..., :6], [(0, samples - 3), (0, 14), (0, 0), (0, 0)]).reshape(samples, 2, 16, 2, 6).transpose(order)
    )
    packed, restored = blank(expected.shape, np.int16), blank(x.shape, np.int16)
    TRANS_DATA[name](run, packed, x, restored)
    assert packed.tolist() == expected.tolist()
    assert restored[..., :6].tolist() == x[..., :6].tolist()


DROP_OUT = CALLS.add("DropOut(F(a), F(b), c, 0.5f, {3, 16, U(1)});")
PACKED_DROP_OUT = CALLS.add("DropOut<float, false, 4>(F(a), F(b), c, 0.5f, {3, 16, U(1)});")
SELECT = CALLS.add(
    "Select<float, uint8_t, false>(F(a), F(c), 7.0f, d, e, {3, 16, 32}); "
    "SelectWithBytesMask(F(b), 7.0f, F(c), d, e, {3, 16, 32});"
)


@pytest.mark.parametrize(
    ("call", "bits", "width"),
    [(DROP_OUT, False, 16), (DROP_OUT, False, 32), (DROP_OUT, True, 2), (PACKED_DROP_OUT, True, 32)],
)
def test_drop_out(run, call, bits, width):
    x, y, mask = (
        tied((3, 16)),
        blank((3, 16)),
        random_bits(np.uint8, 3 * width).reshape(3, width) & (255 if bits else 1),
    )
    call(run, y, x, mask, p=[width])
    kept = np.unpackbits(mask, 1, bitorder="little") if bits else mask
    assert y.tolist() == np.where(kept[:, :16], 2 * x, 0).tolist()


def test_select_by_bytes(run):
    x, (first, second), mask = tied((3, 16)), blank((2, 3, 16)), random_bits(np.uint8, 96).reshape(3, 32) & 0x10
    chosen = mask[:, :16] != 0
    SELECT(run, first, second, x, mask, blank(64))
    assert (first.tolist(), second.tolist()) == (np.where(chosen, 7, x).tolist(), np.where(chosen, x, 7).tolist())


ARANGE = CALLS.add(
    "Arange(H(a), half(-3), half(0.75), 4001); ArithProgression<int16_t>(S(b), 32760, 3, 9);"
    "Arange<int64_t>(As<int64_t>(c), p[1], 1, 3);"
)
PHILOX = CALLS.add(
    "const PhiloxKey key = {U(1), U(2)}; const PhiloxCounter counter = {U(3), U(4), U(5), U(6)};"
    "PhiloxRandom<10>(W(a), key, counter, 22); PhiloxRandom<10>(F(b), key, counter, {12, 2, 8}); "
    "PhiloxRandom(W(c), key, counter, 4);"
)


def test_progressions(run):
    halves, shorts, longs = blank(4001, np.float16), blank(9, np.int16), blank(3, np.int64)
    ARANGE(run, halves, shorts, longs, p=[2**62 + 1])
    assert halves.tolist() == (0.75 * np.arange(4001) - 3).astype(np.float16).tolist()
    assert shorts.tolist() == (32760 + 3 * np.arange(9)).astype(np.int16).tolist()
    assert longs.tolist() == [2**62 + 1, 2**62 + 2, 2**62 + 3]


def philox(run, key, counter):
    results = blank(24, np.uint32), blank((2, 8)), blank(4, np.uint32)
    PHILOX(run, *results, p=[*key, *counter])
    return results


def test_philox(run):
    """The known answers are those that the Random123 library publishes."""
    words, floats, seven_rounds = philox(run, [0, 0], [0] * 4)
    assert words[:4].tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    assert seven_rounds.tolist() == [0x5F6FB709, 0x0D893F64, 0x4F121F81, 0x4F730A48]
    assert floats.tolist() == (words.reshape(2, 12)[:, :8] % 2**23 / 2**23).tolist()
    assert is_blank(words[22:])
    ones = 0xFFFFFFFF
    wrapping, _, _ = philox(run, [ones] * 2, [ones] * 4)
    assert wrapping[:4].tolist() == [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]
    assert wrapping[4:8].tolist() == philox(run, [ones] * 2, [0] * 4)[0][:4].tolist()


def to_int8(x, rounding=np.rint):
    return np.clip(rounding(np.nan_to_num(x.astype(float))), -128, 127).astype(np.int8)


ASCEND_QUANT = CALLS.add(
    "AscendQuant(As<int8_t>(a), F(d), 2.1f, 0.9f); AscendQuant(As<int8_t>(b), F(d), F(e), 0.9f, 32, 128);"
    "AscendQuant(As<int8_t>(c), F(d), F(e), F(f));"
)


def test_ascend_quant_works_in_halves(run):
    x, (scale, offset), results = normal((4, 32), scale=30), normal((2, 32), seed=1), blank((3, 4, 32), np.int8)
    x[0, :3] = np.inf, -np.inf, np.nan
    ASCEND_QUANT(run, *results, x, scale, offset)
    for actual, (times, plus) in zip(results, [(2.1, 0.9), (scale, 0.9), (scale, offset)], strict=True):
        assert actual.tolist() == to_int8(x.astype(np.float16) * np.float16(times) + np.float16(plus)).tolist()


CONSTANT_COUNTS = CALLS.add(
    "static constexpr AscendQuantConfig whole = {64, 0, 0, 256}, columns = {64, 32, 32, 256};"
    "AscendQuant<float, false, whole>(As<int8_t>(a), F(d), g, 2.0f, 1.0f);"
    "AscendQuant<float, false, columns>(As<int8_t>(b), F(d), g, F(e), 1.0f);"
    "AscendQuant<float, false, columns>(As<int8_t>(c), F(d), g, F(e), F(f));"
)


def test_ascend_quant_takes_its_counts_from_a_constant_config(run):
    x, (scale, offset), results = normal((4, 32), scale=30), normal((2, 2, 32), seed=1), blank((3, 4, 32), np.int8)
    CONSTANT_COUNTS(run, *results, x, scale, offset, blank(256, np.uint8))
    for actual, (times, plus) in zip(results, [(2, 1), (scale[0], 1), (scale[0], offset[0])], strict=True):
        assert actual[:2].tolist() == to_int8(x[:2].astype(np.float16) * np.float16(times) + np.float16(plus)).tolist()
        assert is_blank(actual[2:])


# The policy, kDim, and the patch of a 64 by 64 source that shares a scale.
POLICIES = [("CHANNEL", 1, (64, 1)), ("TOKEN", 1, (1, 64)), ("GROUP", 0, (32, 1)), ("GROUP", 1, (1, 32))]
BY_POLICY = {
    patch: CALLS.add(
        f"static constexpr auto policy = QuantizePolicy::PER_{policy}; auto narrow = As<int8_t>(a);"
        f"static constexpr QuantizeConfig quantize = {{policy, true, RoundMode::CAST_FLOOR, {axis}}};"
        f"static constexpr DequantizeConfig dequantize = {{policy, false, {axis}}};"
        f"static constexpr AntiQuantizeConfig antiquantize = {{policy, true, {axis}}};"
        f"static constexpr AscendQuantConfig quant = {{true, {axis}, RoundMode::CAST_FLOOR}};"
        f"static constexpr AscendDeQuantConfig dequant = {{false, {axis}}};"
        f"static constexpr AscendAntiQuantConfig antiquant = {{true, false, {axis}}};"
        "const QuantizeParams shape = {64, 64, 32}; const AscendQuantParam counted = {64, 64, 4096, 32};"
        "if (p[1]) { Quantize<quantize>(narrow, F(d), F(f), F(g), shape); "
        "Dequantize<dequantize>(F(b), I(e), F(f), 0, shape);"
        "AntiQuantize<antiquantize>(F(c), narrow, F(f), F(g), shape); } else {"
        "AscendQuant<int8_t, float, float, false, quant, policy>(narrow, F(d), F(f), F(g), counted);"
        "AscendDequant<float, int32_t, float, dequant, policy>(F(b), I(e), F(f), F(g), counted);"
        "AscendAntiQuant<float, int8_t, float, antiquant, policy>(F(c), narrow, F(f), F(g), counted); }"
    )
    for policy, axis, patch in POLICIES
}


@pytest.mark.parametrize("newer_names", [True, False])
@pytest.mark.parametrize("patch", BY_POLICY)
def test_policies(run, patch, newer_names):
    x, whole = normal((64, 64), scale=30), random_bits(np.int32, 4096).reshape(64, 64)
    factors = normal((2, 64 // patch[0], 64 // patch[1]), seed=1)
    narrow, (wide, restored) = blank(x.shape, np.int8), blank((2, 64, 64))
    BY_POLICY[patch](run, narrow, wide, restored, x, whole, *factors, p=[newer_names])
    scale, offset = factors.repeat(patch[0], 1).repeat(patch[1], 2)
    assert (narrow == to_int8(x * scale + offset, np.floor)).all()
    assert (wide == whole.astype(np.float32) * scale).all()
    assert (restored == (narrow + offset) * scale).all()


NARROW_FLOATS = CALLS.add(
    "static constexpr QuantizeConfig there = {QuantizePolicy::PER_TENSOR, true};"
    "static constexpr AntiQuantizeConfig back = {QuantizePolicy::PER_TENSOR, false};"
    "static constexpr QuantizeConfig grouped = {QuantizePolicy::PER_GROUP, false};"
    "static constexpr AntiQuantizeConfig ungrouped = {QuantizePolicy::PER_GROUP, false};"
    "Quantize<there>(As<fp8_e5m2_t>(a), F(c), 2.0f, 1.0f, {2, 64});"
    "AntiQuantize<back>(H(b), As<fp8_e5m2_t>(a), half(0.5), 0, {2, 64});"
    "Quantize<grouped>(As<fp4x2_e2m1_t>(d), H(b), F(e), 0, {2, 64, 32});"
    "AntiQuantize<ungrouped>(H(f), As<fp4x2_e2m1_t>(d), As<fp8_e8m0_t>(g), 0, {2, 64, 32});"
)


def test_narrow_floats(run):
    x, narrow, (halves, restored) = (
        normal((4, 32), scale=2),
        blank((4, 32), ml_dtypes.float8_e5m2),
        blank((2, 4, 32), np.float16),
    )
    scale = np.array([[1], [0.5], [0.25], [2]], np.float32)
    NARROW_FLOATS(
        run, narrow, halves, x, blank(64, np.uint8), scale, restored, (1 / scale).astype(ml_dtypes.float8_e8m0fnu)
    )
    assert narrow.tobytes() == (2 * x + 1).astype(narrow.dtype).tobytes()
    assert (halves == narrow.astype(float) / 2).all()
    assert (restored == (halves * scale).astype(ml_dtypes.float4_e2m1fn).astype(float) / scale).all()


ASCEND_DEQUANT = CALLS.add(
    "AscendDequant(H(a), I(d), As<uint64_t>(e), DequantParams{4, 8, 5}); "
    "AscendDequant(F(b), I(d), 0.5f, DequantParams{1, 32, 8});"
    "AscendDequant(F(c), I(d), F(f));"
)
ASCEND_ANTIQUANT = CALLS.add(
    "auto x = As<int8_t>(d); AscendAntiQuant<int8_t, half, false>(H(a), x, H(e), H(f), 4, {2, 32, 2, 32});"
    "auto scale = H(f); const uint32_t shape[] = {4, 1}; scale.SetShapeInfo({2, shape});"
    "AscendAntiQuant<int8_t, half, true>(H(b), x, scale, g, 32); "
    "AscendAntiQuant<int8_t, half, false>(H(c), x, half(3), half(0.1), 4);"
)


def test_ascend_dequant(run):
    x, scale = normal((4, 8), np.int32, scale=100), normal(8)
    padded, (scaled, by_column) = blank((4, 16), np.float16), blank((2, 4, 8))
    ASCEND_DEQUANT(run, padded, scaled, by_column, x, scale.view(np.uint32) + np.uint64(7 << 32), scale)
    expected = x.astype(np.float32) * scale
    assert (padded[:, :5] == expected[:, :5].astype(np.float16)).all()
    assert is_blank(padded[:, 5:])
    assert (scaled.tolist(), by_column.tolist()) == ((x / 2).tolist(), expected.tolist())


def test_ascend_antiquant(run):
    x, (offset, scale) = random_bits(np.int8, 128).reshape(4, 32), normal((2, 2, 32), np.float16)
    grouped, transposed, uniform = blank((3, 4, 32), np.float16)
    ASCEND_ANTIQUANT(run, grouped, transposed, uniform, x, offset, scale)
    assert (grouped == (x + offset.repeat(2, 0)) * scale.repeat(2, 0)).all()
    assert (transposed == x * scale[0, :4, None]).all()
    assert (uniform == (x + np.float16(3)) * np.float16(0.1)).all()
