"""Copies by rows, slices, fractals and axes; Fill; and loads from read-only inputs."""

import numpy as np
import pytest
from numerics import assert_same, lane_indices, random_bits
from snippets import Snippets, if_950, on_910b, on_950, switch
from twins import PRELUDE

LOAD, STORE, WITHIN = range(3)

kernels = Snippets(
    "copies",
    PRELUDE
    + """
    inline LocalTensor<int32_t> Whole(int32_t value) {
        const LocalTensor<int32_t> all(TPosition::VECCALC, 0, 1024);
        Duplicate(all, value, 1024);
        Drain();
        return all;
    }
    """,
)


def between_memories(*calls):
    """The calls may use `src` and `dst`, or their copies on chip. All but STORE's results are read from the chip."""
    return kernels.kernel(
        f"""
        LocalMemAllocator<> memory;
        auto chipSrc = StageIn<int16_t>(memory, srcAddress, sizes[1]);
        auto chipDst = StageIn<int16_t>(memory, dstAddress, sizes[0]);
        PipeBarrier<PIPE_ALL>();
        {switch("p[0]", calls)}
        PipeBarrier<PIPE_ALL>();
        if (p[0] != {STORE}) StageOut(chipDst, dstAddress, sizes[0]);
        """,
        dst="int16_t",
        src="int16_t",
    )


def in_every_direction(size):
    return between_memories(
        *(f"DataCopy({ends}, {size});" for ends in ("chipDst, src", "dst, chipSrc", "chipDst, chipSrc"))
    )


ROWS = "DataCopyExtParams(p[1], p[2], p[3], p[4], 0)"
PADDING = "DataCopyPadExtParams<int16_t>(p[5], p[6], p[7], -9)"
counted = in_every_direction("p[1]")
by_blocks = in_every_direction("DataCopyParams(p[1], p[2], p[3], p[4])")
padded = between_memories(
    f"DataCopyPad(chipDst, src[1], {ROWS}, {PADDING});",
    f"DataCopyPad(dst[1], chipSrc, {ROWS});",
    f"SetPadValue<int16_t>(-4); DataCopyPad(chipDst, src[1], {ROWS}, {PADDING});",
    "DataCopyPad(chipDst, src[1], DataCopyParams(p[1], p[2], p[3], p[4]), "
    "DataCopyPadParams(p[5], p[6], p[7], 0xFFF7));",
)
compact = between_memories(
    f"DataCopyPad<int16_t, PaddingMode::Compact>(chipDst, src, {ROWS}, {PADDING});",
    f"DataCopyPad<int16_t, PaddingMode::Compact>(dst, chipSrc, {ROWS});",
)
fill = kernels.kernel(
    "TPipe pipe;\n"
    + switch("p[0]", [f"{call}(x[1], p[1], 2.5f);" for call in ("Fill", "InitGlobalMemory", "InitOutput")]),
    x="float",
)

ARENA = 4096
# Each step has a place on chip `to`, another place or a value `from`, and a count.
STEPS = {
    "load": "DataCopy(arena[to], source[from], count);",
    "load rows": "DataCopy(arena[to], source[from], DataCopyParams(count / 16, 1, 0, 1));",
    "fill": "Duplicate(arena[to], int32_t(from), count - 3);",
    "fill lanes": "Duplicate(arena[to], int32_t(from), 5, count / 64, 1, 8);",
    "add in place": "Adds(arena[to], arena[to], 1, count);",
    "add": "Add(arena[to], arena[to], arena[from], count);",
    "copy": "DataCopy(arena[to], arena[from], count);",
    "scalar": "arena.SetValue(to + 1, arena.GetValue(from + 2));",
    "reference": "arena(to + 1) += 1;",
    "store": "DataCopy(out[ARENA + to], arena[from], count);",
    "pointer": "if (raw == nullptr) raw = arena[8].GetPhyAddr() - 8; raw[to] = raw[from + 1];",
}
program = kernels.kernel(
    f"""
    constexpr int ARENA = {ARENA};
    const LocalTensor<int32_t> arena(TPosition::VECCALC, 0, ARENA);
    int32_t* raw = nullptr;
    DataCopy(arena, source, ARENA);
    for (const int64_t* step = p + 1; step < p + 1 + 4 * p[0]; step += 4) {{
        const int64_t to = step[1], from = step[2], count = step[3];
        PipeBarrier<PIPE_ALL>();
        {switch("step[0]", STEPS.values())}
    }}
    PipeBarrier<PIPE_ALL>();
    DataCopy(out, arena, ARENA);
    """,
    out="int32_t",
    source="int32_t",
)
overwritten_input = kernels.kernel(
    """
    const LocalTensor<int32_t> tile(TPosition::VECCALC, 0, 512), zeros(TPosition::VECCALC, 2048, 512);
    DataCopy(tile, source, 512);
    Duplicate(zeros, 0, 512);
    PipeBarrier<PIPE_ALL>();
    DataCopy(alias, zeros, 512);
    DataCopy(alias[512], tile, 512);
    """,
    source="int32_t",
    alias="int32_t",
)


def tensors():
    return np.full(2048, -1, np.int16), np.arange(2048, dtype=np.int16)


def row_indices(rows, length, pitch):
    return np.arange(rows)[:, None] * pitch + np.arange(length)


@pytest.mark.parametrize("direction", [LOAD, STORE, WITHIN])
@pytest.mark.parametrize(("count", "moved"), [(0, 0), (15, 0), (16, 16), (47, 32), (2048, 2048)])
def test_a_count_is_cut_to_whole_blocks(run, direction, count, moved):
    dst, src = tensors()
    run(counted, [direction, count], dst=dst, src=src)
    assert dst.tolist() == [*range(moved), *[-1] * (2048 - moved)]


@pytest.mark.parametrize("direction", [LOAD, STORE, WITHIN])
@pytest.mark.parametrize("shape", [(1, 8, 0, 0), (2, 3, 1, 2), (9, 1, 5, 0), (7, 2, 0, 3), (0, 4, 0, 0), (4, 0, 1, 1)])
def test_rows_of_blocks(run, direction, shape):
    rows, length, src_gap, dst_gap = shape
    dst, src = tensors()
    expected = dst.copy()
    to, origin = (row_indices(rows, 16 * length, 16 * (length + gap)) for gap in (dst_gap, src_gap))
    expected[to] = src[origin]
    run(by_blocks, [direction, *shape], dst=dst, src=src)
    assert_same(dst, expected)


@pytest.mark.parametrize(
    ("call", "is_pad", "left", "right", "value"),
    [
        (0, 1, 3, 2, -9),
        (0, 1, 16, 16, -9),
        (0, 1, 0, 1, -9),
        (3, 1, 3, 2, -9),
        (2, 0, 3, 2, -4),
        (2, 1, 1, 0, -9),
        (2, 0, 0, 0, -4),
        (0, 0, 0, 0, "first"),
        (0, 1, 0, 0, "first, but -9 on 950"),
    ],
)
@pytest.mark.parametrize(("rows", "length", "src_gap", "dst_gap"), [(1, 16, 0, 0), (3, 23, 5, 1), (4, 1, 0, 0)])
def test_a_load_pads_each_row_to_whole_blocks(
    run, soc, call, is_pad, left, right, value, rows, length, src_gap, dst_gap
):
    dst, src = tensors()
    expected = dst.copy()
    loaded = src[1 + row_indices(rows, length, length + src_gap)]
    width = -(-(left + length + right) // 16) * 16
    to = row_indices(rows, width, width + 16 * dst_gap)
    if value == "first, but -9 on 950":
        value = -9 if soc == "ascend950" else "first"
    expected[to] = loaded[:, :1] if value == "first" else value
    expected[to[:, left : left + length]] = loaded
    run(padded, [call, rows, 2 * length, 2 * src_gap, dst_gap, is_pad, left, right], dst=dst, src=src)
    assert_same(dst, expected)


@pytest.mark.parametrize(("rows", "length", "src_gap", "dst_gap"), [(1, 1, 0, 0), (3, 23, 1, 5), (5, 16, 0, 0)])
def test_a_store_drops_the_padding(run, rows, length, src_gap, dst_gap):
    dst, src = tensors()
    expected = dst.copy()
    pitch = 16 * (-(-length // 16) + src_gap)
    expected[1 + row_indices(rows, length, length + dst_gap)] = src[row_indices(rows, length, pitch)]
    run(padded, [STORE, rows, 2 * length, src_gap, 2 * dst_gap], dst=dst, src=src)
    assert_same(dst, expected)


@on_950
def test_a_negative_gap_loads_one_row_again(run):
    dst, src = tensors()
    run(padded, [LOAD, 3, 64, -64, 0, 0, 0, 0], dst=dst, src=src)
    assert dst[:97].tolist() == [*range(1, 33)] * 3 + [-1]


@on_950
def test_compact_rows_lie_back_to_back_on_chip(run):
    dst, src = tensors()
    run(compact, [LOAD, 3, 10, 4, 0, 1, 0, 1], dst=dst, src=src)
    assert dst[:17].tolist() == [*row_indices(3, 5, 7).ravel(), -9, -1]
    dst, src = tensors()
    run(compact, [STORE, 3, 4, 0, 2], dst=dst, src=src)
    assert dst[:9].tolist() == [0, 1, -1, 2, 3, -1, 4, 5, -1]


@on_910b
def test_910b_has_no_compact_rows(refusal):
    dst, src = tensors()
    found = refusal(compact, p=[STORE, 3, 4, 0, 2], dst=dst, src=src)
    assert found == "unsupported: Ascend910B has no PaddingMode::Compact"


@pytest.mark.parametrize(
    ("rows", "length", "left", "expected"),
    [
        (4096, 2, 0, "out-of-range: DataCopyPad's blockCount is 4096; it must be 0 to 4095"),
        (1, 2**21, 0, "out-of-range: DataCopyPad's blockLen is 2097152; it must be 0 to 2097151"),
        (1, 3, 0, "misaligned: DataCopyPad's blockLen is 3 bytes; it must be a multiple of the 2 of int16_t"),
        (1, 2, 17, "out-of-range: DataCopyPad's leftPadding is 17; it must be 0 to 16"),
    ],
)
def test_limits(refusal, rows, length, left, expected):
    dst, src = tensors()
    assert refusal(padded, p=[LOAD, rows, length, 0, 0, 1, left, 0], dst=dst, src=src) == expected


@pytest.mark.parametrize("call", range(3), ids=["Fill", "InitGlobalMemory", "InitOutput"])
@pytest.mark.parametrize("count", [0, 3, 100_001])
def test_a_fill_covers_exactly_its_count(run, call, count):
    x = np.zeros(count + 2, np.float32)
    run(fill, [call, count], x=x)
    assert_same(x, np.pad(np.full(count, 2.5, np.float32), 1))


def model(steps, source):
    out = np.concatenate([source[:ARENA], np.zeros(ARENA, np.int32)])
    arena = out[:ARENA]
    for step, to, origin, count in steps:
        here, there = slice(to, to + count), slice(origin, origin + count)
        match step:
            case "load":
                arena[here] = source[there]
            case "load rows":
                arena[to + row_indices(count // 16, 8, 16).ravel()] = source[origin : origin + count // 16 * 8]
            case "fill":
                arena[to : to + count - 3] = origin
            case "fill lanes":
                arena[to + lane_indices(range(5), count // 64, 4)] = origin
            case "add in place":
                arena[here] += 1
            case "add":
                arena[here] += arena[there]
            case "copy":
                arena[here] = arena[there]
            case "scalar":
                arena[to + 1] = arena[origin + 2]
            case "reference":
                arena[to + 1] += 1
            case "store":
                out[ARENA:][here] = arena[there]
            case "pointer":
                arena[to] = arena[origin + 1]
    return out


def random_steps(rng, length):
    """Loads are the commonest, and places are coarse, so that ranges often nest, abut and coincide."""
    while length:
        step = rng.choice([*STEPS, *["load"] * 8])
        count = rng.choice([8, 64, 256, 256, 264, 512, 1024])
        unit = rng.choice([8, 256, 256])
        to, origin = rng.integers(0, (ARENA - count) // unit + 1, 2) * unit
        if step not in ("add", "copy") or abs(to - origin) >= count:
            length -= 1
            yield step, to, origin, count


@on_950
@pytest.mark.parametrize("check", [True, False])
def test_loads_from_read_only_inputs_behave_as_copies(run, check):
    source = random_bits(np.int32, ARENA + 512)
    source.flags.writeable = False
    rng = np.random.default_rng(0)
    many_tiles = [("load", 256 * tile, 3840 - 256 * tile, 256) for tile in range(16)]
    for steps in [many_tiles, *(list(random_steps(rng, length)) for length in rng.integers(1, 30, 400))]:
        out = np.zeros(2 * ARENA, np.int32)
        words = [word for step, *rest in steps for word in (list(STEPS).index(step), *rest)]
        run(program, [len(steps), *words], out=out, source=source, check=check)
        assert np.array_equal(out, model(steps, source)), steps
    assert_same(source, random_bits(np.int32, ARENA + 512))


def test_a_load_keeps_what_an_input_held_before_an_output_overwrote_it(run):
    alias = np.arange(2048, dtype=np.int32)
    source = alias.view()
    source.flags.writeable = False
    run(overwritten_input, source=source, alias=alias)
    assert alias[:1024].tolist() == [0] * 512 + list(range(512))


def into_tile(body):
    """A kernel that fills 1024 elements on chip, which start as -1, from `x`, and stores them to `z`."""
    return kernels.kernel(
        f"const auto all = Whole(-1);\n{body}\nDrain();\nDataCopy(z, all, 1024);", x="int32_t", z="int32_t"
    )


def counting():
    return np.arange(1024, dtype=np.int32)


def tile_of(run, snippet, p=()):
    x, z = counting(), np.zeros(1024, np.int32)
    run(snippet, p, x=x, z=z)
    return x, z


slices = into_tile(
    """
    const SliceInfo from[] = {{3, uint32_t(p[0]), 5, 2, 50}, {1, 5, 1, 1, 7}, {0, 1, 0, 1, 2}};
    const SliceInfo to[] = {{8, 47, 8, 2, 56}, {0, 2, 0, 1, 3}, {0, uint32_t(p[1]), 1, 1, 3}};
    DataCopy(all, x, to, from, 3);
    Drain();
    const uint32_t shape[] = {50, 7};
    x.SetShapeInfo(ShapeInfo(2, shape));
    const SliceInfo back[] = {{1, 8, 0, 1}, {0, 6, 5, 1}}, own[] = {{8, 23, 0, 1, 56}, {0, 0, 0, 1, 1}};
    DataCopy(x, all, back, own, 2);
    """
)


def test_slices(run):
    x, z = tile_of(run, slices, [39, 2])
    expected, stored = np.full(1024, -1), counting()
    picked = counting()[:700].reshape(2, 7, 50)[:, 1:6:2][..., np.r_[3:19, 24:40]]
    expected[:504].reshape(3, 3, 56)[::2, :, np.r_[8:24, 32:48]] = picked
    stored[np.r_[1:9, 301:309]] = expected[8:24]
    np.testing.assert_array_equal([z, x], [expected, stored])


to_fractals = into_tile("DataCopy(all, x, Nd2NzParams(2, 3, 13, 100, p[0], 7, 2, 160));")
from_fractals = kernels.kernel(
    """
    const auto all = Whole(0);
    DataCopy(all, x, 1024);
    Drain();
    SetAtomicAdd<int32_t>();
    DataCopy(z, all, Nz2NdParamsFull(2, 3, p[0], 2, 4, 70, 33));
    SetAtomicNone();
    """,
    x="int32_t",
    z="int32_t",
)


def test_nd_to_nz(run):
    expected = np.full((128, 8), -1)
    for matrix, row in np.ndindex(2, 3):
        padded = np.pad(counting()[100 * matrix + 20 * row :][:13], (0, 3))
        expected[20 * matrix + 2 * row + np.array([0, 7])] = padded.reshape(2, 8)
    np.testing.assert_array_equal(tile_of(run, to_fractals, [20])[1], expected.ravel())


def test_nz_to_nd_under_atomic_mode(run):
    z, expected = np.full(1024, 5000, np.int32), np.full(1024, 5000)
    run(from_fractals, [32], x=counting(), z=z)
    for matrix, row, column in np.ndindex(2, 3, 32):
        expected[33 * matrix + 70 * row + column] += 512 * matrix + 64 * (column // 16) + 16 * row + column % 16
    np.testing.assert_array_equal(z, expected)


@pytest.mark.parametrize(
    ("snippet", "p", "message"),
    [
        (
            slices,
            [40, 2],
            "out-of-range: DataCopy's srcSliceInfo[0] spans 38 elements, which is not bursts of 16 with gaps of 5",
        ),
        (slices, [39, 0], "out-of-range: DataCopy reads 12 bursts of 2 blocks, and writes 6 of 2"),
        (slices, [60, 2], "out-of-range: DataCopy's endIndex is 60; it must be 3 to 50"),
        (to_fractals, [600], "out-of-bounds: DataCopy reads bytes 0 to 4852 of argument 0, which has 4096"),
        (from_fractals, [24], "misaligned: DataCopy's dValue is 24; it must be a multiple of 16"),
    ],
)
def test_bad_layouts_are_refused(refusal, snippet, p, message):
    assert refusal(snippet, p=p, x=counting(), z=counting()) == message


axes = into_tile(
    if_950("""
    static constexpr NdDmaConfig kNearest = {true}, kCommon = {false, 1, 0};
    const MultiCopyParams<int32_t, 3> params = {
        {{uint64_t(p[1]), uint64_t(p[2]), 100}, {1, 10, 80}, {4, 3, 2}, {2, 1, 0}, {3, 2, 1}}, 77};
    NdDmaDci();
    if (p[0] == 0) DataCopy(all, x, params);
    if (p[0] == 1) DataCopy<int32_t, 3, kNearest>(all, x, params);
    if (p[0] == 2) DataCopy<int32_t, 3, kCommon>(all, x, params);
    """)
)
loops = into_tile(
    if_950("""
    SetLoopModePara({2, 3, 40, 64, 400, 160}, DataCopyMVType::OUT_TO_UB);
    DataCopyPad(all, x, DataCopyExtParams(2, 12, 4, 0, 0), {true, 0, 5, 0});
    ResetLoopModePara(DataCopyMVType::OUT_TO_UB);
    Drain();
    SetLoopModePara({3, 1, 160, 64, 0, 0}, DataCopyMVType::UB_TO_OUT);
    DataCopy(x, all, 8);
    ResetLoopModePara(DataCopyMVType::UB_TO_OUT);
    """)
)


@on_950
@pytest.mark.parametrize("strides", [(1, 6), (9, 1), (0, 2)], ids=["slice", "transpose", "broadcast"])
@pytest.mark.parametrize("config", range(3), ids=["constant", "nearest", "common"])
def test_copies_along_several_axes(run, config, strides):
    picked = np.lib.stride_tricks.as_strided(counting(), (2, 3, 4), (400, 4 * strides[1], 4 * strides[0]))
    widths = (1, 0) if config == 2 else [(0, 1), (1, 2), (2, 3)]
    padded = np.pad(picked, widths, "edge") if config == 1 else np.pad(picked, widths, constant_values=77)
    expected = np.full(1024, -1)
    expected[:240].reshape(3, 8, 10)[tuple(map(slice, padded.shape))] = padded
    np.testing.assert_array_equal(tile_of(run, axes, [config, *strides])[1], expected)


@on_950
def test_copies_in_loops(run):
    x, z = tile_of(run, loops)
    expected, stored = np.full((128, 8), -1), counting()
    for outer, inner, row in np.ndindex(3, 2, 2):
        expected[5 * outer + 2 * inner + row] = np.pad(counting()[100 * outer + 10 * inner + 4 * row :][:3], (0, 5))
    stored.reshape(-1, 8)[0:6:2] = expected[0:15:5]
    np.testing.assert_array_equal([z, x], [expected.ravel(), stored])
