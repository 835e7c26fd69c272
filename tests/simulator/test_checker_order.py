"""Races, the data cache, deadlocks, events and mutexes."""

import numpy as np
import pytest
from snippets import if_950, on_910b
from twins import UNORDERED, Twins

twins = Twins("order")

ZERO_TRIP_LOOP = twins.add(
    "the only wait is in a loop that runs zero times",
    "race",
    "Adds on pipe V reads bytes that DataCopy on pipe MTE2 writes" + UNORDERED,
    """
    DataCopy(At(0), x, 64);
    for (int i = 0; i < repaired; ++i) Order<HardEvent::MTE2_V>();
    Adds(At(1), At(0), 1, 64);  // here
    Order<HardEvent::V_MTE3>();
    DataCopy(z, At(1), 64);
    """,
)
twins.add(
    "a load overwrites a tile that is being stored",
    "race",
    "DataCopy on pipe MTE2 writes bytes that DataCopy on pipe MTE3 reads" + UNORDERED,
    """
    DataCopy(z, Filled(0, 1), 64);
    if (repaired) Order<HardEvent::MTE3_MTE2>();
    DataCopy(At(0), x, 64);  // here
    """,
)
twins.add(
    "the event points the wrong way",
    "race",
    "DataCopy on pipe MTE3 reads bytes that Duplicate on pipe V writes" + UNORDERED,
    """
    Duplicate(At(0), 1, 64);
    repaired ? Order<HardEvent::V_MTE3>() : Order<HardEvent::MTE3_V>();
    DataCopy(z, At(0), 64);  // here
    """,
)
twins.add(
    "the flag is set before the work",
    "race",
    "Abs on pipe V reads bytes that DataCopy on pipe MTE2 writes" + UNORDERED,
    """
    if (!repaired) SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
    DataCopy(At(0), x, 64);
    if (repaired) SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
    Abs(At(1), At(0), 64);  // here
    """,
)
twins.add(
    "two stores overlap",
    "race",
    "DataCopy on pipe MTE3 writes bytes that DataCopy on pipe MTE3 writes" + UNORDERED,
    """
    DataCopy(z, Filled(0, 1), 64);
    if (repaired) PipeBarrier<PIPE_MTE3>();
    DataCopy(z[56], At(0), 64);  // here
    """,
)
twins.add(
    "a core loads what it has just stored",
    "race",
    "DataCopy on pipe MTE2 reads bytes that DataCopy on pipe MTE3 writes" + UNORDERED,
    """
    DataCopy(w, Filled(0, 1), 64);
    if (repaired) Order<HardEvent::MTE3_MTE2>();
    DataCopy(At(1), w, 64);  // here
    """,
)
twins.add(
    "an input queue feeds a store",
    "race",
    "DataCopy on pipe MTE3 reads bytes that DataCopy on pipe MTE2 writes" + UNORDERED,
    """
    TPipe pipe;
    const auto pass = [&](auto queue) {
        pipe.InitBuffer(queue, 1, 256);
        Tile tile = queue.template AllocTensor<int32_t>();
        DataCopy(tile, x, 64);
        queue.EnQue(tile);
        tile = queue.template DeQue<int32_t>();
        DataCopy(z, tile, 64);  // here
        queue.FreeTensor(tile);
    };
    repaired ? pass(TQueBind<TPosition::VECIN, TPosition::VECOUT, 1>()) : pass(TQue<TPosition::VECIN, 1>());
    """,
)
twins.add(
    "a scalar atomic follows a store",
    "race",
    "AtomicAdd on pipe S updates atomically bytes that DataCopy on pipe MTE3 writes" + UNORDERED,
    """
    DataCopy(z, Filled(0, 1), 64);
    if (repaired) Order<HardEvent::MTE3_S>();
    AtomicAdd(z.GetPhyAddr(0), 1);  // here
    """,
)
TWO_WRITERS = twins.add(
    "two cores store the same bytes",
    "race",
    "DataCopy on pipe MTE3 writes bytes that DataCopy on pipe MTE3 of core 0 writes" + UNORDERED,
    "DataCopy(z[GetBlockIdx() * (repaired ? 64 : 56)], Filled(0, 1), 64);  // here",
    blocks=4,
    threads=1,
)
twins.add(
    "a core reads its neighbour's results early",
    "race",
    "DataCopy on pipe MTE2 reads bytes that DataCopy on pipe MTE3 of core 0 writes" + UNORDERED,
    """
    if (GetBlockIdx() == 0) DataCopy(w, Filled(0, 1), 64);
    if (repaired) SyncAll();
    if (GetBlockIdx() == 1) DataCopy(At(0), w, 64);  // here
    """,
    blocks=2,
    threads=1,
)
twins.add(
    "a core overwrites what its neighbour still reads",
    "race",
    "DataCopy on pipe MTE3 writes bytes that DataCopy on pipe MTE2 of core 0 reads" + UNORDERED,
    """
    if (GetBlockIdx() == 0) DataCopy(At(0), w, 64);
    if (repaired) SyncAll();
    if (GetBlockIdx() == 1) DataCopy(w, Filled(0, 1), 64);  // here
    """,
    blocks=2,
    threads=1,
)
twins.add(
    "atomic sums start before the output is cleared",
    "race",
    "DataCopy on pipe MTE3 updates atomically bytes that DataCopy on pipe MTE3 of core 0 writes" + UNORDERED,
    """
    if (GetBlockIdx() == 0) DataCopy(z, Filled(0, 0), 64);
    repaired ? SyncAll() : Drain();
    SetAtomicAdd<int32_t>();
    DataCopy(z, Filled(1, 1), 64);  // here
    SetAtomicNone();
    """,
    blocks=3,
    threads=1,
)
twins.add(
    "a cross-core flag covers only its own pipe",
    "race",
    "DataCopy on pipe MTE2 reads bytes that DataCopy on pipe MTE3 of core 0 writes" + UNORDERED,
    """
    if (GetBlockIdx() == 0) DataCopy(w, Filled(0, 1), 64);
    repaired ? CrossCoreSetFlag<0, PIPE_MTE3>(3) : CrossCoreSetFlag<0, PIPE_V>(3);
    CrossCoreWaitFlag(3);
    if (GetBlockIdx() == 1) DataCopy(At(0), w, 64);  // here
    """,
    blocks=2,
)
POLLED_BY_COPY = twins.add(
    "a flag is copied in once instead of polled",
    "race",
    "DataCopy on pipe MTE2 reads bytes that DataCopy on pipe MTE3 of core 0 writes" + UNORDERED,
    """
    if (GetBlockIdx() == 0) DataCopy(w, Filled(0, 0), 8);
    SyncAll();
    if (GetBlockIdx() == 0) {
        DataCopy(w[64], Filled(0, 7), 64);
        Drain();
        DataCopy(w, Filled(1, 1), 8);
        return;
    }
    do {
        DataCopy(At(0), w, 8);  // here
    } while (At(0).GetValue(0) != 1 && repaired);
    if (!repaired) return;
    DataCopy(At(1), w[64], 64);
    Drain();
    DataCopy(z, At(1), 64);
    """,
    blocks=2,
    threads=1,
)
twins.add(
    "the data follows the flag that announces it",
    "race",
    "DataCopy on pipe MTE2 reads bytes that DataCopy on pipe MTE3 of core 0 writes" + UNORDERED,
    """
    if (GetBlockIdx() == 0) DataCopy(w, Filled(0, 0), 8);
    SyncAll();
    if (GetBlockIdx() == 0) {
        if (repaired) DataCopy(w[64], Filled(0, 7), 64);
        DataCopy(w, Filled(1, 1), 8);
        if (!repaired) DataCopy(w[64], Filled(0, 7), 64);
        return;
    }
    while (ReadGmByPassDCache(w.GetPhyAddr(0)) != 1) {}
    DataCopy(At(1), w[64], 64);  // here
    """,
    blocks=2,
    threads=1,
)
twins.add(
    "two cores store scalars into one line",
    "cache-line",
    "SetValue on pipe S writes to a 64-byte line that another core writes too, so one of them is lost",
    "z.SetValue(GetBlockIdx() * (repaired ? 16 : 8), 1);  // here",
    blocks=2,
)
twins.add(
    "two cores store into one line by reference",
    "cache-line",
    "operator() on pipe S writes to a 64-byte line that another core writes too, so one of them is lost",
    "z(GetBlockIdx() * (repaired ? 16 : 1)) = 1;  // here",
    blocks=2,
)
twins.add(
    "a copy reads a scalar store that is still cached",
    "cache-line",
    "DataCopyPad on pipe MTE2 reads memory for which a scalar store is still in the data cache",
    """
    w.SetValue(0, 5);
    if (repaired) Flush(w);
    DataCopyPad(At(0), w, DataCopyExtParams(1, 4, 0, 0, 0), {});  // here
    """,
)
twins.add(
    "a scalar read hits a stale line",
    "cache-line",
    "GetValue on pipe S reads from a line that was cached before memory changed",
    """
    DataCopy(w, Filled(0, 1), 64);
    w.GetValue(0);
    DataCopy(w, Filled(1, 2), 64);
    if (repaired) Flush(w);
    w.GetValue(0);  // here
    """,
)
twins.add(
    "a wait has no set",
    "deadlock",
    "this waits for flag MTE2_V 1, which nothing has set",
    """
    SetFlag<HardEvent::MTE2_V>(repaired ? EVENT_ID1 : EVENT_ID0);
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID1);  // here
    """,
)
SKIPPED_BARRIER = twins.add(
    "some cores skip a barrier",
    "deadlock",
    "waiting for ever for every block to reach SyncAll: core 0-2, 4; already ended: core 3",
    """
    if (GetBlockIdx() == 3 && !repaired) return;
    SyncAll();  // here
    """,
    blocks=5,
)
twins.add(
    "a barrier has more blocks than cores",
    "deadlock",
    "waiting for ever for every block to reach SyncAll: core 0-71; 73 blocks were launched on 72 cores, "
    "so they never all run at once",
    "if (!repaired) SyncAll();  // here",
    blocks=73,
)
twins.add(
    "a cross-core flag is set 16 times",
    "deadlock",
    "cross-core flag 2 is set 16 times with no wait; its counter holds 15",
    """
    for (int i = 0; i < 16 - repaired; ++i) CrossCoreSetFlag<0, PIPE_MTE3>(2);  // here
    for (int i = 0; i < 16 - repaired; ++i) CrossCoreWaitFlag(2);
    """,
    blocks=2,
)
twins.add(
    "a flag is set twice",
    "unpaired-event",
    "flag V_MTE3 0 is set again before anything has waited for it",
    """
    SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
    SetFlag<HardEvent::V_MTE3>(repaired);  // here
    WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
    WaitFlag<HardEvent::V_MTE3>(repaired);
    """,
)
twins.add(
    "a flag is left set",
    "unpaired-event",
    "flag V_MTE2 3 is set, and nothing waits for it",
    """
    SetFlag<HardEvent::V_MTE2>(EVENT_ID3);  // here
    if (repaired) WaitFlag<HardEvent::V_MTE2>(EVENT_ID3);
    """,
)
twins.add(
    "a cross-core flag is left set",
    "unpaired-event",
    "cross-core flag 1 is set 1 time(s) and waited for 0 time(s)",
    """
    CrossCoreSetFlag<0, PIPE_MTE3>(1);  // here
    if (repaired) CrossCoreWaitFlag(1);
    """,
    blocks=2,
)
twins.add(
    "an event id is released twice",
    "unpaired-event",
    "flag V_S 0 is released, but it is not allocated",
    """
    TPipe pipe;
    const TEventID id = pipe.AllocEventID<HardEvent::V_S>();
    for (int i = repaired; i < 2; ++i) pipe.ReleaseEventID<HardEvent::V_S>(id);  // here
    """,
)
twins.add(
    "a loop never ends",
    "timeout",
    "the launch passed its time limit here",
    "while (x.GetValue(1) != repaired) {}  // here",
    time_limit=0.2,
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

CHAIN = twins.snippets.kernel(
    """
    // Each core waits for the flag of the one before it in `p[0]`'s direction, and adds its own index to the total.
    const int64_t core = GetBlockIdx(), before = core - p[0];
    if (before >= 0 && before < GetBlockNum()) {
        do Flush(flags[before * 16]);
        while (flags.GetValue(before * 16) == 0);
    }
    DataCopy(At(0), total, 64);
    Drain();
    Adds(At(0), At(0), int32_t(core), 64);
    Drain();
    DataCopy(total, At(0), 64);
    Drain();
    flags.SetValue(core * 16, 1);
    Flush(flags[core * 16]);
    """,
    flags="int32_t",
    total="int32_t",
)

UNAIDED = """
DataCopy(At(0), x, 64);
Order<HardEvent::MTE2_V>();
"""
by_hand = Twins("order_by_hand", "#undef OPKILN_AUTO_SYNC\n#define OPKILN_AUTO_SYNC 0\n")
# What the compiler would order. Each leaves 3 in z[0].
INSERTED = {
    "vector after vector": (
        "Muls on pipe V reads bytes that Adds on pipe V writes" + UNORDERED,
        "Adds(At(1), At(0), 1, 64);\nif (repaired) PipeBarrier<PIPE_V>();\nMuls(At(2), At(1), 3, 64);  // here\n"
        "Drain(), DataCopy(z, At(2), 8);",
    ),
    "scalar after vector": (
        "GetValue on pipe S reads bytes that Adds on pipe V writes" + UNORDERED,
        "Adds(At(1), At(0), 3, 64);\nif (repaired) Order<HardEvent::V_S>();\n"
        "z.SetValue(0, At(1).GetValue(0));  // here",
    ),
    "copy after scalar": (
        "DataCopy on pipe MTE3 reads bytes that operator() on pipe S writes" + UNORDERED,
        "for (int i = 0; i < 8; ++i) At(1)(i) = 3;\nif (repaired) Order<HardEvent::S_MTE3>();\n"
        "DataCopy(z, At(1), 8);  // here",
    ),
}
for name, (message, body) in INSERTED.items():
    by_hand.add(name, "race", message, UNAIDED + body)
WITH_AUTO_SYNC = [
    twins.snippets.kernel("const bool repaired = false;" + UNAIDED + body, x="int32_t", z="int32_t")
    for _, body in INSERTED.values()
]


@pytest.fixture
def soc():
    return "ascend950"


@twins.each()
def test_the_fault_is_found_and_its_repair_passes(run, twin):
    twin.verify(run)


@on_910b
@by_hand.each()
def test_without_auto_sync_the_author_orders_everything(run, twin):
    twin.verify(run)


def test_ascend950_runs_vector_calls_in_order_by_itself(run):
    assert by_hand.all[0].launch(run, False)[0] == 3


@pytest.mark.parametrize("snippet", WITH_AUTO_SYNC, ids=INSERTED)
def test_what_the_compiler_inserts_is_not_reported(run, snippet):
    x, z = np.zeros((2, 64), np.int32)
    run(snippet, x=x, z=z)
    assert z[0] == 3


def test_a_race_is_found_though_the_numbers_are_right(run):
    np.testing.assert_array_equal(ZERO_TRIP_LOOP.launch(run, False, check=False)[:64], np.arange(1, 65))
    (found,) = ZERO_TRIP_LOOP.findings(run)
    name = ZERO_TRIP_LOOP.snippet.name
    assert str(found).splitlines() == [
        f"{name}:4: error: race: {ZERO_TRIP_LOOP.message}",
        "  core 0, pipe V, bytes [0, 256) of UB",
        f"{name}:2: note: DataCopy on pipe MTE2 writes",
        "  cure: pass the buffer through a queue, or put a SetFlag and WaitFlag between the two pipes",
    ]


def test_repeats_are_folded(run):
    (found,) = TWO_WRITERS.findings(run)
    assert (found.count, found.core, found.buffer, found.first_byte, found.end_byte) == (3, 1, "argument 1", 224, 256)


def test_a_deadlock_is_reported_without_the_optional_checks(run):
    assert [found.kind for found in SKIPPED_BARRIER.findings(run, check=False)] == ["deadlock"]


def test_a_poll_gets_the_data_that_its_flag_announces(run):
    assert POLLED_BY_COPY.launch(run, True)[:64].tolist() == [7] * 64


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("direction", [1, -1])
def test_polled_flags_order_cores(run, direction, threads):
    # Large buffers make a launch use its threads from the start.
    for _ in range(10):
        flags, total = np.zeros(1 << 16, np.int32), np.zeros(64, np.int32)
        run(CHAIN, p=[direction], flags=flags, total=total, blocks=12, threads=threads)
        assert total.tolist() == [sum(range(12))] * 64
