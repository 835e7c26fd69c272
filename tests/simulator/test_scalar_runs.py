"""Scalar accesses in a row are checked together. That must give just what checking each by itself gives."""

import itertools

import numpy as np
import pytest
from snippets import Snippets
from twins import POISON, PRELUDE

import opkiln

TILE_BYTES = 2048
LARGE_BYTES = 600 * 512
"""More pages than a run can keep."""

LOOPS = """
#include <sched.h>

// The checker does not see this, and it ends no run.
inline void Relay(uint64_t* baton, bool passes, uint64_t turn) {
    if (passes) return __atomic_store_n(baton, turn, __ATOMIC_RELEASE);
    while (__atomic_load_n(baton, __ATOMIC_ACQUIRE) != turn) sched_yield();
}

template <typename Tensor>
uint64_t Access(const Tensor& tensor, int64_t how, int64_t index, int value) {
    switch (how) {
        case 0: return tensor.GetValue(index);
        case 1: return tensor.GetValue(index) + 1;
        case 2: return tensor.SetValue(index, value), 0;
        case 3: return tensor.SetValue(index, value + 1), 0;
        case 4: return tensor(index);
        default: return tensor(index) = value;
    }
}

template <typename Tensor>
uint64_t AccessBytes(const Tensor& tensor, int64_t bytes, int64_t how, int64_t offset, int value) {
    if (bytes == 1) return Access(tensor.template ReinterpretCast<uint8_t>(), how, offset, value);
    if (bytes == 4) return Access(tensor.template ReinterpretCast<uint32_t>(), how, offset / 4, value);
    return Access(tensor.template ReinterpretCast<uint64_t>(), how, offset / 8, value);
}
"""
# Any other call ends a run, so with `apart` there is none. `seen` gets a digest of what was read, and the core's calls.
INTERPRETER = f"""
    const int64_t apart = p[0], core = GetBlockIdx();
    TPipe pipe;
    TBuf<> plain;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(plain, {TILE_BYTES});
    pipe.InitBuffer(queue, 1, {TILE_BYTES});
    Tile tiles[] = {{plain.Get<int32_t>(), queue.AllocTensor<int32_t>()}};
    const GlobalTensor<int32_t> globals[] = {{x, y, z}};
    uint64_t digest = 0, gaps = 0;
    bool held = true;
    for (const int64_t* step = p + 2; step != p + 2 + 8 * p[1]; step += 8) {{
        const int64_t what = step[1], place = step[2], at = step[3], count = step[4];
        if ((step[0] >> core & 1) == 0) continue;
        const auto tile = tiles[place % 2][at % {TILE_BYTES} / 32 * 8];
        const auto global = globals[place % 3][at / 4];
        switch (what) {{
            case 0:
                for (int64_t i = 0; i < count; ++i) {{
                    const int64_t offset = at + i * step[5];
                    digest = digest * 31 + (place < 2 ? AccessBytes(tiles[place], step[6], step[7], offset, i)
                                                      : AccessBytes(globals[place - 2], step[6], step[7], offset, i));
                    if (apart) GetSystemCycle(), ++gaps;
                }}
                break;
            case 1: DataCopy(tile, global, count); break;
            case 2: DataCopy(global, tile, count); break;
            case 3: Duplicate(tile, 5, count); break;
            case 4: Adds(tile, tiles[0], 1, count); break;
            case 5: Drain(); break;
            case 6: Order<HardEvent::MTE2_S>(); break;
            case 7: Flush(global); break;
            case 8: DataCacheCleanAndInvalid<int32_t, CacheLine::ENTIRE_DATA_CACHE>(global); break;
            case 9: SyncAll(); break;
            case 10: AtomicAdd(global.GetPhyAddr(0), 1); break;
            case 11: Duplicate(tile, 7, 5, count / 16, 1, 2); break;
            case 13: Relay(seen.GetPhyAddr(0) + 15, place, count); break;
            default:
                held ? queue.FreeTensor(tiles[1]) : void(tiles[1] = queue.AllocTensor<int32_t>());
                held = !held;
        }}
    }}
    if (held) queue.FreeTensor(tiles[1]);
    seen.GetPhyAddr(0)[2 * core] = digest;
    seen.GetPhyAddr(0)[2 * core + 1] = GetSystemCycle() - gaps;
"""
LOOP, COPY_IN, COPY_OUT, FILL, ADD, DRAIN, LOADED, FLUSH, FLUSH_ALL, SYNC_ALL, ATOMIC, STRIPE, RENEW, RELAY = range(14)
PLAIN, QUEUED, INPUT, IN_PLACE, OUTPUT = range(5)
GET, SET, READ, ASSIGN = 0, 2, 4, 5
EVERY_CORE = 0xFF

aided = Snippets("scalar_runs", PRELUDE + LOOPS)
by_hand = Snippets("scalar_runs_by_hand", "#undef OPKILN_AUTO_SYNC\n#define OPKILN_AUTO_SYNC 0\n" + PRELUDE + LOOPS)
each_kernel = pytest.mark.parametrize(
    "kernel",
    [each.kernel(INTERPRETER, x="int32_t", y="int32_t", z="int32_t", seen="uint64_t") for each in (aided, by_hand)],
    ids=["auto_sync", "by_hand"],
)


@pytest.fixture
def soc():
    return "ascend950"


def loop(place, how, at, count, stride=4, size=4, cores=EVERY_CORE):
    return (cores, LOOP, place, at, count, stride, size, how)


def call(what, place=0, at=0, count=0, cores=EVERY_CORE):
    return (cores, what, place, at, count, 0, 0, 0)


def outcome(run, kernel, steps, apart, size=2 * TILE_BYTES, threads=1, **options):
    x, y = np.arange(size // 2, dtype=np.int32).reshape(2, -1)
    x.flags.writeable = False
    z, seen = np.full_like(y, POISON), np.zeros(16, np.uint64)
    arrays = {"x": x, "y": y, "z": z, "seen": seen, "results": ["z"], "undefined": ["z"]}
    findings = []
    try:
        run(kernel, p=[apart, len(steps), *np.ravel(steps)], threads=threads, **arrays, **options)
    except opkiln.KernelError as error:
        findings = list(error.findings)
    return findings, y.tolist(), z.tolist(), seen.tolist()


def random_loop(rng, span, cores):
    place, how, size = rng.integers(5), rng.integers(6), rng.choice([1, 4, 4, 8])
    # A few end the core: they write the input, or pass the end of their tensor.
    if place == INPUT and rng.random() < 0.95:
        how = rng.choice([GET, READ])
    stride = size * rng.choice([1, 1, 1, -1, 0, 2, 17, -5])
    count = rng.integers(1, min(150, span // max(1, abs(stride))), endpoint=True)
    reach = (count - 1) * stride
    at = rng.integers(max(0, -reach), span - max(0, reach)) // size * size
    if place <= QUEUED and rng.random() < 0.01:
        at = TILE_BYTES - reach // 2 // size * size if stride > 0 else at
    return loop(place, how, at, count, stride, size, cores)


def random_steps(rng):
    """A small span makes the steps meet, and few calls that order them make them race."""
    span, orders = rng.choice([256, 768, TILE_BYTES]), rng.choice([0.05, 0.4])
    steps = [call(COPY_IN, 0, 0, TILE_BYTES // 4), call(FILL, 1, 0, span // 4), call(DRAIN)] * rng.integers(2)
    for _ in range(rng.integers(3, 30)):
        cores = rng.choice([1, 2, 3])
        at = rng.integers(span // 32) * 32
        operands = (rng.integers(6), at, 8 * rng.integers(1, (span - at) // 32 + 1))
        if rng.random() < orders:
            steps += [call(what) for what in (DRAIN, FLUSH_ALL, SYNC_ALL) if rng.random() < 0.7]
        elif rng.random() < 0.7:
            steps.append(random_loop(rng, span, cores))
        else:
            what = rng.choice([COPY_IN, COPY_IN, COPY_OUT, COPY_OUT, FILL, ADD, LOADED, FLUSH, ATOMIC, STRIPE, RENEW])
            place = rng.choice([1, 2, 4, 5]) if what in (COPY_OUT, ATOMIC) else operands[0]
            steps.append(call(what, place, *operands[1:], cores=cores))
    return steps or [call(DRAIN)]


@each_kernel
def test_random_kernels_give_the_same_findings_and_values(run, kernel):
    kinds = set()
    for seed in range(600):
        steps = random_steps(np.random.default_rng(seed))
        options = {"blocks": 1 + seed % 2, "check": seed % 10 != 9}
        together = outcome(run, kernel, steps, False, **options)
        assert together == outcome(run, kernel, steps, True, **options), seed
        kinds |= {found.kind for found in together[0]} or {"none"}
    assert kinds >= {"none", "race", "cache-line", "uninitialized", "queue-misuse", "out-of-bounds", "read-only"}


@each_kernel
def test_records_that_a_scatter_has_cut_up_give_the_same_findings(run, kernel):
    def summary(steps, blocks):
        findings, y, z, _ = outcome(run, kernel, steps, False, size=8 * TILE_BYTES, blocks=blocks)
        places = {(found.kind, found.line, found.related_line, found.first_byte) for found in findings}
        return places, y[: TILE_BYTES // 4], z[: TILE_BYTES // 4]

    def stores(stride):
        return [loop(place, SET, 2 * TILE_BYTES, 1024, stride, size=1, cores=1) for place in (IN_PLACE, OUTPUT)]

    for seed in range(200):
        steps = random_steps(np.random.default_rng(seed))
        assert summary(stores(2) + steps, 1 + seed % 2) == summary(stores(1) + steps, 1 + seed % 2), seed


@each_kernel
def test_a_run_over_more_pages_than_it_keeps_forgets_nothing(run, kernel):
    stores = loop(OUTPUT, SET, 0, LARGE_BYTES // 512, stride=512)
    steps = [stores, loop(OUTPUT, GET, 0, LARGE_BYTES // 512, stride=512), call(FLUSH_ALL), loop(OUTPUT, GET, 4, 1)]
    findings, _, z, _ = outcome(run, kernel, steps, False, size=LARGE_BYTES)
    assert z[::128] == list(range(600))
    assert [(found.kind, found.first_byte, found.count) for found in findings] == [("uninitialized", 4, 1)]


@each_kernel
@pytest.mark.parametrize("edge", [28, 32, 60, 64, 508, 512, TILE_BYTES - 4])
def test_the_one_element_that_a_loop_left_out_is_found(run, kernel, edge):
    after = TILE_BYTES // 4 - edge // 4 - 1
    for place in (QUEUED, OUTPUT):
        stores = [loop(place, SET, 0, edge // 4), loop(place, ASSIGN, edge + 4, after)]
        (found,), *_ = outcome(run, kernel, [*stores, loop(place, GET, 0, TILE_BYTES // 4)], False)
        assert (found.kind, found.first_byte, found.end_byte, found.count) == ("uninitialized", edge, edge + 4, 1)


@each_kernel
def test_a_reference_keeps_what_the_run_has_stored_to_a_part_of_its_element(run, kernel):
    undefined = [call(COPY_OUT, 1, 0, 64), call(DRAIN)]
    steps = [*undefined, loop(IN_PLACE, SET, 0, 32, stride=8), loop(IN_PLACE, READ, 248, 1, size=8)]
    _, y, _, _ = outcome(run, kernel, steps, False)
    assert y[:64:2] == list(range(32))


@pytest.mark.parametrize("threads", [1, 2])
def test_an_endless_run_lets_other_cores_go_on_and_is_stopped(run, threads):
    steps = [loop(IN_PLACE, SET, 0, 2**62, stride=0, cores=1), loop(IN_PLACE, SET, 1024, 16, cores=2)]
    (found,), y, _, _ = outcome(run, aided.all[0], steps, False, LARGE_BYTES, threads, blocks=2, time_limit=0.5)
    assert (found.kind, found.core, y[256:272]) == ("timeout", 0, list(range(16)))


@each_kernel
def test_cores_on_several_threads_take_two_regions_in_either_order(run, kernel):
    share, steps = LARGE_BYTES // 8, []
    for core in range(8):
        for at in range(core * share, (core + 1) * share, share // 4):
            places = (IN_PLACE, OUTPUT)[:: 1 if core % 2 else -1]
            steps += [loop(place, SET, at, share // 16, cores=1 << core) for place in places]
    findings, y, z, _ = outcome(run, kernel, steps, False, size=LARGE_BYTES, threads=4, blocks=8)
    assert findings == []
    assert y == z == list(range(share // 16)) * 32


def in_turn(steps):
    """Has two cores on two threads take their steps in this order. Each waits in its own code, with its run open."""
    relayed = []
    for turn, step in enumerate(steps):
        # A reference is judged at the next access, so the turn ends with one.
        closing = loop(INPUT, GET, 4 * turn, 1, cores=step[0])
        relayed += [call(RELAY, 0, 0, turn, step[0]), step, closing, call(RELAY, 1, 0, turn + 1, step[0])]
    return [*relayed, call(RELAY, 0, 0, len(steps))]


TWO_THREADS = {"size": LARGE_BYTES, "threads": 2, "blocks": 2, "time_limit": 30}


def test_a_core_that_spins_after_a_loop_holds_up_no_other(run):
    steps = [loop(OUTPUT, SET, 0, 16, cores=1), loop(OUTPUT, SET, 64, 16, cores=2), call(COPY_IN, 2, 32, 8, cores=2)]
    findings, _, z, _ = outcome(run, aided.all[0], in_turn(steps), False, **TWO_THREADS)
    assert [(found.kind, found.first_byte, found.end_byte) for found in findings] == [("race", 32, 64)]
    assert z[:32] == [*range(16)] * 2


def random_turn(rng, span):
    cores, at = rng.choice([1, 2]), rng.integers(span // 32) * 32
    if rng.random() < 0.8:
        size = rng.choice([1, 4, 4, 8])
        return loop(rng.choice([IN_PLACE, OUTPUT]), rng.integers(6), at, rng.integers(4, 40), size, size, cores)
    return call(rng.choice([COPY_IN, COPY_OUT, FLUSH, FLUSH_ALL]), rng.choice([2, 4]), at, 16, cores)


@each_kernel
def test_open_runs_of_two_threads_give_the_same_findings_and_values(run, kernel):
    kinds = set()
    for seed in range(40):
        rng = np.random.default_rng(seed)
        span = rng.choice([256, 768, TILE_BYTES - 64])
        steps = [call(FILL, 0, 0, TILE_BYTES // 4), call(DRAIN)]
        steps += in_turn([random_turn(rng, span) for _ in range(rng.integers(2, 14))])
        (found, *values), (expected, *expected_values) = (
            outcome(run, kernel, steps, apart, **TWO_THREADS) for apart in (False, True)
        )
        assert set(found) == set(expected), seed
        assert values == expected_values, seed
        kinds |= {each.kind for each in found}
    assert kinds == {"race", "cache-line", "uninitialized"}


@each_kernel
def test_cores_on_several_threads_share_pages_line_by_line(run, kernel):
    pages, steps = LARGE_BYTES // 512, []
    for core, how, word in itertools.product(range(8), (SET, GET), range(16)):
        steps.append(loop(OUTPUT, how, 64 * core + 4 * word, pages, stride=512, cores=1 << core))
    alone, together = (outcome(run, kernel, steps, False, LARGE_BYTES, threads, blocks=8) for threads in (1, 4))
    assert alone == together
    assert (together[0], together[2]) == ([], np.arange(pages).repeat(128).tolist())
