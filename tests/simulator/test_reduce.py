"""Sums, maxima and minima of pairs, blocks, repeats and whole tensors, in the documented order of additions."""

import numpy as np
import pytest
from formulas import tree_sum
from numerics import blank
from snippets import Snippets, on_910b, on_950

SUM, MAX, MIN = TYPES = range(3)
VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX = ORDERS = range(4)
FLOATS = ("float16", "float32")
INTEGERS = ("int16", "uint16", "int32", "uint32")
WIDE = ("int64", "uint64")
ELEMENTS = {"float16": "half", "float32": "float"} | {name: f"{name}_t" for name in INTEGERS + WIDE}

snippets = Snippets(
    "reduce",
    """
    #define BY_TYPE(call, ...) \\
        (p[1] == 0 ? call<ReduceType::SUM>(__VA_ARGS__) \\
                   : p[1] == 1 ? call<ReduceType::MAX>(__VA_ARGS__) : call<ReduceType::MIN>(__VA_ARGS__))

    // p: call, type, mask low and high, repeats, three strides, order
    template <typename T>
    void Each(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int64_t* p) {
        const uint64_t* mask = reinterpret_cast<const uint64_t*>(p + 2);
        if (p[0] == 0) BY_TYPE(ReduceRepeat, dst, src, mask, p[4], p[5], p[6], p[7], ReduceOrder(p[8]));
        if (p[0] == 1) BY_TYPE(ReduceDataBlock, dst, src, mask, p[4], p[5], p[6], p[7]);
        if (p[0] == 2) ReducePairElem<ReduceType::SUM>(dst, src, mask, p[4], p[5], p[6], p[7]);
    }

    // p: count or -1, type, mask low and high, repeats, stride, whether to give the index
    template <typename T>
    void All(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, const int64_t* p) {
        const uint64_t* mask = reinterpret_cast<const uint64_t*>(p + 2);
        if (p[1] == 0 && p[0] < 0) ReduceSum(dst, src, work, mask, p[4], p[5]);
        if (p[1] == 0 && p[0] >= 0) ReduceSum(dst, src, work, p[0]);
        if (p[1] == 1 && p[0] < 0) ReduceMax(dst, src, work, mask, p[4], p[5], p[6]);
        if (p[1] == 1 && p[0] >= 0) ReduceMax(dst, src, work, p[0], p[6]);
        if (p[1] == 2 && p[0] < 0) ReduceMin(dst, src, work, mask, p[4], p[5], p[6]);
        if (p[1] == 2 && p[0] >= 0) ReduceMin(dst, src, work, p[0], p[6]);
    }
    """,
)
EACH = {
    name: snippets.on_chip("Each(dst, src, p);", dst=ELEMENTS[name], src=ELEMENTS[name]) for name in FLOATS + INTEGERS
}
ALL = {name: snippets.on_chip("All(dst, src, work, p);", dst=t, src=t, work=t) for name, t in ELEMENTS.items()}
WIDENING = {
    name: snippets.on_chip("WholeReduceSum(dst, src, 100, 3, 1, 1, 8);", dst=f"{name[:-2]}32_t", src=ELEMENTS[name])
    for name in ("int16", "uint16")
}
OLD_NAMES = snippets.on_chip(
    """
    WholeReduceSum<float>(dst, src, 40, 2, 3, 2, 16);
    WholeReduceMax(dst[64], src, 40, 2, 3, 2, 16, ReduceOrder::ORDER_INDEX_VALUE);
    WholeReduceMin<float, true>(dst[128], src, 40, 2, 3, 2, 16);
    RepeatReduceSum(dst[192], src, 2, 40, 0, 2, 3, 16);
    BlockReduceSum(dst[256], src, 2, 40, 3, 2, 16);
    BlockReduceMax(dst[320], src, 2, 40, 3, 2, 16);
    BlockReduceMin(dst[384], src, 2, 40, 3, 2, 16);
    PairReduceSum(dst[448], src, 2, 40, 3, 2, 16);
    """,
    dst="float",
    src="float",
)
COUNTER_MODE = snippets.on_chip(
    """
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(150);
    ReduceRepeat<ReduceType::SUM, float, float, false>(dst, src, MASK_PLACEHOLDER, 1, 1, 1, 8);
    BlockReduceMax<float, false>(dst[8], src, 1, MASK_PLACEHOLDER, 1, 1, 8);
    SetMaskNorm();
    ResetMask();
    """,
    dst="float",
    src="float",
)
GETTERS = snippets.on_chip(
    """
    float value = 0, index = 0;
    if (p[0] & 1) ReduceSum(src, src, src, 100);
    if (p[0] & 2) WholeReduceMin(src, src, 64, 3, 1, 1, p[2]);
    if (p[0] & 4) ReduceMax(src, src, src, 100);
    if (p[1] == 0) value = GetAccVal<float>(), index = GetReduceRepeatSumSpr<float>();
    if (p[1] == 1) GetReduceMaxMinCount(value, index);
    if (p[1] == 2) GetReduceRepeatMaxMinSpr(value, index);
    dst.SetValue(0, value);
    dst.SetValue(1, index);
    """,
    dst="float",
    src="float",
)
ONE_UNDEFINED = snippets.on_chip(
    """
    auto lanes = memory.Alloc<float>(128);
    Adds(lanes, src, 0.0f, 127);
    if (p[0] == 0) WholeReduceMax(dst, lanes, p[1], 2, 1, 1, 8);
    if (p[0] == 1) BlockReduceSum(dst, lanes, 2, p[1], 1, 1, 8);
    if (p[0] == 2) ReduceSum(dst, lanes, memory.Alloc<float>(8), 64 + p[1]);
    if (p[0] == 3) ReduceSum(dst, src, dst, 64, 2, 8);
    dst.GetValue(p[2]);
    Duplicate(dst, 0.0f, 16);
    """,
    dst="float",
    src="float",
)
MISALIGNED = snippets.on_chip("WholeReduceMax(dst[1], src, 64, 1, 1, 1, 8);", dst="float", src="float")


def sample(dtype, count, seed, special=False):
    rng = np.random.default_rng(seed)
    if dtype in FLOATS:
        limits = np.finfo(dtype)
        values = rng.normal(size=count).round(seed % 2 * 5) * 50 + 0.0
        edges = [np.inf, -np.inf, np.nan, limits.max, limits.max, limits.min, limits.smallest_subnormal]
    else:
        limits = np.iinfo(dtype)
        values, edges = rng.integers(limits.min, limits.max, count, dtype), [limits.min, limits.max] * 2
    values = values.astype(dtype)
    if special:
        values[rng.integers(count, size=len(edges))] = np.array(edges, dtype)
    return values


def bits(values):
    """As integers, with every NaN the device's."""
    values = np.atleast_1d(values)
    words = values.view(f"u{values.itemsize}")
    return np.where(values != values, np.iinfo(words.dtype).max >> 1, words).tolist()


def reduced(kind, lanes, selected):
    """The value and its index."""
    if kind == SUM:
        return tree_sum(np.where(selected, lanes, lanes.dtype.type(0))), 0
    if not selected.any():
        return (-np.inf if kind == MAX else np.inf), 0
    index = np.flatnonzero(selected)[(np.argmax if kind == MAX else np.argmin)(lanes[selected])]
    return lanes[index], index


def repeat_of(src, repeat, block_stride, repeat_stride):
    return src.reshape(-1, 32 // src.itemsize)[repeat * repeat_stride + block_stride * np.arange(8)].ravel()


def selection(mask, dtype):
    return np.array([mask >> lane & 1 for lane in range(256 // np.dtype(dtype).itemsize)], bool)


def record(order, value, index, dtype):
    dtype = np.dtype(dtype)
    if order == ONLY_INDEX:
        return np.array([index], np.uint32).view(dtype)
    pair = [np.array([value], dtype), np.array([index], f"u{dtype.itemsize}").view(dtype)]
    return np.concatenate([pair, pair[::-1], pair[:1]][order])


def expected_each(soc, dst, src, call, kind, mask, repeats, strides, order):
    dst, selected = dst.copy(), selection(mask, src.dtype)
    span = (len(selected), len(selected) // 8, 2)[call]
    for repeat in range(repeats):
        lanes = repeat_of(src, repeat, *strides[1:])
        for part, first in enumerate(range(0, len(lanes), span)):
            chosen = selected[first : first + span]
            if chosen.any() or soc == "ascend950":
                value, index = reduced(kind, lanes[first : first + span], chosen)
                result = record(order if call == 0 and kind != SUM else ONLY_VALUE, value, index, src.dtype)
                dst.reshape(-1, len(result))[repeat * strides[0] * (len(lanes) // span) + part] = result
    return dst


MASKS = (2**128 - 1, 2**37 - 1, 1, 0x8000_0000_0000_0001_F000_0000_00FF_0A00)


def check_each(run, soc, dtype, call, kind, order):
    for seed, (mask, strides) in enumerate((m, s) for m in MASKS for s in ((1, 1, 8), (2, 2, 3), (0, 0, 1))):
        mask &= 2 ** (256 // np.dtype(dtype).itemsize) - 1
        src, dst = sample(dtype, 640, seed, special=seed % 4 == 0), blank(640, dtype)
        expected = expected_each(soc, dst, src, call, kind, mask, 5, strides, order)
        run(EACH[dtype], p=[call, kind, mask % 2**64, mask >> 64, 5, *strides, order], dst=dst, src=src)
        assert bits(dst) == bits(expected), (hex(mask), strides)


REPEAT_FORMS = [(SUM, VALUE_INDEX), *((kind, order) for kind in (MAX, MIN) for order in ORDERS)]


@pytest.mark.parametrize("dtype", FLOATS)
def test_repeats_blocks_and_pairs_of_floats(run, soc, dtype):
    for kind, order in REPEAT_FORMS:
        check_each(run, soc, dtype, 0, kind, order)
    for call, kind in ((1, SUM), (1, MAX), (1, MIN), (2, SUM)):
        check_each(run, soc, dtype, call, kind, ONLY_VALUE)


@on_950
@pytest.mark.parametrize("dtype", INTEGERS)
def test_repeats_of_integers(run, soc, dtype):
    for kind, order in REPEAT_FORMS[dtype in WIDENING :]:
        check_each(run, soc, dtype, 0, kind, order)


@on_950
@pytest.mark.parametrize("dtype", WIDENING)
def test_sums_of_16_bit_integers_widen(run, dtype):
    src, dst = sample(dtype, 384, 1, special=True), blank(3, dtype.replace("16", "32"))
    run(WIDENING[dtype], dst=dst, src=src)
    assert dst.tolist() == src.reshape(3, 128)[:, :100].sum(axis=1).tolist()


def test_earlier_names_take_their_own_order_of_arguments(run, soc):
    src, dst = sample("float32", 256, 1), blank(576)
    expected = dst.copy()
    calls = [
        (0, SUM, 0),
        (0, MAX, INDEX_VALUE),
        (0, MIN, VALUE_INDEX),
        (0, SUM, 0),
        *((1, k, 0) for k in TYPES),
        (2, SUM, 0),
    ]
    for at, (call, kind, order) in enumerate(calls):
        expected[64 * at :] = expected_each(soc, expected[64 * at :], src, call, kind, 2**40 - 1, 2, (3, 2, 16), order)
    run(OLD_NAMES, dst=dst, src=src)
    assert bits(dst) == bits(expected)


def test_counter_mode_cuts_the_last_repeat_short(run, soc):
    src, dst = sample("float32", 150, 1), blank(32)
    expected = dst.copy()
    expected[:3] = [tree_sum(src[first : first + 64]) for first in (0, 64, 128)]
    expected[8:27] = [src[first : first + 8].max() for first in range(0, 150, 8)]
    if soc == "ascend950":
        expected[27:] = -np.inf
    run(COUNTER_MODE, dst=dst, src=src)
    assert bits(dst) == bits(expected)


def reduce_all(run, src, kind, count=-1, mask=0, repeats=0, stride=8, indexed=True, work=512):
    dst = blank(2, src.dtype)
    p = [count, kind, mask % 2**64, mask >> 64, repeats, stride, indexed]
    run(ALL[src.dtype.name], p=p, dst=dst, src=src, work=blank(work, src.dtype))
    return dst


def counted_sum(soc, values):
    width = 256 // values.itemsize
    repeats = np.concatenate([values, np.zeros(-len(values) % width, values.dtype)]).reshape(-1, width)
    if soc == "ascend910b":
        with np.errstate(all="ignore"):
            return np.add.accumulate(tree_sum(repeats.T))[-1]
    return tree_sum(tree_sum(repeats) if len(repeats) <= 4 else tree_sum(repeats.T))


def check_counts(run, soc, dtype):
    for seed, count in enumerate((1, 63, 64, 129, 190, 256, 300, 512, 513, 9001)):
        src = sample(dtype, count, seed, special=seed % 3 == 2)
        untouched = blank(1, dtype)[0]
        if dtype not in INTEGERS:
            assert bits(reduce_all(run, src, SUM, count)) == bits(np.array([counted_sum(soc, src), untouched])), count
        for kind in (MAX, MIN):
            value, index = reduced(kind, src, np.ones(count, bool))
            assert bits(reduce_all(run, src, kind, count)) == bits(record(VALUE_INDEX, value, index, dtype)), count
            assert bits(reduce_all(run, src, kind, count, indexed=False)) == bits(np.array([value, untouched])), count


@pytest.mark.parametrize("dtype", FLOATS)
def test_one_result_from_a_count_of_floats(run, soc, dtype):
    check_counts(run, soc, dtype)


@on_950
@pytest.mark.parametrize("dtype", INTEGERS + WIDE)
def test_one_result_from_a_count_of_integers(run, soc, dtype):
    check_counts(run, soc, dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("repeats", "stride"), [(1, 8), (3, 9), (300, 1)])
def test_one_result_from_repeats(run, dtype, repeats, stride):
    for mask in MASKS:
        src, selected = sample(dtype, 5120, 1), selection(mask, dtype)
        lanes = np.concatenate([repeat_of(src, repeat, 1, stride) for repeat in range(repeats)])
        for kind in TYPES:
            value, index = reduced(kind, lanes, np.tile(selected, repeats))
            repeat, lane = divmod(index, len(selected))
            expected = record(
                ONLY_VALUE if kind == SUM else 0, value, repeat * stride * 32 // src.itemsize + lane, dtype
            )
            dst = reduce_all(run, src, kind, -1, mask % 2 ** len(selected), repeats, stride, work=1024)
            assert bits(dst[: len(expected)]) == bits(expected), (hex(mask), kind)


def test_an_overflowing_node_makes_a_sum_of_halves_infinite(run):
    assert reduce_all(run, np.float16([60000, 60000, -60000, -30000]), SUM, 3)[0] == np.inf
    assert reduce_all(run, np.float16([60000, -60000, 60000, -30000]), SUM, 4)[0] == 30000


def test_a_count_of_zero_writes_nothing(run):
    assert bits(reduce_all(run, np.ones(8, np.float32), MAX, 0)) == bits(blank(2))


def test_the_sum_stays_in_a_register(run):
    dst = blank(2)
    run(GETTERS, p=[1, 0], dst=dst, src=np.arange(100, dtype=np.float32))
    assert dst.tolist() == [4950, 4950]


@on_910b
@pytest.mark.parametrize("getter", [1, 2])
def test_the_extreme_stays_in_a_register(run, getter):
    src, dst = sample("float32", 192, 1), blank(2)
    run(GETTERS, p=[2, getter, 8], dst=dst, src=src.copy())
    assert (dst[0], dst.view(np.uint32)[1]) == (src.min(), src.argmin())
    run(GETTERS, p=[4, getter], dst=dst, src=src.copy())
    assert dst[0] == src[:100].max()


@pytest.mark.parametrize(
    ("soc", "p", "text"),
    [
        ("ascend950", [2, 1, 8], "unsupported: Ascend950 has no GetReduceMaxMinCount"),
        ("ascend950", [4, 0], "uninitialized: GetAccVal<float> must follow the count form of ReduceSum of that type"),
        (
            "ascend910b",
            [2, 2, 4],
            "uninitialized: GetReduceRepeatMaxMinSpr<float> must follow a maximum or minimum, outside counter mode, "
            "of dense repeats of that type",
        ),
    ],
)
def test_a_getter_needs_its_reduction(refusal, p, text):
    assert refusal(GETTERS, p=p, dst=blank(2), src=blank(192)) == text


@pytest.mark.parametrize(
    ("soc", "dtype", "p", "text"),
    [
        (
            "ascend910b",
            "int32",
            [0, MAX, 1, 0, 1, 1, 1, 8, 0],
            "unsupported: on Ascend910B this form of ReduceRepeat does not take int32_t; it takes half, float",
        ),
        (
            "ascend950",
            "int32",
            [1, MAX, 1, 0, 1, 1, 1, 8, 0],
            "unsupported: on Ascend950 this form of ReduceDataBlock does not take int32_t; it takes half, float",
        ),
        (
            "ascend950",
            "int16",
            [0, SUM, 1, 0, 1, 1, 1, 8, 0],
            "unsupported: ReduceRepeat's dst is int16_t; for a src of int16_t it must be int32_t",
        ),
        (
            "ascend950",
            "float32",
            [0, SUM, 1, 0, 256, 1, 1, 0, 0],
            "out-of-range: ReduceRepeat's repeat count is 256; it must be 0 to 255",
        ),
        (
            "ascend950",
            "float32",
            [0, SUM, 1, 0, 1, -1, 1, 0, 0],
            "out-of-range: ReduceRepeat's dstRepStride is -1; it must be 0 to 65535",
        ),
        (
            "ascend950",
            "float32",
            [0, MAX, 1, 0, 5, 1, 1, 0, 0],
            "out-of-bounds: ReduceRepeat writes 40 bytes of dst, which has 32 from there on",
        ),
    ],
)
def test_refusals(refusal, dtype, p, text):
    assert refusal(EACH[dtype], p=p, dst=blank(8, dtype), src=blank(8, dtype)) == text


def test_endless_repeats_are_refused(refusal):
    tensors = {name: blank(8) for name in ("dst", "src", "work")}
    found = refusal(ALL["float32"], p=[-1, SUM, 1, 0, 2**31 - 1, 0], **tensors)
    assert found == "out-of-range: ReduceSum's repeat count is 2147483647; it must be 0 to 16384"


def test_a_value_and_its_index_are_aligned_together(refusal):
    found = refusal(MISALIGNED, dst=blank(8), src=blank(64))
    assert found == "misaligned: WholeReduceMax's dst starts 4 bytes past a 8-byte boundary"


@on_910b
@pytest.mark.parametrize(("kind", "indexed", "needed"), [(SUM, False, 160), (MAX, False, 320), (MIN, True, 384)])
def test_the_work_buffer_must_have_the_documented_size(refusal, kind, indexed, needed):
    tensors = {"dst": blank(2), "src": blank(64), "work": blank(8)}
    assert refusal(ALL["float32"], p=[-1, kind, 1, 0, 40, 0, indexed], **tensors) == (
        f"out-of-bounds: Reduce{('Sum', 'Max', 'Min')[kind]} writes {needed} bytes of sharedTmpBuffer, "
        "which has 32 from there on"
    )


@pytest.mark.parametrize(
    ("clean", "spoilt"),
    [
        ([0, 64, 1], [0, 64, 3]),
        ([0, 63, 2], [0, 64, 2]),
        ([1, 64, 14], [1, 64, 15]),
        ([2, 63, 0], [2, 64, 0]),
        ([3, 0, 0], [3, 0, 1]),
    ],
)
def test_an_undefined_lane_spoils_only_its_result(run, findings, clean, spoilt):
    tensors = {"dst": blank(16), "src": np.ones(128, np.float32)}
    run(ONE_UNDEFINED, p=clean, **tensors)
    (finding,) = findings(ONE_UNDEFINED, p=spoilt, **tensors)
    assert (finding.kind, finding.line) == ("uninitialized", ONE_UNDEFINED.line_of("GetValue"))
