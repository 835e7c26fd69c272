"""SIMT threads: their indices, barriers, warp calls, groups and atomics."""

import re
import resource
import shutil
from pathlib import Path

import numpy as np
import pytest
from formulas import tree_sum
from numerics import DTYPES, assert_same
from simt_snippets import SimtSnippets
from snippets import on_950, switch

import opkiln
from opkiln.building import build_kernels
from opkiln.runtime import KernelLibrary

pytestmark = on_950
SNIPPETS = SimtSnippets(
    "simt_threads",
    """
    #include "simt_api/cooperative_groups.h"
    namespace cg = cooperative_groups;

    __simt_vf__ inline void Indices(__gm__ uint32_t* out) {
        auto rank = threadIdx.x;
        rank += blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
        const dim3 index = threadIdx;
        const uint32_t seen[] = {Simt::GetThreadIdx(), Simt::GetThreadIdx<1>(), index.z, Simt::GetThreadNum<2>(),
                                 Simt::GetBlockIdx(), gridDim.x, uint32_t(laneid()), uint32_t(lanemask_eq()),
                                 uint32_t(lanemask_lt()), uint32_t(lanemask_le()), uint32_t(lanemask_gt()),
                                 uint32_t(lanemask_ge())};
        for (int i = 0; i < 12; ++i) out[(blockIdx.x * blockDim.x * blockDim.y * blockDim.z + rank) * 12 + i] = seen[i];
    }

    __simt_callee__ inline uint32_t Present() { return asc_activemask(); }
    __simt_callee__ inline uint32_t PresentUnless(bool leaves) {
        if (leaves) return 0;
        return Present();
    }
    #define PRESENT() asc_ballot(1)

    __simt_vf__ inline void Reverse(__ubuf__ float* to, __ubuf__ float* from) {
        to[threadIdx.x] = from[blockDim.x - 1 - threadIdx.x];
    }
    """,
)
LANES = np.arange(32)


def mask(lanes):
    return sum(1 << int(lane) for lane in np.flatnonzero(lanes))


INDICES = SNIPPETS.kernel("Simt::VF_CALL<Indices>(Simt::Dim3{p[0], p[1], p[2]}, out.GetPhyAddr(0));", out="uint32_t")


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize("shape", [(1, 1, 1), (5, 3, 7), (1024, 1, 1), (1, 1, 33)])
def test_each_thread_knows_its_place(run, shape, check):
    count = np.prod(shape)
    out = np.zeros((3, count, 12), np.uint32)
    run(INDICES, shape, out=out, blocks=3, check=check)
    block, rank = np.indices((3, count))
    z, y, x = np.unravel_index(rank, shape[::-1])
    own = 1 << rank % 32
    expected = [x, y, z, shape[2], block, 3, rank % 32, own, own - 1, 2 * own - 1, 2**32 - 2 * own, 2**32 - own]
    np.testing.assert_array_equal(out, np.stack(np.broadcast_arrays(*expected), axis=-1))


SCAN = SNIPPETS.threads(
    """
    __ubuf__ int32_t sums[2048];
    sums[t] = x[blockIdx.x * blockDim.x + t];
    for (uint32_t step = 1; step < blockDim.x; step *= 2) {
        asc_syncthreads();
        const int32_t before = t >= step ? sums[t - step] : 0;
        Simt::ThreadBarrier();
        sums[t] += before;
    }
    x[blockIdx.x * blockDim.x + t] = sums[t];
    """,
    x="int32_t",
)


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize("threads", [1, 45, 2048])
def test_threads_share_an_array_across_barriers(run, threads, check):
    x = np.random.default_rng(0).integers(-99, 99, (3, threads), np.int32)
    expected = x.cumsum(axis=1)
    run(SCAN, [threads], x=x, blocks=3, check=check)
    np.testing.assert_array_equal(x, expected)


STRIDED = SNIPPETS.threads(
    """
    int32_t sum = 0;
    for (int64_t i = t; i < p[0]; i += blockDim.x) sum += y[i] = x[i] + 1;
    sum = asc_reduce_add(sum);
    if (laneid() == 0) asc_atomic_add(total, sum);
    """,
    x="int32_t",
    y="int32_t",
    total="int32_t",
)


@pytest.mark.parametrize("check", [True, False])
def test_threads_take_turns_in_long_loops_and_then_meet(run, check):
    x = np.random.default_rng(0).integers(-99, 99, 700 * 32 * 40 - 350, np.int32)
    y, total = np.zeros_like(x), np.zeros(1, np.int32)
    run(STRIDED, [700, x.size], x=x, y=y, total=total, check=check, results=["y"], whole=["y"])
    np.testing.assert_array_equal(y, x + 1)
    assert total == y.sum()


HYBRID = SNIPPETS.on_chip(
    """
    Adds(x, x, 1.0f, 64);
    asc_vf_call<Reverse>(dim3(64), y.GetPhyAddr(), x.GetPhyAddr());
    Muls(y, y, 2.0f, 64);
    """,
    x="float",
    y="float",
)


def test_simd_and_simt_work_on_the_same_tensors(run):
    x, y = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
    run(HYBRID, x=x, y=y)
    np.testing.assert_array_equal(y, np.arange(64, 0, -1) * 2)


SHUFFLED = {"int32_t": "u4", "uint32_t": "u4", "float": "u4", "int64_t": "u8", "uint64_t": "u8", "half": "u2"}
SHUFFLED |= {"bfloat16_t": "u2", "half2": "u4", "bfloat16x2_t": "u4"}
SHUFFLES = SNIPPETS.threads(
    """
    const auto shuffle = [&](auto* values) {
        const auto own = values[t];
        values[t] = asc_shfl(own, p[1] + t % 3, p[2]);
        values[64 + t] = asc_shfl_up(own, p[1], p[2]);
        values[128 + t] = Simt::WarpShflDownSync(own, p[1], p[2]);
        values[192 + t] = asc_shfl_xor(own, p[1], p[2]);
    };
    """
    + switch("p[0]", [f"shuffle(reinterpret_cast<{name}*>(x));" for name in SHUFFLED]),
    x="uint8_t",
)


@pytest.mark.parametrize("element", SHUFFLED)
@pytest.mark.parametrize(("operand", "width"), [(1, 32), (5, 16), (31, 32), (9, 8), (0, 1)])
def test_shuffles(run, element, operand, width):
    x = np.zeros((4, 64), SHUFFLED[element])
    own = x[0] = np.random.default_rng(0).integers(0, np.iinfo(x.dtype).max, 64, x.dtype)
    run(SHUFFLES, [64, list(SHUFFLED).index(element), operand, width], x=x)
    t = np.arange(64)
    first = t - t % width
    sources = [t - operand, t + operand, t ^ operand]
    allowed = [sources[0] >= first, sources[1] < first + width, sources[2] < first + width]
    np.testing.assert_array_equal(x, own[[first + (operand + t % 3) % width, *np.where(allowed, sources, t)]])


REDUCED = ("int32_t", "uint32_t", "float", "half")
REDUCTIONS = SNIPPETS.threads(
    """
    const auto reduce = [&](auto* values) {
        const auto own = values[t];
        values[t] = asc_reduce_add(own);
        values[32 + t] = asc_reduce_max(own);
        values[64 + t] = Simt::WarpReduceMinSync(own);
    };
    if ((p[1] >> t & 1) == 0) return;
    """
    + switch("p[0]", [f"reduce(reinterpret_cast<{name}*>(x));" for name in REDUCED]),
    x="uint8_t",
)


@pytest.mark.parametrize("element", REDUCED)
@pytest.mark.parametrize("active", [LANES >= 0, LANES % 3 == 1, LANES == 31])
def test_reductions_pair_the_threads_that_are_there(run, element, active):
    x = np.zeros((3, 32), DTYPES[element])
    x[0] = np.random.default_rng(0).uniform(0 if element == "uint32_t" else -99, 99, 32)
    total, extremes = tree_sum(np.where(active, x[0], x.dtype.type(0))), [x[0, active].max(), x[0, active].min()]
    run(REDUCTIONS, [32, REDUCED.index(element), mask(active)], x=x)
    np.testing.assert_array_equal(x[:, active].T, [[total, *extremes]] * active.sum())


VOTES = SNIPPETS.threads(
    """
    const int vote = (p[0] >> t & 1) * 4;
    const uint32_t found[] = {asc_ballot(vote), uint32_t(asc_any(vote)), uint32_t(asc_all(vote)), asc_activemask(),
                              uint32_t(Simt::Uni(vote)), Simt::WarpBallotSync(vote), uint32_t(Simt::WarpAnySync(vote)),
                              uint32_t(Simt::WarpAllSync(vote)), Simt::WarpActiveMask()};
    for (int i = 0; i < 9; ++i) out[t * 9 + i] = found[i];
    """,
    out="uint32_t",
)


@pytest.mark.parametrize("votes", [0, 0x80013, 0xFFFFF])
def test_votes_in_a_part_of_a_warp(run, votes):
    out = np.zeros((20, 9), np.uint32)
    run(VOTES, [20, votes], out=out)
    expected = [votes, votes != 0, votes == 0xFFFFF, 0xFFFFF]
    np.testing.assert_array_equal(out, [[*expected, votes in (0, 0xFFFFF), *expected]] * 20)


# Each case notes who is present at some calls, and has the lanes that must be at each, in the order of a device.
DIVERGENCE = {
    "the arms of a branch call one function": (
        "if (t % 3 == 0) note(Present()); else if (t < 9) note(Present()); else note(Present());\nnote(Present());",
        [LANES % 3 == 0, (LANES % 3 != 0) & (LANES < 9), (LANES % 3 != 0) & (LANES >= 9), LANES >= 0],
    ),
    "a loop ends sooner for some": (
        "for (uint32_t i = 0; i < t % 4; ++i) note(PRESENT());\nnote(PRESENT());",
        [*(i < LANES % 4 for i in range(3)), LANES >= 0],
    ),
    "a loop ends in a branch": (
        "for (int i = 0; i < 3; ++i) {\nnote(asc_activemask());\nif (t >> i & 1) note(asc_activemask());\n}",
        [each for i in range(3) for each in (LANES >= 0, LANES >> i & 1)],
    ),
    "some skip passes": (
        "int i = 0;\ndo {\nif (t % 3 == i) continue;\nif (t == 8 + i) break;\nnote(Present());\n} while (++i < 3);",
        [(i != LANES % 3) & ~np.isin(LANES, range(8, 9 + i)) for i in range(3)],
    ),
    "some leave a function early": (
        "for (int i = 0; i < 2; ++i) note(PresentUnless(t % 2 == i) | PresentUnless(true));\nnote(Present());",
        [LANES % 2 == 1, LANES % 2 == 0, LANES >= 0],
    ),
    "a switch": (
        "switch (t % 3) {\ncase 0: note(PRESENT()); break;\ncase 1: note(PRESENT());\n}\nnote(Present());",
        [LANES % 3 == 0, LANES % 3 == 1, LANES >= 0],
    ),
}
DIVERGENT = SNIPPETS.threads(
    "uint32_t* next = out + t * 8;\nconst auto note = [&](uint32_t lanes) { if (lanes != 0) *next++ = lanes; };\n"
    + "\n".join(f"if (p[0] == {index}) {{\n{code}\n}}" for index, (code, _) in enumerate(DIVERGENCE.values())),
    out="uint32_t",
)


@pytest.mark.parametrize("case", DIVERGENCE)
def test_a_warp_parts_and_comes_together(run, case):
    out = np.zeros((32, 8), np.uint32)
    run(DIVERGENT, [32, list(DIVERGENCE).index(case)], out=out)
    expected = [[mask(call) for call in DIVERGENCE[case][1] if call[lane]] for lane in LANES]
    assert [[each for each in row if each] for row in out.tolist()] == expected


GROUPS = SNIPPETS.threads(
    """
    const cg::thread_block block = cg::this_thread_block();
    const auto tile = cg::tiled_partition<8>(block);
    const cg::thread_block_tile<2> pair = cg::tiled_partition<2>(tile);
    const cg::coalesced_group side = cg::binary_partition(tile, t % 4 == 1);
    uint32_t* next = out + block.thread_rank() * 20;
    const auto note = [&](auto... values) { ((*next++ = values), ...); };
    block.sync();
    note(block.size(), tile.thread_rank(), tile.meta_group_rank(), tile.meta_group_size(), pair.meta_group_rank());
    note(tile.shfl(t, 11), tile.shfl_up(t, 2), tile.shfl_down(t, 2), tile.shfl_xor(t, 5), tile.ballot(t % 16 < 3));
    note(tile.any(t == 9), tile.all(t != 9), side.size(), cg::tiled_partition(block, 4).thread_rank());
    if (t % 3 == 0) {
        const cg::coalesced_group some = cg::coalesced_threads();
        some.sync();
        note(some.size(), some.thread_rank(), some.shfl(t, 1), some.shfl_down(t, 1), some.ballot(t % 2));
        note(cg::tiled_partition(some, 4).size());
    }
    """,
    out="uint32_t",
)


def test_cooperative_groups(run):
    out = np.zeros((64, 20), np.uint32)
    run(GROUPS, [64], out=out)
    for t, found in enumerate(out.tolist()):
        rank, first = t % 8, t - t % 8
        expected = [64, rank, t // 8, 8, rank // 2, first + 3, t - 2 * (rank >= 2), t + 2 * (rank < 6), t ^ 5]
        expected += [7 * (t % 16 < 8), first == 8, first != 8, 2 if t % 4 == 1 else 6, t % 4]
        some = [other for other in range(0, 64, 3) if other // 32 == t // 32]
        if t in some:
            at = some.index(t)
            expected += [11, at, some[1], some[min(at + 1, 10)], mask(np.array(some) % 2), 4 if at < 8 else 3]
        assert found == expected + [0] * (20 - len(expected)), t


WORDS = ("int32_t", "uint32_t", "int64_t", "uint64_t")
SWAPPED = (*WORDS, "float", "half2", "bfloat16x2_t")
ADDED = (*SWAPPED, "half", "bfloat16_t")
ATOMICS = {
    "add": (ADDED, np.add),
    "sub": (SWAPPED, np.subtract),
    "exch": (SWAPPED, lambda old, new: new),
    "max": (ADDED, np.maximum),
    "min": (ADDED, np.minimum),
    "inc": (WORDS[1::2], lambda old, new: np.where(old >= new, 0, old + 1)),
    "dec": (WORDS[1::2], lambda old, new: np.where((old == 0) | (old > new), new, old - 1)),
    "and": (WORDS, np.bitwise_and),
    "or": (WORDS, np.bitwise_or),
    "xor": (WORDS, np.bitwise_xor),
    "cas": (SWAPPED, None),
}
ATOMIC_FORMS = [(name, element) for name, (elements, _) in ATOMICS.items() for element in elements]
ATOMIC = SNIPPETS.threads(
    "const uint32_t i = blockIdx.x * blockDim.x + t;\n"
    + switch(
        "p[0]",
        [
            f"{{ auto* v = reinterpret_cast<{element}*>(x); v[i] = "
            + (f"Simt::Atomic{name.title()}" if element == "uint32_t" else f"asc_atomic_{name}")
            + f"(reinterpret_cast<{element}*>(cell), {'v[120 + i], ' * (name == 'cas')}v[i]); }}"
            for name, element in ATOMIC_FORMS
        ],
    ),
    cell="uint8_t",
    x="uint8_t",
)


@pytest.mark.parametrize(("name", "element"), ATOMIC_FORMS)
def test_atomics_go_in_the_order_of_blocks_and_threads(run, name, element):
    part = {"half2": "half", "bfloat16x2_t": "bfloat16_t"}.get(element, element)
    dtype, parts = DTYPES[part], 1 + (part != element)
    values = np.random.default_rng(0).uniform(0 if dtype.kind == "u" else -9, 9, (240, parts))
    x, cell = (values.round() % 2 if name == "cas" else values).astype(dtype), np.ones(parts, dtype)
    history = [cell.copy()]
    for value, compared in zip(x[:120], x[120:], strict=True):
        old = history[-1]
        new = ATOMICS[name][1](old, value) if name != "cas" else value if (old == compared).all() else old
        history.append(new.astype(dtype))
    run(ATOMIC, [40, ATOMIC_FORMS.index((name, element))], cell=cell, x=x, blocks=3, threads=2)
    assert_same(np.concatenate([x[:120], [cell]]).ravel(), np.concatenate(history))


FLOAT_SUM = SNIPPETS.threads("asc_atomic_add(sum, x[blockIdx.x * blockDim.x + t]);", sum="float", x="float")


@pytest.mark.parametrize("check", [True, False])
def test_a_float_sum_does_not_depend_on_the_hosts_threads(run, check):
    x, total = np.random.default_rng(0).standard_normal(64 * 1024, np.float32), np.zeros(1, np.float32)
    run(FLOAT_SUM, [1024], sum=total, x=x, blocks=64, threads=4, check=check)
    assert total[0] == x.cumsum()[-1]


HAND_ON = SNIPPETS.threads(
    """
    // Each warp waits for the next, which has not started yet, and the last block's goes first.
    const uint32_t warps = gridDim.x * blockDim.x / warpSize, warp = (blockIdx.x * blockDim.x + t) / warpSize;
    if (laneid() != 0) return;
    while (asc_atomic_add(done, 0) != warps - 1 - warp) {}
    x[warp] = x[warp + 1] * 2;
    asc_threadfence();
    asc_atomic_add(done, 1);
    """,
    done="uint32_t",
    x="uint32_t",
)


@pytest.mark.parametrize("check", [True, False])
def test_threads_wait_for_later_warps_and_blocks(run, check):
    x = np.ones(10, np.uint32)
    run(HAND_ON, [96], done=np.zeros(1, np.uint32), x=x, blocks=3, check=check)
    np.testing.assert_array_equal(x, 2 ** np.arange(9, -1, -1))


def mapped_mib():
    """All of this process's address space, and the part that counts where the host does not overcommit."""
    status = Path("/proc/self/status").read_text()
    return np.array([int(re.search(rf"{field}:\s*(\d+)", status)[1]) for field in ("VmSize", "VmData")]) / 1024


@pytest.fixture
def hand_on(library_of, soc, build_dir, tmp_path):
    """Makes so many blocks wait at once, in a library that has mapped nothing yet and is never emulated."""
    target = library_of(SNIPPETS, soc).soc
    source = build_dir / "snippets" / f"{SNIPPETS.name}.cpp"
    built = build_kernels(source, [each.name for each in SNIPPETS.all], target, build_dir)
    library = KernelLibrary(shutil.copy(built, tmp_path), target)

    def launch(blocks):
        arrays = {"done": np.zeros(1, np.uint32), "x": np.ones(blocks + 1, np.uint32)}
        library.launch(HAND_ON.name, *HAND_ON.arguments(arrays, [32]), blocks=blocks, threads=1, check=False)
        return arrays["x"][0]

    return launch


def test_a_block_that_waits_maps_little_more_than_its_stacks(hand_on):
    hand_on(4)
    before = mapped_mib()
    assert hand_on(20) == 2**20
    # The stacks take 129 MiB, and a core about 100.
    assert ((mapped_mib() - before) / 16 < 260).all()


def test_stacks_that_the_host_refuses_are_named(hand_on):
    hand_on(1)
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (int(mapped_mib()[0] + 320) << 20, limits[1]))
    try:
        with pytest.raises(opkiln.KernelError) as failure:
            hand_on(2)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)
    (found,) = failure.value.findings
    assert (found.kind, found.message) == (
        "capacity",
        "the host refuses 129 MiB of address space for the stacks of this block's threads",
    )
    assert hand_on(2) == 4


MEMORY = SNIPPETS.threads(
    """
    __ubuf__ uint32_t shared[4];
    uint32_t own = 7;
    int at = 4;
    for (uint32_t* place : {x, +shared, &own}) x[at++] = __isGlobal(place) + 2 * __isUbuf(place) + 4 * __isLocal(place);
    *static_cast<uint32_t*>(__cvta_ubuf_to_generic(__cvta_generic_to_ubuf(shared) + 4)) = asc_ldcg(x);
    asc_dcci_single(x);
    asc_stcg(x + 2, shared[1] + *static_cast<uint32_t*>(__cvta_local_to_generic(__cvta_generic_to_local(&own))));
    asc_stwt(x + 3, asc_ldca(static_cast<uint32_t*>(__cvta_global_to_generic(__cvta_generic_to_global(x) + 4))));
    x[7] = __cvta_generic_to_ubuf(shared) < ASC_UB_SIZE;
    printf("thread %u has %f\\n", t, half(1.5));
    """,
    x="uint32_t",
)


def test_loads_stores_address_spaces_and_printf(run):
    x = np.array([10, 20, 0, 0, 0, 0, 0, 0], np.uint32)
    assert run(MEMORY, [1], x=x) == "thread 0 has 1.500000\n"
    assert x.tolist() == [10, 20, 17, 20, 1, 2, 4, 1]
