"""Bounds, alignment, undefined data, queues, modes and waste."""

import linecache

import numpy as np
import pytest
from snippets import on_910b
from twins import POISON, Twins

pytestmark = on_910b
twins = Twins(
    "memory",
    """
    struct Queued {
        Queued() { pipe.InitBuffer(queue, 2, 256); }
        Tile Take() { return queue.AllocTensor<int32_t>(); }

        TPipe pipe;
        TQue<TPosition::VECIN, 1> queue;
    };

    inline DataCopyExtParams Bytes(uint32_t bytes) { return {1, bytes, 0, 0, 0}; }
    """,
)

PAST_A_TENSOR = twins.add(
    "a count passes the end of a tensor",
    "out-of-bounds",
    "Duplicate writes 260 bytes of dst, which has 256 from there on",
    "Duplicate(At(0), 1, repaired ? 64 : 65);  // here",
)
twins.add(
    "strides pass the end of a queue's buffer",
    "out-of-bounds",
    "Duplicate writes 288 bytes of dst, which has 256 from there on",
    """
    Queued queued;
    Tile tile = queued.Take();
    Duplicate(tile, 1, 8, 2, 1, repaired ? 7 : 8);  // here
    queued.queue.FreeTensor(tile);
    """,
)
twins.add(
    "an index passes the end of a tensor",
    "out-of-bounds",
    "SetValue's index is 64, and the tensor has 64 elements",
    "At(0).SetValue(64 - repaired, 1);  // here",
)
twins.add(
    "a whole block is stored over an odd tail",
    "out-of-bounds",
    "DataCopy writes bytes 1004 to 1036 of argument 1, which has 1024",
    "repaired ? DataCopyPad(z[251], Filled(0, 1), Bytes(20)) : DataCopy(z[251], Filled(0, 1), 8);  // here",
)
twins.add(
    "a load passes the allocator's padding",
    "out-of-bounds",
    "DataCopy reads bytes 804 to 1060 of argument 0, which has 1024",
    "DataCopy(At(0), x[repaired ? 200 : 201], 64);  // here",
)
twins.add(
    "a store lands before its buffer",
    "out-of-bounds",
    "SetValue writes bytes -4 to 0 of argument 1, which has 1024",
    "z.SetValue(repaired - 1, 1);  // here",
)
twins.add(
    "a tensor has no memory",
    "out-of-bounds",
    "DataCopy's src is a GlobalTensor with no memory",
    "DataCopy(At(0), repaired ? x : GlobalTensor<int32_t>(), 64);  // here",
)
twins.add(
    "an input is written",
    "read-only",
    "DataCopy writes to argument 0, which this launch may only read",
    "DataCopy(repaired ? w : x, Filled(0, 1), 64);  // here",
)
MISALIGNED = twins.add(
    "an operand starts inside a block",
    "misaligned",
    "Adds's src starts 4 bytes past a 32-byte boundary",
    "Adds(At(1), Filled(0, 1)[repaired ? 8 : 1], 1, 8);  // here",
)
twins.add(
    "the operands overlap in part",
    "overlap",
    "Adds's dst partly overlaps src",
    """
    Tile tile = Filled(0, 1);
    Adds(tile[repaired ? 0 : 8], tile, 1, 32);  // here
    """,
)
twins.add(
    "there are 256 repeats",
    "out-of-range",
    "Duplicate's repeat count is 256; it must be 0 to 255",
    "Duplicate(At(0), 1, 64, 256 - repaired, 1, 0);  // here",
)
twins.add(
    "a mask is wider than a repeat",
    "out-of-range",
    "Duplicate's mask is 65; it must be 0 to 64",
    "Duplicate(At(0), 1, 65 - repaired, 1, 1, 8);  // here",
)
twins.add(
    "a copy has too many rows",
    "out-of-range",
    "DataCopy's blockCount is 4096; it must be 0 to 4095",
    "DataCopy(At(0), x, DataCopyParams(repaired ? 8 : 4096, 1, 0, 0));  // here",
)
twins.add(
    "an event id is 8",
    "out-of-range",
    "the event id is 8; it must be 0 to 7",
    """
    SetFlag<HardEvent::V_S>(8 - repaired);  // here
    WaitFlag<HardEvent::V_S>(8 - repaired);
    """,
)
twins.add(
    "a copy takes a path that the chip lacks",
    "unsupported",
    "Ascend910B has no path from UB to L0C",
    "DataCopy(repaired ? At(1) : Tile(TPosition::CO1, 0, 64), Filled(0, 1), 64);  // here",
)
twins.add(
    "the buffers exceed the unified buffer",
    "capacity",
    "2 x 98336 bytes do not fit in UB: it has 196608 bytes, and 0 are in use",
    """
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 2, 96 * 1024 + !repaired);  // here
    """,
)
twins.add(
    "nine buffers are in flight",
    "capacity",
    "all 8 ids of event MTE2_V are taken; each queue buffer in flight holds one",
    """
    TPipe pipe;
    TQue<TPosition::VECIN, 9> queue;
    pipe.InitBuffer(queue, 9, 32);
    for (int i = repaired; i < 9; ++i) queue.EnQue(queue.AllocTensor<int32_t>());  // here
    while (queue.HasTensorInQue()) queue.FreeTensor(queue.DeQue<int32_t>());
    """,
)

twins.add(
    "padding reaches an output",
    "uninitialized",
    "this stores undefined data to bytes 160 to 192 of argument 1, which has 1024",
    """
    DataCopy(At(0), x, 40);
    Drain();
    Muls(At(1), At(0), 2, 64);
    Drain();
    DataCopy(z, At(1), repaired ? 40 : 48);  // here
    """,
)
twins.add(
    "an unwritten workspace reaches an output",
    "uninitialized",
    "this stores undefined data to bytes 0 to 256 of argument 1, which has 1024",
    """
    if (repaired) DataCopy(w, Filled(1, 0), 64);
    Drain();
    DataCopy(At(0), w, 64);
    Drain();
    DataCopy(z, At(0), 64);  // here
    """,
)
twins.add(
    "a sum is added to an output that was never cleared",
    "uninitialized",
    "this stores undefined data to bytes 0 to 256 of argument 1, which has 1024",
    """
    if (repaired) DataCopy(z, Filled(1, 0), 64);
    SetAtomicAdd<int32_t>();
    DataCopy(z, Filled(0, 1), 64);  // here
    SetAtomicNone();
    """,
)
twins.add(
    "what lies past an input reaches an output",
    "uninitialized",
    "this stores undefined data to bytes 16 to 32 of argument 1, which has 1024",
    """
    DataCopy(At(0), x[252], 8);
    Drain();
    DataCopyPad(z, At(0), Bytes(repaired ? 16 : 32));  // here
    """,
)
twins.add(
    "a new tile is taken to hold the last one's data",
    "uninitialized",
    "GetValue's element is read by the scalar unit, and it is undefined",
    """
    Queued queued;
    for (int i = 0; i < 3; ++i) {
        Tile tile = queued.Take();
        if (i < 2 || repaired) Duplicate(tile, 1, 64);
        tile.GetValue(0);  // here
        queued.queue.FreeTensor(tile);
    }
    """,
)
twins.add(
    "an undefined element is read by reference",
    "uninitialized",
    "operator()'s element is read by the scalar unit, and it is undefined",
    """
    if (repaired) At(0)(3) = 1;
    const int32_t value = At(0)(3);  // here
    w.SetValue(0, value);
    """,
)
twins.add(
    "undefined offsets steer a gather",
    "uninitialized",
    "Gather's srcOffset is used as an address, and it is undefined",
    """
    Tile offsets = Filled(1, 0);
    const auto halves = [](Tile tile) { return tile.ReinterpretCast<int16_t>(); };
    if (!repaired) And(halves(offsets), halves(Filled(2, 4)), halves(At(3)), 128);
    Gather(At(4), Filled(0, 1), offsets.ReinterpretCast<uint32_t>(), 0, 64);  // here
    """,
)
HOLE = twins.add(
    "an output is left partly unwritten",
    "uninitialized",
    "nothing writes bytes 992 to 1024 of argument 1, which has 1024",
    """
    Tile ones = Filled(0, 1);
    for (int i = 0; i < 4; ++i) DataCopy(z[i * 64], ones, i == 3 && !repaired ? 56 : 64);  // here
    """,
    whole=["z"],
)

twins.add(
    "a tile is used after it is freed",
    "queue-misuse",
    "Duplicate uses dst after FreeTensor",
    """
    Queued queued;
    Tile tile = queued.Take();
    if (!repaired) queued.queue.FreeTensor(tile);
    Duplicate(tile, 1, 64);  // here
    if (repaired) queued.queue.FreeTensor(tile);
    """,
)
twins.add(
    "a tile is used while it is queued",
    "queue-misuse",
    "Duplicate uses dst between EnQue and DeQue",
    """
    Queued queued;
    Tile tile = queued.Take();
    queued.queue.EnQue(tile);
    if (repaired) queued.queue.DeQue<int32_t>();
    Duplicate(tile, 1, 64);  // here
    queued.queue.FreeTensor(repaired ? tile : queued.queue.DeQue<int32_t>());
    """,
)
twins.add(
    "a tile is freed twice",
    "queue-misuse",
    "FreeTensor is given a tensor that is already freed",
    """
    Queued queued;
    Tile tile = queued.Take();
    for (int i = repaired; i < 2; ++i) queued.queue.FreeTensor(tile);  // here
    """,
)
twins.add(
    "a tile is never freed",
    "queue-misuse",
    "this tensor is never freed",
    """
    Queued queued;
    Tile tile = queued.queue.AllocTensor<int32_t>();  // here
    if (repaired) queued.queue.FreeTensor(tile);
    """,
)
twins.add(
    "a tile goes back to another queue",
    "queue-misuse",
    "FreeTensor is given a tensor that does not come from this queue",
    """
    Queued queued;
    TQue<TPosition::VECIN, 1> other;
    queued.pipe.InitBuffer(other, 1, 256);
    (repaired ? queued.queue : other).FreeTensor(queued.Take());  // here
    """,
)
twins.add(
    "a queue has no free buffer",
    "queue-misuse",
    "AllocTensor finds no free buffer: the queue has 2, and none has been freed",
    """
    Queued queued;
    for (int i = 0; i < 3; ++i) {
        Tile tile = queued.queue.AllocTensor<int32_t>();  // here
        if (repaired) queued.queue.FreeTensor(tile);
    }
    """,
)
twins.add(
    "a queue is deeper than declared",
    "queue-misuse",
    "EnQue finds the queue full: its depth is 1",
    """
    Queued queued;
    for (int i = repaired; i < 2; ++i) queued.queue.EnQue(queued.Take());  // here
    queued.queue.FreeTensor(queued.queue.DeQue<int32_t>());
    """,
)
twins.add(
    "a queue is empty",
    "queue-misuse",
    "DeQue finds the queue empty",
    """
    Queued queued;
    if (repaired) queued.queue.EnQue(queued.Take());
    queued.queue.FreeTensor(queued.queue.DeQue<int32_t>());  // here
    """,
)
twins.add(
    "a tile leaves a queue by another path than it entered",
    "queue-misuse",
    "DeQue waits for event MTE2_MTE3, and EnQue has set MTE2_V",
    """
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, 256);
    queue.EnQue<TPosition::GM, TPosition::VECIN>(queue.AllocTensor<int32_t>());
    if (repaired) return queue.FreeTensor(queue.DeQue<TPosition::GM, TPosition::VECIN, int32_t>());
    queue.FreeTensor(queue.DeQue<int32_t>());  // here
    """,
)
twins.add(
    "a buffer was never set up",
    "queue-misuse",
    "Get comes before InitBuffer",
    """
    TPipe pipe;
    TBuf<> buffer;
    if (repaired) pipe.InitBuffer(buffer, 32);
    buffer.Get<int32_t>();  // here
    """,
)
twins.add(
    "a pool was never set up",
    "queue-misuse",
    "this TPipe was destroyed, or InitBufPool was never called for this pool",
    """
    TPipe pipe;
    TBufPool<TPosition::VECCALC> pool;
    TBuf<> buffer;
    if (repaired) pipe.InitBufPool(pool, 64);
    pool.InitBuffer(buffer, 32);  // here
    """,
)
twins.add(
    "a tensor outlives a reset",
    "queue-misuse",
    "Duplicate uses dst after its TPipe or pool was reset",
    """
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 256);
    Tile tile = buffer.Get<int32_t>();
    if (!repaired) pipe.Reset();
    Duplicate(tile, 1, 64);  // here
    """,
)
twins.add(
    "there are two pipes",
    "queue-misuse",
    "a core can have one TPipe at a time, and this is a second",
    """
    TPipe first;
    if (repaired) first.Destroy();
    TPipe second;  // here
    """,
)

twins.add(
    "atomic mode is left on",
    "leftover-mode",
    "atomic mode is still on when the kernel ends",
    "SetAtomicAdd<float>();  // here\nif (repaired) SetAtomicNone();",
)
twins.add(
    "counter mode is left on",
    "leftover-mode",
    "the mask is still in counter mode when the kernel ends",
    "SetMaskCount();  // here\nSetVectorMask<int32_t>(0, 5);\nif (repaired) SetMaskNorm();",
)
twins.add(
    "a mask is left set",
    "leftover-mode",
    "this mask is still set when the kernel ends",
    "SetVectorMask<int32_t>(5);  // here\nif (repaired) ResetMask();",
)
twins.add("the kernel traps", "trap", "no room", 'if (!repaired) printf("no room\\n"), Trap();  // here')
twins.add(
    "a raw pointer is null",
    "crash",
    "the kernel touched address (nil), which is not mapped for that",
    "*static_cast<volatile int32_t*>(x.GetValue(0) + repaired ? w.GetPhyAddr(0) : nullptr) = 1;  // here",
)

waste = Twins("waste")
waste.add(
    "a tile is overwritten unread",
    "unused",
    "Adds overwrites bytes that nothing has read since Duplicate wrote them",
    """
    Duplicate(At(0), 1, 64);
    if (repaired) At(0).GetValue(0);
    Adds(At(0), Filled(1, 2), 1, 64);  // here
    """,
)
waste.add(
    "nothing is left of a fill",
    "unused",
    "Adds overwrites bytes that nothing has read since Duplicate wrote them",
    """
    Duplicate(At(0), 0, 64);
    Adds(At(0), Filled(1, 2), 1, repaired ? 40 : 64);  // here
    for (int i = 40; repaired && i < 64; ++i) At(0).SetValue(i, 1);
    """,
)
WORKSPACE = waste.snippets.kernel("if (p[0]) w.SetValue(p[1], 1);", w="int32_t")


@twins.each()
def test_the_fault_is_found_and_its_repair_passes(run, twin):
    twin.verify(run)


@pytest.mark.parametrize("twin", [PAST_A_TENSOR, MISALIGNED], ids=["bounds", "alignment"])
def test_bounds_and_alignment_are_checked_without_the_optional_checks(run, twin):
    assert [found.kind for found in twin.findings(run, check=False)] == [twin.kind]


def test_a_container_may_stay_partly_unwritten(run):
    assert HOLE.launch(run, False, whole=[]).tolist() == [1] * 248 + [POISON] * 8


def test_a_hole_in_the_callers_output_is_found(run):
    (found,) = HOLE.findings(run, undefined=[])
    assert found.message == HOLE.message


@waste.each()
def test_waste_is_a_finding_only_when_strict(run, twin, monkeypatch):
    twin.launch(run, False)
    monkeypatch.setenv("OPKILN_STRICT", "1")
    twin.verify(run)


def test_an_unused_workspace_is_waste(run, findings, monkeypatch):
    monkeypatch.setenv("OPKILN_STRICT", "1")
    reserved = (16 << 20) // 4
    given = {"w": np.full(reserved + 16, POISON), "undefined": ["w"], "workspace": 0}
    (found,) = findings(WORKSPACE, p=[False, 0], **given)
    assert (found.kind, found.message) == (
        "unused",
        "tiling asks for 64 bytes of workspace besides the system's, and the kernel writes none of them",
    )
    assert f"void {WORKSPACE.name}(" in linecache.getline(found.file, found.line)
    run(WORKSPACE, p=[True, reserved], **given)
