"""The calls that look at the core itself, scalar helpers, and what a kernel keeps outside its arguments."""

import ml_dtypes
import numpy as np
import pytest
from snippets import Snippets, if_910b, if_950, on_910b, on_950, switch

kernels = Snippets(
    "system_calls",
    """
    #include <cassert>

    constexpr __gm__ int32_t kPrimes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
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


scalars = kernels.kernel(
    """
    static_assert(Std::is_floating_point<const half>::value && Std::is_same_v<Std::add_pointer_t<int>, int*>);
    static_assert(Std::is_tuple_v<Shape<int>> && Std::is_one_of_v<int, float, int> && Std::ceil_align(33, 32) == 64);
    const complex64 real = 4, both(1, 2);
    uint16_t type, operation;
    SetStoreAtomicConfig<AtomicDtype::ATOMIC_S32, AtomicOp::ATOMIC_SUM>();
    GetStoreAtomicConfig(type, operation);
    const bool listed = TILING_KEY_LIST(7, 0);
    ASSERT(p[0] != 0);
    WaitPreTaskEnd(), ICachePreLoad(2), DataCachePreload(GlobalTensor<uint64_t>(), 0), MetricsProfStart();
    TRACE_START(1), PrintTimeStamp(1), TRACE_STOP(1), MetricsProfStop(), SetNextTaskStart();
    printf("%d %d %f %d %f %f ", Std::sqrt(p[0]), Std::abs(-p[0]), Std::min(2.5f, -1.0f), max(p[0], 3),
           abs(-0.5f), sqrt(2.25f));
    printf("%f %f %d %d", real.real + real.imag, both.imag, type, listed);
    """
)


def test_scalar_helpers(run, refusal):
    n = 3037000499**2 - 1
    expected = f"3037000498 {n} -1.000000 {n} 0.500000 1.500000 4.000000 2.000000 4 1"
    assert run(scalars, [n]) == expected
    assert refusal(scalars, p=[0]) == "trap: assertion `p[0] != 0` failed"


LIMITS = ("Max", "Lowest", "Min", "Infinity", "NegativeInfinity", "DeNormMin", "QuietNaN", "SignalingNaN")
limits = kernels.on_chip(
    if_950(
        "\n".join(
            [
                *(f"NumericLimits<half>::{name}(h[{16 * i}], 16);" for i, name in enumerate(LIMITS)),
                *(f"b.SetValue({i}, NumericLimits<bfloat16_t>::{name}());" for i, name in enumerate(LIMITS)),
                *(f"f.SetValue({i}, NumericLimits<float>::{name}());" for i, name in enumerate(LIMITS)),
                *(
                    f'printf("%d %d ", NumericLimits<int8_t>::{n}(), NumericLimits<uint32_t>::{n}());'
                    for n in LIMITS[:3]
                ),
                'printf("%f %f", Cast(fp8_e4m3fn_t(17.5f)), static_cast<float>(fp8_e8m0_t(0.25f)));',
            ]
        )
    ),
    h="half",
    b="bfloat16_t",
    f="float",
)


@on_950
def test_numeric_limits(run):
    arrays = {"h": np.zeros(128, np.float16), "b": np.zeros(8, ml_dtypes.bfloat16), "f": np.zeros(8, np.float32)}
    assert run(limits, **arrays) == "127 4294967295 -128 0 -128 0 18.000000 0.250000"
    for found in (arrays["h"][15::16].copy(), arrays["b"], arrays["f"]):
        info = ml_dtypes.finfo(found.dtype)
        assert list(found[:6]) == [info.max, info.min, info.smallest_normal, np.inf, -np.inf, info.smallest_subnormal]
        words = found.view(f"u{found.itemsize}")
        assert list(words[6:] - words[3]) == [2 ** (info.nmant - 1), 2 ** (info.nmant - 2)]
