"""What the checker finds in PTO kernels. Each has its fault if q[0] is 1, and is sound if it is 0."""

import numpy as np
import pytest
from tile_snippets import TileSnippets, shaped

snippets = TileSnippets("pto_checker")
LOAD = "TLOAD(A, Dense<float>(aAddress, 4, 20))"
BOTH, OLDER = ("ascend950", "ascend910b"), ("ascend910b",)
UNDEFINED = "uninitialized: this stores undefined data to bytes 0 to {} of argument 0, which has 320"

# The SoCs, the kernel, whose last line is to blame unless it leaves data undefined, and the finding.
FAULTS = [
    (
        BOTH,
        f"Event<Op::TLOAD, Op::TABS> loaded; q[0] ? void({LOAD}) : void(loaded = {LOAD});\n"
        "q[0] ? TABS(Z, A) : TABS(Z, A, loaded);",
        "race: TABS on pipe V reads bytes that TLOAD on pipe MTE2 writes, and nothing orders the two",
    ),
    (
        BOTH,
        f"{LOAD}; if (!q[0]) TSYNC<Op::TLOAD>();\n{LOAD};",
        "race: TLOAD on pipe MTE2 writes bytes that TLOAD on pipe MTE2 writes, and nothing orders the two",
    ),
    (
        BOTH,
        "Event<Op::TADD, Op::TSTORE_VEC> added; if (!q[0]) added.Record();\nTSYNC(added);",
        "deadlock: this waits for flag V_MTE3 0, which nothing has set",
    ),
    (
        BOTH,
        "Event<Op::TABS, Op::TSTORE_VEC, false, EVENT_ID3> done = TABS(Z, A); if (!q[0]) done.Wait();",
        "unpaired-event: flag V_MTE3 3 is set, and nothing waits for it",
    ),
    (BOTH, "TASSIGN(TMP, 1024 + 8 * q[0]);", "misaligned: TASSIGN puts a tile at 1032, which is not a multiple of 32"),
    (
        OLDER,
        "TASSIGN(TMP, (176 << 10) + 32 * q[0]);",
        "capacity: TASSIGN puts 16384 bytes of a Vec tile at 180256, and UB has 196608 bytes",
    ),
    (
        BOTH,
        "Vec<float> loose(4, 20); if (!q[0]) TASSIGN(loose, 0x10000);\nTABS(loose, A);",
        "out-of-bounds: TABS's dst is a tile with no memory on chip",
    ),
    (
        BOTH,
        "TINSERT(TMP, A, 12 + q[0], 0);",
        "out-of-bounds: TINSERT uses 4 x 20 elements of dst from (13, 0) on, and the tile is 16 x 256",
    ),
    (
        BOTH,
        "TSTORE(Dense<float>(zAddress + 4 * q[0], 4, 20), A);",
        "out-of-bounds: TSTORE writes bytes 4 to 324 of argument 0, which has 320",
    ),
    (
        BOTH,
        "const auto I = At<Vec<int32_t>>(0x10000, 4, 20); TEXPANDS(I, 79 + q[0]);\n"
        "MGATHER<Coalesce::Elem>(Z, Dense<float>(aAddress, 4, 20), I);",
        "out-of-bounds: MGATHER's indexes holds 80 at (0, 0); it must be 0 to 79",
    ),
    (
        BOTH,
        "const auto I = At<Vec<int32_t>>(0x10000, 4, 20); TEXPANDS(I, -q[0]);\nTGATHER(Z, A, I, TMP);",
        "out-of-bounds: TGATHER's indices holds -1 at (0, 0); it must be 0 to 4095",
    ),
    (
        BOTH,
        "A.SetValidCol(20 - q[0]);\nTABS(Z, A);",
        "out-of-range: TABS needs 4 x 20 elements of src0, whose valid region is 4 x 19",
    ),
    (
        BOTH,
        "TLOAD(A, Dense<float>(aAddress, 4 - q[0], 20));",
        "out-of-range: TLOAD's tile has 4 x 20 valid elements, and its GlobalTensor has 3 x 20",
    ),
    (
        BOTH,
        "TABS(At<Vec<float>>(0x4000 + 32 * q[0], 4, 20), A);",
        "overlap: TABS's dst partly overlaps src0",
    ),
    (
        OLDER,
        "const auto bytes = At<Vec<uint8_t>>(0, 4, 20);\nq[0] ? TADD(bytes, bytes, bytes) : TAND(bytes, bytes, bytes);",
        "unsupported: on Ascend910B this form of TADD does not take uint8_t; it takes int16_t, int32_t, half, float",
    ),
    (
        BOTH,
        "q[0] ? TADD(Z, A, At<Vec<int32_t>>(0x4000, 4, 20)) : TADD(Z, A, A);",
        "unsupported: TADD's src1 holds int32_t; it must hold float",
    ),
    (
        BOTH,
        "q[0] ? TABS(At<Nz<float, TileType::Vec>>(0x10000, 4, 20), A) : TABS(Z, A);",
        "unsupported: TABS's dst must be row-major and without boxes, or a single column",
    ),
    (OLDER, "TFMODS(q[0] ? A : Z, A, 3);", "overlap: TFMODS's dst shares memory with src0"),
    (OLDER, "TPOWS(q[0] ? A : Z, A, 3, TMP);", "overlap: TPOWS's dst shares memory with src0"),
    *(
        (
            OLDER,
            "const auto spent = At<Vec<int32_t>>(0x14000, 4, 20), other = At<Vec<int32_t>>(0x18000, 4, 20);"
            "TEXPANDS(spent, 1); TEXPANDS(other, 2);"
            f"if (q[0]) TADDDEQRELU(At<Vec<half>>(0x10000, 4, 20), {sources}, 1, TMP);"
            "TCVT(Z, spent, pto::RoundMode::CAST_RINT);",
            UNDEFINED.format(320),
        )
        for sources in ("spent, other", "other, spent")
    ),
    (OLDER, "q[0] ? TDIVS(A, 3, A) : TDIVS(A, A, 3);", "overlap: TDIVS's dst shares memory with src1"),
    (
        OLDER,
        "const auto scales = At<Column<float>>(0x14000, 4, 1); TROWMAX(scales, A, TMP);"
        "TQUANT<QuantType::INT8_SYM>(At<Vec<int8_t>>(0x10000, 4, 20), q[0] ? Z : A, scales, TMP);",
        UNDEFINED.format(320),
    ),
    (BOTH, "A.SetValidCol(20 + q[0]); TROWSUM(Z, A, TMP);", UNDEFINED.format(4)),
    (BOTH, "if (!q[0]) TEXPANDS(TMP, 1); TADD(Z, A, TMP);", UNDEFINED.format(320)),
    (OLDER, "TROWMAX(At<Column<float>>(0x10000, 4, 1), A, q[0] ? Z : TMP);", UNDEFINED.format(320)),
    (
        OLDER,
        "auto high = At<Vec<float>>(q[0] ? 184 << 10 : 0x10000, 4, 20); auto sums = At<Column<float>>(0x14000, 4, 1);"
        "TMOV(high, A); TROWSUM(sums, A, TMP); TROWEXPANDDIV(Z, A, sums); TMOV(Z, high);",
        UNDEFINED.format(80),
    ),
]
KERNELS = [snippets.vector(body, z="float", a="float") for _, body, _ in FAULTS]


@pytest.mark.parametrize(("soc", "index"), [(soc, index) for index, fault in enumerate(FAULTS) for soc in fault[0]])
def test_a_fault_and_its_repair(run, findings, index):
    snippet, (_, body, expected) = KERNELS[index], FAULTS[index]
    z, a = np.ones((2, 4, 20), np.float32)
    run(snippet, **shaped(snippet, [0], z=z, a=a.copy()))
    first = findings(snippet, **shaped(snippet, [1], z=z.copy(), a=a.copy()))[0]
    assert f"{first.kind}: {first.message}" == expected
    if first.kind != "uninitialized":
        assert first.line == 1 + len(body.splitlines())


EXCHANGE = snippets.kernel(
    """
    const auto tile = At<Vec<int32_t>>(0, 1, 8);
    const auto row = [&](GM_ADDR rows, int64_t block) { return Dense<int32_t>(rows + 64 * (block % p[1]), 1, 8); };
    if (get_block_idx() >= p[1]) return;
    TEXPANDS(tile, get_block_idx());
    Settle();
    TSTORE(row(sharedAddress, get_block_idx()), tile);
    if (p[0] != 1) Settle();
    p[1] == get_block_num() ? SYNCALL() : SYNCALL<SyncAllMode::Soft>(Dense<int32_t>(counterAddress, 1, 1), p[1]);
    Settle();
    TLOAD(tile, row(sharedAddress, get_block_idx() + 1));
    Settle();
    TSTORE(row(zAddress, get_block_idx()), tile);
    """,
    **dict.fromkeys(("z", "shared", "counter"), "int32_t"),
)


@pytest.mark.parametrize("members", [4, 3], ids=["hard", "soft"])
def test_syncall_orders_only_what_has_finished(run, findings, members):
    arrays = {name: np.zeros((members, 16), np.int32) for name in EXCHANGE.tensors}
    run(EXCHANGE, p=[0, members], blocks=4, **arrays)
    assert arrays["z"][:, 0].tolist() == [*range(1, members), 0]
    assert {finding.kind for finding in findings(EXCHANGE, p=[1, members], blocks=4, **arrays)} == {"race"}


# q: where a row of eight is stored to the table, whether that comes first, what orders the two, and if it is defined.
GATHER_AND_STORE = snippets.vector(
    """
    auto row = At<Vec<float>>(0x10000, 1, 8);
    if (q[3]) TEXPANDS(row, 1.0f);
    Settle();
    for (const int64_t step : {q[1], 1 - q[1]}) {
        if (step == 1) TSTORE(Dense<float>(tableAddress + 4 * q[0], 1, 8), row);
        if (step == 0) MGATHER<Coalesce::Elem>(Z, Dense<float>(tableAddress, 4, 20), I);
        if (q[2]) Settle();
    }
    """,
    z="float",
    i="int32_t",
    table="float",
)


@pytest.mark.parametrize("soc", ["ascend950"])
@pytest.mark.parametrize("store_first", [0, 1])
def test_a_gather_meets_only_the_elements_that_it_takes(run, findings, store_first):
    def given(at, ordered, defined):
        arrays = {"z": np.zeros((1, 4), np.float32), "table": np.zeros((4, 20), np.float32)}
        return shaped(GATHER_AND_STORE, [at, store_first, ordered, defined], i=np.int32([[70, 9, 18, 9]]), **arrays)

    run(GATHER_AND_STORE, **given(10, False, False))
    run(GATHER_AND_STORE, **given(11, True, True))
    for at, element in ((11, 18), (2, 9), (63, 70)):
        (found,) = findings(GATHER_AND_STORE, **given(at, False, True))
        assert (found.kind, found.first_byte, found.end_byte) == ("race", 4 * element, 4 * element + 4)
    if store_first:
        (found,) = findings(GATHER_AND_STORE, **given(11, True, False))
        assert (found.kind, found.first_byte, found.end_byte) == ("uninitialized", 8, 12)
