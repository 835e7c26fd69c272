"""PTO's loads, stores, moves, gathers, sorts and generated tiles."""

import numpy as np
import pytest
from numerics import nibbles_of, packed
from snippets import on_950
from tile_snippets import TileSnippets, numbers, shaped

snippets = TileSnippets("pto_movement")


def distinct(*shape, dtype=np.float32):
    return np.random.default_rng(0).permutation(np.prod(shape)).reshape(shape).astype(dtype)


def zeros(*shape, dtype=np.float32):
    return np.zeros(shape, dtype)


# The order of boxes, the order within one, and how NumPy arranges [2, 16, 4, 8] or [4, 8, 2, 16] to the same.
LAYOUTS = {
    "RowMajor NoneBox": ((32, 32), (0, 1)),
    "ColMajor NoneBox": ((32, 32), (1, 0)),
    "RowMajor RowMajor": ((2, 16, 4, 8), (0, 2, 1, 3)),
    "ColMajor RowMajor": ((2, 16, 4, 8), (2, 0, 1, 3)),
    "RowMajor ColMajor": ((4, 8, 2, 16), (0, 2, 3, 1)),
    "ColMajor ColMajor": ((4, 8, 2, 16), (2, 0, 3, 1)),
}
INSERTED = {
    layout: snippets.vector(
        f"""
        Tile<TileType::Vec, float, 32, 32, BLayout::{layout.split()[0]}, 32, 32, SLayout::{layout.split()[1]}> boxed;
        Tile<TileType::Vec, float, 4, 256> bytes;
        TASSIGN(boxed, 0x10000);
        TEXPANDS(boxed, -1);
        TINSERT(boxed, A, 13, 5);
        TEXTRACT(ZE, boxed, 14, 7);
        TRESHAPE(bytes, boxed);
        TMOV(Z, bytes);
        """,
        **dict.fromkeys(("z", "ze", "a"), "float"),
    )
    for layout in LAYOUTS
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_windows_of_every_layout(run, layout):
    z, ze, a = zeros(4, 256), zeros(16, 21), distinct(9, 19)
    run(INSERTED[layout], **shaped(INSERTED[layout], z=z, ze=ze, a=a))
    whole = np.pad(a, ((13, 10), (5, 8)), constant_values=-1)
    np.testing.assert_array_equal(ze, whole[14:30, 7:28])
    np.testing.assert_array_equal(z.ravel(), whole.reshape(LAYOUTS[layout][0]).transpose(LAYOUTS[layout][1]).ravel())


AXES = snippets.kernel(
    """
    using Five = pto::GlobalTensor<float, pto::Shape<2, 1, -1, 2, -1>, pto::Stride<200, 1, 50, 20, 1>>;
    const auto rows = At<Vec<float>>(0, 12, 7);
    TLOAD(rows, Five(reinterpret_cast<float*>(aAddress), {3, 7}));
    Out(zAddress, rows);
    const auto columns = At<Tile<TileType::Vec, float, 8, 16, BLayout::ColMajor, -1, -1>>(0x8000, 7, 12);
    TLOAD(columns, Dense<float, pto::Layout::DN>(aAddress, 7, 12));
    const auto boxes = At<Nz<float, TileType::Vec>>(0x9000, 16, 24);
    const auto again = At<Nz<float, TileType::Vec>>(0xD000, 16, 24);
    TLOAD(boxes, Dense<float, pto::Layout::NZ>(aAddress, 16, 24));
    Settle();
    TMOV(again, boxes);
    Out(zdAddress, columns);
    Out(znAddress, again);
    """,
    **dict.fromkeys(("z", "zd", "zn", "a"), "float"),
)
ADDING = snippets.vector(
    "TSTORE<Vec<int32_t>, void, AtomicType::AtomicAdd>(Dense<int32_t>(totalAddress, 3, 5), A);",
    a="int32_t",
    total="int32_t",
)
RELAYS = {
    call: snippets.kernel(
        f"""
        using Five = pto::GlobalTensor<float, pto::Shape<2, 1, 3, -1, 21>, pto::Stride<600, 1, 200, 24, 1>>;
        const Five to(reinterpret_cast<float*>(totalAddress), {{p[0]}});
        const Five from(reinterpret_cast<float*>(aAddress), {{7}});
        [[maybe_unused]] const auto ping = At<Vec<float>>(0, 3, 8), pong = At<Vec<float>>(0x8000, 3, 8);
        comm::{call};
        """,
        total="float",
        a="float",
    )
    for call in (
        "TGET(to, from, ping)",
        "TGET(to, from, ping, pong)",
        "TPUT(to, from, ping)",
        "TPUT(to, from, ping, AtomicType::AtomicAdd)",
        "TPUT<AtomicType::AtomicAdd>(to, from, ping, pong)",
    )
}
NIBBLES = snippets.kernel(
    """
    const auto tile = In<Vec<float4_e2m1x2_t>>(aAddress, 0, p);
    const auto inner = At<Vec<float4_e2m1x2_t>>(0x1000, 3, 5);
    TEXTRACT(inner, tile, 1, 1);
    Out(zAddress, inner);
    """,
    z="uint8_t",
    a="uint8_t",
)


def test_tensors_of_five_axes_and_of_each_layout(run):
    z, zd, zn, a = zeros(12, 7), zeros(7, 12), zeros(16, 24), distinct(400)
    run(AXES, z=z, zd=zd, zn=zn, a=a)
    strided = np.lib.stride_tricks.as_strided(a, (2, 3, 2, 7), (800, 200, 80, 4))
    np.testing.assert_array_equal(z, strided.reshape(12, 7))
    np.testing.assert_array_equal(zd, a[:84].reshape(12, 7).T)
    np.testing.assert_array_equal(zn, a[:384].reshape(3, 16, 8).transpose(1, 0, 2).reshape(16, 24))


@pytest.mark.parametrize("call", RELAYS)
def test_put_and_get_slide_a_tile_over_the_tensor(run, call):
    a, total, expected = distinct(1200), np.ones(1200, np.float32), np.ones(1200, np.float32)
    run(RELAYS[call], p=[7], total=total, a=a)
    covered = np.lib.stride_tricks.as_strided(np.arange(1200), (2, 3, 7, 21), (4800, 1600, 192, 8))
    expected[covered] = a[covered] + ("AtomicAdd" in call)
    np.testing.assert_array_equal(total, expected)


def test_put_needs_tensors_of_one_shape(refusal):
    message = refusal(RELAYS["TPUT(to, from, ping)"], p=[6], total=zeros(1200), a=zeros(1200))
    assert message == "out-of-range: TPUT's extent of dst along an axis is 6; it must be 7"


def test_atomic_stores_of_many_cores(run):
    a, total = distinct(3, 5, dtype=np.int32), np.ones((3, 5), np.int32)
    run(ADDING, p=[3, 5, 0, 0], a=a, total=total, blocks=4)
    np.testing.assert_array_equal(total, 1 + 4 * a)


@on_950
def test_elements_of_four_bits(run):
    nibbles = numbers(np.random.default_rng(0), (4, 7), np.uint8, 0, 16)
    z = np.full(8, 0xFF, np.uint8)
    run(NIBBLES, p=[4, 7], z=z, a=packed(nibbles.ravel()))
    np.testing.assert_array_equal(nibbles_of(z), [*nibbles[1:, 1:6].ravel(), 15])


PADS = {"PadValue::Max": np.inf, "PadValue::Min": -np.inf, "PadValue::Zero": 0, "PadValueCustom(-2.5f)": -2.5}
PADDING = {
    pad: snippets.vector(
        f"""
        using Padded = Tile<TileType::Vec, float, 8, 24, BLayout::RowMajor, -1, -1, SLayout::NoneBox, 512, {pad}>;
        auto loaded = In<Padded>(aAddress, 0x10000, p + 4), filled = At<Padded>(0x11000, 8, 24);
        TFILLPAD(filled, loaded);
        TMOV(Z, filled);
        loaded.SetValidCol(16);
        TMOV(ZL, loaded);
        loaded.SetValidCol(p[5]);
        if (q[0] == 1) TFILLPAD_EXPAND(filled, A);
        auto below = At<Padded>(0x10000 + 5 * 96, 3, 24);
        TEXPANDS(below, 7);
        if (q[0] == 2) TFILLPAD_INPLACE(At<Padded>(0x10000, 7, 11), loaded);
        loaded.SetValidShape(8, 24);
        if (q[0] != 0) TMOV(Z, q[0] == 1 ? filled : loaded);
        """,
        **dict.fromkeys(("z", "zl", "a"), "float"),
    )
    for pad in PADS
}


@pytest.mark.parametrize(("pad", "form"), list(zip(PADS, (0, 1, 2, 0), strict=True)))
def test_a_load_pads_its_last_block_and_tfillpad_the_valid_rows(run, pad, form):
    z, zl, a = zeros(8, 24), zeros(5, 16), distinct(5, 11)
    run(PADDING[pad], **shaped(PADDING[pad], [form], z=z, zl=zl, a=a))
    expected = np.pad(a, ((0, 3), (0, 13)), constant_values=PADS[pad])
    if form == 2:
        expected[7] = 7
    np.testing.assert_array_equal(z, expected)
    np.testing.assert_array_equal(zl, z[:5, :16])


def spread(a, step, first):
    result = zeros(a.shape[0], a.shape[1] * step)
    result[:, first::step] = a
    return result


def zipped(a, b):
    return np.stack([a, b], -1).reshape(len(a), -1)


A, B = distinct(2, 4, 64)
PLACES = np.random.default_rng(1).permutation(4 * 256)[:256].reshape(4, 64).astype(np.uint32)
WITHIN = PLACES // 256 * 256 + PLACES % 56 // 8 * 8
SCATTERED = zeros(4 * 256)
SCATTERED[PLACES] = A
FLAT = np.pad(A, ((0, 0), (0, 192))).ravel()
# Each call on A, B and the indices I, with its indices and its result.
REARRANGEMENTS = {
    "TTRANS(Z, A, TMP)": (A[:, :16].T, {"a": A[:, :16]}),
    "TPREFETCH(Z, Dense<float>(bAddress, 4, 64))": (B, {}),
    "auto words = At<Vec<int32_t>>(0x10000, 4, 64); TPACK(words, A); TPACK(Z, words)": (np.rint(A / 4), {"a": A / 4}),
    "TSUBVIEW(Z, A, 1, 8)": (A[1:3, 8:30], {}),
    "TCONCAT(Z, A, B)": (np.hstack([A, B[:, :9]]), {"b": B[:, :9]}),
    "TCONCAT(Z, A, B, I, I)": (np.hstack([A[:, :3], B[:, :3], zeros(4, 2)]), {"i": np.full((4, 1), 12, np.uint32)}),
    "TGATHER(Z, A, I, TMP)": (FLAT[WITHIN], {"i": WITHIN}),
    "TGATHERB(Z, A, I)": (FLAT[WITHIN[:, :3, None] + np.arange(8)].reshape(4, 24), {"i": 4 * WITHIN}),
    "TSCATTER(Z, A, I)": (SCATTERED.reshape(4, 256), {}),
    "TGATHER<void, void, MaskPattern::P0100>(Z, A)": (A[:, 2::4].reshape(1, -1), {}),
    "TGATHER<void, void, MaskPattern::P1010, GatherAxis::GATHER_COL>(Z, A)": (A[1::2], {}),
    "TSCATTER<MaskPattern::P1000>(Z, A)": (spread(A, 4, 3), {}),
    "TSCATTER<MaskPattern::P0101, ScatterAxis::SCATTER_COL>(Z, A)": (spread(A.T, 2, 0).T, {}),
    "TMOV(Z, B); TSCATTER(At<Vec<float>>(0, 2, 64), At<Vec<float>>(0x4000, 2, 64))": (np.vstack([A[:2], B[2:]]), {}),
    "TTRI<void, 0>(Z, 2)": (np.tril(np.ones((5, 9)), 2), {}),
    "TTRI<void, 1>(Z, -1)": (np.triu(np.ones((5, 9)), -1), {}),
    "TCI<Vec<uint32_t>, uint32_t, 1>(I, 70); TCVT(Z, At<Vec<int32_t>>(0xC000, 1, 64), pto::RoundMode::CAST_NONE)": (
        70 - np.arange(64)[None],
        {},
    ),
    "Z.SetValue(257, A.GetValue(258))": ([[0, 0], [0, A[1, 2]]], {}),
}
ON_950 = {
    "TINTERLEAVE(Z, B, B, A)": (zipped(A, B)[:, 64:], {}),
    "TINTERLEAVE(B, Z, B, A)": (zipped(A, B)[:, :64], {}),
    "TDEINTERLEAVE(Z, B, B, A)": (np.hstack([A, B])[:, 1::2], {}),
    "TDEINTERLEAVE(B, Z, A)": (A[:, ::2], {}),
}
REARRANGEMENTS |= ON_950
REARRANGING = snippets.vector(
    "\n".join(f"if (q[0] == {index}) {{ {call}; }}" for index, call in enumerate(REARRANGEMENTS)),
    z="float",
    a="float",
    b="float",
    i="uint32_t",
)


@pytest.mark.parametrize(
    ("soc", "call"), [("ascend910b" if call not in ON_950 else "ascend950", call) for call in REARRANGEMENTS]
)
def test_rearrangements(run, call):
    expected, given = REARRANGEMENTS[call]
    arrays = {"z": zeros(*np.shape(expected)), "a": A, "b": B, "i": PLACES} | given
    arrays = {name: array.copy() for name, array in arrays.items()}
    run(REARRANGING, **shaped(REARRANGING, [list(REARRANGEMENTS).index(call)], **arrays))
    np.testing.assert_array_equal(arrays["z"], expected)


TABLE = "Dense<float>(tableAddress, 6, 20)"
OUTSIDE = {"Undefined": lambda i, n: i, "Clamp": lambda i, n: np.minimum(i, n - 1), "Wrap": lambda i, n: i % n}
TABLES = {
    (unit, outside): snippets.vector(
        f"""
        if (q[0] == 0) MGATHER<Coalesce::{unit}, GatherOOB::{outside}>(Z, {TABLE}, I);
        if (q[0] == 1) MSCATTER<Coalesce::{unit}, ScatterAtomicOp::None, ScatterOOB::{outside}>({TABLE}, Z, I);
        if (q[0] == 2) MSCATTER<Coalesce::{unit}, ScatterAtomicOp::Add, ScatterOOB::Skip>({TABLE}, Z, I);
        if (q[0] == 3) MGATHER<Coalesce::{unit}, GatherOOB::Zero>(Z, {TABLE}, I);
        """,
        z="float",
        i="int32_t",
        table="float",
    )
    for unit in ("Row", "Elem")
    for outside in OUTSIDE
}


@pytest.mark.parametrize(("unit", "outside"), TABLES)
@pytest.mark.parametrize(("which", "writable"), [*((which, True) for which in range(4)), (0, False), (3, False)])
def test_tables_in_global_memory(run, unit, outside, which, writable):
    table, z = distinct(6, 20), -distinct(9, 20)
    table.flags.writeable = writable
    units, values = (table.copy(), z.copy()) if unit == "Row" else (table.flatten(), z.flatten())
    i = numbers(np.random.default_rng(0), len(values), np.int32, 0, len(units) + (outside != "Undefined") * 4)
    run(
        TABLES[unit, outside],
        p=[9, 20, *i.reshape(-1, 9 if unit == "Row" else 20).shape, 0, 0, which],
        z=z,
        i=i,
        table=table,
    )
    inside, places = i < len(units), OUTSIDE[outside](i, len(units))
    if which == 1:
        units[places] = values
    elif which == 2:
        np.add.at(units, i[inside], values[inside])
    else:
        values = units[places]
        values[~inside & (which == 3)] = 0
    np.testing.assert_array_equal(table.ravel(), units.ravel())
    np.testing.assert_array_equal(z.ravel(), values.ravel())


SORTING = {
    element: snippets.vector(
        f"""
        using T = Vec<{element}>;
        MrgSortExecutedNumList taken{{}};
        if (q[0] == 0) TSORT32(Z, A, ZI, TMP);
        if (q[0] == 1) TMRGSORT(Z, A, 64);
        if (q[0] == 2) TMRGSORT<T, Vec<float>, T, T, T, false>(Z, taken, TMP, A, B, B);
        if (q[0] == 3) TMRGSORT<T, Vec<float>, T, T, true>(Z, taken, TMP, A, B);
        ZI.SetValue(0, 1000 * taken.mrgSortList0 + taken.mrgSortList1);
        """,
        z=element,
        zi="uint32_t",
        a=element,
        b=element,
    )
    for element in ("float", "half")
}


def records(scores, indices):
    """Sorted along the last axis, as elements of the scores' type."""
    order = np.argsort(-scores, kind="stable")
    words = np.take_along_axis(scores, order, -1).view(f"u{scores.itemsize}").astype(np.uint32)
    return np.stack([words, np.take_along_axis(indices, order, -1)], -1).view(scores.dtype).reshape(1, -1)


FIRST_ROW = snippets.vector("TSORT32(At<Vec<float>>(0, 1, 64), A, I);", z="float", a="float", i="uint32_t")


def test_a_sort_takes_its_rows_from_dst(run):
    z, a, i = zeros(2, 64), distinct(2, 32), np.arange(32, dtype=np.uint32)[None]
    run(FIRST_ROW, **shaped(FIRST_ROW, z=z, a=a, i=i))
    np.testing.assert_array_equal(z, np.vstack([records(a[:1], i), zeros(1, 64)]))


@pytest.mark.parametrize(("element", "dtype"), [("float", np.float32), ("half", np.float16)])
def test_sorts_and_merges(run, element, dtype):
    def check(which, expected, a, b, i):
        z, i = np.zeros_like(expected), i[None].copy()
        run(SORTING[element], **shaped(SORTING[element], [which], z=z, zi=i, a=a, b=b))
        assert z.tobytes() == expected.tobytes()
        return i[0, 0]

    run_length = 8 * np.dtype(dtype).itemsize
    x, i = numbers(np.random.default_rng(0), 4 * run_length, dtype), np.arange(4 * run_length, dtype=np.uint32)
    check(0, np.hstack([records(x[:32], i[:32]), records(x[32:45], i[32:45])]), x[None, :45], x[None], i)
    check(1, records(x, i), records(x.reshape(4, -1), i.reshape(4, -1)), x[None], i)
    a, b, twice = records(x[:20], i[:20]), records(x[20:26], i[20:26]), np.r_[:26, 20:26]
    check(2, records(x[twice], i[twice]), a, b, i)
    x[:20] -= 1
    x[0] = -99
    before = np.count_nonzero(x[:20] >= x[20:26].min())
    merged = records(x[:26], i[:26])[:, : (before + 6) * 8 // x.itemsize]
    assert check(3, merged, records(x[:20], i[:20]), b, i) == 1000 * before + 6


def test_a_merge_does_not_sort_a_list_that_is_out_of_order(run, refusal):
    def listed(*scores):
        return np.float32([[score, 0] for score in scores]).reshape(1, -1)

    def arguments(which, a, z):
        return shaped(SORTING["float"], [which], z=z, zi=np.zeros((1, 8), np.uint32), a=a, b=listed(6, 2))

    z = listed(*[0] * 7)
    run(SORTING["float"], check=False, **arguments(2, listed(5, 1, 9), z))
    assert z[0, ::2].tolist() == [6, 6, 5, 2, 2, 1, 9]
    rise = "out-of-range: TMRGSORT's {} is not sorted: record {} has a higher score than the one before"
    assert refusal(SORTING["float"], **arguments(2, listed(5, 1, 9), z)) == rise.format("src0", 2)
    blocks = listed(*[1] * 32, *[2] * 40, *[3] * 56)
    assert refusal(SORTING["float"], **arguments(1, blocks, blocks.copy())) == rise.format("src", 72)


RANDOM = snippets.vector("TRandomKey key = {}; TRandomCounter counter = {}; TRANDOM(Z, key, counter);", z="uint32_t")
HISTOGRAMS = snippets.vector(
    "THISTOGRAM<HistByte::BYTE_1>(Z, A, PS); THISTOGRAM<HistByte::BYTE_0>(ZL, A, PS);"
    "THISTOGRAM<HistByte::BYTE_1>(ZW, W, PS);",
    z="uint32_t",
    zl="uint32_t",
    zw="uint32_t",
    a="uint16_t",
    w="uint32_t",
    ps="uint8_t",
)
PRINTING = snippets.vector("A.SetValidCol(3); TPRINT<PrintFormat::Width8_Precision2>(A);", a="float")
IMAGES = snippets.kernel(
    """
    ConvTile<TileType::Vec, float, 720, pto::Layout::NCHW, ConvTileShape<2, 11, 2, 4>> planes;
    ConvTile<TileType::Vec, float, 1024, pto::Layout::NC1HWC0, ConvTileShape<2, -1, 2, 4, 8>> blocks(2);
    ConvTile<TileType::Vec, float, 8192, pto::Layout::FRACTAL_Z, ConvTileShape<16, 1, 16, 8>> fractals;
    const auto tmp = At<Vec<float>>(0x8000, 16, 256);
    TASSIGN(planes, 0);
    TASSIGN(blocks, 0x1000);
    TASSIGN(fractals, 0x2000);
    TLOAD(planes, Dense<float>(aAddress, 22, 8));
    Settle();
    TTRANS(blocks, planes, tmp);
    TTRANS(fractals, blocks, tmp);
    Settle();
    TSTORE(Dense<float>(zAddress, 32, 8), blocks);
    TSTORE(Dense<float>(zfAddress, 256, 8), fractals);
    """,
    **dict.fromkeys(("z", "zf", "a"), "float"),
)


@on_950
def test_random_words_are_those_of_philox(run):
    z = zeros(3, 40, dtype=np.uint32)
    run(RANDOM, **shaped(RANDOM, z=z))
    # The first known answer of the Random123 library.
    assert z[0, :4].tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    assert len(np.unique(z)) == z.size


@on_950
def test_histograms_are_cumulative(run):
    a = numbers(np.random.default_rng(0), (2, 200), np.uint16, 0, 1024)
    w = a.astype(np.uint32) << 8 | 1 << 24
    z, zl, zw = zeros(3, 2, 256, dtype=np.uint32)
    prefixes = np.array([[1], [2]], np.uint8)
    run(HISTOGRAMS, **shaped(HISTOGRAMS, z=z, zl=zl, zw=zw, a=a, w=w, ps=prefixes))
    for row, values in enumerate(a):
        counted = [values >> 8, values[values >> 8 == row + 1] & 255, values[values >> 8 == 2] & 255]
        np.testing.assert_array_equal(
            [z[row], zl[row], zw[row]], [np.bincount(each, minlength=256).cumsum() for each in counted]
        )


def test_printing_marks_what_is_undefined(run):
    assert (
        run(PRINTING, p=[1, 2], a=np.array([1.5, -2], np.float32)) == "TPRINT 1x3 float\n    1.50    -2.00        ?\n"
    )


def test_images_change_their_layout(run):
    z, zf, a = zeros(2, 2, 8, 8), zeros(2, 8, 16, 8), distinct(2, 11, 8)
    run(IMAGES, z=z, zf=zf, a=a, results=["z", "zf"])
    np.testing.assert_array_equal(z, np.pad(a, ((0, 0), (0, 5), (0, 0))).reshape(2, 2, 8, 8).transpose(0, 1, 3, 2))
    np.testing.assert_array_equal(zf, np.pad(z, ((0, 14), (0, 0), (0, 0), (0, 0))).transpose(1, 2, 0, 3))
