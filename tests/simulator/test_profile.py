"""The model of the pipes, on kernels whose times can be worked out by hand from the SoC's figures."""

import json
import tracemalloc

import numpy as np
import pytest
from fractals import PRELUDE
from snippets import Snippets

import opkiln
from opkiln.profile import timeline
from opkiln.soc import resolve

SOC = resolve("ascend910b")
TIMING = SOC.architecture.timing
kernels = Snippets(
    "profile",
    PRELUDE
    + """
    #include "c_api/asc_simd.h"
    inline LocalTensor<float> Ub(uint32_t address, uint32_t bytes = 16384) {
        return In<float>(TPosition::VECCALC, address, bytes);
    }
    template <HardEvent kEvent>
    void Order(OPKILN_SITE) {
        SetFlag<kEvent>(0, site);
        WaitFlag<kEvent>(0, site);
    }
    """,
)


@pytest.fixture
def soc():
    return SOC.name


@pytest.fixture
def profile(run):
    def record(snippet, p=(), floats=4096, costs=None, **options):
        with opkiln.Profile(costs=costs) as recorded:
            run(snippet, p, x=np.zeros(floats, np.float32), **{"check": False, **options})
        return recorded

    return record


@pytest.fixture
def estimate(profile):
    return lambda *arguments, **options: profile(*arguments, **options).launches[0]


def cycles(microseconds):
    return pytest.approx(microseconds * SOC.clock_mhz, rel=1e-6)


def length(launch):
    """In cycles, without the launch's own cost."""
    return (launch.estimated_us - TIMING.launch_us) * SOC.clock_mhz


def line(launch, instruction):
    (found,) = (each for each in launch.lines if each.instruction == instruction)
    return found


def stall(launch, snippet, text):
    """The cycles that each cause costs on the line that holds `text`."""
    here = [each for each in launch.stalls if each.line == snippet.line_of(text)]
    return {each.cause: each.estimated_us * SOC.clock_mhz for each in here}


ADDS = kernels.kernel(
    """
    for (int i = 0; i < p[0]; ++i)
        Add(Ub(p[3] + i % p[4] * 16384), Ub(0), Ub(p[2]), p[1]);
    """,
    x="float",
)
APART, SAME_GROUPS, OTHER_BANKS = 0x10100, 0x10000, 0x20000


def test_a_vector_call_takes_a_cycle_for_each_repeat(estimate):
    launch = estimate(ADDS, [100, 4096, APART, OTHER_BANKS, 1])
    add = line(launch, "Add")
    assert (add.file, add.line, add.pipe, add.dtype) == (ADDS.name, 2, "V", "float")
    assert (add.count, add.mean_size) == (100, 16384)
    assert cycles(add.estimated_us) == 100 * (TIMING.vector.issue + 64)
    assert launch.bottleneck == "pipe V of the vector cores"
    assert launch.busiest_pipe.busy_share == pytest.approx(add.estimated_us / launch.estimated_us)


@pytest.mark.parametrize(("src1", "dst", "beats"), [(SAME_GROUPS, OTHER_BANKS, 128), (APART, 0x4020, 124)])
def test_conflicts_between_banks_take_a_second_cycle(estimate, src1, dst, beats):
    """The first of every 16 repeats that are sampled has no write before it to conflict with."""
    assert cycles(line(estimate(ADDS, [1, 4096, src1, dst, 1]), "Add").estimated_us) == TIMING.vector.issue + beats


def test_auto_sync_drains_the_vector_pipe_only_before_a_call_that_depends_on_it(estimate):
    def barriers(buffers):
        launch = estimate(ADDS, [4, 4096, APART, OTHER_BANKS, buffers])
        return stall(launch, ADDS, "Add").get("a barrier drains V, by auto-sync", 0)

    assert [barriers(buffers) / TIMING.vector.latency for buffers in (1, 2, 4)] == pytest.approx([3, 1, 0])


WAITS = kernels.kernel("for (int i = 0; i < p[0]; ++i) DataCopy(Ub(0), x, 8), Settle();", x="float")


def test_many_short_copies_with_barriers_are_bound_by_stalls_and_one_by_the_launch(estimate):
    many, few = (estimate(WAITS, [copies]).bottleneck for copies in (100, 1))
    assert (many, few) == ("stalls, as no pipe is busy for half of the time", "the launch itself")


GELU = kernels.kernel("Gelu(Ub(16384), Ub(0), Ub(32768, 65536).ReinterpretCast<uint8_t>(), 1024);", x="float")


def test_the_temporary_space_of_a_high_level_call_is_no_work(estimate):
    gelu = line(estimate(GELU), "Gelu")
    assert (gelu.dtype, gelu.mean_size, cycles(gelu.estimated_us)) == ("float", 4096, TIMING.vector.issue + 16 * 12)


TILES = kernels.kernel(
    """
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, p[0], 32768);
    for (int tile = 0; tile < 32; ++tile) {
        const auto empty = queue.AllocTensor<float>();
        DataCopy(empty, x[tile * 8192], 8192);
        queue.EnQue(empty);
        auto full = queue.DeQue<float>();
        for (int i = 0; i < 4; ++i) Exp(full, full, 8192);
        queue.FreeTensor(full);
    }
    """,
    x="float",
)


def test_a_second_buffer_hides_the_copies(estimate):
    single, double = (estimate(TILES, [buffers], 32 * 8192) for buffers in (1, 2))
    copy = TIMING.global_memory.issue + 32768 / SOC.l2_rate + TIMING.global_memory.miss_latency
    compute = 4 * (TIMING.vector.issue + 8192 / 32 + TIMING.vector.latency)
    assert length(single) == pytest.approx(32 * (copy + compute), rel=0.02)
    assert length(double) == pytest.approx(copy + 32 * compute, rel=0.02)
    assert (single.stalls[0].line, single.stalls[0].cause) == (TILES.line_of("DeQue"), "V waits for MTE2")
    assert [(use.memory, use.peak_bytes, use.capacity_bytes) for use in double.memories] == [("UB", 65536, 196608)]


ARRAYS = kernels.kernel(
    """
    __ubuf__ float array[1024];
    asc_duplicate(array, 0.0f, 8);
    if (p[0] == 1) Duplicate(Ub(0, 2048), 0.0f, 8);
    if (p[0] == 2) asc_duplicate((__ubuf__ float*)asc_get_phy_buf_addr(256), 0.0f, 64);
    """,
    x="float",
)


@pytest.mark.parametrize(("way", "beside"), [(0, 0), (1, 2048), (2, 512)], ids=["alone", "tensor", "address"])
def test_an_array_counts_with_its_size_and_a_bare_address_with_what_is_used(estimate, way, beside):
    assert [(use.memory, use.peak_bytes) for use in estimate(ARRAYS, [way]).memories] == [("UB", 4096 + beside)]


def test_the_checker_and_the_threads_change_no_figure(profile):
    ways = [{"check": False, "threads": 1}, {"check": True, "threads": 4}]
    first, second = (profile(TILES, [2], 32 * 8192, blocks=8, **way).to_json() for way in ways)
    assert "Exp" in first
    assert first == second


READS_BACK = kernels.kernel(
    """
    for (int i = 0; i < 50; ++i) {
        Duplicate(Ub(0), 1.0f, 4096);
        if (p[1]) Order<HardEvent::V_S>();
        Ub(p[0]).GetValue(0);
    }
    """,
    x="float",
)


def test_the_scalar_unit_waits_only_for_a_result_that_it_reads(estimate):
    waits, apart, by_hand = (estimate(READS_BACK, p) for p in ([0, 0], [16384, 0], [0, 1]))
    assert length(waits) - length(apart) >= 49 * (TIMING.flag_latency + TIMING.scalar.access)
    assert [{each.cause for each in launch.stalls if "waits" in each.cause} for launch in (waits, apart, by_hand)] == [
        {"S waits for V, by auto-sync"},
        set(),
        {"S waits for V"},
    ]


SCALARS = kernels.kernel("for (int i = 0; i < p[0]; ++i) x.GetValue(i % 4096);", x="float")


def test_the_scalar_unit_misses_each_line_once(estimate):
    read = line(estimate(SCALARS, [8192]), "GetValue")
    assert (read.count, read.mean_size) == (8192, 4)
    assert cycles(read.estimated_us) == 8192 * TIMING.scalar.access + 256 * TIMING.global_memory.hit_latency


STREAMS = kernels.kernel(
    """
    if (p[1]) x.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    for (int pass = 0; pass < p[0]; ++pass) {
        for (int i = 0; i < 8; ++i) DataCopy(Ub(0, 65536), x[(GetBlockIdx() * 8 + i) * 16384], 16384);
    }
    """,
    x="float",
)
STREAM_BYTES = 8 * 65536


def test_cores_share_the_bandwidth_of_global_memory(estimate):
    one, every = (estimate(STREAMS, [1, 0], 48 * STREAM_BYTES // 4, blocks=blocks) for blocks in (1, 48))
    latency = TIMING.global_memory.miss_latency
    assert length(one) == pytest.approx(STREAM_BYTES / SOC.l2_rate + latency, rel=0.03)
    assert length(every) == pytest.approx(48 * STREAM_BYTES / (SOC.ddr_rate * SOC.aic_cores) + latency, rel=0.01)
    assert every.bottleneck == "the bandwidth of global memory"


@pytest.mark.parametrize(("bypass", "fetched"), [(0, 1), (1, 3)])
def test_what_is_read_again_comes_from_l2_unless_a_hint_says_not(estimate, bypass, fetched):
    launch = estimate(STREAMS, [3, bypass], STREAM_BYTES // 4)
    assert {use.name: use.bytes / STREAM_BYTES for use in launch.shared} == {"global memory": fetched, "L2": 3}


MEETS = kernels.kernel(
    """
    for (int round = 0; round < 2; ++round) {
        for (int i = 0; i < (GetBlockIdx() == round * p[0] ? 90 : 10); ++i) Exp(Ub(0), Ub(0), 4096);
        if (p[1]) SyncAll();
    }
    """,
    x="float",
)
EXP = TIMING.vector.issue + 4096 / 32 + TIMING.vector.latency


def test_a_barrier_makes_every_core_wait_for_the_slowest(estimate):
    free, held = (estimate(MEETS, [1, synced], blocks=2) for synced in (0, 1))
    assert length(free) == pytest.approx(100 * EXP, rel=0.01)
    assert length(held) == pytest.approx(180 * EXP + 2 * TIMING.cross_core_latency, rel=0.01)
    assert held.stalls[0].cause == "S waits for other cores"


def test_imbalance_leaves_out_the_waits_for_other_cores(estimate):
    (balance,) = estimate(MEETS, [0, 1], blocks=4).balance
    assert (balance.used, balance.available, balance.slowest) == (4, 48, 0)
    assert balance.imbalance == pytest.approx(180 / ((180 + 3 * 20) / 4) - 1, rel=0.01)


def test_more_blocks_than_cores_run_in_waves(estimate):
    one, two = (estimate(ADDS, [100, 4096, APART, OTHER_BANKS, 1], blocks=blocks) for blocks in (48, 49))
    assert length(two) == pytest.approx(2 * length(one))


PRODUCTS = kernels.kernel(
    """
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    if ASCEND_IS_AIC {
        const uint8_t unitFlag = p[0] ? 3 : 0;
        Mmad(In<float>(L0C, 0, 65536), In<half>(L0A), In<half>(L0B), MmadParams(128, 128, 128, unitFlag, false, true));
        if (!p[0]) Order<HardEvent::M_FIX>();
        Fixpipe(x, In<float>(L0C, 0, 65536),
                FixpipeParamsV220(128, 128, 128, 128, false, NoQuant, 0, 1, 0, 0, unitFlag));
        CrossCoreSetFlag<2, PIPE_FIX>(0);
    } else {
        CrossCoreWaitFlag(0);
    }
    Exp(Ub(0), Ub(0), 4096);
    """,
    x="float",
)


def test_a_cube_core_and_its_vector_cores(estimate):
    launch, trailing = (estimate(PRODUCTS, [unit_flag], 128 * 128) for unit_flag in (0, 1))
    product, store = TIMING.cube.issue + 8**3, TIMING.global_memory.issue + 65536 / 86
    assert cycles(line(launch, "Mmad").estimated_us) == product
    assert cycles(line(launch, "Fixpipe").estimated_us) == store
    assert (line(launch, "Exp").core, line(launch, "Exp").count) == ("vector", 2)
    rest = store + TIMING.global_memory.hit_latency + TIMING.cross_core_latency + EXP
    assert length(launch) == pytest.approx(product + rest, rel=0.05)
    assert length(trailing) == pytest.approx(rest, rel=0.05)
    assert {(use.memory, use.peak_bytes) for use in launch.memories if use.core == "cube"} == {
        ("L0A", 32768),
        ("L0B", 32768),
        ("L0C", 65536),
    }


def test_fitted_costs_replace_only_the_instructions_that_they_name(profile, tmp_path):
    table = tmp_path / "costs.csv"
    table.write_text("instruction,dtype,size,cycles\nExp,float32,1024,60\nExp,float32,4096,90\nExp,,1,1\nLn,,256,9\n")
    analytic, fitted = (profile(TILES, [2], 32 * 8192, costs=costs) for costs in (None, table))
    exp, copy = line(fitted.launches[0], "Exp"), line(fitted.launches[0], "DataCopy")
    assert cycles(exp.estimated_us) == 128 * (50 + 32768 * 30 / 3072)
    assert (exp.fitted, copy.fitted) == (True, False)
    assert copy.estimated_us == pytest.approx(line(analytic.launches[0], "DataCopy").estimated_us)
    report = json.loads(fitted.to_json())
    assert (report["backend"], report["notes"]) == ("fitted", ["Rows of costs.csv that fit no instruction: Exp, Ln"])


def test_a_long_kernel_keeps_the_start_of_its_timeline_and_all_of_its_figures(profile, tmp_path, monkeypatch):
    monkeypatch.setattr(timeline, "MAX_SLICES", 100)
    opkiln.Profile()  # what it imports is not counted
    tracemalloc.start()
    recorded = profile(ADDS, [50_000, 64, APART, OTHER_BANKS, 1], blocks=2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1 << 20
    assert line(recorded.launches[0], "Add").count == 100_000
    assert "The timeline has the first 100 instructions, and leaves out 99900." in str(recorded)
    recorded.write_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    adds = [event for event in events if event["name"] == "Add"]
    assert [sum(event["pid"] == core for event in adds) for core in (2, 3)] == [50, 50]
    assert {event["args"]["line"] for event in adds} == {f"{ADDS.name}:2"}


def test_only_launches_that_succeed_within_the_block_are_kept(run):
    x = np.zeros(4096, np.float32)
    with opkiln.Profile() as recorded:
        run(SCALARS, [1], x=x)
        with pytest.raises(opkiln.KernelError):
            run(SCALARS, [4096], x=x[:8])
        with pytest.raises(
            opkiln.UsageError, match=r"^this process is being profiled already, and profiles cannot nest$"
        ):
            opkiln.Profile().__enter__()
        run(SCALARS, [2], x=x)
    run(SCALARS, [3], x=x)
    assert [line(launch, "GetValue").count for launch in recorded.launches] == [1, 2]
    assert "The longest of 2 launches" in str(recorded)
    assert str(opkiln.Profile()) == "No kernel was launched on the simulator."


def test_too_many_launches_are_refused(run):
    x = np.zeros(8, np.float32)

    def launch_often():
        with opkiln.Profile():
            for _ in range(4097):
                run(SCALARS, [0], x=x, check=False)

    with pytest.raises(opkiln.ResourceError, match="a profile holds at most 4096 launches, and this is one more"):
        launch_often()


def test_a_profile_for_one_soc_refuses_another(run):
    with (
        pytest.raises(
            opkiln.UsageError, match=r"^the profile is for Ascend910B4, and a kernel was launched on Ascend910B1$"
        ),
        opkiln.Profile(soc="Ascend910B4"),
    ):
        run(SCALARS, [1], x=np.zeros(8, np.float32))
