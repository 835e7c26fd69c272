"""Several cores: barriers, flags and atomics, with the same results on any number of threads."""

import msgspec
import numpy as np
import pytest
from numerics import DTYPES, assert_same, edge_values, exact, is_integer, round_to
from snippets import Snippets, on_910b, on_950, switch

from opkiln.runtime import KernelLibrary

THREADS = (1, 2, 7)
# Enough data that the simulator spreads the cores over threads at once.
ROW = 512

kernels = Snippets("cores", f"constexpr int kRow = {ROW};")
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
