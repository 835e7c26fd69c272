"""Several cores: barriers, flags and atomics, with the same results on any number of threads."""

import msgspec
import numpy as np
import pytest
from numerics import DTYPES, assert_same, edge_values, exact, is_integer, round_to
from snippets import Snippets, if_950, on_910b, on_950, switch
from twins import PRELUDE

from opkiln.runtime import KernelLibrary

THREADS = (1, 2, 7)
# Enough data that the simulator spreads the cores over threads at once.
ROW = 512

kernels = Snippets(
    "cores",
    PRELUDE
    + f"""
    constexpr int kRow = {ROW};

    __BLOCK_LOCAL__ inline int32_t ownCount = 100;
    inline void Count(int32_t by) {{ ownCount += by; }}
    """,
)
BARRIERS = {
    "hardware": "SyncAll();",
    "software": "SyncAll(flags, scratch);",
    "flag": "PipeBarrier<PIPE_ALL>(); CrossCoreSetFlag<0, PIPE_MTE3>(3); CrossCoreWaitFlag(3);",
    "configured": """
        #if __NPU_ARCH__ == 3510
        static constexpr SyncAllConfig kConfig = {PIPE_MTE3, PIPE_ALL};
        SyncAll<true, kConfig>();
        #endif
    """,
}
ring = kernels.kernel(
    f"""
    LocalMemAllocator<> memory;
    const auto row = memory.Alloc<int32_t>(kRow), scratch = memory.Alloc<int32_t>(8 * GetBlockNum());
    const auto barrier = [&] {{ {switch("p[0]", BARRIERS.values())} }};
    for (int round = 0; round < 3; ++round) {{
        DataCopy(row, x[(GetBlockIdx() + 1) % GetBlockNum() * kRow], kRow);
        PipeBarrier<PIPE_ALL>();
        Adds(row, row, int32_t(GetBlockIdx() + 1), kRow);
        PipeBarrier<PIPE_ALL>();
        DataCopy(x[(GetBlockNum() + GetBlockIdx()) * kRow], row, kRow);
        barrier();
        PipeBarrier<PIPE_ALL>();
        DataCopy(x[GetBlockIdx() * kRow], row, kRow);
        barrier();
        PipeBarrier<PIPE_ALL>();
    }}
    """,
    x="int32_t",
    flags="int32_t",
)
relay = kernels.kernel(
    """
    LocalMemAllocator<> memory;
    const auto row = memory.Alloc<int32_t>(kRow), scratch = memory.Alloc<int32_t>(8);
    const int32_t block = GetBlockIdx();
    if (block + 1 < GetBlockNum()) IBWait(flags, scratch, block + 1, 0);
    DataCopy(row, x[(block + 1) * kRow], kRow);
    PipeBarrier<PIPE_ALL>();
    Adds(row, row, 1, kRow);
    PipeBarrier<PIPE_ALL>();
    DataCopy(x[block * kRow], row, kRow);
    if (block > 0) IBSet(flags, scratch, block, 0);
    """,
    x="int32_t",
    flags="int32_t",
)
some_cores = kernels.kernel(
    """
    if (GetBlockIdx() >= 3) return;
    WriteGmByPassDCache(x.GetPhyAddr(16 * GetBlockIdx()), int32_t(10 + GetBlockIdx()));
    SyncAll(flags, LocalTensor<int32_t>(TPosition::VECCALC, 0, 64), 3);
    printf("%d ", ReadGmByPassDCache(x.GetPhyAddr(16 * ((GetBlockIdx() + 1) % 3))));
    """,
    x="int32_t",
    flags="int32_t",
)
polling = kernels.kernel(
    """
    if (GetBlockIdx() == GetBlockNum() - 1) return WriteGmByPassDCache(x.GetPhyAddr(0), 7);
    while (ReadGmByPassDCache(x.GetPhyAddr(0)) == 0) {}
    printf("%d ", ReadGmByPassDCache(x.GetPhyAddr(0)));
    """,
    x="int32_t",
)
roll_call = kernels.kernel('printf("%d/%d ", GetBlockIdx(), GetBlockNum());')

ATOMIC_TYPES = ["int8_t", "int16_t", "int32_t", "half", "bfloat16_t", "float"]
COMBINE = {"Add": np.add, "Max": np.maximum, "Min": np.minimum}
MODES = [*((mode, name) for mode in COMBINE for name in ATOMIC_TYPES), ("Add", "uint32_t")]
atomic_stores = kernels.kernel(
    f"""
    LocalMemAllocator<> memory;
    const auto row = StageIn<uint8_t>(memory, rowsAddress + GetBlockIdx() * sizes[0], sizes[0]);
    PipeBarrier<PIPE_ALL>();
    {switch("p[0]", [f"SetAtomic{mode}<{name}>();" for mode, name in MODES])}
    StageOut(row, totalAddress, sizes[0]);
    SetAtomicNone();
    PipeBarrier<PIPE_ALL>();
    StageOut(row, rowsAddress + GetBlockIdx() * sizes[0], sizes[0]);
    """,
    total="uint8_t",
    rows="uint8_t",
)
SCALAR_ATOMICS = {
    "AtomicAdd(at, value)": ("int32_t", lambda old, value: old + value),
    "AtomicAdd(at, value / 4)": ("float", lambda old, value: old + value / 4),
    "AtomicMax(at, value)": ("int64_t", max),
    "AtomicMin(at, 9 - value)": ("uint32_t", lambda old, value: min(old, 9 - value)),
    "AtomicExch(at, value)": ("uint64_t", lambda old, value: value),
    "AtomicCas(at, 5u, value)": ("uint32_t", lambda old, value: value if old == 5 else old),
}
scalar_atomics = {
    text: kernels.kernel(
        f'{name}* at = x.GetPhyAddr(0); const {name} value = GetBlockIdx(); printf("%f ", {text});', x=name
    )
    for text, (name, _) in SCALAR_ATOMICS.items()
}


@pytest.fixture
def on_cores(library_of, soc):
    """Launches a block on each of so many cores; the largest part has 72."""

    def launch(snippet, cores, threads, p=(), **arrays):
        built = library_of(kernels, soc)
        library = KernelLibrary(built.path, msgspec.structs.replace(built.soc, aiv_cores=cores))
        return library.launch(snippet.name, *snippet.arguments(arrays, p), blocks=cores, threads=threads)

    return launch


@pytest.mark.parametrize(
    ("soc", "barrier"),
    [*(("ascend950", name) for name in BARRIERS), *(("ascend910b", name) for name in [*BARRIERS][:3])],
)
@pytest.mark.parametrize("cores", [1, 3, 72])
def test_a_barrier_orders_all_cores(on_cores, barrier, cores):
    start = np.arange(2 * cores * ROW, dtype=np.int32).reshape(-1, ROW)
    expected = start[:cores]
    for _ in range(3):
        expected = np.roll(expected, -1, axis=0) + np.arange(1, cores + 1)[:, None]
    for threads in THREADS:
        x = start.copy()
        on_cores(ring, cores, threads, [list(BARRIERS).index(barrier)], x=x, flags=np.zeros(8 * cores, np.int32))
        assert np.array_equal(x[:cores], expected), threads


@pytest.mark.parametrize("threads", THREADS)
def test_block_flags_pass_work_from_the_last_core_to_the_first(on_cores, threads):
    x = np.zeros((73, ROW), np.int32)
    on_cores(relay, 72, threads, x=x, flags=np.zeros(8 * 72, np.int32))
    assert x.tolist() == [[72 - block] * ROW for block in range(73)]


def test_a_software_barrier_may_take_some_of_the_cores(run):
    assert run(some_cores, x=np.zeros(48, np.int32), flags=np.zeros(64, np.int32), blocks=8) == "11 12 10 "


def test_software_flags_that_share_their_scratch_waste_nothing(run, monkeypatch):
    monkeypatch.setenv("OPKILN_STRICT", "1")
    x = np.zeros((5, ROW), np.int32)
    run(relay, x=x, flags=np.zeros(32, np.int32), blocks=4)
    assert x.tolist() == [[4 - block] * ROW for block in range(5)]


def test_a_polling_core_lets_the_others_run(run):
    assert run(polling, x=np.zeros(1, np.int32), blocks=4, threads=1, check=False) == "7 7 7 "


@pytest.mark.parametrize("threads", THREADS)
def test_more_blocks_than_cores_all_run_and_print_in_order(run, threads):
    assert run(roll_call, p=[0], blocks=200, threads=threads).split() == [f"{block}/200" for block in range(200)]


def combined(mode, total, rows):
    for row in rows:
        with np.errstate(invalid="ignore"):
            total = COMBINE[mode](total, row) if is_integer(row.dtype) else COMBINE[mode](exact(total), exact(row))
        total = total if is_integer(row.dtype) else round_to(total, row.dtype)
    return total


@pytest.mark.parametrize(("mode", "name"), MODES[:-1])
def test_atomic_stores_combine_in_block_order_on_any_threads(on_cores, mode, name):
    dtype = DTYPES[name]
    rows = np.random.default_rng(0).uniform(-127, 127, (73, 4 * ROW + 1)).astype(dtype)
    edges = edge_values(dtype)
    rows[5, : len(edges)] = edges
    for threads in THREADS:
        total, stored = rows[0].copy(), rows[1:].copy()
        on_cores(atomic_stores, 72, threads, [MODES.index((mode, name))], total=total, rows=stored)
        assert_same(total, combined(mode, rows[0], rows[1:]))
        assert_same(stored, rows[1:])


def test_atomic_stores_refuse_other_types(refusal, soc):
    found = refusal(atomic_stores, p=[len(MODES) - 1], total=np.zeros(8, np.uint32), rows=np.zeros(8, np.uint32))
    assert found == (
        f"unsupported: on {soc.title()} this form of atomic mode does not take uint32_t; "
        "it takes int8_t, int16_t, int32_t, half, bfloat16_t, float"
    )


@on_950
@pytest.mark.parametrize("text", SCALAR_ATOMICS)
def test_scalar_atomics_return_the_old_value(run, text):
    name, combine = SCALAR_ATOMICS[text]
    history = [5]
    for block in range(9):
        history.append(combine(history[-1], block))
    x = np.array([5], DTYPES[name])
    assert [*map(float, run(scalar_atomics[text], x=x, blocks=9).split()), x[0]] == history


@on_910b
def test_910b_has_no_scalar_atomics(refusal):
    found = refusal(scalar_atomics["AtomicAdd(at, value)"], x=np.zeros(1, np.int32))
    assert found == "unsupported: Ascend910B has no AtomicAdd"


block_local = kernels.kernel(
    """
    Count(GetBlockIdx());
    if (p[0]) SyncAll();
    Async<EngineType::AIC, Count>(1000);
    Async<EngineType::AIV, Count>(GetBlockIdx());
    DataCopy(z[8 * GetBlockIdx()], Filled(0, ownCount), 8);
    """,
    z="int32_t",
)


@pytest.mark.parametrize(("blocks", "waits"), [(6, True), (200, False)])
def test_each_block_has_its_own_block_local_variables(run, blocks, waits):
    z = np.zeros(8 * blocks, np.int32)
    run(block_local, [waits], z=z, blocks=blocks)
    np.testing.assert_array_equal(z[::8], 100 + 2 * np.arange(blocks))


in_turns = kernels.kernel(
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


def test_blocks_take_turns_in_order(run, findings):
    arrays = {"z": np.zeros(8, np.int32), "w": np.ones(32, np.int32), "blocks": 4}
    run(in_turns, [0], **arrays)
    assert list(arrays["z"]) == [12341234] * 8
    assert [findings(in_turns, p=[fault], **arrays | {"blocks": 1})[0].message for fault in (1, 2)] == [
        "WaitPreBlock needs a call of InitDetermineComputeWorkspace before it",
        "NotifyNextBlock needs a call of WaitPreBlock before it",
    ]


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


mailbox = kernels.kernel(
    if_950(
        """
        KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
        __ssbuf__ int32_t* box = static_cast<int32_t*>(GetSsbufBaseAddr());
        if ASCEND_IS_AIV {
            box[760 * GetSubBlockIdx()] = GetBlockIdx() + 1;
            CrossCoreSetFlag<2, PIPE_MTE3>(0);
        } else {
            CrossCoreWaitFlag(0);
            printf("%d %d %d;", box[0], box[760], box[8] != 0);
        }
        """,
    )
)


@on_950
def test_the_cores_of_a_block_share_their_scalar_buffer(run):
    assert run(mailbox, blocks=2) == "1 2 1;3 4 1;"
