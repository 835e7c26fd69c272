"""What the scalar unit does: tensors, buffers and queues, printing, bit calls, tensor lists and tiling data."""

import numpy as np
import pytest
from numerics import packed
from snippets import Snippets, on_950, switch

import opkiln

# None of this depends on the SoC.
pytestmark = on_950

kernels = Snippets(
    "scalar_side",
    """
    #include "op_kernel/math_util.h"
    #include "op_kernel/platform_util.h"

    template <typename... Values>
    void Show(Values... values) { (printf("%d ", values), ...); }

    template <typename T>
    int64_t Offset(const LocalTensor<T>& tensor) { return opkiln::sim::AddressOf(tensor.OpkilnRef()); }

    struct Tiling {
        int32_t length;
        int16_t shape[2];
        struct Inner { int64_t total; } inner;
    };
    """,
)


def numbers(output):
    return [int(word) for word in output.split()]


local_tensor = kernels.kernel("""
    LocalTensor<int32_t> whole(TPosition::VECIN, 64, 24), moved;
    for (int i = 0; i < 24; ++i) whole.SetValue(i, 0x10000 * i + 1);
    whole(9) += 4;
    moved.SetAddrWithOffset(whole, 8);
    const auto halves = moved.ReinterpretCast<int16_t>();
    Show(whole.GetSize(), whole.GetLength(), Offset(moved), moved.GetSize());
    Show(halves.GetSize(), halves(2), halves.GetValue(3));
    moved.SetSize(4);
    whole.SetBufferLen(32);
    Show(moved.GetLength(), whole.GetSize(), *moved.GetPhyAddr(1), whole.ReinterpretCast<int4b_t>().GetSize());
    Show(whole.GetPosition() == int(TPosition::VECIN));
""")
global_tensor = kernels.kernel(
    """
    x.SetGlobalBuffer(x.GetPhyAddr(2), 10);
    x[3].SetValue(1, x.GetValue(0) + x(1));
    DataCacheCleanAndInvalid<int32_t, CacheLine::ENTIRE_DATA_CACHE>(x);
    Show(x.GetSize(), x[4].GetSize(), x.ReinterpretCast<int16_t>().GetSize(), x[4].GetPhyAddr() - x.GetPhyAddr());
    """,
    x="int32_t",
)
four_bits = kernels.kernel(
    """
    LocalTensor<int4b_t> tile(TPosition::VECIN, 0, 64);
    for (int i = 0; i < 63; ++i) tile.SetValue(i, x.GetValue(63 - i));
    tile.SetValue(63, -3);
    for (int i = 0; i < 64; ++i) Show(int(float(tile.GetValue(i))));
    """,
    x="int4b_t",
)


def test_an_index_counts_elements_of_four_bits(run):
    values = np.random.default_rng(0).integers(-8, 8, 64)
    pairs = packed(values.astype(np.int8))
    assert numbers(run(four_bits, x=pairs)) == [*values[:0:-1], -3]


def test_local_tensors(run):
    assert numbers(run(local_tensor)) == [24, 96, 96, 16, 32, 5, 9, 16, 8, 0x90005, 64, 1]


def test_global_tensors(run):
    x = np.arange(12, dtype=np.int32)
    assert numbers(run(global_tensor, x=x)) == [10, 6, 20, 4]
    assert x.tolist() == [0, 1, 2, 3, 4, 5, 5, 7, 8, 9, 10, 11]


layout = kernels.kernel("""
    TPipe pipe;
    TBuf<TPosition::VECCALC> first, second, third;
    pipe.InitBuffer(first, 33);
    pipe.InitBuffer(second, 128);
    Show(GetTPipePtr() == &pipe, first.Get<half>().GetSize(), Offset(second.Get<float>()));
    Show(second.Get<float>(5).GetSize());
    Show(Offset(second.GetWithOffset<float>(8, 96)));
    LocalTensor<float> rest;
    PopStackBuffer<float, TPosition::LCM>(rest);
    Show(Offset(rest), Offset(rest) + rest.GetLength() == GetRuntimeUBSize());
    pipe.Reset();
    pipe.InitBuffer(third, 32);
    Show(Offset(third.Get<float>()));
    pipe.Destroy();
    TPipe next;
    Show(GetTPipePtr() == &next);
""")
pools = kernels.kernel("""
    TPipe pipe;
    TBufPool<TPosition::VECCALC> outer, inner, sharing;
    TBuf<> before, a, b, c, d;
    pipe.InitBuffer(before, 64);
    pipe.InitBufPool(outer, 512);
    outer.InitBuffer(a, 32);
    outer.InitBufPool(inner, 128);
    outer.InitBufPool(sharing, 128, inner);
    inner.InitBuffer(b, 64);
    Show(Offset(a.Get<float>()), Offset(b.Get<float>()));
    inner.Reset();
    sharing.InitBuffer(c, 128);
    pipe.InitBuffer(d, 32);
    Show(Offset(c.Get<float>()), Offset(d.Get<float>()));
""")
queue_state = kernels.kernel("""
    TPipe pipe;
    TQue<TPosition::VECIN, 2> queue;
    pipe.InitBuffer(queue, 2, 40);
    const auto show = [&] {
        Show(queue.GetTensorCountInQue(), queue.HasTensorInQue(), queue.VacantInQue(), queue.HasIdleBuffer());
    };
    show();
    auto a = queue.AllocTensor<float>(), b = queue.AllocTensor<float>();
    a.SetUserTag(11);
    b.SetUserTag(22);
    queue.EnQue(b);
    queue.EnQue(a);
    show();
    for (int i = 0; i < 2; ++i) {
        auto tensor = queue.DeQue<float>();
        Show(Offset(tensor), tensor.GetSize(), tensor.GetUserTag());
        queue.FreeTensor(tensor);
    }
    show();
""")
event_ids = kernels.kernel("""
    TPipe pipe;
    const TEventID a = pipe.AllocEventID<HardEvent::V_S>(), b = pipe.AllocEventID<HardEvent::V_S>();
    Show(a, b, pipe.FetchEventID(HardEvent::V_S), pipe.FetchEventID(HardEvent::V_S));
    Show(pipe.FetchEventID<HardEvent::S_V>());
    pipe.ReleaseEventID<HardEvent::V_S>(a);
    Show(pipe.FetchEventID(HardEvent::V_S));
    pipe.ReleaseEventID<HardEvent::V_S>(b);
""")
pipeline = kernels.kernel(
    """
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 0> out;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> through;
    pipe.InitBuffer(in, p[0], 2048);
    pipe.InitBuffer(out, p[0], 2048);
    pipe.InitBuffer(through, p[0], 2048);
    for (int at = 0; at < 7 * 512; at += 512) {
        LocalTensor<float> tile = in.AllocTensor<float>(), result;
        DataCopy(tile, x[at], 512);
        in.EnQue(tile);
        tile = in.DeQue<float>();
        out.AllocTensor(result);
        Muls(result, tile, 2.0f, 512);
        out.EnQue(result);
        in.FreeTensor(tile);
        out.DeQue(result);
        DataCopy(doubled[at], result, 512);
        out.FreeTensor(result);

        tile = through.AllocTensor<float>();
        DataCopy(tile, x[at], 512);
        through.EnQue(tile);
        tile = through.DeQue<float>();
        DataCopy(same[at], tile, 512);
        through.FreeTensor(tile);
    }
    """,
    x="float",
    doubled="float",
    same="float",
)


def test_a_pipe_gives_out_whole_blocks_in_order(run):
    assert numbers(run(layout)) == [1, 32, 64, 5, 160, 192, 1, 0, 1]


def test_pools_nest_and_share(run):
    assert numbers(run(pools)) == [64, 96, 96, 576]


def test_a_queue_is_first_in_first_out(run):
    assert numbers(run(queue_state)) == [0, 0, 1, 1, 2, 1, 0, 0, 64, 16, 22, 0, 16, 11, 0, 0, 1, 1]


def test_only_allocated_event_ids_are_held(run):
    assert numbers(run(event_ids)) == [0, 1, 2, 2, 0, 0]


@pytest.mark.parametrize("buffers", [1, 2, 3])
@pytest.mark.parametrize("writeable", [True, False])
def test_queues_carry_tiles_with_no_other_synchronisation(run, buffers, writeable):
    x = np.arange(7 * 512, dtype=np.float32)
    x.flags.writeable = writeable
    doubled, same = np.zeros_like(x), np.zeros_like(x)
    run(pipeline, [buffers], x=x, doubled=doubled, same=same)
    assert (doubled.tolist(), same.tolist()) == ((2 * x).tolist(), x.tolist())


PRINTS = {
    "Show(clz(0x58), bcnt0(0x58), bcnt1(0x58), sizeof(float16_t), sizeof(float32_t));": "57 61 3 2 4 ",
    "TPipe pipe; TBuf<> buffer; pipe.InitBuffer(buffer, 32); buffer.Get<int>().SetValue(0, 9); "
    "buffer.EnQue(buffer.Get<int>()); Show(buffer.DeQue<int>().GetValue(0));": "9 ",
    r'printf("plain 100%%\n");': "plain 100%\n",
    'AscendC::printf("%d %u %lld", INT64_MIN, UINT64_MAX, int8_t(-3));': f"{-(2**63)} {2**64 - 1} -3",
    'PRINTF("%f %.1f %f", half(1.5), bfloat16_t(-2), 0.25f);': "1.500000 -2.0 0.250000",
    'printf("%x %#06X [%-4d] [%*d]", 255, 171u, 7, 3, 8);': "ff 0X00AB [7   ] [  8]",
    'printf("%x %x", -1, int16_t(-2));': "ffffffff fffe",
    """printf("%s %c %d %p", "text", 'k', true, (void*)16);""": "text k 1 0x10",
    'printf("%d and %d, %", 1);': "1 and %d, %",
    'printf("%s %n", 5, 6);': "5 6",
    "DumpTensor(local[16], 5, 3);": (
        "DumpTensor: desc=5, addr=0x20, data_type=float16, position=UB, dump_size=3\n[8.000000, 8.500000, 9.000000]\n"
    ),
    "uint32_t dims[] = {2, 3}; DumpTensor(x[2], 6, 5, ShapeInfo(2, dims));": (
        "DumpTensor: desc=6, addr=0x8, data_type=int32, position=GM, dump_size=5\n[[2,3,4],\n[5,6,-]]\n"
    ),
    "DumpAccChkPoint(x, 7, 6, 1);": "DumpTensor: desc=7, addr=0x18, data_type=int32, position=GM, dump_size=1\n[6]\n",
    'assert(p[0] >= 0); ascendc_assert(true, "never"); printf("passed");': "passed",
}
STOPS = {
    "Trap();": "trap: the kernel called Trap",
    r'printf("early\n"); printf("need %d bytes\n", 96); Trap();': "trap: need 96 bytes",
    "assert(1 > 2);": "trap: assertion `1 > 2` failed",
    r'ascendc_assert(false, "got %d\n", 4);': "trap: assertion `false` failed: got 4",
    'ASCENDC_ASSERT(false, { KERNEL_LOG(KERNEL_ERROR, "size %d", 3); });': "trap: size 3",
    "DumpTensor(x, 0, 7681);": "out-of-range: DumpTensor's dumpSize is 7681; it must be 0 to 7680",
    "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AICORE);": (
        "unsupported: this kernel type is for SoCs whose cores are not split"
    ),
}
printing = kernels.kernel(
    "LocalTensor<half> local(TPosition::VECCALC, 0, 32); for (int i = 0; i < 32; ++i) local.SetValue(i, i * 0.5f);\n"
    + switch("p[0]", [*PRINTS, *STOPS]),
    x="int32_t",
)


@pytest.mark.parametrize("text", PRINTS)
def test_printing(run, text):
    assert run(printing, [list(PRINTS).index(text)], x=np.arange(8, dtype=np.int32)) == PRINTS[text]


@pytest.mark.parametrize("text", STOPS)
def test_a_stop_names_its_line_and_its_reason(run, text):
    index = [*PRINTS, *STOPS].index(text)
    with pytest.raises(opkiln.KernelError) as failure:
        run(printing, [index], x=np.arange(8, dtype=np.int32))
    (finding,) = failure.value.findings
    assert (f"{finding.kind}: {finding.message}", finding.line) == (STOPS[text], printing.line_of(f"case {index}:"))
    assert ("early" in failure.value.output) == ("early" in text)


bit_calls = kernels.kernel("""
    Show(GetBitCount<0>(p[0]), ScalarGetCountOfValue<1>(p[0]), GetSFFValue<0>(p[0]), ScalarGetSFFValue<1>(p[0]));
    Show(ScalarCountLeadingZero(p[0]), CountBitsCntSameAsSignBit(p[0]));
""")
rounding = kernels.kernel("""
    using namespace Ops::Base;
    Show(CeilDivision(p[0], p[1]), DivCeil(p[0], p[1]), Ceil(p[0], p[1]), CeilDiv(p[0], p[1]), FloorDiv(p[0], p[1]));
    Show(AlignUp(p[0], p[1]), CeilAlign(p[0], p[1]), FloorAlign(p[0], p[1]));
    Show(CeilDivision(p[0], 0), GetUbBlockSize(), GetVRegSize());
""")


@pytest.mark.parametrize("value", [0, 1, 0x0100000000000020, 0x7F, 2**63, 2**63 - 1, 2**64 - 2, 2**64 - 1])
def test_bit_calls(run, value):
    bits = f"{value:064b}"
    like_sign = 63 - len(bits.lstrip(bits[0])) if len(set(bits)) == 2 else -1
    counts, firsts = map(bits.count, "01"), map(bits[::-1].find, "01")
    assert numbers(run(bit_calls, [value])) == [*counts, *firsts, 64 - value.bit_length(), like_sign]


@pytest.mark.parametrize(("value", "unit"), [(0, 8), (1, 8), (64, 32), (65, 32), (1000, 7)])
def test_integer_rounding(run, value, unit):
    up, down = -(-value // unit), value // unit
    assert numbers(run(rounding, [value, unit])) == [up] * 4 + [down, up * unit, up * unit, down * unit, 0, 32, 256]


tensor_list = kernels.kernel(
    """
    ListTensorDesc list(wordsAddress, p[0], p[1]);
    uint64_t shape[2];
    TensorDesc<int32_t> desc;
    desc.SetShapeAddr(shape);
    list.GetDesc(desc, p[2]);
    Show(list.GetSize(), desc.GetDim(), desc.GetIndex(), desc.GetShape(0), desc.GetShape(1));
    Show(desc.GetDataObj().GetSize(), desc.GetDataObj().GetValue(1), *list.GetDataPtr<int32_t>(0));
    """,
    words="uint64_t",
    x="int32_t",
)


def two_tensors():
    x = np.arange(100, 126, dtype=np.int32)
    words = [56, 2 << 32 | 2, 2, 3, 1 << 32 | 2, 4, 5, x.ctypes.data, x[6:].ctypes.data]
    return {"words": np.array(words, np.uint64), "x": x}


def test_a_tensor_list(run):
    assert numbers(run(tensor_list, [72, 2, 1], **two_tensors())) == [2, 2, 1, 4, 5, 20, 107, 100]


@pytest.mark.parametrize(
    ("p", "message"),
    [
        ([71, 2, 0], "`length >= needed` failed: 71 bytes for a list of 72"),
        ([72, 3, 0], "`shapeSize == GetSize()` failed: 3 for a list of 2"),
        ([-1, -1, 2], "`index < GetSize()` failed: tensor 2 of a list of 2"),
    ],
)
def test_a_tensor_list_checks_what_it_is_told(refusal, p, message):
    assert refusal(tensor_list, p=p, **two_tensors()) == f"trap: assertion {message}"


tiled = kernels.kernel(
    """
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(Tiling);
    if (TILING_KEY_IS(1)) {
        GET_TILING_DATA(data, tilingAddress);
        GET_TILING_DATA_MEMBER(Tiling, shape, shape, tilingAddress);
        Show(data.length, data.inner.total, shape[1]);
    } else if (TILING_KEY_IS(10000000000000000000UL)) {
        GET_TILING_DATA_PTR_WITH_STRUCT(Tiling, data, tilingAddress);
        COPY_TILING_WITH_STRUCT(Tiling::Inner, &data->inner, inner);
        COPY_TILING_WITH_ARRAY(int16_t, 2, &data->shape, shape);
        Show(inner->total, (*shape)[0]);
    }
    """,
    tiling="uint8_t",
)
workspace = kernels.kernel(
    """
    Show(GetSysWorkSpacePtr() == spaceAddress, GetUserWorkspace(spaceAddress) - spaceAddress);
    SetSysWorkspace(spaceAddress + 64);
    Show(GetSysWorkSpacePtr() - spaceAddress);
    """,
    space="uint8_t",
)


def tiling_data():
    return np.array([7, 0, 3, 4, 0, 1, 0, 0], "<i2")


@pytest.mark.parametrize(("key", "expected"), [(1, [7, 65536, 4]), (10**19, [65536, 3])])
def test_the_tiling_key_picks_the_branch(run, key, expected):
    assert numbers(run(tiled, tiling=tiling_data(), tiling_key=key)) == expected


def test_short_tiling_data_is_refused(refusal):
    found = refusal(tiled, tiling=tiling_data()[:6], tiling_key=1)
    assert found == "out-of-bounds: the default tiling type takes 16 bytes, and the tiling data holds 12"


def test_a_key_with_no_branch_is_refused(refusal):
    found = refusal(tiled, tiling=tiling_data(), tiling_key=2)
    assert found == "tiling-key: tiling chose key 2, and the kernel has no branch for it"


def test_the_user_workspace_follows_that_of_the_system(run):
    assert numbers(run(workspace, space=np.zeros(128, np.uint8), workspace=0)) == [1, 16 << 20, 64]
