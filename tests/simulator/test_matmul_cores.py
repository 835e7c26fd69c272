"""The Matmul API in mixed kernels, where the vector cores drive the cube core."""

from functools import partial

import numpy as np
import pytest
from fractals import exact_product, from_nz, nz, padded, random_matrix
from matmuls import HALVES, PRELUDE, declare, inputs, operands, tiling_of
from snippets import on_950
from twins import UNORDERED, Twins

SHARED = """
    constexpr auto kDual = With(&MatmulConfig::enableMixDualMaster, true);
    using Words = Matmul<Of<int8_t>, Of<int8_t>, Of<int32_t>>;

    LocalTensor<float> ToUbAndWait(const Bytes& from) {
        const auto tensor = ToUb<float>(from, 64);
        PipeBarrier<PIPE_ALL>();
        return tensor;
    }

    // An 8 x 8 x 8 product of `x` by itself.
    template <typename Object>
    void SetUp(Object& mm, const GlobalTensor<int32_t>& x) {
        TCubeTiling tiling;
        tiling.M = tiling.N = tiling.Ka = tiling.Kb = tiling.singleCoreM = tiling.singleCoreN = tiling.singleCoreK = 8;
        tiling.baseM = tiling.baseN = tiling.baseK = 32;
        tiling.depthA1 = tiling.depthB1 = 1;
        mm.Init(&tiling);
        mm.SetTensorA(x.ReinterpretCast<int8_t>());
        mm.SetTensorB(x.ReinterpretCast<int8_t>());
    }

    #define START(cores) \\
        KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_##cores); TPipe pipe; Words mm; \\
        REGIST_MATMUL_OBJ(&pipe, nullptr, mm); SetUp(mm, x)
    """
twins = Twins("matmul_cores", PRELUDE + SHARED)
pair = partial(declare, twins.snippets, cores="MIX_AIC_1_2")
single = partial(declare, twins.snippets, cores="MIX_AIC_1_1")
F16, F32 = np.float16, np.float32


beside_another = twins.snippets.kernel(
    """
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
    TPipe pipe;
    Words mm;
    MatmulImpl<Of<int8_t>, Of<int8_t>, Of<int32_t>> plain;
    Matmul<Of<int8_t>, Of<int8_t>, Of<int32_t>, Of<int32_t>, kDual> dual;
    if (p[0] == 0) { REGIST_MATMUL_OBJ(&pipe, nullptr, mm, nullptr, plain); }
    if (p[0] == 1) { REGIST_MATMUL_OBJ(&pipe, nullptr, mm, nullptr, dual); }
    SetUp(mm, x);
    mm.IterateAll(z);
    """,
    x="int32_t",
    z="int32_t",
)


def test_every_registered_object_counts(run, refusal):
    x, z = random_matrix(np.int8, 8, 8), np.zeros((8, 8), np.int32)
    run(beside_another, [0], x=x, z=z)
    assert np.array_equal(z, exact_product(x, x))
    assert refusal(beside_another, p=[1], x=x, z=z) == (
        "unsupported: enableMixDualMaster must be the same for all of a kernel's Matmul objects"
    )


rows_each = pair(
    *HALVES,
    body="""
    const int first = GetBlockIdx() * tiling.singleCoreM;
    mm.SetTensorA(As<half>(a)[first * tiling.Ka]);
    mm.IterateAll<false>(result[first * tiling.N], 0, false, true);
    mm.WaitIterateAll();
    """,
)


@pytest.mark.parametrize("threads", [1, 3])
def test_each_vector_core_has_its_own_product(run, threads):
    a, b = inputs(F16, 10 * 80, 40, 24)
    c = np.zeros((800, 40), F32)
    run(rows_each, (0, 0), **operands(tiling_of(800, 40, 24, singleCoreM=10), c, a=a, b=b), blocks=40, threads=threads)
    assert np.array_equal(c, exact_product(a, b))


to_ub = single(
    *HALVES,
    body="""
    const LocalTensor<float> block(TPosition::VECIN, 0, 4096);
    mm.SetWorkspace(As<float>(x));
    if (q[0] != 0) mm.Iterate<false>();
    for (int i = 0; q[0] == 0 ? mm.Iterate() : i < 4; ++i) {
        if (q[0] == 0) mm.GetTensorC(As<float>(y)[i * 1024], block, 0, true);
        if (q[0] == 1) mm.AsyncGetTensorC(block), mm.WaitGetTensorC();
        if (q[0] == 2) DataCopy(block, mm.GetTensorC<false>(), 1024), PipeBarrier<PIPE_ALL>();
        FromUb(c[i * 4096], block, 4096);
    }
    """,
)


@pytest.mark.parametrize("way", range(3), ids=["synchronous", "asynchronous", "through_the_workspace"])
def test_blocks_reach_the_unified_buffer(run, way):
    a, b = inputs(F16, 64, 64, 24)
    c = np.zeros((2, 2, 32, 32), F32)
    given = operands(tiling_of(64, 64, 24), c, a=a, b=b, x=c, y=c)
    run(to_ub, (0, 0, way), **given)
    assert np.array_equal(c.transpose(1, 2, 0, 3).reshape(64, 64), exact_product(a, b))
    assert way != 0 or given["y"].tobytes() == c.tobytes()


WITHIN_UB = {
    layout: single(
        f"Of<half, {layout}>",
        f"Of<half, {layout}>",
        "Of<float, NZ>" if layout == "NZ" else "Of<float, CubeFormat::ND_ALIGN>",
        give="""
        mm.SetTensorA(ToUb<half>(a, sizes[0]), p[0]);
        mm.SetTensorB(ToUb<half>(b, sizes[1], 1 << 14), p[1]);
        mm.SetBias(ToUb<float>(bias, sizes[3], 1 << 15));
        """,
        body="""
        const LocalTensor<float> whole(TPosition::VECIN, 1 << 16, 4096);
        mm.IterateAll(whole);
        FromUb(c, whole, sizes[2]);
        """,
    )
    for layout in ("ND", "NZ")
}


@pytest.mark.parametrize("layout", WITHIN_UB)
@pytest.mark.parametrize("turned", [0, 1])
def test_operands_in_the_unified_buffer_hold_only_the_share(run, layout, turned):
    a, b = inputs(F16, 48, 37, 21)
    bias = random_matrix(F32, 40)
    stored = [nz(each) if layout == "NZ" else padded(each, 1, 16) for each in ((a.T, b.T) if turned else (a, b))]
    c = np.zeros((48, 48 if layout == "NZ" else 40), F32)
    tiling = tiling_of(48, 37, 21, M=500, N=500, Ka=500, Kb=500)
    run(WITHIN_UB[layout], (turned, turned), **operands(tiling, c, a=stored[0], b=stored[1], bias=bias))
    expected = padded(exact_product(a, b) + bias[:37], 1, c.shape[1])
    assert np.array_equal(from_nz(c.ravel(), F32, 48) if layout == "NZ" else c, expected)


from_tscm = pair(
    "MatmulType<TPosition::TSCM, NZ, half>",
    *HALVES[1:],
    body="""
    TSCM<GM, 1> queue;
    pipe.InitBuffer(queue, 1, 2048);
    const auto own = As<half>(a)[GetBlockIdx() * 1024];
    auto l1 = queue.AllocTensor<half>();
    if (q[0] == 0) DataCopy(l1, own, 1024);
    if (q[0] == 1) DataCopy(l1, own, Nd2NzParams(1, 32, 32, 0, 32, 32, 1, 0));
    if (q[0] == 2) {
        const auto staged = ToUb<half>(own.ReinterpretCast<uint8_t>(), 2048);
        PipeBarrier<PIPE_ALL>();
        DataCopy(l1, staged, 1024);
    }
    queue.EnQue(l1);
    mm.SetTensorA(l1 = queue.DeQue<half>());
    mm.IterateAll(result[GetBlockIdx() * 32 * tiling.N]);
    queue.FreeTensor(l1);
    """,
)


@pytest.mark.parametrize("way", range(3), ids=["from_global", "as_fractals", "from_the_unified_buffer"])
def test_each_vector_core_has_its_own_tscm(run, way):
    a, b = random_matrix(F16, 2, 32, 32), random_matrix(F16, 32, 40)
    c = np.zeros((2, 32, 40), F32)
    run(from_tscm, (0, 0, way), **operands(tiling_of(32, 40, 32), c, a=a if way == 1 else np.stack([*map(nz, a)]), b=b))
    assert np.array_equal(c, exact_product(a, b))


BOTH = ("Shared<half>", "Shared<half>", "Of<float>", "Of<float>")
READ_BACK = "mm.IterateAll(result, 1); if ASCEND_IS_AIV FromUb(x[GetBlockIdx() * 64], ToUbAndWait(c), 64);"
ONE_PRODUCT = {"shared_inputs": pair(*BOTH, body=READ_BACK), "dual_master": pair(*BOTH, "kDual", body=READ_BACK)}


@pytest.mark.parametrize("name", ONE_PRODUCT)
def test_both_vector_cores_ask_for_one_product_and_see_it(run, name):
    a, b = inputs(F16, 40, 40, 24)
    c = np.zeros((40, 40), F32)
    given = operands(tiling_of(40, 40, 24), c, a=a, b=b, x=np.zeros(32, F32))
    run(ONE_PRODUCT[name], (0, 0), **given)
    assert np.array_equal(c, exact_product(a, b))
    assert np.array_equal(given["x"].view(F32), np.tile(c[0, :16], 2))


HALVED = {
    axis: pair(
        *BOTH,
        "CFG_NORM",
        "MatmulCallBackFunc<>",
        f"Impl::Detail::Split{name}MatmulPolicy",
        body="""
        const LocalTensor<float> part(TPosition::VECIN, 0, 1024);
        mm.Iterate();
        mm.GetTensorC(part, 0, true);
        FromUb(c[GetSubBlockIdx() * q[0]], part, GetSubBlockIdx() == 0 ? q[0] : sizes[2] - q[0]);
        """,
    )
    for axis, name in enumerate("MN")
}


@on_950
@pytest.mark.parametrize("axis", HALVED)
def test_a_split_policy_gives_each_vector_core_a_half(run, axis):
    a, b = inputs(F16, 31, 32, 24)
    halves, c = np.array_split(exact_product(a, b), 2, axis), np.zeros(31 * 32, F32)
    run(HALVED[axis], (0, 0, 4 * halves[0].size), **operands(tiling_of(31, 32, 24), c, a=a, b=b))
    assert np.array_equal(c, np.concatenate(halves, None))


groups = single(
    *(f"Of<{name}, ND, LayoutMode::NORMAL>" for name in ("half", "half", "float")),
    body="""
    const LocalTensor<float> group(TPosition::VECIN, 0, 4096);
    mm.SetWorkspace(As<float>(x).GetPhyAddr(), sizes[4] / 4);
    q[0] ? mm.IterateNBatch<false>(3, 2, 2, true) : mm.IterateBatch(group, 6, 6, true);
    if (q[0] == 0) FromUb(c, group, sizes[2]);
    for (int i = 0; i < 3 * q[0]; ++i) {
        mm.GetBatchTensorC<false>(group, 2, 2);
        FromUb(c[i * sizes[2] / 3], group, sizes[2] / 3);
    }
    """,
)
on_the_cube_core = pair(*HALVES, kind="MatmulImpl", body="mm.IterateAll(result, 1);")


@pytest.mark.parametrize("grouped", [0, 1])
def test_batches_reach_the_unified_buffer(run, grouped):
    a, b, c = random_matrix(F16, 6, 10, 24), random_matrix(F16, 6, 24, 40), np.zeros((6, 10, 40), F32)
    run(groups, (0, 0, grouped), **operands(tiling_of(10, 40, 24), c, a=a, b=b, x=c))
    assert np.array_equal(c, exact_product(a, b))


def test_vector_cores_skip_an_object_of_the_cube_core(run):
    a, b = inputs(F16, 20, 20, 20)
    c = np.zeros((20, 20), F32)
    run(on_the_cube_core, (0, 0), **operands(tiling_of(20, 20, 20), c, a=a, b=b))
    assert np.array_equal(c, exact_product(a, b))


twins.add(
    "a result is read before the wait",
    "race",
    "DataCopy on pipe MTE2 reads bytes that IterateAll on pipe FIX of cube core 0 writes" + UNORDERED,
    """
    START(MIX_AIC_1_1);
    mm.IterateAll<false>(w, 0, false, true);
    if (repaired) mm.WaitIterateAll();
    DataCopy(At(0), w, 64);  // here
    """,
)
twins.add(
    "a block is used before it has arrived",
    "race",
    "Adds on pipe V reads bytes that GetTensorC on pipe FIX of cube core 0 writes" + UNORDERED,
    """
    START(MIX_AIC_1_1);
    mm.SetWorkspace(w);
    mm.Iterate<false>();
    mm.GetTensorC<false>(At(0));
    if (repaired) Order<HardEvent::MTE2_V>();
    Adds(At(1), At(0), 1, 64);  // here
    """,
)
twins.add(
    "a result is overwritten while it is loaded",
    "race",
    "IterateAll on pipe FIX writes bytes that DataCopy on pipe MTE2 of core 0 reads" + UNORDERED,
    """
    START(MIX_AIC_1_1);
    mm.IterateAll(w);
    DataCopy(At(0), w, 64);
    if (repaired) Order<HardEvent::MTE2_MTE3>();
    mm.IterateAll(w);  // here
    """,
)
twins.add(
    "a cube core multiplies its own result",
    "race",
    "IterateAll on pipe MTE2 reads bytes that IterateAll on pipe FIX writes" + UNORDERED,
    """
    START(AIC_ONLY);
    mm.IterateAll(w);
    if (repaired) Order<HardEvent::FIX_MTE2>();
    mm.SetTensorA(w.ReinterpretCast<int8_t>());
    mm.IterateAll(z);  // here
    """,
)
twins.add(
    "two cube cores write one result",
    "race",
    "IterateAll on pipe FIX writes bytes that IterateAll on pipe FIX of cube core 0 writes" + UNORDERED,
    """
    START(AIC_ONLY);
    mm.IterateAll(z[repaired * 64 * GetBlockIdx()]);  // here
    """,
    blocks=2,
    threads=1,
)
twins.add(
    "a block does not fit its tensor",
    "out-of-bounds",
    "GetTensorC writes 256 bytes of dst, which has 128 from there on",
    """
    START(MIX_AIC_1_1);
    mm.Iterate();
    mm.GetTensorC(At(0)[repaired ? 0 : 32], 0, true);  // here
    """,
)
twins.add(
    "one block too many is taken",
    "uninitialized",
    "GetTensorC has taken all 1 base blocks",
    """
    START(MIX_AIC_1_1);
    mm.Iterate<false>();
    for (int i = repaired; i < 2; ++i) mm.GetTensorC<false>(z);  // here
    """,
)
twins.add(
    "TSCM leaves too little of L1",
    "capacity",
    "IterateAll needs 2048 bytes of L1 for depthA1 and depthB1 base blocks, "
    "and there are 1024 beside the kernel's own buffers",
    """
    START(MIX_AIC_1_2);
    TSCM<GM, 1> queue;
    pipe.InitBuffer(queue, 1, (256 << 10) - (repaired ? 1024 : 512));
    if (GetBlockIdx() == 0) mm.IterateAll(z);  // here
    """,
)
twins.add(
    "the cube core never registers",
    "deadlock",
    "this IterateAll is a request to the block's cube core, which has ended",
    """
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
    if (ASCEND_IS_AIC && !repaired) return;
    START(MIX_AIC_1_1);
    mm.IterateAll(z);  // here
    """,
)
twins.add(
    "the kernel has no cube core",
    "unsupported",
    "this IterateAll needs a cube core, and the kernel runs on vector cores only",
    """
    KERNEL_TASK_TYPE_DEFAULT(repaired ? KERNEL_TYPE_MIX_AIC_1_1 : KERNEL_TYPE_AIV_ONLY);
    START(MIX_AIC_1_1);
    mm.IterateAll(z);  // here
    """,
)


@twins.each()
def test_a_fault_is_found_and_its_repair_is_clean(run, twin):
    twin.verify(run)
