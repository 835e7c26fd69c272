"""What the checker finds in vector functions, and what it lets pass."""

import numpy as np
import pytest
from snippets import on_950
from twins import Twins

import opkiln
from opkiln.building import build_kernels
from opkiln.errors import BuildError
from opkiln.soc import resolve

twins = Twins(
    "regbase_checker",
    """
    using namespace AscendC::Reg;
    constexpr auto UPDATE = PostLiteral::POST_MODE_UPDATE;
    using Ints = RegTensor<int32_t>;
    using Indices = RegTensor<uint32_t>;

    inline MaskReg First(uint32_t count) { return UpdateMask<int32_t>(count); }
    inline int32_t* Span(uint32_t place, uint32_t count) {
        return Tile(TPosition::VECCALC, place * 256, count).GetPhyAddr();
    }

    // Fills the result, starting with the first `count` elements of a place.
    inline void Emit(const GlobalTensor<int32_t>& z, uint32_t place, uint32_t count = 64) {
        Drain();
        const Tile rest(TPosition::VECCALC, 32768, 256);
        Duplicate(rest, 0, 256);
        Drain();
        DataCopy(z, rest, 256);
        Drain();
        DataCopyPad(z, At(place), DataCopyExtParams(1, 4 * count, 0, 0, 0));
    }

    __simd_vf__ inline void Relay(int32_t* to, int32_t* from) {
        Ints value;
        MaskReg all = First(64);
        LoadAlign(value, from);
        StoreAlign(to, value, all);
    }
    """,
)
REGISTERS = "Ints a, b; Indices indices; UnalignReg held; MaskReg all = First(64), some;"


def add(name, kind, message, before, inside, after="Emit(z, 1);"):
    return twins.add(name, kind, message, f"{before}\n__VEC_SCOPE__ {{ {REGISTERS}\n{inside}\n}}\n{after}")


TILES = "int32_t *from = Filled(0, 1).GetPhyAddr(), *to = Filled(1, 2).GetPhyAddr();"
UNDEFINED = "this stores undefined data to bytes {} of argument 1, which has 1024"

add(
    "a store passes the end of its tensor",
    "out-of-bounds",
    "StoreAlign writes bytes 0 to 256 of a tensor that has 160",
    "int32_t* to = Span(1, 40);",
    "Duplicate(a, 1); some = First(repaired ? 40 : 64);\nStoreAlign(to, a, some);  // here",
    "Emit(z, 1, 40);",
)
LOOP = "for (int i = 0; i < 5 - repaired; ++i) StoreAlign<int32_t, UPDATE>(to, a, 64, all);  // here"
for use, before, inside in (
    ("has no pointer", "", LOOP),
    ("it has read", "from = second.Get<int32_t>().GetPhyAddr();", f"LoadAlign(b, from);\n{LOOP}"),
    ("it reads later", "from = second.Get<int32_t>().GetPhyAddr();", f"{LOOP}\nLoadAlign(b, from);"),
):
    add(
        f"a loop stores on into a buffer that {use}",
        "out-of-bounds",
        "StoreAlign writes bytes 1024 to 1280 of a tensor that has 1024",
        """
        TPipe pipe;
        TBuf<> first, second;
        pipe.InitBuffer(first, 1024), pipe.InitBuffer(second, 1024);
        int32_t *to = first.Get<int32_t>().GetPhyAddr(), *from;
        """
        + before,
        f"Duplicate(a, 1);\n{inside}",
    )
add(
    "a loop with a mask that has holes stores on into the next tensor",
    "out-of-bounds",
    "StoreAlign writes bytes 512 to 516 of a tensor that has 512",
    "Filled(1, 1);\nint32_t* to = Span(2, 128);\nSpan(4, 64), asc_vf_call<Relay>(Span(0, 64), Span(1, 64));",
    """
    Duplicate(a, 1); some = CreateMask<int32_t, MaskPattern::M4>();
    for (int i = 0; i < 3 - repaired; ++i) StoreAlign(to + 64 * i, a, some);  // here
    """,
)
SUM = """
for (int i = 0; i < 3; ++i) {
    some = First(i == 2 && repaired ? 0 : 64);
    LoadAlign(a, from + 64 * i);  // here
    Add<int32_t, MaskMergeMode::MERGING>(b, b, a, some);
}"""
STORE, USE = "\nStoreAlign(to, b, all);", "\nLoadAlign(a, next);"
for use, inside in (
    ("it has read", USE + SUM + STORE),
    ("it reads before the store", SUM + USE + STORE),
    ("it reads after the store", SUM + STORE + USE),
    ("it writes later", SUM + STORE + "\nStoreAlign(next, b, all);"),
):
    add(
        f"a loop loads on from a tensor that {use}",
        "out-of-bounds",
        "LoadAlign reads bytes 512 to 768 of a tensor that has 512",
        "Filled(2, 1), Filled(3, 1), Filled(4, 1);\n"
        "int32_t *from = Span(2, 128), *next = Span(4, 64), *to = Span(1, 64);",
        "Duplicate(b, 0);" + inside,
    )
twins.add(
    "a loop walks on into a tensor that is partly unwritten",
    "uninitialized",
    UNDEFINED.format("128 to 256"),
    f"""
    Filled(2, 1), Filled(3, 1), Duplicate(At(4), 1, repaired ? 64 : 32), Drain();
    int32_t *from = Span(2, 128), *to = Span(1, 64);
    Span(4, 64);
    __VEC_SCOPE__ {{
        {REGISTERS}
        for (int i = 0; i < 3; ++i) LoadAlign(a, from + 64 * i);
        StoreAlign(to, a, all);
    }}
    Duplicate(At(0), 0, 64), Drain();
    for (int i = 1; i < 4; ++i) DataCopy(z[64 * i], At(0), 64);
    DataCopy(z, At(1), 64);  // here
    """,
)
add(
    "a gathered element is past its tensor",
    "out-of-bounds",
    "Gather reads bytes 256 to 260 of a tensor that has 256",
    TILES,
    "Arange((Ints&)indices, 1); some = First(64 - repaired);\n"
    "Gather(a, from, indices, all);  // here\nStoreAlign(to, a, some);",
)
add(
    "a scattered element is past its tensor",
    "out-of-bounds",
    "Scatter writes bytes 256 to 260 of a tensor that has 256",
    TILES,
    "Arange((Ints&)indices, !repaired); Duplicate(a, 1);\nScatter(to, a, indices, all);  // here",
)
OUTSIDE = add(
    "a load is past the unified buffer",
    "out-of-bounds",
    "LoadAlign reads bytes 262144 to 262400 of UB, which has 253952",
    TILES,
    "LoadAlign(a, from + (repaired ? 0 : 65536));  // here",
)
WILD = add(
    "a pointer is to global memory",
    "out-of-bounds",
    "StoreAlign's address is not in the unified buffer",
    TILES,
    "Duplicate(a, 1);\nStoreAlign(repaired ? to : w.GetPhyAddr(0), a, all);  // here",
)
MISALIGNED = add(
    "an aligned load is not",
    "misaligned",
    "LoadAlign's address is 4 bytes past a 32-byte boundary",
    TILES,
    "LoadAlign(a, from + !repaired);  // here",
)
add(
    "a packed mask is off its boundary",
    "misaligned",
    "StoreAlign's address is 8 bytes past a 16-byte boundary",
    TILES,
    "StoreAlign<int32_t, MaskDist::DIST_PACK>(to + 2 + 2 * repaired, all);  // here",
)
add(
    "a count is more than a register",
    "out-of-range",
    "Store's count is 65; it must be 0 to 64",
    TILES,
    "Duplicate(a, 1);\nStore(to, a, 65 - repaired);  // here",
)
add(
    "two lanes scatter to one place",
    "overlap",
    "Scatter's lanes 0 and 1 have different values for index 5",
    TILES,
    "Duplicate(indices, 5);\nrepaired ? Duplicate(a, 1) : Arange(a, 0);\nScatter(to, a, indices, all);  // here",
)
add(
    "an index is undefined",
    "uninitialized",
    "Scatter's index or mask is undefined",
    TILES,
    "Duplicate(a, 1);\nif (repaired) Arange((Ints&)indices, 0);\nScatter(to, a, indices, all);  // here",
)
add(
    "an unaligned load is not prepared",
    "uninitialized",
    "LoadUnAlign takes its first 28 bytes from ureg, which does not hold them",
    TILES,
    "LoadUnAlignPre(held, from + (repaired ? 1 : 9));\nLoadUnAlign(a, held, from + 1);  // here",
)
add(
    "an unaligned store is not finished",
    "uninitialized",
    "StoreUnAlign holds back the 12 bytes past the last 32-byte boundary, and nothing stores them",
    TILES,
    "Duplicate(a, 1);\nStoreUnAlign(to, a, held, 11);  // here\nif (repaired) StoreUnAlignPost(to, held, 0);",
)
add(
    "an unaligned store jumps",
    "uninitialized",
    "StoreUnAlign holds back the 12 bytes past the last 32-byte boundary, and nothing stores them",
    TILES,
    "Duplicate(a, 1);\nStoreUnAlign(to, a, held, 11);  // here\n"
    "to += !repaired;\nStoreUnAlign(to, a, held, 3); StoreUnAlignPost(to, held, 0);",
)
add(
    "two squeezes count before one store",
    "unpaired-event",
    "Squeeze counts into AR a second time, with no StoreUnAlign between",
    TILES,
    """
    Duplicate(a, 1); some = First(8);
    Squeeze<int32_t, Reg::GatherMaskMode::STORE_REG>(b, a, some);
    if (repaired) StoreUnAlign(to, b, held);
    Squeeze<int32_t, Reg::GatherMaskMode::STORE_REG>(b, a, some);  // here
    StoreUnAlign(to, b, held); StoreUnAlignPost(to, held);
    """,
)
NO_BARRIER = "{} reads bytes that {} writes in the same vector function, and nothing orders the two"
BARRIER = add(
    "a load follows a store with no barrier",
    "race",
    NO_BARRIER.format("LoadAlign", "StoreAlign"),
    "int32_t *between = Span(2, 256), *to = Span(1, 64);",
    """
    Duplicate(a, 1);
    for (int i = 0; i < 4; ++i) StoreAlign(between + 64 * i, a, all);  // store
    LocalMemBar<MemType::VEC_LOAD, MemType::VEC_STORE>();
    if (repaired) LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();
    LoadAlign(b, between + 192);  // here
    StoreAlign(to, b, all);
    """,
)
add(
    "a running total is reloaded into another register",
    "race",
    NO_BARRIER.format("LoadAlign", "StoreAlign"),
    TILES,
    """
    for (int i = 0; i < 3; ++i) {
        Ints& sum = repaired ? a : b;
        LoadAlign(a, to);  // here
        Adds(sum, a, 1, all);
        StoreAlign(to, sum, all);
    }
    """,
)
add(
    "a gather follows a scatter",
    "race",
    NO_BARRIER.format("Gather", "Scatter"),
    TILES,
    """
    Arange((Ints&)indices, 0); Duplicate(a, 1);
    Scatter(from, a, indices, all);
    if (repaired) LocalMemBar<MemType::VEC_ALL, MemType::VEC_ALL>();
    Gather(b, from, indices, all);  // here
    StoreAlign(to, b, all);
    """,
)
add(
    "a load does not wait for the copy",
    "race",
    "LoadAlign on pipe V reads bytes that DataCopy on pipe MTE2 writes, and nothing orders the two",
    TILES + "\nDataCopy(At(0), x, 64);\nif (repaired) Order<HardEvent::MTE2_V>();",
    "LoadAlign(a, from);  // here",
)
# Each touches element 32 of place 3 and earlier ones, but not the block before it.
for name, call, code in (
    ("a gather", "Gather", "Gather(a, tile, indices, some)"),
    ("a scatter", "Scatter", "Scatter(tile, b, indices, some)"),
    ("a load by blocks", "LoadAlign", "LoadAlign<int32_t, DataCopyMode::DATA_BLOCK_COPY>(a, tile, 2, all)"),
    ("a store by blocks", "StoreAlign", "StoreAlign<int32_t, DataCopyMode::DATA_BLOCK_COPY>(tile, b, 2, all)"),
    (
        "a masked store",
        "StoreAlign",
        "MaskReg two; Compares(two, indices, 16 * 24, all); some = First(1); Or(two, two, some, all); "
        "StoreAlign(tile + 72, b, two)",
    ),
):
    verb = "reads" if call in ("Gather", "LoadAlign") else "writes"
    add(
        f"a copy goes to one of the pieces of {name}",
        "race",
        f"{call} on pipe V {verb} bytes that DataCopy on pipe MTE2 writes, and nothing orders the two",
        "Filled(1, 1), Filled(2, 1), Filled(3, 1), Filled(4, 1);\nint32_t* tile = Span(2, 192);\n"
        "DataCopy(At(3)[repaired ? 24 : 32], x, 8);",
        f"Arange((Ints&)indices, 0); Muls(indices, indices, 16, all); Duplicate(b, 1); some = First(8);\n"
        f"{code};  // here",
    )
twins.add(
    "the copy does not wait for a function that is called directly",
    "race",
    "DataCopy on pipe MTE3 reads bytes that StoreAlign on pipe V writes, and nothing orders the two",
    f"""
    {TILES}
    Relay(to, from);
    if (repaired) Order<HardEvent::V_MTE3>();
    DataCopy(w, At(1), 64);  // here
    Emit(z, 1);
    """,
)
add(
    "the next copy overwrites what a loop has read",
    "race",
    "DataCopy on pipe MTE2 writes bytes that LoadAlign on pipe V reads, and nothing orders the two",
    "Filled(2, 1), Filled(3, 1), Filled(4, 1), Filled(1, 1);\nint32_t* from = Span(2, 192);",
    "for (int i = 0; i < 3; ++i) LoadAlign(a, from + 64 * i);",
    "if (repaired) Order<HardEvent::V_MTE2>();\nDataCopy(At(3), x, 64);  // here\nEmit(z, 1);",
)
add(
    "a pointer outlives its tensor",
    "queue-misuse",
    "StoreAlign uses dstAddr after FreeTensor",
    """
    TPipe pipe;
    TQue<TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, 256);
    Tile tile = queue.AllocTensor<int32_t>();
    int32_t* to = tile.GetPhyAddr();
    if (!repaired) queue.FreeTensor(tile);
    """,
    "Duplicate(a, 1);\nStoreAlign(to, a, all);  // here",
    "if (repaired) queue.FreeTensor(tile);\nFilled(1, 1), Emit(z, 1);",
)

OUT = "Filled(0, 0), Emit(z, 0), Drain();\nDataCopy(z, At(1), 64);  // here"
add(
    "a sum starts from an unset register",
    "uninitialized",
    UNDEFINED.format("0 to 256"),
    TILES,
    "if (repaired) Duplicate(b, 0);\nLoadAlign(a, from); Add(b, b, a, all); StoreAlign(to, b, all);",
    OUT,
)
add(
    "lanes that were read past the data are summed",
    "uninitialized",
    UNDEFINED.format("0 to 4"),
    "DataCopy(At(0), x, 40), Drain();\nint32_t *from = At(0).GetPhyAddr(), *to = At(1).GetPhyAddr();",
    "LoadAlign(a, from); some = First(repaired ? 40 : 41); Reduce(b, a, some); StoreAlign(to, b, all);",
    OUT,
)
add(
    "a store leaves part of the result out",
    "uninitialized",
    UNDEFINED.format("252 to 256"),
    "int32_t* to = At(1).GetPhyAddr();",
    "Duplicate(a, 1); some = First(63); StoreAlign(to, a, some);",
    "if (repaired) to[63] = 5;\n" + OUT,
)
for reader, code in {
    "a register": "asc_vf_call<Relay>(At(1).GetPhyAddr(), tile.GetPhyAddr());",
    "a call on tensors": "Adds(At(1), tile, 1, 64);",
}.items():
    twins.add(
        f"a buffer's last contents reach {reader}",
        "uninitialized",
        UNDEFINED.format("128 to 256"),
        f"""
        TPipe pipe;
        TQue<TPosition::VECIN, 1> queue;
        pipe.InitBuffer(queue, 1, 256);
        for (const int count : {{64, repaired ? 64 : 32}}) {{
            Tile tile = queue.AllocTensor<int32_t>();
            DataCopy(tile, x, count), Drain();
            {code}
            queue.FreeTensor(tile), Drain();
        }}
        """
        + OUT,
    )

# Each leaves x[:64] in the result.
HARMLESS = {
    "a tail is read into the half that is being copied": """
        int32_t *halves = Span(2, 80), *to = Span(1, 64);
        DataCopy(At(1), x, 64), DataCopy(At(2), x, 40), Drain();
        DataCopy(Tile(TPosition::VECCALC, 512 + 160, 40), x, 40);
        __VEC_SCOPE__ { Ints a; MaskReg some = First(40); LoadAlign(a, halves); StoreAlign(to, a, some); }
    """,
    "a row is read on into one that was just stored": """
        int32_t* rows = Span(1, 64);
        DataCopy(At(1), x, 64), Drain();
        __VEC_SCOPE__ {
            Ints a, b;
            MaskReg some = First(32);
            for (const int row : {32, 0})
                LoadAlign(a, rows + row), Adds(b, a, 0, some), StoreAlign(rows + row, b, some);
        }
    """,
    "functions follow each other": """
        int32_t *from = Span(0, 64), *between = Span(2, 64), *other = Span(3, 64), *to = Span(1, 64);
        DataCopy(At(0), x, 64), Drain();
        asc_vf_call<Relay>(between, from);
        Relay(other, between);
        [&]() __attribute__((noinline)) { Ints unused[2]; Relay(to, other); }();
    """,
    "one line serves neighbouring tensors": """
        int32_t* tiles[] = {Span(0, 64), Span(1, 64), Span(2, 64), Span(3, 64)};
        __VEC_SCOPE__ {
            Ints a;
            MaskReg all = First(64);
            Arange(a, 0);
            for (int32_t* each : tiles) StoreAlign(each, a, all);
        }
    """,
    "one loop walks through neighbouring tensors": """
        int32_t* tiles[] = {Span(2, 128), Span(4, 128), Span(6, 192)};
        int32_t* to = Span(1, 64);
        __VEC_SCOPE__ {
            Ints a, b;
            MaskReg all = First(64);
            Arange(a, 0);
            for (int32_t* each : tiles) for (int i = 0; i < 2; ++i) StoreAlign(each + 64 * i, a, all);
            LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();
            for (int32_t* each : tiles) for (int i = 0; i < 2; ++i) LoadAlign(b, each + 64 * i);
            StoreAlign(to, b, all);
        }
    """,
    "a loop walks on to indices, and another function starts there": """
        DataCopy(At(0), x, 64), DataCopy(At(4), x, 64), Drain();
        for (int round = 0; round < 2; ++round) {
            int32_t *table = Span(0, 64), *from = Span(2, 128), *between = Span(6, 64), *to = Span(1, 64);
            Span(4, 64), Filled(1, -1), Filled(2, 0), Filled(3, 0);
            __VEC_SCOPE__ {
                Ints a, indices;
                MaskReg all = First(64);
                for (int i = 0; i < 3; ++i) LoadAlign(indices, from + 64 * i);
                Gather(a, table, (Indices&)indices, all);
                Scatter(to, a, (Indices&)indices, all);
            }
            asc_vf_call<Relay>(between, Span(4, 64));
        }
    """,
    "a loop with a mask that has holes walks through neighbouring tensors": """
        DataCopy(At(1), x, 64);
        int32_t* tiles[] = {Span(2, 128), Span(4, 128)};
        __VEC_SCOPE__ {
            Ints a;
            MaskReg some = CreateMask<int32_t, MaskPattern::M4>();
            Arange(a, 0);
            for (int32_t* each : tiles) for (int i = 0; i < 2; ++i) StoreAlign(each + 64 * i, a, some);
        }
    """,
    "the scalar unit completes a buffer that is used again": """
        TPipe pipe;
        TQue<TPosition::VECIN, 1> queue;
        pipe.InitBuffer(queue, 1, 256);
        for (int round = 0; round < 2; ++round) {
            Tile tile = queue.AllocTensor<int32_t>();
            DataCopy(tile, x, 32), Drain();
            for (int i = 32; i < 64; ++i) tile.GetPhyAddr()[i] = i;
            asc_vf_call<Relay>(At(1).GetPhyAddr(), tile.GetPhyAddr());
            queue.FreeTensor(tile), Drain();
        }
    """,
    "the scalar unit fills the source through its pointer": """
        int32_t* from = Span(0, 64);
        for (int i = 0; i < 64; ++i) from[i] = i;
        asc_vf_call<Relay>(Span(1, 64), Span(0, 64));
    """,
}
HARMLESS_KERNELS = {
    name: twins.snippets.kernel(body + "Emit(z, 1);", x="int32_t", z="int32_t") for name, body in HARMLESS.items()
}
REPEATED = twins.snippets.kernel(
    """
    int32_t* tile = Filled(0, 1).GetPhyAddr();
    __VEC_SCOPE__ {
        Ints a;
        MaskReg all = First(64);
        LoadAlign(a, tile);
        for (int i = 0; i < p[0]; ++i) Adds(a, a, 1, all);
        StoreAlign(tile, a, all);
    }
    """
)


# Stores to some of 256 undefined elements. Then it copies the one at `p[1]` out, or its block with no order.
PIECES = twins.snippets.kernel(
    """
    const Tile places(TPosition::VECCALC, 0, 64), tile(TPosition::VECCALC, 1024, 256);
    DataCopy(places, x, 64);
    Drain();
    int32_t *from = places.GetPhyAddr(), *to = tile.GetPhyAddr();
    __VEC_SCOPE__ {
        Ints a, chosen;
        MaskReg all = First(64), some;
        LoadAlign(chosen, from), Duplicate(a, 1), Compares<int32_t, CMPMODE::LT>(some, chosen, 128, all);
        if (p[0] == 0) Scatter(to, a, (Indices&)chosen, some);
        if (p[0] == 1) StoreAlign(to + 64, a, some);
        if (p[0] == 2) StoreAlign<int32_t, DataCopyMode::DATA_BLOCK_COPY>(to + 8, a, 3, all);
    }
    if (p[2] == 0) Drain(), z.SetValue(0, tile.GetValue(p[1]));
    if (p[2] == 1) DataCopy(tile[p[1] / 8 * 8], x, 8);
    """,
    x="int32_t",
    z="int32_t",
)


@on_950
@pytest.mark.parametrize("store", range(3), ids=["scatter", "masked", "by blocks"])
@pytest.mark.parametrize("evenly", [False, True])
def test_a_store_in_pieces_defines_and_races_on_exactly_those(run, findings, store, evenly):
    places = np.arange(64) % 2 * 128 + np.arange(64) * 2 if evenly else np.random.default_rng(0).permutation(256)[:64]
    by_blocks = np.arange(8, 200).reshape(8, 24)[:, :8]
    stored = [places[places < 128], 64 + np.flatnonzero(places < 128), by_blocks][store]
    arrays = {"x": places.astype(np.int32), "z": np.zeros(1, np.int32)}
    for at in range(256):
        for copies, kind, is_fault in ((0, "uninitialized", at not in stored), (1, "race", at // 8 in stored // 8)):
            if is_fault:
                assert [found.kind for found in findings(PIECES, p=[store, at, copies], **arrays)] == [kind]
            else:
                run(PIECES, [store, at, copies], **arrays)


@on_950
@twins.each()
def test_findings(run, twin):
    twin.verify(run)


@on_950
@pytest.mark.parametrize("twin", [OUTSIDE, WILD, MISALIGNED], ids=["outside", "wild", "misaligned"])
def test_some_findings_need_no_checks(run, twin):
    assert [finding.message for finding in twin.findings(run, check=False)] == [twin.message]


@on_950
def test_a_missing_barrier_names_the_store_and_the_bytes(run):
    (found,) = BARRIER.findings(run)
    assert (found.related, found.related_line) == ("StoreAlign writes", BARRIER.snippet.line_of("// store"))
    assert (found.buffer, found.first_byte, found.end_byte) == ("UB", 1280, 1536)
    assert found.cure == "put a LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD> between the two"


@on_950
@pytest.mark.parametrize("name", HARMLESS)
def test_no_false_alarm(run, name):
    x, z = np.arange(256, dtype=np.int32), np.zeros(256, np.int32)
    run(HARMLESS_KERNELS[name], x=x, z=z, results=["z"], undefined=["z"])
    np.testing.assert_array_equal(z[:64], x[:64])


@on_950
@pytest.mark.parametrize("check", [False, True])
def test_a_profile_has_a_function_as_one_instruction_that_grows_with_its_work(run, check):
    times = []
    for operations in (100, 200, 400):
        with opkiln.Profile() as recorded:
            run(REPEATED, [operations], check=check)
        (function,) = (each for each in recorded.launches[0].lines if each.instruction == "vector function")
        assert (function.line, function.count) == (REPEATED.line_of("__VEC_SCOPE__"), 1)
        times.append(function.estimated_us)
    assert times[2] - times[1] == pytest.approx(2 * (times[1] - times[0]))
    assert times[1] > times[0]


EXP = "RegTensor<int32_t> b; Exp(b, b, mask)"
ON_A_PAIR = {
    "LoadAlign by blocks": "LoadAlign<T, DataCopyMode::DATA_BLOCK_COPY>(a, x, 1, mask)",
    "StoreAlign by blocks": "StoreAlign<T, DataCopyMode::DATA_BLOCK_COPY>(x, a, 1, mask)",
    "LoadUnAlign without a step": "LoadUnAlign(a, held, x)",
    "StoreUnAlign with an AddrReg": "StoreUnAlign(x, a, held, at)",
}


@pytest.mark.parametrize(
    ("soc", "call", "error"),
    [
        ("ascend910b", EXP, "RegBase needs ascend950; guard it with #if __NPU_ARCH__ == 3510, or build for that SoC"),
        ("ascend950", EXP, "Exp takes only registers of these types: (half, float)"),
        *(("ascend950", call, f"{form} takes only RegTraitNumOne") for form, call in ON_A_PAIR.items()),
    ],
)
def test_what_a_soc_lacks_does_not_compile(build_dir, tmp_path, soc, call, error):
    source = tmp_path / "lacking.cpp"
    names = "using T = int64_t; T* x{}; RegTensor<T, RegTraitNumTwo> a; MaskReg mask; UnalignReg held; AddrReg at;"
    source.write_text(f"void lacking(GM_ADDR) {{ __VEC_SCOPE__ {{ using namespace AscendC::Reg; {names} {call}; }} }}")
    with pytest.raises(BuildError) as failure:
        build_kernels(source, ["lacking"], resolve(soc), build_dir)
    assert error in next(line for line in str(failure.value).splitlines() if "error" in line)
