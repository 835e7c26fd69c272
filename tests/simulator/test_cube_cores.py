"""Kernel types, the flags between cube and vector cores, and what the checker finds on cube cores."""

from pathlib import Path

import numpy as np
import pytest
from fractals import PRELUDE
from snippets import on_950
from twins import UNORDERED, Twins

from opkiln import Graph
from opkiln.runtime import open_operators

twins = Twins(
    "cube_cores",
    PRELUDE
    + """
    #define CUBE_ONLY KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY)
    #define MIXED KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2)

    using Words = GlobalTensor<int32_t>;
    const LoadData2DParams kOneFractal(0, 1, 1, 0, 0, false, 0);

    inline void LoadInputs(const Words& x) {
        ToL0(L0A, x.ReinterpretCast<uint8_t>(), 512);
        ToL0(L0B, x.ReinterpretCast<uint8_t>(), 512);
    }

    inline void Multiply(uint16_t k = 32, uint8_t unitFlag = 0, bool first = true, OPKILN_SITE) {
        Mmad(In<int32_t>(L0C), In<int8_t>(L0A), In<int8_t>(L0B), MmadParams(16, 16, k, unitFlag, false, first), site);
    }

    inline void StoreResult(const Words& to, uint8_t unitFlag = 0, OPKILN_SITE) {
        Fixpipe(to, In<int32_t>(L0C), FixpipeParamsV220(16, 16, 16, 16, false, NoQuant, 0, 1, 0, 0, unitFlag), site);
    }

    inline void Announce(const char* work) { printf("%s on %s, ", work, ASCEND_IS_AIC ? "cube" : "vector"); }

    inline void Compute(const Words& x) {
        LoadInputs(x);
        Multiply();
        Settle();
    }
    """,
)
kernels = twins.snippets

twins.add(
    "a load does not wait for its copy",
    "race",
    "LoadData on pipe MTE1 reads bytes that DataCopy on pipe MTE2 writes" + UNORDERED,
    """
    CUBE_ONLY;
    DataCopy(In<int32_t>(L1), x, 128);
    if (repaired) Order<HardEvent::MTE2_MTE1>();
    LoadData(In<int32_t>(L0A), In<int32_t>(L1), kOneFractal);  // here
    """,
)
twins.add(
    "Fixpipe does not wait for the product",
    "race",
    "Fixpipe on pipe FIX reads bytes that Mmad on pipe M writes" + UNORDERED,
    """
    CUBE_ONLY;
    LoadInputs(x);
    Multiply(32, repaired ? 3 : 0);
    StoreResult(z, repaired ? 3 : 0);  // here
    """,
)
twins.add(
    "small products accumulate with no barrier",
    "race",
    "Mmad on pipe M reads bytes that Mmad on pipe M writes" + UNORDERED,
    """
    CUBE_ONLY;
    LoadInputs(x);
    Multiply();
    if (repaired) PipeBarrier<PIPE_M>();
    Multiply(32, 0, false);  // here
    """,
)
twins.add(
    "the compiler orders nothing on a cube core",
    "race",
    "GetValue on pipe S reads bytes that Fixpipe on pipe FIX writes" + UNORDERED,
    """
    CUBE_ONLY;
    Compute(x);
    StoreResult(w);
    if (repaired) Order<HardEvent::FIX_S>();
    w.GetValue(0);  // here
    """,
)
twins.add(
    "the last product keeps its unit flag",
    "deadlock",
    "Fixpipe waits for ever for a fractal of L0C that no Mmad with unitFlag 3 has finished",
    """
    CUBE_ONLY;
    LoadInputs(x);
    Multiply(32, repaired ? 3 : 2);
    StoreResult(z, 3);  // here
    """,
)
twins.add(
    "k reaches past what was loaded",
    "uninitialized",
    "this stores undefined data to bytes 0 to 1024 of argument 1, which has 1024",
    """
    CUBE_ONLY;
    LoadInputs(x);
    Multiply(repaired ? 32 : 33);
    Settle();
    StoreResult(z);  // here
    """,
)
twins.add(
    "the first product accumulates",
    "uninitialized",
    "this stores undefined data to bytes 0 to 1024 of argument 1, which has 1024",
    """
    CUBE_ONLY;
    LoadInputs(x);
    Multiply(32, 0, repaired);
    Settle();
    StoreResult(z);  // here
    """,
)
twins.add(
    "a result's padding runs into the next tensor",
    "out-of-bounds",
    "Mmad writes 1024 bytes of dst, which has 640 from there on",
    """
    CUBE_ONLY;
    LoadInputs(x);
    const auto c = In<int32_t>(L0C, 0, 10 * 64), next = In<int32_t>(L0C, (repaired ? 16 : 10) * 64);
    Mmad(c, In<int8_t>(L0A), In<int8_t>(L0B), MmadParams(10, 16, 32, 0, false, true));  // here
    """,
)
twins.add(
    "a load passes the end of its memory",
    "out-of-bounds",
    "LoadData writes 1024 bytes of dst, which has 512 from there on",
    """
    CUBE_ONLY;
    const auto last = In<int32_t>(L0A, 65536 - (repaired ? 1024 : 512), 512);
    LoadData(last, In<int32_t>(L1), LoadData2DParams(0, 2, 1, 0, 0, false, 0));  // here
    """,
)
twins.add(
    "a load starts within a fractal",
    "misaligned",
    "LoadData's dst starts 32 bytes past a 512-byte boundary of L0A",
    """
    CUBE_ONLY;
    LoadData(In<int32_t>(L0A)[repaired ? 128 : 8], In<int32_t>(L1), kOneFractal);  // here
    """,
)
twins.add(
    "a vector kernel multiplies",
    "unsupported",
    "this Mmad needs a cube core, and the kernel runs on vector cores only",
    """
    if (repaired) CUBE_ONLY;
    Multiply();  // here
    """,
)
twins.add(
    "a cube kernel uses the vector unit",
    "unsupported",
    "this Duplicate needs a vector core, and the kernel runs on cube cores only",
    """
    KERNEL_TASK_TYPE_DEFAULT(repaired ? KERNEL_TYPE_MIX_AIC_1_1 : KERNEL_TYPE_AIC_ONLY);
    Duplicate(At(0), 1, 64);  // here
    """,
)
twins.add(
    "a vector core fills TSCM from global memory",
    "deadlock",
    "this DataCopy to TSCM is a request to the block's cube core, which has ended",
    """
    MIXED;
    DataCopy(In<int32_t>(repaired ? L1 : TPosition::TSCM), x, 64);  // here
    """,
)
twins.add(
    "the type comes after a store",
    "unsupported",
    "the kernel states its type after it has written global memory",
    """
    if (repaired) CUBE_ONLY;
    WriteGmByPassDCache(w.GetPhyAddr(0), 1);
    CUBE_ONLY;  // here
    """,
)
flag_on_wrong_pipe = twins.add(
    "the cube core's flag does not cover Fixpipe",
    "race",
    "DataCopy on pipe MTE2 reads bytes that Fixpipe on pipe FIX of cube core 0 writes" + UNORDERED,
    """
    MIXED;
    Compute(x);
    StoreResult(w);
    if ASCEND_IS_AIC return repaired ? CrossCoreSetFlag<2, PIPE_FIX>(5) : CrossCoreSetFlag<2, PIPE_M>(5);
    CrossCoreWaitFlag<2>(5);
    DataCopy(At(0), w, 64);  // here
    """,
)
silent_vector_core = twins.add(
    "one vector core does not set the flag",
    "deadlock",
    "waiting for ever for this cross-core flag: cube core 0; already ended: core 0-1",
    """
    MIXED;
    if ASCEND_IS_AIC return CrossCoreWaitFlag<2>(1);  // here
    if (repaired || GetSubBlockIdx() == 0) CrossCoreSetFlag<2, PIPE_MTE3>(1);
    """,
)
twins.add(
    "one vector core does not wait for the flag",
    "unpaired-event",
    "cross-core flag 1 is set 1 time(s) and waited for 0 time(s)",
    """
    MIXED;
    if ASCEND_IS_AIC return CrossCoreSetFlag<2, PIPE_FIX>(1);  // here
    if (repaired || GetSubBlockIdx() == 0) CrossCoreWaitFlag<2>(1);
    """,
)
twins.add(
    "the barrier leaves out the cube cores",
    "race",
    "DataCopy on pipe MTE2 reads bytes that DataCopy on pipe MTE3 of core 0 writes" + UNORDERED,
    """
    MIXED;
    DataCopy(w[GetBlockIdx() * 64], Filled(0, 1), 64);
    repaired ? SyncAll<false>() : SyncAll();
    DataCopy(In<int32_t>(L1), w, 64);  // here
    """,
    threads=1,
)
twins.add(
    "a vector kernel signals a cube core",
    "unsupported",
    "CrossCoreSetFlag's mode 1 needs blocks of a cube core and vector cores; these have 0 and 1",
    """
    if (repaired) MIXED;
    if ASCEND_IS_AIC return;
    CrossCoreSetFlag<1, PIPE_V>(0);  // here
    CrossCoreWaitFlag<1>(0);
    """,
)
# These share the source of the others.
twins_950 = Twins("cube_cores")
twins_950.snippets = kernels
twins_950.add(
    "a vector core reads before Fixpipe has written",
    "race",
    "Fixpipe on pipe FIX writes bytes that DataCopy on pipe MTE3 of core 0 reads" + UNORDERED,
    """
    MIXED;
    const auto tile = In<int32_t>(TPosition::VECCALC);
    Compute(x);
    Fixpipe(tile, In<int32_t>(L0C), FixpipeParamsV220(16, 16, 16, 16, false));  // here
    if ASCEND_IS_AIC return CrossCoreSetFlag<4, PIPE_FIX>(3);
    if (GetSubBlockIdx() == 1) return;
    if (repaired) CrossCoreWaitFlag<4, PIPE_MTE3>(3);
    DataCopy(w, tile, 256);
    if (!repaired) CrossCoreWaitFlag<4, PIPE_MTE3>(3);
    """,
)
twins_950.add(
    "a wait stops another pipe than the one that reads",
    "race",
    "DataCopy on pipe MTE2 reads bytes that Fixpipe on pipe FIX of cube core 0 writes" + UNORDERED,
    """
    MIXED;
    Compute(x);
    StoreResult(w);
    if ASCEND_IS_AIC return CrossCoreSetFlag<2, PIPE_FIX>(5);
    CrossCoreWaitFlag<2, PIPE_V>(5);
    if (repaired) Order<HardEvent::V_MTE2>();
    DataCopy(At(0), w, 64);  // here
    """,
)


@twins.each()
def test_the_fault_is_found_and_its_repair_passes(run, twin):
    twin.verify(run)


@twins_950.each()
@on_950
def test_faults_that_only_ascend950_can_have(run, twin):
    twin.verify(run)


def test_findings_name_the_kind_of_core(run):
    (on_cube,), (on_vector,) = silent_vector_core.findings(run), flag_on_wrong_pipe.findings(run)
    assert (on_cube.core, on_cube.on_cube_core, on_vector.core, on_vector.on_cube_core) == (0, True, 0, False)
    assert "\n  cube core 0" in str(on_cube)


by_engine = kernels.kernel(
    """
    MIXED;
    Async<EngineType::AIC, Announce>("AIC");
    Async<EngineType::AIV, Announce>("AIV");
    """
)


def test_async_runs_on_the_cores_of_its_engine(run):
    assert run(by_engine) == "AIV on vector, AIV on vector, AIC on cube, "


places = kernels.kernel(
    r"""
    KERNEL_TASK_TYPE_DEFAULT(static_cast<KernelMetaType>(p[0]));
    KERNEL_TASK_TYPE(7, KERNEL_TYPE_AIC_ONLY);
    bool cube = false;
    if ASCEND_IS_AIC cube = true;
    printf("%d %d %d %d %d %d\n", cube, GetBlockIdx(), block_idx, GetBlockNum(), GetSubBlockIdx(), GetTaskRatio());
    """
)


@pytest.mark.parametrize("blocks", [2, 80])
@pytest.mark.parametrize(
    ("kind", "key", "cube", "vector"),
    [(0, 0, 0, 1), (1, 0, 1, 0), (2, 0, 0, 1), (3, 0, 1, 0), (4, 0, 1, 1), (5, 0, 1, 2), (5, 7, 1, 0)],
)
def test_each_core_knows_its_place(run, kind, key, cube, vector, blocks):
    want = [f"0 {i} {i // vector} {blocks} {i % vector} {vector}" for i in range(blocks * vector)]
    want += [f"1 {i} {i} {blocks} 0 1" for i in range(blocks * cube)]
    assert run(places, p=[kind], blocks=blocks, tiling_key=key).splitlines() == want


# Each core adds 1 to what it is handed: vector core 0, vector core 1, their cube core, the next cube core, and back.
relay = kernels.kernel(
    """
    MIXED;
    const auto add = [&](int from, int to) {
        WriteGmByPassDCache(z.GetPhyAddr(16 * to), ReadGmByPassDCache(z.GetPhyAddr(16 * from)) + 1);
    };
    const int own = 8 * block_idx, next = 8 * ((block_idx + 1) % GetBlockNum());
    if ASCEND_IS_AIC {
        CrossCoreWaitFlag<2>(1);
        add(own + 2, own + 3);
        CrossCoreSetFlag<0, PIPE_FIX>(2);
        CrossCoreWaitFlag<0>(2);
        add(next + 3, own + 4);
        return CrossCoreSetFlag<2, PIPE_FIX>(3);
    }
    if (GetSubBlockIdx() == 0) add(own, own + 1);
    CrossCoreSetFlag<1, PIPE_MTE3>(0);
    CrossCoreWaitFlag<1>(0);
    if (GetSubBlockIdx() == 1) add(own + 1, own + 2);
    CrossCoreSetFlag<2, PIPE_MTE3>(1);
    CrossCoreWaitFlag<2>(3);
    add(own + 4, own + 5 + GetSubBlockIdx());
    """,
    z="int32_t",
)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_value_passes_through_every_mode(run, threads):
    z = np.zeros((5, 8, 16), np.int32)
    z[:, 0, 0] = starts = np.arange(0, 50, 10)
    run(relay, z=z, blocks=5, threads=threads)
    assert np.array_equal(z[:, 5:7, 0].T, [np.roll(starts, -1) + 5] * 2)


through_l1 = kernels.kernel(
    """
    #if __NPU_ARCH__ == 3510
    MIXED;
    if ASCEND_IS_AIC {
        CrossCoreWaitFlag<4, PIPE_MTE1>(0);
        DataCopyL1ToUB<int32_t, 1>(At(1), In<int32_t>(L1), 64);
        return CrossCoreSetFlag<4, PIPE_MTE1>(16 + 2);
    }
    if (GetSubBlockIdx() == 0) {
        DataCopy(In<int32_t>(L1), Filled(0, block_idx + 1), 64);
        return CrossCoreSetFlag<4, PIPE_MTE3>(0);
    }
    CrossCoreWaitFlag<4, PIPE_MTE3>(2);
    DataCopy(z[64 * block_idx], At(1), 64);
    #endif
    """,
    z="int32_t",
)


@on_950
def test_one_vector_core_reaches_the_other_through_l1_in_every_wave(run):
    z = np.zeros((80, 64), np.int32)
    run(through_l1, z=z, blocks=80)
    assert np.array_equal(z.T, [np.arange(1, 81)] * 64)


queued = kernels.kernel(
    """
    CUBE_ONLY;
    TPipe pipe;
    TQue<TPosition::A1, 1> staged;
    TQue<TPosition::A2, 1> left;
    TQue<TPosition::B2, 1> right;
    TQue<TPosition::CO1, 1> results;
    pipe.InitBuffer(staged, 2, 512);
    pipe.InitBuffer(left, 1, 512);
    pipe.InitBuffer(right, 1, 512);
    pipe.InitBuffer(results, 1, 1024);
    const auto pass = [](auto& queue, const auto& tensor) {
        queue.EnQue(tensor);
        return queue.template DeQue<typename std::decay_t<decltype(tensor)>::PrimType>();
    };
    for (int i = 0; i < 4; ++i) {
        auto tile = staged.AllocTensor<int8_t>(), a = left.AllocTensor<int8_t>(), b = right.AllocTensor<int8_t>();
        auto c = results.AllocTensor<int32_t>();
        DataCopy(tile, x[512 * i], 512);
        LoadData(a, pass(staged, tile), kOneFractal);
        LoadData(b, tile, kOneFractal);
        staged.FreeTensor(tile);
        Mmad(c, pass(left, a), pass(right, b), MmadParams(16, 16, 32, 0, false, true));
        left.FreeTensor(a);
        right.FreeTensor(b);
        Fixpipe(z[256 * i], pass(results, c), FixpipeParamsV220(16, 16, 16, 16, false));
        results.FreeTensor(c);
    }
    """,
    x="int8_t",
    z="int32_t",
)


def test_queues_order_the_cube_pipes(run):
    x, z = np.random.default_rng(0).integers(-128, 128, (4, 16, 32), np.int8), np.zeros((4, 16, 16), np.int32)
    run(queued, x=x, z=z)
    assert np.array_equal(z, x.astype(np.int32) @ x.swapaxes(1, 2))


dumps = kernels.kernel(
    """
    MIXED;
    Compute(x);
    DumpTensor(In<int8_t>(L1), 1, 5);
    if ASCEND_IS_AIC asc_dump_cbuf(In<int32_t>(L0C).GetPhyAddr(16), 2, 2);
    """,
    x="int32_t",
)


def test_only_the_cube_core_dumps_its_memories(run):
    assert run(dumps, x=np.arange(128, dtype=np.int32)).splitlines() == [
        "DumpTensor: desc=1, addr=0x0, data_type=int8, position=L1, dump_size=5",
        "[0, 0, 0, 0, 1]",
        "DumpTensor: desc=2, addr=0x40, data_type=int32, position=L0C, dump_size=2",
        f"[{np.arange(8, 16) @ np.arange(8)}, {np.arange(8, 16) @ np.arange(8, 16)}]",
    ]


@pytest.mark.parametrize(("blocks", "cores"), [(3, (3, 6)), (30, (24, 48))])
def test_a_mixed_operator_is_built_for_each_kind_of_core_and_holds_both_in_a_graph(build_native_ops, blocks, cores):
    # An emulated kernel's bridge does not say which cores it takes.
    gram = open_operators(build_native_ops(soc="ascend910b", root=Path(__file__).parent / "ops"), "ascend910b").gram
    x = np.random.default_rng(0).integers(0, 9, (blocks, 16, 16)).astype(np.float32)
    with Graph(trace=True) as graph:
        y = graph.submit(gram, x.astype(np.float16), out=np.empty_like(x))
    assert np.array_equal(y, np.sqrt(x @ x.swapaxes(1, 2)))
    assert [(task.cube_cores, task.vector_cores) for task in graph.tasks] == [cores]
