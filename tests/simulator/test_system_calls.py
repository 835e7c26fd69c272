"""The calls that look at the core itself, and what a kernel keeps outside its arguments."""

import numpy as np
import pytest
from numerics import blank, hifloat8_values, hybrid_rounded
from snippets import Snippets, if_910b, if_950, on_910b, on_950, switch

kernels = Snippets(
    "system_calls",
    """
    #include <cassert>

    constexpr __gm__ int32_t kPrimes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

    #if __NPU_ARCH__ == 3510
    template <typename T>
    struct Sorter {
        void Descend(const LocalTensor<float>& y, const LocalTensor<float>& x);
        static constexpr SortConfig kOrder = {SortType::RADIX_SORT, true};
    };
    template <typename T>
    void Sorter<T>::Descend(const LocalTensor<float>& y, const LocalTensor<float>& x) {
        Sort<float, false, kOrder>(y, x, 8);
    }
    #endif
    """,
)


identity = kernels.kernel("""
    uint32_t version;
    GetArchVersion(version);
    printf("%x %d", version, GetProgramCounter());
""")


def test_the_version_and_the_program_counter(run, soc):
    assert run(identity) == {"ascend910b": "220 3", "ascend950": "310 3"}[soc]


late_assert = kernels.kernel('assert(p[0] == 0, "got %d", p[0]);')


def test_assert_traps_after_cassert_is_included(refusal):
    assert refusal(late_assert, p=[5]) == "trap: assertion `p[0] == 0` failed: got 5"


table = kernels.on_chip(
    """
    const auto primes = Global<int32_t>((GM_ADDR)kPrimes);
    p[0] ? DataCopy(primes, x, 8) : DataCopy(x, primes, 8);
    """,
    x="int32_t",
)


def test_a_constant_table_is_global_memory_to_read(run, refusal):
    x = np.zeros(8, np.int32)
    run(table, [0], x=x)
    assert x.tolist() == [2, 3, 5, 7, 11, 13, 17, 19]
    assert refusal(table, p=[1], x=x) == (
        "read-only: DataCopy writes to the kernel's constants, which this launch may only read"
    )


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


# In the order of CheckLocalMemoryIAParam's switches. Each touches only block p[2].
ACCESSES = {
    "GetValue reads": "x.GetValue(8 * p[2]);",
    "SetValue writes": "x.SetValue(8 * p[2], 1);",
    "Adds reads": "Adds(x, x[8 * p[2]], 1, 8);",
    "Duplicate writes": "Duplicate(x[8 * p[2]], 1, 8);",
    "DataCopy reads": "DataCopy(Global<int32_t>(xAddress), x[8 * p[2]], 8);",
    "DataCopy writes": "DataCopy(x[8 * p[2]], Global<int32_t>(xAddress), 8);",
}
guarded = kernels.on_chip(
    if_910b(
        """
        const uint32_t first = p[3] ? (uint64_t)x.GetPhyAddr() / 32 : 0;
        CheckLocalMemoryIAParam trap{3, first + 1, first + 3, p[1] == 0, p[1] == 1, p[1] == 2, p[1] == 3, p[1] == 4,
                                     p[1] == 5, true};
        CheckLocalMemoryIA(trap);
        """
        + switch("p[0]", ACCESSES.values())
        + "trap.isEnable = false; CheckLocalMemoryIA(trap);",
    ),
    x="int32_t",
)


@on_910b
@pytest.mark.parametrize(("kind", "access"), list(enumerate(ACCESSES)))
def test_a_guarded_range_traps_only_the_access_named(run, refusal, kind, access):
    x = np.zeros(40, np.int32)
    for block, from_tensor in [(2, 0), (3, 1)]:
        assert refusal(guarded, p=[kind, kind, block, from_tensor], x=x) == (
            f"trap: {access} block {block} of the unified buffer, and CheckLocalMemoryIA forbids that in blocks 2 to 3"
        )
    for watched, block in [(kind, 1), (kind, 4), *((other, 2) for other in range(6) if other != kind)]:
        run(guarded, [kind, watched, block, 0], x=x)


paired_rows = kernels.on_chip(
    "Transpose(y, x, TransposeType::TRANSPOSE_ND2NZ_WITH_INTLV, {1, 1, uint32_t(p[0]), uint32_t(p[1])});",
    y="uint8_t",
    x="uint8_t",
)


@on_950
def test_transpose_interleaves_pairs_of_rows(run, refusal):
    x = np.random.default_rng(0).integers(0, 256, (6, 64), np.uint8)
    y = blank((4, 3, 16, 2), np.uint8)
    run(paired_rows, x.shape, y=y, x=x)
    for row, column in np.ndindex(x.shape):
        assert y[column // 16, row // 2, column % 16, row % 2] == x[row, column]
    assert refusal(paired_rows, p=[3, 64], y=y, x=x) == (
        "misaligned: Transpose's axis length is 3; it must be a multiple of 2"
    )


hybrid = kernels.on_chip(
    if_950(
        """
        const auto codes = y.ReinterpretCast<hifloat8_t>();
        p[0] ? Cast(codes, x.ReinterpretCast<half>(), RoundMode::CAST_HYBRID, p[1])
             : Cast(codes, x.ReinterpretCast<float>(), RoundMode::CAST_HYBRID, p[1]);
        """,
    ),
    y="uint8_t",
    x="uint8_t",
)


@on_950
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_hybrid_rounding(run, dtype):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    rng = np.random.default_rng(0)
    floats = np.concatenate([rng.normal(size=2**16) * 2.0 ** rng.integers(-26, 18, 2**16), 2.0 ** np.arange(-32, 32)])
    for x in np.array_split(halves[np.isfinite(halves)] if dtype == np.float16 else floats.astype(dtype), 2):
        codes = np.zeros(len(x), np.uint8)
        run(hybrid, [dtype == np.float16, len(x)], y=codes, x=x.view(np.uint8))
        np.testing.assert_array_equal(hifloat8_values()[codes], hybrid_rounded(x))


two_pipes = kernels.kernel(
    """
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY)
    TPipe first;
    TBuf<> buffer;
    if (p[0]) first.InitBuffer(buffer, 32);
    for (int round = 0; round < 2; ++round) {
        TPipe member;
        member = first;
        member.InitBuffer(buffer, 32);
        printf("%d;", opkiln::sim::AddressOf(buffer.Get<uint8_t>().OpkilnRef()));
    }
    """
)


def test_a_second_pipe_runs_unchecked_while_the_first_is_unused(run, refusal):
    message = "queue-misuse: a core can have one TPipe at a time, and this is a second"
    assert run(two_pipes, [0], check=False) == "0;0;"
    assert refusal(two_pipes, p=[0]) == refusal(two_pipes, p=[1], check=False) == message


own_options = kernels.on_chip(if_950("Sorter<int>().Descend(y, x);"), y="float", x="float")


@on_950
def test_a_class_template_holds_the_options_of_a_call(run):
    y = blank(8)
    run(own_options, y=y, x=np.arange(8, dtype=np.float32))
    assert y.tolist() == [7, 6, 5, 4, 3, 2, 1, 0]
