"""Sort32 and MrgSort."""

import numpy as np
import pytest
from snippets import Snippets, on_950

ELEMENTS = {"float16": "half", "float32": "float"}

snippets = Snippets("sort")
SORT = {
    name: snippets.on_chip("Sort32(dst, scores, indices, p[0]);", dst=t, scores=t, indices="uint32_t")
    for name, t in (ELEMENTS | {"int32": "int32_t"}).items()
}
# p: four lengths, whether to stop early, valid bits, repeats, whether to ask for the counts
MERGE = {
    name: snippets.on_chip(
        f"""
        const uint16_t lengths[] = {{uint16_t(p[0]), uint16_t(p[1]), uint16_t(p[2]), uint16_t(p[3])}};
        const auto after = [&](int64_t records) {{ return src[records * 8 / sizeof({t})]; }};
        MrgSort(dst, MrgSortSrcList<{t}>(src, after(p[0]), after(p[0] + p[1]), after(p[0] + p[1] + p[2])),
                MrgSort4Info(lengths, p[4], p[5], p[6]));
        if (p[7]) GetMrgSortResult(counts(0), counts(1), counts(2), counts(3));
        """,
        dst=t,
        src=t,
        counts="uint16_t",
    )
    for name, t in ELEMENTS.items()
}
# p: how many scores and indices are defined, and the word of the merged records to read
PARTLY_UNDEFINED = snippets.on_chip(
    """
    auto scores = memory.Alloc<float>(64), runs = memory.Alloc<float>(128), merged = memory.Alloc<float>(128);
    auto indices = memory.Alloc<uint32_t>(64);
    Adds(scores, src, 0.0f, p[0]);
    Duplicate(indices, 0u, p[1]);
    Sort32(runs, scores, indices, 2);
    const uint16_t lengths[] = {32, 32, 0, 0};
    MrgSort(p[3] ? runs : merged, MrgSortSrcList<float>(runs, runs[64], runs, runs), {lengths, false, 3, 1});
    if (p[2] >= 0) merged.GetValue(p[2]);
    """,
    src="float",
)


def scores_of(dtype, count):
    limits = np.finfo(dtype)
    edges = [0.0, -0.0, np.inf, -np.inf, limits.max, limits.min, limits.smallest_subnormal, -limits.smallest_subnormal]
    return np.random.default_rng(count).choice([*edges, *range(-9, 9)], count).astype(dtype)


def records_of(scores, indices):
    return scores.view(f"u{scores.itemsize}").astype(np.uint64) | indices.astype(np.uint64) << np.uint64(32)


def falling(scores, lengths):
    """The order that sorts each of the consecutive runs."""
    return np.lexsort((-scores, np.repeat(np.arange(len(lengths)), lengths)))


def sorted_lists(dtype, lengths):
    scores = scores_of(dtype, sum(lengths))
    scores = scores[falling(scores, lengths)]
    return scores, records_of(scores, np.arange(len(scores)))


def merge(run, dtype, records, p):
    dst, counts = np.zeros(len(records), np.uint64), np.zeros(4, np.uint16)
    run(MERGE[dtype], p=p, dst=dst.view(dtype), src=records.view(dtype), counts=counts)
    return dst.tolist(), counts.tolist()


@pytest.mark.parametrize("dtype", ELEMENTS)
@pytest.mark.parametrize("repeats", [1, 255])
def test_each_32_are_sorted_with_equals_in_order(run_every_level, dtype, repeats):
    scores = scores_of(dtype, 32 * repeats)
    indices = np.random.default_rng(1).integers(2**32, size=len(scores), dtype=np.uint32)
    dst = np.zeros(len(scores), np.uint64)
    run_every_level(SORT[dtype], p=[repeats], dst=dst.view(dtype), scores=scores, indices=indices)
    assert dst.tolist() == records_of(scores, indices)[falling(scores, [32] * repeats)].tolist()


@pytest.mark.parametrize("dtype", ELEMENTS)
@pytest.mark.parametrize("lengths", [(5, 70, 1, 33), (0, 9, 0, 4), (4095, 3, 3, 3)])
@pytest.mark.parametrize("lists", [2, 3, 4])
def test_the_valid_lists_are_merged(run, dtype, lengths, lists):
    scores, records = sorted_lists(dtype, lengths)
    count = sum(lengths[:lists])
    expected = records[falling(scores[:count], [count])].tolist() + [0] * (len(records) - count)
    assert merge(run, dtype, records, [*lengths, False, 2**lists - 1, 1, False])[0] == expected


@pytest.mark.parametrize("dtype", ELEMENTS)
def test_a_merge_repeats(run, dtype):
    scores, records = sorted_lists(dtype, [7] * 12)
    assert (
        merge(run, dtype, records, [7, 7, 7, 7, False, 15, 3, False])[0] == records[falling(scores, [28] * 3)].tolist()
    )


@pytest.mark.parametrize("dtype", ELEMENTS)
def test_a_merge_stops_when_a_list_ends(run, dtype):
    lengths = (20, 6, 31, 9)
    scores, records = sorted_lists(dtype, lengths)
    order = falling(scores, [len(scores)])
    order = order[: 1 + np.flatnonzero(np.isin(order, np.cumsum(lengths) - 1))[0]]
    dst, counts = merge(run, dtype, records, [*lengths, True, 15, 1, True])
    assert dst == records[order].tolist() + [0] * (len(records) - len(order))
    assert counts == np.bincount(np.repeat(range(4), lengths)[order], minlength=4).tolist()


@pytest.mark.parametrize(
    ("p", "kind", "message"),
    [
        ([1, 1, 1, 1, 0, 5, 1, 0], "out-of-range", "MrgSort's validBit is 5; it must be 3, 7 or 15"),
        ([4096, 1, 1, 1, 0, 3, 1, 0], "out-of-range", "MrgSort's element length is 4096; it must be 0 to 4095"),
        ([1, 2, 1, 1, 0, 15, 2, 0], "out-of-range", "MrgSort's repeatTimes is 2; these lists allow only 1"),
        (
            [1, 1, 1, 1, 0, 15, 1, 1],
            "uninitialized",
            "GetMrgSortResult must follow a MrgSort with ifExhaustedSuspension",
        ),
    ],
)
def test_refused_merges(findings, p, kind, message):
    tensors = {"dst": np.zeros(16, np.float32), "src": np.zeros(16, np.float32), "counts": np.zeros(4, np.uint16)}
    assert [(each.kind, each.message) for each in findings(MERGE["float32"], p=p, **tensors)] == [(kind, message)]


@on_950
def test_only_floats_are_sorted(findings):
    words = np.zeros(64, np.int32)
    (finding,) = findings(SORT["int32"], p=[1], dst=words, scores=words.copy(), indices=words.astype(np.uint32))
    assert finding.message == "on Ascend950 this form of Sort32 does not take int32_t; it takes half, float"


def test_a_merge_cannot_be_in_place(findings):
    (finding,) = findings(PARTLY_UNDEFINED, p=[64, 64, -1, True], src=np.zeros(64, np.float32))
    assert finding.message == "MrgSort's dst shares memory with src1"


def test_an_undefined_index_travels_and_an_undefined_score_spoils_all(run, findings):
    src = np.arange(64, dtype=np.float32)
    for word in (0, 3):
        run(PARTLY_UNDEFINED, p=[64, 63, word, False], src=src)
    for p in ([64, 63, 1, False], [63, 64, 126, False]):
        (finding,) = findings(PARTLY_UNDEFINED, p=p, src=src)
        assert (finding.kind, finding.line) == ("uninitialized", PARTLY_UNDEFINED.line_of("GetValue"))
