"""Accesses to thousands of separate elements of global memory, which the checker keeps in tables."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from simt_snippets import SimtSnippets
from toolbox import CXX
from twins import POISON

SNIPPETS = SimtSnippets("scattered_access")
THREADS, BLOCKS = 1024, 4
COUNT = THREADS * BLOCKS


@pytest.fixture
def soc():
    return "ascend950"


def test_the_maps_hold_what_plain_ones_do_in_little_memory(repository, tmp_path):
    source, program = Path(__file__).with_name("maps.cpp"), tmp_path / "maps"
    flags = ["-std=c++17", "-O1", "-fsanitize=address", f"-I{repository}/op_kernel/src"]
    subprocess.run([*CXX, *flags, source, "-o", program], check=True)
    result = subprocess.run([program], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("alike\n", "")


def scatter(element):
    return SNIPPETS.threads(
        f"""
        const uint32_t i = blockIdx.x * blockDim.x + t;
        __gm__ {element}* const place = z + places[i];
        if (p[blockIdx.x] == 0) *place = i % 100;  // store
        if (p[blockIdx.x] == 1) seen[i] = *place;  // load
        if (p[blockIdx.x] == 2) asc_atomic_add(reinterpret_cast<__gm__ uint32_t*>(place), 1u);  // add
        if (p[blockIdx.x] == 3) *static_cast<volatile __gm__ {element}*>(place) = i % 100;
        """,
        z=element,
        places="uint32_t",
        seen="uint64_t",
    )


SCATTERS = {np.dtype(name): scatter(f"{name}_t") for name in ("uint8", "uint16", "uint32", "uint64")}
WORDS = SCATTERS[np.dtype("uint32")]
MARKS = ("store", "load", "add")
STORE, LOAD, ADD, VOLATILE = range(4)


def scattered(z, places, actions):
    arrays = {"z": z, "places": places.astype(np.uint32), "seen": np.zeros(COUNT, np.uint64)}
    return {"p": [THREADS, *actions], "blocks": BLOCKS, "threads": 1, **arrays}


@pytest.mark.parametrize("dtype", SCATTERS, ids=str)
def test_two_blocks_that_share_one_element_of_thousands_race_there(run, findings, dtype):
    random = np.random.default_rng(0)
    for spread in (1, 3, 50):
        places, z = random.permutation(spread * COUNT)[:COUNT], np.zeros(spread * COUNT, dtype)
        run(SCATTERS[dtype], **scattered(z, places, [STORE] * BLOCKS))
        np.testing.assert_array_equal(z[places], np.arange(COUNT) % 100)
        for earlier in random.integers(COUNT - THREADS, size=4):
            shared = places.copy()
            shared[-1] = place = places[earlier]
            (found,) = findings(SCATTERS[dtype], **scattered(z, shared, [STORE] * BLOCKS))
            assert (found.kind, found.count) == ("race", 1)
            assert (found.first_byte, found.end_byte) == (place * dtype.itemsize, (place + 1) * dtype.itemsize)
            assert f"of core {earlier // THREADS} writes" in found.message


@pytest.mark.parametrize("earlier", [STORE, LOAD, ADD])
@pytest.mark.parametrize("later", [STORE, LOAD, ADD])
def test_only_loads_or_only_atomics_may_share_an_element(run, findings, earlier, later):
    places = np.random.default_rng(0).permutation(2 * COUNT)[:COUNT]
    places[-1] = places[2 * THREADS]
    given = scattered(np.zeros(2 * COUNT, np.uint32), places, [STORE, STORE, earlier, later])
    if earlier == later != STORE:
        run(WORDS, **given)
        assert given["z"][places[-1]] == (2 if later == ADD else 0)
        return
    (found,) = findings(WORDS, **given)
    assert (found.kind, found.first_byte, found.count) == ("race", 4 * places[-1], 1)
    assert {found.line, found.related_line} == {WORDS.line_of(f"// {MARKS[each]}") for each in (later, earlier)}


@pytest.mark.parametrize("action", [STORE, VOLATILE])
def test_the_one_element_that_a_scatter_left_out_is_found(findings, action):
    for seed in range(5):
        *places, hole = np.random.default_rng(seed).permutation(COUNT + 1)
        given = scattered(np.zeros(COUNT + 1, np.uint32), np.array(places), [action] * BLOCKS)
        (found,) = findings(WORDS, results=["z"], whole=["z"], **given)
        assert found.message == f"nothing writes bytes {4 * hole} to {4 * hole + 4} of argument 0, which has 16388"


SCATTER_BESIDE_CACHE = SNIPPETS.kernel(
    """
    if (p[0] == 0) z.SetValue(p[1], 7);
    if (p[0] == 1) z.GetValue(p[1]);
    PipeBarrier<PIPE_ALL>();
    for (uint32_t first = 0; first < p[2]; first += 1024)
        asc_vf_call<SetOnes>(dim3(1024), z.GetPhyAddr(0), places.GetPhyAddr(first));
    PipeBarrier<PIPE_ALL>();
    if (p[0] == 1) z.GetValue(p[1]);
    """,
    z="int32_t",
    places="uint32_t",
)
SNIPPETS.prelude += "\n__simt_vf__ inline void SetOnes(int32_t* z, uint32_t* places) { z[places[threadIdx.x]] = 1; }\n"


@pytest.mark.parametrize(("case", "text"), [(0, "still in the data cache"), (1, "cached before memory changed")])
def test_a_scatter_meets_the_data_cache(run, findings, case, text):
    places = np.random.default_rng(0).permutation(COUNT).astype(np.uint32) * 32
    given = {"z": np.full(32 * COUNT, POISON), "places": places}
    run(SCATTER_BESIDE_CACHE, [case, places[-1] + 16, COUNT], **given)
    (found,) = findings(SCATTER_BESIDE_CACHE, p=[case, places[-1], COUNT], **given)
    assert (found.kind, found.first_byte) == ("cache-line", 4 * places[-1])
    assert found.message.endswith(text)
