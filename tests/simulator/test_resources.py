"""Copies that change the layout, tensors' shapes and traits, placed buffers, and the rarer kinds of synchronisation.

They share one source, since each compile costs more than all of its kernels.
"""

import ml_dtypes
import numpy as np
import pytest
from snippets import if_950, on_950
from twins import UNORDERED, Twins

twins = Twins(
    "resources",
    """
    #include "basic_api/kernel_basic_intf.h"
    #include "kernel_operator_vec_binary_intf.h"
    #include "utils/std/tuple.h"

    __BLOCK_LOCAL__ inline int32_t ownCount = 100;
    inline void Count(int32_t by) { ownCount += by; }

    inline LocalTensor<int32_t> Whole(int32_t value) {
        const LocalTensor<int32_t> all(TPosition::VECCALC, 0, 1024);
        Duplicate(all, value, 1024);
        Drain();
        return all;
    }

    struct BackwardPool {
        BackwardPool() { Init(); }
        template <typename Queue>
        void InitBuffer(Queue& queue, uint8_t count, uint32_t bytes) {
            const TBufHandle first = GetBufHandle(GetCurBufSize());
            queue.InitStartBufHandle(first, count, bytes);
            for (uint32_t i = 0; i < count; ++i)
                queue.InitBufHandle(this, i, first, GetCurAddr() + (count - 1 - i) * bytes, bytes);
            SetCurAddr(GetCurAddr() + count * bytes);
            SetCurBufSize(GetCurBufSize() + count);
        }
        EXTERN_IMPL_BUFPOOL(BackwardPool, TPosition::VECCALC, 4);
    };
    """,
)
kernels = twins.snippets


def into_tile(body):
    """A kernel that fills 1024 elements on chip, which start as -1, from `x`, and stores them to `z`."""
    return kernels.kernel(
        f"const auto all = Whole(-1);\n{body}\nDrain();\nDataCopy(z, all, 1024);", x="int32_t", z="int32_t"
    )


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
traits = kernels.kernel(
    """
    using Plain = TensorTrait<int32_t>;
    constexpr auto kLayout =
        MakeLayout(MakeShape(Std::Int<4>(), Std::Int<8>()), MakeStride(Std::Int<16>(), Std::Int<1>()));
    using Placed = decltype(MakeTensorTrait<int32_t, TPosition::VECIN>(kLayout));
    static_assert(is_tensorTrait<Placed>::value && !is_tensorTrait<int>::value && is_layout_v<decltype(kLayout)>);
    static constexpr TQueConfig kConfig = {};
    TPipe pipe;
    TQue<TPosition::VECIN, 1, &kConfig> queue;
    pipe.InitBuffer(queue, 1, 256);
    const auto all = x.ReinterpretCast<Plain>();
    auto tile = queue.AllocTensor<Plain>();
    DataCopy(tile, all, 64);
    queue.EnQue(tile);
    tile = queue.DeQue<Plain>();
    Adds(tile, tile, 5, 64);
    Mul(tile, tile, tile, 64);
    tile.SetValue(1, tile.GetValue(0) + tile(2));
    Drain();
    DataCopy(all, tile, 64);
    queue.FreeTensor(tile);
    const auto nested =
        MakeLayout(MakeShape(MakeShape(2, 4), MakeShape(3, 5)), MakeStride(MakeStride(3, 6), MakeStride(1, 24)));
    printf("%d %d %d %d", LocalTensor<Placed>(512).GetSize(), LocalMemAllocator<>().Alloc<Placed>().GetSize(),
           Crd2Idx(MakeCoord(11, 12), nested), kLayout(MakeCoord(3, 2)));
    """,
    x="int32_t",
)
tensors = kernels.on_chip(
    """
    const uint32_t dims[] = {3, 4}, original[] = {12};
    const auto plain = x;
    x.SetShapeInfo({2, dims, 1, original, DataFormat::NZ});
    const ShapeInfo info = x[8].GetShapeInfo();
    printf("%d %d %d %d\\n", GetShapeSize(info), info.originalShape[0], info.dataFormat, plain.GetShapeInfo().shapeDim);
    LocalTensor<uint8_t> bytes;
    bytes.SetAddrWithOffset(x, 8);
    const auto* name = reinterpret_cast<const char*>(path.GetPhyAddr());
    printf("%d %d %d\\n", bytes.GetValue(4), x.ToFile(name), x.ToFile(""));
    x.Print(10);
    """,
    x="int32_t",
    path="uint8_t",
)
placed = kernels.kernel(
    """
    TPipe pipe;
    TQue<TPosition::VECIN, 2> given, custom;
    TBuf<> first;
    BackwardPool pool;
    pipe.InitBuffer(first, 96);
    pipe.InitBufPool(pool, 1024);
    pipe.InitBuffer(given, Std::make_tuple(4096, 64), Std::make_tuple(2048, 100));
    for (int round = 0; round < 2; ++round) {
        pool.InitBuffer(custom, 2, p[0]);
        const Tile tiles[] = {given.AllocTensor<int32_t>(), given.AllocTensor<int32_t>(), custom.AllocTensor<int32_t>(),
                              custom.AllocTensor<int32_t>()};
        for (const Tile& tile : tiles) {
            const auto* at = reinterpret_cast<uint8_t*>(tile.GetPhyAddr());
            printf("%d+%d ", at - pipe.GetBaseAddr(tile.GetPosition()), tile.GetLength());
            (&tile < tiles + 2 ? given : custom).FreeTensor(tile);
        }
        pool.Reset();
    }
    """
)
spilled = kernels.kernel(
    """
    TPipe pipe;
    pipe.InitSpmBuffer(w, p[0]);
    const Tile tile = Filled(0, 4), back = Filled(1, 9);
    pipe.WriteSpmBuffer(tile, DataCopyParams(2, 1, 0, 1), 32);
    pipe.ReadSpmBuffer(back, 16, 64);
    DataCopy(z, back, 24);
    """,
    z="int32_t",
    w="int32_t",
)
scalars = kernels.kernel(
    """
    static_assert(Std::is_floating_point<const half>::value && Std::is_same_v<Std::add_pointer_t<int>, int*>);
    static_assert(Std::is_tuple_v<Shape<int>> && Std::is_one_of_v<int, float, int> && Std::ceil_align(33, 32) == 64);
    const complex64 real = 4, both(1, 2);
    uint16_t type, operation;
    SetStoreAtomicConfig<AtomicDtype::ATOMIC_S32, AtomicOp::ATOMIC_SUM>();
    GetStoreAtomicConfig(type, operation);
    const bool listed = TILING_KEY_LIST(7, 0);
    Async<EngineType::AIC, Count>(1);
    Async<EngineType::AIV, Count>(2);
    ASSERT(p[0] != 0);
    WaitPreTaskEnd(), ICachePreLoad(2), DataCachePreload(GlobalTensor<uint64_t>(), 0), MetricsProfStart();
    TRACE_START(1), PrintTimeStamp(1), TRACE_STOP(1), MetricsProfStop(), SetNextTaskStart();
    printf("%d %d %f %d %f %f ", Std::sqrt(p[0]), Std::abs(-p[0]), Std::min(2.5f, -1.0f), max(p[0], 3),
           abs(-0.5f), sqrt(2.25f));
    printf("%f %f %d %d %d", real.real + real.imag, both.imag, type, listed, ownCount);
    """
)
LIMITS = ("Max", "Lowest", "Min", "Infinity", "NegativeInfinity", "DeNormMin", "QuietNaN", "SignalingNaN")
limits = kernels.on_chip(
    if_950(
        "\n".join(
            [
                *(f"NumericLimits<half>::{name}(h[{16 * i}], 16);" for i, name in enumerate(LIMITS)),
                *(f"b.SetValue({i}, NumericLimits<bfloat16_t>::{name}());" for i, name in enumerate(LIMITS)),
                *(f"f.SetValue({i}, NumericLimits<float>::{name}());" for i, name in enumerate(LIMITS)),
                *(
                    f'printf("%d %d ", NumericLimits<int8_t>::{n}(), NumericLimits<uint32_t>::{n}());'
                    for n in LIMITS[:3]
                ),
                'printf("%f %f", Cast(fp8_e4m3fn_t(17.5f)), static_cast<float>(fp8_e8m0_t(0.25f)));',
            ]
        )
    ),
    h="half",
    b="bfloat16_t",
    f="float",
)
block_local = kernels.kernel(
    """
    Count(GetBlockIdx());
    if (p[0]) SyncAll();
    Count(GetBlockIdx());
    DataCopy(z[8 * GetBlockIdx()], Filled(0, ownCount), 8);
    """,
    z="int32_t",
)
relay = kernels.kernel(
    """
    if (p[0] != 1) InitDetermineComputeWorkspace(w, At(1));
    for (int round = 0; round < 2; ++round) {
        if (p[0] != 2) WaitPreBlock(w, At(1));
        DataCopy(At(0), z, 8);
        Drain();
        Muls(At(0), At(0), 10, 8);
        Adds(At(0), At(0), int32_t(GetBlockIdx() + 1), 8);
        Drain();
        DataCopy(z, At(0), 8);
        NotifyNextBlock(w, At(1));
    }
    """,
    z="int32_t",
    w="int32_t",
)
group = kernels.kernel(
    """
    GroupBarrier<PipeMode::MTE3_MODE> barrier(wAddress, 2, 3);
    const int64_t block = GetBlockIdx();
    for (int round = 0; round < 2; ++round) {
        if (block >= 3) {
            DataCopy(z[16 * round + 8 * (block - 3)], Filled(round, int32_t(10 * round + block)), 8);
            if (round < p[0]) barrier.Arrive(block - 3);
        } else {
            barrier.Wait(block);
            DataCopy(At(round), z[16 * round], 16);
            Drain();
            printf("%d ", At(round).GetValue(0) + At(round).GetValue(8));
        }
    }
    """,
    z="int32_t",
    w="int32_t",
)

MUTEX_COPY = """
    const MutexID id = AllocMutexID();
    Mutex::Lock<PIPE_MTE2>(id);
    DataCopy(At(0), x, 64);
    Mutex::Unlock<PIPE_MTE2>(id);
"""
for name, kind, message, body in [
    (
        "another mutex",
        "race",
        "DataCopy on pipe MTE3 reads bytes that DataCopy on pipe MTE2 writes" + UNORDERED,
        """
        const MutexID other = repaired ? id : AllocMutexID();
        Mutex::Lock<PIPE_MTE3>(other);
        DataCopy(z, At(0), 64);  // here
        Mutex::Unlock<PIPE_MTE3>(other);
        """,
    ),
    (
        "unlocked by another pipe",
        "unpaired-event",
        "pipe V unlocks mutex 0, which it has not locked",
        """
        Mutex::Lock<PIPE_MTE3>(id);
        repaired ? Mutex::Unlock<PIPE_MTE3>(id) : Mutex::Unlock<PIPE_V>(id);  // here
        """,
    ),
    (
        "locked twice",
        "unpaired-event",
        "mutex 0 is locked again while pipe V has it",
        """
        if (!repaired) Mutex::Lock<PIPE_V>(id);
        Mutex::Lock<PIPE_S>(id);  // here
        Mutex::Unlock<PIPE_S>(id);
        """,
    ),
    (
        "left locked",
        "unpaired-event",
        "mutex 0 is still locked when the kernel ends",
        "if (!repaired) Mutex::Lock<PIPE_V>(id);  // here",
    ),
    (
        "released twice",
        "unpaired-event",
        "mutex 0 is released, but it is not allocated",
        "for (int i = repaired; i < 2; ++i) ReleaseMutexID(id);  // here",
    ),
    (
        "loops left on",
        "leftover-mode",
        "loop mode is still on when the kernel ends",
        "if (!repaired) SetLoopModePara({1, 1, 0, 0, 0, 0}, DataCopyMVType::UB_TO_OUT);  // here",
    ),
]:
    twins.add(name, kind, message, if_950(MUTEX_COPY + body), results=[])


def source():
    return np.arange(1024, dtype=np.int32)


def tile_of(run, snippet, p=()):
    x, z = source(), np.zeros(1024, np.int32)
    run(snippet, p, x=x, z=z)
    return x, z


def test_slices(run):
    x, z = tile_of(run, slices, [39, 2])
    expected, stored = np.full(1024, -1), source()
    picked = source()[:700].reshape(2, 7, 50)[:, 1:6:2][..., np.r_[3:19, 24:40]]
    expected[:504].reshape(3, 3, 56)[::2, :, np.r_[8:24, 32:48]] = picked
    stored[np.r_[1:9, 301:309]] = expected[8:24]
    np.testing.assert_array_equal([z, x], [expected, stored])


def test_nd_to_nz(run):
    expected = np.full((128, 8), -1)
    for matrix, row in np.ndindex(2, 3):
        padded = np.pad(source()[100 * matrix + 20 * row :][:13], (0, 3))
        expected[20 * matrix + 2 * row + np.array([0, 7])] = padded.reshape(2, 8)
    np.testing.assert_array_equal(tile_of(run, to_fractals, [20])[1], expected.ravel())


def test_nz_to_nd_under_atomic_mode(run):
    z, expected = np.full(1024, 5000, np.int32), np.full(1024, 5000)
    run(from_fractals, [32], x=source(), z=z)
    for matrix, row, column in np.ndindex(2, 3, 32):
        expected[33 * matrix + 70 * row + column] += 512 * matrix + 64 * (column // 16) + 16 * row + column % 16
    np.testing.assert_array_equal(z, expected)


@on_950
@pytest.mark.parametrize("strides", [(1, 6), (9, 1), (0, 2)], ids=["slice", "transpose", "broadcast"])
@pytest.mark.parametrize("config", range(3), ids=["constant", "nearest", "common"])
def test_copies_along_several_axes(run, config, strides):
    picked = np.lib.stride_tricks.as_strided(source(), (2, 3, 4), (400, 4 * strides[1], 4 * strides[0]))
    widths = (1, 0) if config == 2 else [(0, 1), (1, 2), (2, 3)]
    padded = np.pad(picked, widths, "edge") if config == 1 else np.pad(picked, widths, constant_values=77)
    expected = np.full(1024, -1)
    expected[:240].reshape(3, 8, 10)[tuple(map(slice, padded.shape))] = padded
    np.testing.assert_array_equal(tile_of(run, axes, [config, *strides])[1], expected)


@on_950
def test_copies_in_loops(run):
    x, z = tile_of(run, loops)
    expected, stored = np.full((128, 8), -1), source()
    for outer, inner, row in np.ndindex(3, 2, 2):
        expected[5 * outer + 2 * inner + row] = np.pad(source()[100 * outer + 10 * inner + 4 * row :][:3], (0, 5))
    stored.reshape(-1, 8)[0:6:2] = expected[0:15:5]
    np.testing.assert_array_equal([z, x], [expected.ravel(), stored])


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
    assert refusal(snippet, p=p, x=source(), z=source()) == message


def test_traits_and_layouts(run):
    x, expected = source()[:64], (np.arange(64) + 5) ** 2
    expected[1] = expected[0] + expected[2]
    assert run(traits, x=x) == "56 56 129 50"
    np.testing.assert_array_equal(x, expected)


def test_a_tensor_keeps_its_shape_and_shows_its_values(run, tmp_path):
    x, path = source()[:12], np.frombuffer(bytes(tmp_path / "x.bin") + b"\0", np.uint8).copy()
    assert run(tensors, x=x, path=path).splitlines() == ["12 12 1 0", "9 0 -1", "0000 : 0 1 2 3 4 5 6 7", "0008 : 8 9"]
    assert (tmp_path / "x.bin").read_bytes() == x.tobytes()


def test_buffers_lie_where_the_kernel_puts_them(run, refusal):
    assert run(placed, [256]) == "4096+64 2048+128 352+256 96+256 " * 2
    expected = "capacity: a buffer of 544 bytes at 640 is not within its pool's bytes 96 to 1120"
    assert refusal(placed, p=[544]) == expected


def test_spilled_tiles_come_back(run, refusal):
    z, w = np.zeros(24, np.int32), np.ones(64, np.int32)
    run(spilled, [128], z=z, w=w)
    assert (list(z[::8]), list(w[:40:8])) == ([1, 4, 9], [1, 4, 1, 4, 1])
    assert refusal(spilled, p=[96], z=z, w=w) == "out-of-range: WriteSpmBuffer's last byte is 127; it must be -1 to 95"


def test_scalar_helpers(run, refusal):
    n = 3037000499**2 - 1
    expected = f"3037000498 {n} -1.000000 {n} 0.500000 1.500000 4.000000 2.000000 4 1 102"
    assert run(scalars, [n]) == expected
    assert refusal(scalars, p=[0]) == "trap: assertion `p[0] != 0` failed"


@on_950
def test_numeric_limits(run):
    arrays = {"h": np.zeros(128, np.float16), "b": np.zeros(8, ml_dtypes.bfloat16), "f": np.zeros(8, np.float32)}
    assert run(limits, **arrays) == "127 4294967295 -128 0 -128 0 18.000000 0.250000"
    for found in (arrays["h"][15::16].copy(), arrays["b"], arrays["f"]):
        info = ml_dtypes.finfo(found.dtype)
        assert list(found[:6]) == [info.max, info.min, info.smallest_normal, np.inf, -np.inf, info.smallest_subnormal]
        words = found.view(f"u{found.itemsize}")
        assert list(words[6:] - words[3]) == [2 ** (info.nmant - 1), 2 ** (info.nmant - 2)]


@pytest.mark.parametrize(("blocks", "waits"), [(6, True), (200, False)])
def test_each_block_has_its_own_block_local_variables(run, blocks, waits):
    z = np.zeros(8 * blocks, np.int32)
    run(block_local, [waits], z=z, blocks=blocks)
    np.testing.assert_array_equal(z[::8], 100 + 2 * np.arange(blocks))


def test_blocks_take_turns_in_order(run, findings):
    arrays = {"z": np.zeros(8, np.int32), "w": np.ones(32, np.int32), "blocks": 4}
    run(relay, [0], **arrays)
    assert list(arrays["z"]) == [12341234] * 8
    assert [findings(relay, p=[fault], **arrays | {"blocks": 1})[0].message for fault in (1, 2)] == [
        "WaitPreBlock needs a call of InitDetermineComputeWorkspace before it",
        "NotifyNextBlock needs a call of WaitPreBlock before it",
    ]


def test_one_group_waits_for_another(run, findings, refusal):
    arrays = {"z": np.zeros(32, np.int32), "w": np.zeros(384, np.int32), "blocks": 5}
    assert run(group, [2], **arrays).split() == ["7", "27"] * 3
    assert refusal(group, p=[1], **arrays) == (
        "deadlock: waiting for ever for every block of the group to arrive: core 0-2; already ended: core 3-4"
    )
    short = findings(group, p=[2], **arrays | {"w": np.zeros(256, np.int32)})
    assert [each.message for each in short] == [
        f"{call} needs 1536 bytes of gmWorkspace, which has 1024" for call in ("Wait", "Arrive")
    ]


@on_950
@twins.each()
def test_faults_are_found_and_their_repairs_pass(run, twin):
    twin.verify(run)
