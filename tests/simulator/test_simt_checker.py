"""What the checker finds in SIMT functions, and the cures that it accepts."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import twins
from simt_snippets import SimtSnippets
from snippets import on_950

pytestmark = on_950
SNIPPETS = SimtSnippets(
    "simt_checker",
    """
    #line 1 "copy"
    __simt_vf__ inline void Move(float* to, float* from) { to[threadIdx.x] = from[threadIdx.x]; }
    __simt_vf__ inline void Nested(float* x) { asc_vf_call<Move>(dim3(1), x, x); }
    """,
)
POISON = twins.POISON.view(np.float32)


def floats(count=64):
    return np.arange(1, count + 1, dtype=np.float32)


@pytest.fixture
def found(findings):
    """The one finding of a launch, as its text. It must be at the line that ends in `// mark`."""

    def launch(snippet, mark, related=None, **given):
        (finding,) = findings(snippet, **given)
        assert (Path(finding.file).name, finding.line) == (snippet.name, snippet.line_of(f"// {mark}"))
        assert finding.related_line == (snippet.line_of(f"// {related}") if related else 0)
        return f"{finding.kind}: {finding.message}"

    return launch


BOUNDS = SNIPPETS.threads(
    """
    __ubuf__ float above[64];
    __ubuf__ float tile[64];
    const float value = x[t + p[0]];  // load
    above[t] = tile[t + p[1]] = value;  // tile
    y[t + p[2]] = value;  // store
    """,
    x="float",
    y="float",
)


@pytest.mark.parametrize(
    ("offsets", "mark", "message"),
    [
        ((1, 0, 0), "load", "thread 63 reads bytes 256 to 260 of argument 0, which has 256"),
        ((-1, 0, 0), "load", "thread 0 reads bytes -4 to 0 of argument 0, which has 256"),
        ((0, 1, 0), "tile", "thread 63 writes bytes 256 to 260 of VECCALC buffer of {name}:2, which has 256"),
        ((0, 0, 3), "store", "thread 61 writes bytes 256 to 260 of argument 1, which has 256"),
    ],
)
def test_one_element_too_far(run, found, offsets, mark, message):
    room = np.zeros(1024, np.float32)
    arrays = {"x": room[256:320], "y": room[512:576]}
    run(BOUNDS, [64, 0, 0, 0], **arrays)
    assert found(BOUNDS, mark, p=[64, *offsets], **arrays) == "out-of-bounds: " + message.format(name=BOUNDS.name)


def test_a_store_to_an_input(found):
    y = floats()
    y.flags.writeable = False
    assert found(BOUNDS, "store", p=[64, 0, 0, 0], x=floats(), y=y) == (
        "read-only: thread 0 writes to argument 1, which this launch may only read"
    )


def test_threads_that_leave_part_of_an_output(refusal):
    y = np.full(64, POISON)
    flags = dict.fromkeys(("results", "undefined", "whole"), ("y",))
    assert refusal(BOUNDS, p=[60, 0, 0, 0], x=floats(), y=y, **flags) == (
        "uninitialized: nothing writes bytes 240 to 256 of argument 1, which has 256"
    )


def test_a_load_of_what_nothing_wrote(found):
    x = floats()
    x[5] = POISON
    assert found(BOUNDS, "load", p=[64, 0, 0, 0], x=x, y=floats(), undefined=["x"]) == (
        "uninitialized: thread 5 reads bytes 20 to 24 of argument 0, which nothing has written"
    )


FAULTS = SNIPPETS.threads(
    """
    __ubuf__ uint64_t counter;
    __ubuf__ float sum;
    if (p[0] == 0) x[0] = *reinterpret_cast<float*>(p[1]);  // wild
    if (p[0] == 1) x[0] = *reinterpret_cast<float*>(reinterpret_cast<char*>(x) + p[1]);  // odd
    if (p[0] == 2) asc_atomic_add(&sum, 1);  // blank
    if (p[0] == 3) asc_atomic_add(&counter, 1);  // long
    if (p[0] == 4) x[0] = asc_shfl(x[0], 0, p[1]);  // width
    if (p[0] == 5) assert(p[1] == 0, "it is %d", p[1]);  // assertion
    """,
    x="float",
)


@pytest.mark.parametrize(
    ("case", "value", "mark", "text"),
    [
        (0, 64, "wild", "out-of-bounds: thread 0 reads at 0x40, which is in no buffer of the launch"),
        (1, 6, "odd", "misaligned: thread 0 reads 4 bytes at byte 6 of argument 0"),
        (
            2,
            0,
            "blank",
            "uninitialized: thread 0 updates atomically bytes 0 to 4 of VECCALC buffer of {name}:2,"
            " which nothing has written",
        ),
        (3, 0, "long", "unsupported: a 64-bit atomic works on global memory only, and this one is given UB"),
        (4, 12, "width", "out-of-range: this shuffle's width is 12"),
        (5, 3, "assertion", "trap: assertion `p[1] == 0` failed: it is 3"),
    ],
)
def test_faults_of_one_thread(found, case, value, mark, text):
    assert found(FAULTS, mark, p=[1, case, value], x=floats()) == text.format(name=FAULTS.name)


NEIGHBOURS = SNIPPETS.threads(
    """
    __ubuf__ uint8_t bytes[64];
    bytes[t] = t;  // first
    if (p[1] == 1) asc_syncthreads();
    if (p[1] == 2) asc_activemask();
    x[t] = t >= p[0] ? bytes[t - p[0]] : 0;  // second
    """,
    x="float",
)


@pytest.mark.parametrize(("distance", "cure", "later", "earlier"), [(1, 0, 1, 0), (1, 2, 32, 31), (40, 0, 40, 0)])
def test_a_missing_barrier(run, found, distance, cure, later, earlier):
    run(NEIGHBOURS, [64, distance, 1], x=floats())
    run(NEIGHBOURS, [32, distance, 2], x=floats())
    assert found(NEIGHBOURS, "second", "first", p=[64, distance, cure], x=floats()) == (
        f"race: thread {later} reads bytes that thread {earlier} writes, and nothing orders the two"
    )


SHARED_CELL = SNIPPETS.threads(
    """
    const uint32_t i = blockIdx.x * blockDim.x + t;
    if (p[0] == 0) x[0] = p[1] * i;  // all write
    if (p[0] == 1 && i == 0) y[0] = x[0];  // one reads
    if (p[0] == 1 && i == 1) reinterpret_cast<uint8_t*>(x)[3] = 1;  // one writes
    if (p[0] == 2) asc_atomic_add(x, 1);  // all add
    if (p[0] == 2 && i == 1) y[0] = x[0];  // one looks
    """,
    x="float",
    y="float",
)


@pytest.mark.parametrize(
    ("case", "mark", "related", "later", "earlier"),
    [
        (0, "all write", "all write", "writes", "writes"),
        (1, "one writes", "one reads", "writes", "reads"),
        (2, "one looks", "all add", "reads", "updates atomically"),
    ],
)
def test_races_between_threads_and_between_blocks(found, case, mark, related, later, earlier):
    assert found(SHARED_CELL, mark, related, p=[2, case, 1], x=floats(), y=floats()) == (
        f"race: thread 1 {later} bytes that thread 0 {earlier}, and nothing orders the two"
    )
    assert found(SHARED_CELL, mark, related, p=[1, case, 1], x=floats(), y=floats(), blocks=2, threads=1) == (
        f"race: a SIMT thread on pipe V {later} bytes that a SIMT thread on pipe V of core 0 {earlier},"
        " and nothing orders the two"
    )


GATHER = SNIPPETS.threads(
    """
    if (blockIdx.x == p[0] && t == 0) x[p[1]] = 0;  // store
    if (blockIdx.x != p[0]) y[blockIdx.x * blockDim.x + t] = x[places[t]];  // gather
    """,
    x="float",
    y="float",
    places="uint32_t",
)


@pytest.mark.parametrize(("storing_block", "mark", "related"), [(0, "gather", "store"), (2, "store", "gather")])
def test_a_gather_races_with_a_store_to_exactly_its_elements(run, found, storing_block, mark, related):
    places = np.random.default_rng(0).integers(0, 200, 64, np.uint32)
    for stored in range(200):
        given = {"x": floats(200), "y": floats(192), "places": places, "blocks": 3, "threads": 1}
        if stored in places:
            assert found(GATHER, mark, related, p=[64, storing_block, stored], **given).startswith(
                "race: a SIMT thread"
            )
        else:
            run(GATHER, [64, storing_block, stored], **given)
            np.testing.assert_array_equal(given["y"][64:128], places + 1)


def test_threads_may_store_the_same_value(run):
    x = floats()
    run(SHARED_CELL, [64, 0, 0], x=x, y=floats())
    assert x[0] == 0


# Each place in the code has gone to these bytes before, so the call-outs take their shortcut if they can.
SCRIPT = SNIPPETS.threads(
    """
    for (int64_t phase = 0; phase < 2; ++phase) {
        for (const int64_t* step = p + 1; step < p + 1 + 4 * p[0]; step += 4) {
            if (step[0] != phase * blockDim.x + t) continue;
            uint8_t* const at = x + step[3];
            const uint64_t value = 0x0101010101010101 * ((step - p) / 4 + 1);
            uint64_t seen = 0;
            if (step[1] == 0 && step[2] == 1) seen = *at;
            if (step[1] == 0 && step[2] == 4) seen = *reinterpret_cast<uint32_t*>(at);
            if (step[1] == 0 && step[2] == 8) seen = *reinterpret_cast<uint64_t*>(at);
            if (step[1] == 1 && step[2] == 1) *at = value;
            if (step[1] == 1 && step[2] == 4) *reinterpret_cast<uint32_t*>(at) = value;
            if (step[1] == 1 && step[2] == 8) *reinterpret_cast<uint64_t*>(at) = value;
            y[t] += seen;
        }
        asc_syncthreads();
    }
    """,
    x="uint8_t",
    y="uint64_t",
)


def test_races_of_random_accesses_against_a_comparison_of_all_pairs(run, findings):
    random, threads, racy = np.random.default_rng(0), 40, 0
    for _ in range(300):
        sizes = random.choice([[4], [1], [4, 8], [1, 4, 8]][random.integers(4)], 24)
        places = random.integers(0, 160, 24) * sizes + random.integers(0, 2, 24) * 4096
        steps = np.stack([random.integers(0, 2 * threads, 24), random.integers(0, 2, 24), sizes, places], axis=1)
        races = any(
            a != b and a // threads == b // threads and (writes or other_writes) and -other_size < other - at < size
            for (a, writes, size, at), (b, other_writes, other_size, other) in combinations(steps, 2)
        )
        given = {"p": [threads, 24, *steps.flat], "x": np.zeros(8192, np.uint8), "y": np.zeros(threads, np.uint64)}
        if races:
            assert {finding.kind for finding in findings(SCRIPT, **given)} == {"race"}, steps
        else:
            run(SCRIPT, **given)
        racy += races
    assert 30 < racy < 270


# Each thread takes the element after its neighbour's, and then one of them touches other bytes.
SWEEP = SNIPPETS.threads(
    """
    uint32_t* const word = reinterpret_cast<uint32_t*>(x + p[1]) + t;
    p[0] == 0 ? y[t] = *word : *word = 0;  // sweep
    if (t == blockDim.x - 1 && p[2] == 0) y[t] = x[p[3]];  // load
    if (t == blockDim.x - 1 && p[2] == 1) x[p[3]] = 1;  // store
    """,
    x="uint8_t",
    y="uint32_t",
)


@pytest.mark.parametrize(("sweep_stores", "stores"), [(0, 1), (1, 0), (1, 1)])
def test_a_race_names_the_thread_of_each_element(run, found, sweep_stores, stores):
    random, verbs, threads = np.random.default_rng(0), ("reads", "writes"), 200
    for start in random.integers(1, 64, 4) * 4:
        for offset in (-1, 0, 4 * threads - 5, 4 * threads - 4, 4 * threads, *random.integers(0, 4 * threads - 4, 4)):
            p = [threads, sweep_stores, start, stores, start + offset]
            arrays = {"x": np.zeros(2048, np.uint8), "y": np.zeros(threads, np.uint32)}
            if offset // 4 not in range(threads - 1):
                run(SWEEP, p, **arrays)
                continue
            assert found(SWEEP, "store" if stores else "load", "sweep", p=p, **arrays) == (
                f"race: thread 199 {verbs[stores]} bytes that thread {offset // 4} {verbs[sweep_stores]},"
                " and nothing orders the two"
            )


FIRST_COMES_BACK = SNIPPETS.threads(
    """
    if (p[0] == 0) y[t] = x[0];  // all read
    if (p[0] == 1) asc_atomic_add(x, 1);  // all add
    if (p[1] == 0) asc_activemask(); else asc_syncthreads();
    if (t == 0) for (uint32_t i = 0; i < p[2]; i += blockDim.x) y[64] += 1;
    if (t == 0 && p[0] == 0) x[0] = 5;  // one writes
    if (t == 0 && p[0] == 1) y[0] = x[0];  // one reads
    """,
    x="float",
    y="float",
)


@pytest.mark.parametrize(
    ("case", "mark", "related", "later", "earlier"),
    [(0, "one writes", "all read", "writes", "reads"), (1, "one reads", "all add", "reads", "updates atomically")],
)
def test_the_first_of_many_threads_races_with_those_after_it(run, found, case, mark, related, later, earlier):
    """Its long loop makes way for the second warp."""
    run(FIRST_COMES_BACK, [64, case, 1, 4096], x=floats(), y=floats(65))
    assert found(FIRST_COMES_BACK, mark, related, p=[64, case, 0, 4096], x=floats(), y=floats(65)) == (
        f"race: thread 0 {later} bytes that thread 63 {earlier}, and nothing orders the two"
    )


LONG = SNIPPETS.threads(
    """
    for (uint32_t i = t; i < p[0]; i += blockDim.x) y[i == p[1] ? p[2] : i] = x[i];  // copy
    """,
    x="float",
    y="float",
)


def test_findings_after_the_record_has_started_again(run, found):
    count = 3 << 19
    x, y = floats(count), np.full(count, POISON)
    run(LONG, [1024, count, count, 0], x=x, y=y, results=["y"], undefined=["y"], whole=["y"])
    np.testing.assert_array_equal(y, x)
    assert found(LONG, "copy", "copy", p=[1024, count, count - 1, count - 2], x=x, y=y) == (
        "race: thread 1023 writes bytes that thread 1022 writes, and nothing orders the two"
    )


def test_without_addr2line_a_finding_names_the_library(findings, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    (finding,) = findings(LONG, p=[1, 65, 65, 0], x=floats(), y=floats(65))
    assert (Path(finding.file).suffix, finding.line) == (".so", 0)
    assert finding.message == "thread 0 reads bytes 256 to 260 of argument 0, which has 256"


BARRIERS = SNIPPETS.threads(
    """
    if (t >= 40 && p[0] == 0) return;
    if (t < 40) {
        asc_syncthreads();  // most
    } else {
        asc_syncthreads();  // rest
    }
    """
)


def test_a_barrier_that_only_some_threads_reach(found):
    start = "deadlock: 40 of 64 threads reach this barrier; thread 40"
    assert found(BARRIERS, "most", p=[64, 0]) == f"{start} has ended"
    assert found(BARRIERS, "most", "rest", p=[64, 1]) == f"{start} waits at another"


PIPES = SNIPPETS.kernel(
    """
    LocalTensor<float> copy(TPosition::VECCALC, 0, 64), tile(TPosition::VECCALC, 256, 64);
    DataCopy(tile, x, 64);  // load
    if (p[0] != 0) PipeBarrier<PIPE_ALL>();
    asc_vf_call<Move>(dim3(p[2]), copy.GetPhyAddr(), tile.GetPhyAddr());
    if (p[1] != 0) PipeBarrier<PIPE_ALL>();
    DataCopy(x, copy, 64);  // store
    """,
    x="float",
)


def test_races_with_other_pipes(run, findings):
    run(PIPES, [1, 1, 64], x=floats())
    (early,), (late,) = findings(PIPES, p=[0, 1, 64], x=floats()), findings(PIPES, p=[1, 0, 64], x=floats())
    assert early.message == f"a SIMT thread on pipe V reads bytes that DataCopy on pipe MTE2 writes{twins.UNORDERED}"
    assert (Path(early.file).name, early.line, early.related_line) == ("copy", 1, PIPES.line_of("// load"))
    assert late.message == f"DataCopy on pipe MTE3 reads bytes that a SIMT thread on pipe V writes{twins.UNORDERED}"
    assert (late.line, Path(late.related_file).name) == (PIPES.line_of("// store"), "copy")


def test_threads_past_the_tensors_of_a_simd_kernel(refusal):
    assert refusal(PIPES, p=[1, 1, 65], x=floats()) == (
        "out-of-bounds: thread 64 reads bytes 512 to 516 of UB in use, which has 512"
    )


PLAIN = SNIPPETS.threads("", bounds=None)
NARROW = SNIPPETS.threads("", bounds="2 * 128")


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize(("snippet", "most"), [(PLAIN, 1024), (NARROW, 256)])
def test_launch_bounds(run, refusal, snippet, most, check):
    run(snippet, [most], check=check)
    assert refusal(snippet, p=[most + 1], check=check) == (
        f"out-of-range: this function is started with {most + 1} threads, and its launch bounds allow {most}"
    )


@pytest.mark.parametrize("threads", [0, 2049])
def test_thread_counts_that_no_block_has(refusal, threads):
    assert refusal(BARRIERS, p=[threads, 0]) == (
        f"out-of-range: a block of {threads} by 1 by 1 threads is started; it needs 1 to 2048 threads"
    )


MISPLACED = SNIPPETS.kernel(
    "if (p[0] == 0) asc_syncthreads(); else asc_vf_call<Nested>(dim3(1), x.GetPhyAddr(0));", x="float"
)


def test_calls_on_the_wrong_side(refusal):
    assert refusal(MISPLACED, p=[0], x=floats()) == "unsupported: a barrier is for SIMT threads, and none is running"
    assert refusal(MISPLACED, p=[1], x=floats()) == "unsupported: a SIMT thread cannot start a SIMT function"


LARGE = SNIPPETS.threads(
    """
    if (p[0] == 0) {
        __ubuf__ uint8_t tile[216 * 1024 + 32];
        tile[t] = 0;
    } else if (t == 0) {
        asc_syncthreads();
    } else {
        uint8_t* const own = static_cast<uint8_t*>(__builtin_alloca(p[0]));
        __builtin_memset(own, 1, p[0]);
        x[0] = __isLocal(own);
    }
    """,
    x="float",
)


def test_too_much_memory(refusal):
    assert refusal(LARGE, p=[1, 0], x=floats()) == (
        "capacity: arrays and dynamic memory take 221216 bytes of UB;"
        " beside the data cache of SIMT threads it has 221184"
    )
    assert refusal(LARGE, p=[2, 80_000], x=floats()) == (
        "capacity: thread 1 needs more than the 65536 bytes of stack that the simulator gives it"
    )


WAITS = SNIPPETS.threads("while (asc_atomic_add(x, 0) != 0) {}", x="float")


def test_threads_that_wait_for_ever(refusal):
    assert refusal(WAITS, p=[2], x=floats(), time_limit=0.5) == (
        "timeout: the launch passed its time limit while threads of this function polled memory"
    )
