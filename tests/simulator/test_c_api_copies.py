"""The C API's copies to and from the unified buffer, and its synchronisation."""

import ml_dtypes
import numpy as np
import pytest
from snippets import Snippets, on_950

S = Snippets("c_api_copies", '#include "c_api/asc_simd.h"')
SOURCE = np.arange(1, 257, dtype=np.int32)

# Each statement goes between the global `in` and `out`, and `ub`, which starts as zeros. p[0] chooses one.
LOADS = {
    "size": ("asc_copy_gm2ub(ub, in, 64)", None, [(0, 0, 16)]),
    "exact size": ("asc_copy_gm2ub_align(ub, in + 1, 32)", None, [(0, 1, 8)]),
    "bursts": ("asc_copy_gm2ub(ub, in, 2, 1, 2, 1)", "asc_copy_gm2ub(ub, in, 2, 32, 96, 64)", [(0, 0, 8), (16, 24, 8)]),
    "padded": (
        "asc_set_copy_pad_val(200); asc_copy_gm2ub_align(ub, in, 2, 12, 1, 2, 8, 1)",
        "asc_set_copy_pad_val(200); asc_copy_gm2ub_align(ub, in, 2, 12, 1, 2, true, 0, 20, 64)",
        [(1, 0, 3), (17, 5, 3), *((row + at, 199, 1) for row in (0, 16) for at in (0, 4, 5, 6, 7))],
    ),
    "within": (
        "asc_copy_gm2ub_sync(ub + 32, in, 128); asc_copy_ub2ub_sync(ub, ub + 32, 2, 1, 2, 1);"
        " asc_copy_ub2ub(ub + 8, ub + 40, 32)",
        None,
        [(32, 0, 32), (0, 0, 16), (16, 24, 8)],
    ),
}
LOADS_950 = {
    "compact": (
        "asc_copy_gm2ub_align(ub, in, 4, 8, 0, 0, false, asc_load_l2_cache_mode::NOTALLOC_KEEP, 20, 8)",
        [(2 * i, 5 * i, 2) for i in range(4)],
    ),
    "first element": (
        "asc_set_copy_pad_val(7); asc_copy_gm2ub_align(ub, in + 2, 1, 28, 0, 0, false, 0, 0, 0)",
        [(0, 2, 7), (7, 2, 1)],
    ),
    "one source": ("asc_copy_gm2ub(ub, in, 2, 32, 0, 32)", [(0, 0, 8), (8, 0, 8)]),
    "loops": (
        "asc_set_gm2ub_loop1_stride(64, 32); asc_set_gm2ub_loop_size(2, 2); asc_set_gm2ub_loop2_stride(400, 128);"
        " asc_copy_gm2ub_align(ub, in, 32); asc_set_gm2ub_loop_size(1, 1)",
        [(0, 0, 8), (8, 16, 8), (32, 100, 8), (40, 116, 8)],
    ),
}
STORES = {
    "size": ("asc_copy_ub2gm(out, ub, 72)", "asc_copy_ub2gm(out, ub, 64)", [(0, 0, 16)]),
    "exact size": ("asc_copy_ub2gm_align(out + 1, ub, 12)", None, [(1, 0, 3)]),
    "bursts": (
        "asc_copy_ub2gm(out, ub, 2, 1, 2, 1)",
        "asc_copy_ub2gm(out, ub, 2, 32, 64, 96)",
        [(0, 0, 8), (16, 24, 8)],
    ),
    "short": (
        "asc_copy_ub2gm_align(out, ub, 2, 12, 0, 0, 1, 8)",
        "asc_copy_ub2gm_align(out, ub, 2, 12, 0, 20, 64)",
        [(0, 0, 3), (5, 16, 3)],
    ),
}
STORES_950 = {
    "odd size": ("asc_copy_ub2gm(out, ub, 72)", [(0, 0, 18)]),
    "compact": (
        "asc_copy_ub2gm_align(out, ub, 2, 12, asc_store_l2_cache_mode::NOTALLOC_CLEAN, 20, 12)",
        [(0, 0, 3), (5, 3, 3)],
    ),
    "one source": ("asc_copy_ub2gm(out, ub, 2, 32, 64, 0)", [(0, 0, 8), (16, 0, 8)]),
    "loops": (
        "asc_set_ub2gm_loop_size(2, 2); asc_set_ub2gm_loop1_stride(32, 12); asc_set_ub2gm_loop2_stride(128, 100);"
        " asc_copy_ub2gm_align(out, ub, 4); asc_set_ub2gm_loop_size(1, 1)",
        [(0, 0, 1), (3, 8, 1), (25, 32, 1), (28, 40, 1)],
    ),
}


class Copies:
    """A case has its statements for the older SoCs and for ascend950, and the runs (to, from, count) that move."""

    def __init__(self, before, common, newer, after):
        self.cases = {**common, **{name: ("", *case) for name, case in newer.items()}}
        older_text, newer_text = (
            "\n".join(
                f"case {index}: {case[side] or case[0]}; break;" for index, case in enumerate(self.cases.values())
            )
            for side in (0, 1)
        )
        self.snippet = S.kernel(
            f"int32_t *in = source.GetPhyAddr(0), *out = result.GetPhyAddr(0);\n__ubuf__ int32_t ub[64];\n{before};\n"
            f"switch (p[0]) {{\n#if __NPU_ARCH__ == 2201\n{older_text}\n#else\n{newer_text}\n#endif\n}}\n{after};",
            source="int32_t",
            result="int32_t",
        )
        self.runs = [(name, soc) for name in self.cases for soc in ("ascend950", "ascend910b")[: 1 + (name in common)]]

    def check(self, run, name):
        found, expected = np.zeros((2, 64), np.int32)
        run(self.snippet, [list(self.cases).index(name)], source=SOURCE.copy(), result=found)
        for to, start, count in self.cases[name][2]:
            expected[to : to + count] = SOURCE[start : start + count]
        np.testing.assert_array_equal(found, expected)


LOAD = Copies("for (auto& each : ub) each = 0", LOADS, LOADS_950, "asc_sync(); asc_copy_ub2gm(out, ub, 256)")
STORE = Copies("asc_copy_gm2ub_sync(ub, in, 256)", STORES, STORES_950, "")


@pytest.mark.parametrize(("name", "soc"), LOAD.runs)
def test_loads(run, name):
    LOAD.check(run, name)


@pytest.mark.parametrize(("name", "soc"), STORE.runs)
def test_stores(run, name):
    STORE.check(run, name)


ORDERED = S.kernel(
    """
    asc_init();
    auto* ub = (__ubuf__ int32_t*)asc_get_phy_buf_addr(64);
    const auto lock = [&](pipe_t pipe, bool locks) {
    #if __NPU_ARCH__ == 3510
        if (p[0] == 6) locks ? asc_lock(pipe, 3) : asc_unlock(pipe, 3);
    #endif
    };
    lock(PIPE_MTE2, true);
    asc_copy_gm2ub(ub, source.GetPhyAddr(8 * asc_get_block_idx()), 32);
    lock(PIPE_MTE2, false);
    if (p[0] == 1) asc_sync_notify(PIPE_MTE2, PIPE_MTE3, EVENT_ID1), asc_sync_wait(PIPE_MTE2, PIPE_MTE3, EVENT_ID1);
    if (p[0] == 2) asc_sync_pipe(PIPE_ALL);
    if (p[0] == 3) asc_sync_vec();
    if (p[0] == 4) asc_sync_mte2(0);
    if (p[0] == 5) asc_sync_mte3(0);
    lock(PIPE_MTE3, true);
    asc_copy_ub2gm(result.GetPhyAddr(8 * (asc_get_block_num() - 1 - asc_get_block_idx())), ub, 32);
    lock(PIPE_MTE3, false);
    """,
    source="int32_t",
    result="int32_t",
)


def test_each_way_of_waiting_orders_two_pipes(run, soc):
    for way in (1, 2, 3, 4, 6)[: 4 + (soc == "ascend950")]:
        result = np.zeros(16, np.int32)
        run(ORDERED, [way], source=SOURCE.copy(), result=result, blocks=2)
        np.testing.assert_array_equal(result, np.roll(SOURCE[:16], 8))


@pytest.mark.parametrize("way", [0, 5])
def test_without_the_right_wait_there_is_a_race_at_the_call(findings, way):
    (finding,) = findings(ORDERED, p=[way], source=SOURCE.copy(), result=np.zeros(16, np.int32))
    assert (finding.kind, finding.line) == ("race", ORDERED.line_of("asc_copy_ub2gm"))


ATOMIC_TYPES = {"int8": "i1", "int16": "i2", "int": "i4", "bfloat": ml_dtypes.bfloat16, "float16": "f2", "float": "f4"}
ATOMICS = [(name, suffix) for name in ("add", "max", "min") for suffix in ATOMIC_TYPES]
ATOMIC = S.kernel(
    "__ubuf__ uint8_t ub[64];\nasc_copy_gm2ub_sync(ub, source.GetPhyAddr(), 64);\n"
    + "".join(f"if (p[0] == {i}) asc_set_atomic_{name}_{suffix}();\n" for i, (name, suffix) in enumerate(ATOMICS))
    + "asc_copy_ub2gm(result.GetPhyAddr(0), ub, 64);\nasc_set_atomic_none();",
    source="uint8_t",
    result="uint8_t",
)


@pytest.mark.parametrize(("name", "suffix"), ATOMICS)
def test_atomic_stores(run, name, suffix):
    dtype = np.dtype(ATOMIC_TYPES[suffix])
    source, result = np.random.default_rng(0).integers(-50, 50, (2, 64 // dtype.itemsize)).astype(dtype)
    expected = {"add": np.add, "max": np.maximum, "min": np.minimum}[name](source, result)
    run(ATOMIC, [ATOMICS.index((name, suffix))], source=source.view("u1"), result=result.view("u1"))
    np.testing.assert_array_equal(result, expected)


# The second vector core of each block passes a value to the first, which is of this block or of the one before.
ACROSS = S.kernel(
    """
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    if ASC_IS_AIC {
        if (p[0] == 2) asc_sync_block_wait(PIPE_S, 1), asc_sync_block_arrive(PIPE_FIX, 2);
    #if __NPU_ARCH__ == 3510
        if (p[0] == 3) asc_sync_intra_wait(PIPE_S, 17), asc_sync_intra_arrive(PIPE_FIX, 2);
    #endif
        return;
    }
    __ubuf__ int32_t ub[8];
    const int64_t block = asc_get_block_idx(), from = p[0] == 0 ? (block + 1) % 2 : block;
    const bool sends = asc_get_sub_block_id() == asc_get_sub_block_num() - 1;
    if (sends) {
        asc_copy_gm2ub_sync(ub, data.GetPhyAddr(8 * block), 32);
        asc_copy_ub2gm(data.GetPhyAddr(16 + 8 * block), ub, 32);
    }
    if (p[0] == 0) asc_sync_inter_arrive(PIPE_MTE3, 1), asc_sync_inter_wait(PIPE_S, 1);
    if (p[0] == 1) asc_sync_subblock_arrive(PIPE_MTE3, 1), asc_sync_subblock_wait(PIPE_S, 1);
    if (p[0] == 2) asc_sync_block_arrive(PIPE_MTE3, 1), asc_sync_block_wait(PIPE_S, 2);
    #if __NPU_ARCH__ == 3510
    if (p[0] == 3) sends ? asc_sync_intra_arrive(PIPE_MTE3, 1) : asc_sync_intra_wait(PIPE_S, 2);
    #endif
    if (sends) return;
    asc_copy_gm2ub_sync(ub, data.GetPhyAddr(16 + 8 * from), 32);
    asc_copy_ub2gm(data.GetPhyAddr(32 + 8 * block), ub, 32);
    """,
    data="int32_t",
)


def test_flags_order_cores(run, soc):
    for way in range(3 + (soc == "ascend950")):
        data = SOURCE[:48].copy()
        run(ACROSS, [way], data=data, blocks=2)
        np.testing.assert_array_equal(data[32:], np.roll(SOURCE[:16], 8 * (way == 0)))


FLUSHED = S.kernel(
    """
    __ubuf__ int32_t ub[8];
    data.SetValue(0, 5);
    if (p[0] == 1) asc_dcci_single(data.GetPhyAddr(0));
    if (p[0] == 2) asc_dcci_entire_all();
    if (p[0] == 3) asc_dcci_entire_out();
    asc_sync_data_barrier(DSB_DDR);
    asc_copy_gm2ub(ub, data.GetPhyAddr(), 32);
    """,
    data="int32_t",
)


def test_a_flush_lets_a_copy_see_a_scalar_store(run, findings):
    for way in (1, 2, 3):
        run(FLUSHED, [way], data=SOURCE.copy())
    assert [finding.kind for finding in findings(FLUSHED, p=[0], data=SOURCE.copy())] == ["cache-line"]


REFUSALS = {
    "asc_copy_gm2ub(ub, in, 96)": "out-of-bounds: asc_copy_gm2ub writes 96 bytes of dst, which has 64 from there on",
    "asc_copy_gm2ub(in, in, 32)": (
        "out-of-bounds: this call needs a pointer into UB, and it is given one to other memory"
    ),
    "asc_copy_gm2ub(ub, in, 2, 8, 8, 16)": (
        "misaligned: the stride on chip is 16 bytes; it must be a multiple of 32, or the 8 of a burst"
    ),
    "asc_copy_gm2ub(ub, in, 2, 32, 32, 0)": (
        "race: asc_copy_gm2ub on pipe MTE2 writes bytes that asc_copy_gm2ub on pipe MTE2 writes, "
        "and nothing orders the two"
    ),
    "asc_copy_gm2ub_align(ub, in, 1, 4, 1, 0, false, 0, 0, 0)": (
        "unsupported: left and right padding are simulated only with enable_constant_pad"
    ),
    "asc_copy_gm2ub_align_sync(ub, in, 6)": (
        "misaligned: asc_copy_gm2ub_align_sync's blockLen is 6 bytes; it must be a multiple of the 4 of int32_t"
    ),
    "{ vector_int32_t lanes; asc_loadalign(lanes, ub + 1); }": (
        "misaligned: asc_loadalign's address is 4 bytes past a 32-byte boundary"
    ),
    "asc_lock(PIPE_V, 0, ASC_LOCK_NON_BLOCK)": "unsupported: ASC_LOCK_NON_BLOCK is not simulated",
}
REFUSED = S.kernel(
    "__ubuf__ int32_t ub[16];\nint32_t* in = data.GetPhyAddr(0);\n#if __NPU_ARCH__ == 3510\n"
    + "".join(f"if (p[0] == {index}) {text};\n" for index, text in enumerate(REFUSALS))
    + "#endif",
    data="int32_t",
)


@on_950
@pytest.mark.parametrize("text", REFUSALS)
def test_refusals(refusal, text):
    assert refusal(REFUSED, p=[list(REFUSALS).index(text)], data=SOURCE.copy()) == REFUSALS[text]
