"""Tensors' shapes and traits, and buffers that a kernel places, pools or spills itself."""

import numpy as np
from snippets import Snippets
from twins import PRELUDE

kernels = Snippets(
    "tensors_and_buffers",
    PRELUDE
    + """
    #include "basic_api/kernel_basic_intf.h"
    #include "kernel_operator_vec_binary_intf.h"
    #include "utils/std/tuple.h"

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


def test_traits_and_layouts(run):
    x, expected = np.arange(64, dtype=np.int32), (np.arange(64) + 5) ** 2
    expected[1] = expected[0] + expected[2]
    assert run(traits, x=x) == "56 56 129 50"
    np.testing.assert_array_equal(x, expected)


def test_a_tensor_keeps_its_shape_and_shows_its_values(run, tmp_path):
    x, path = np.arange(12, dtype=np.int32), np.frombuffer(bytes(tmp_path / "x.bin") + b"\0", np.uint8).copy()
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


two_pipes = kernels.kernel(
    """
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY)
    TPipe first;
    TBuf<> buffer;
    if (p[0]) first.InitBuffer(buffer, 32);
    for (int round = 0; round < 2; ++round) {
        TPipe member;
        member = first;
        member.InitBuffer(buffer, 32);
        printf("%d;", opkiln::sim::AddressOf(buffer.Get<uint8_t>().OpkilnRef()));
    }
    """
)


def test_a_second_pipe_runs_unchecked_while_the_first_is_unused(run, refusal):
    message = "queue-misuse: a core can have one TPipe at a time, and this is a second"
    assert run(two_pipes, [0], check=False) == "0;0;"
    assert refusal(two_pipes, p=[0]) == refusal(two_pipes, p=[1], check=False) == message
