"""Random masks and strides within one tensor, against a model that follows every element."""

import itertools

import numpy as np
import pytest
from lane_forms import PRELUDE, Typed
from numerics import lane_indices, mask_words
from snippets import Snippets

import opkiln

ELEMENTS, BLOCK = 4096, 8
LOAD, ADD, STORE, ORDER = range(4)
PIPES = {LOAD: "MTE2", ADD: "V", STORE: "MTE3"}
EVENTS = list(itertools.permutations(PIPES, 2))
STEP_WORDS, STORED = 12, 1024

kernels = Snippets("strided_operands", PRELUDE)
TOTAL = Typed(kernels, ["float"], "Add(dst, src, dst, 40, 5, {1, 1, 1, 0, 8, 0});", dst="T", src="T")
# p: the number of steps, and STEP_WORDS for each. Every store has its own part of `outside`.
PROGRAM = kernels.kernel(
    f"""
    const LocalTensor<int32_t> x(TPosition::VECCALC, 0, {ELEMENTS});
    DataCopy(x, tensor, {ELEMENTS});
    PipeBarrier<PIPE_ALL>();
    for (int64_t step = 0; step < p[0]; ++step) {{
        const int64_t* s = p + 1 + {STEP_WORDS} * step;
        uint64_t mask[] = {{uint64_t(s[1]), 0}};
        const BinaryRepeatParams strides(s[4], s[7], s[10], s[5], s[8], s[11]);
        if (s[0] == {ADD}) Add(x[s[3]], x[s[6]], x[s[9]], mask, s[2], strides);
        if (s[0] == {LOAD}) DataCopy(x[s[1]], outside, DataCopyParams(s[2], s[3], 0, s[4]));
        if (s[0] == {STORE}) DataCopy(outside[{STORED} * (step + 1)], x[s[1]], DataCopyParams(s[2], s[3], s[4], 0));
        PipeBarrier<PIPE_MTE2>();
        PipeBarrier<PIPE_MTE3>();
    """
    + "".join(
        f"if (s[0] == {ORDER} && s[1] == {index}) "
        f"SetFlag<HardEvent::{PIPES[a]}_{PIPES[b]}>(EVENT_ID0), WaitFlag<HardEvent::{PIPES[a]}_{PIPES[b]}>(EVENT_ID0);"
        for index, (a, b) in enumerate(EVENTS)
    )
    + f"""
    }}
    PipeBarrier<PIPE_ALL>();
    DataCopy(tensor, x, {ELEMENTS});
    """,
    tensor="int32_t",
    outside="int32_t",
)


def findings_of(launch, steps, tensor):
    words = [word for step in steps for word in (*step, *[0] * (STEP_WORDS - len(step)))]
    try:
        launch(PROGRAM, [len(steps), *words], tensor=tensor, outside=np.zeros(STORED * (len(steps) + 1), np.int32))
    except opkiln.KernelError as error:
        return error.findings
    return []


def random_add(rng, span):
    """The step, and for each of dst, src0 and src1 the elements of each repeat."""
    lanes = [range(64), range(rng.integers(1, 64)), [*np.flatnonzero(rng.random(63) < rng.random()), 63]][
        rng.integers(3)
    ]
    repeats = rng.choice([1, 2, 5, 9])
    operands = []
    for _ in range(3):
        own = [BLOCK * rng.integers(span), rng.choice([1, 1, 1, 0, 2, 9]), rng.choice([8, 8, 16, 0, 0, 1, 5])]
        # Operands often share their place, or their strides.
        shared = rng.choice([0, 1, 3]) if operands else 3
        operands.append(own[:shared] + operands[0][shared:] if operands else own)
    places = [at + lane_indices(lanes, repeats, 4, *strides).reshape(repeats, -1) for at, *strides in operands]
    return [ADD, mask_words(lanes)[0], *map(int, itertools.chain([repeats], *operands))], places


def test_overlaps_are_found_and_the_rest_is_computed_repeat_by_repeat(run):
    rng, seen = np.random.default_rng(0), set()
    for _ in range(1500):
        step, (dst, *sources) = random_add(rng, rng.choice([12, 200]))
        tensor = rng.integers(-999, 999, ELEMENTS, np.int32)
        expected, chained, partial = tensor.copy(), [False, False], [False, False]
        for repeat, to in enumerate(dst):
            expected[to] = expected[sources[0][repeat]] + expected[sources[1][repeat]]
            for side, source in enumerate(sources):
                chained[side] |= np.isin(source[repeat], dst[:repeat]).any()
                partial[side] |= np.isin(source[repeat], to).any() and not np.array_equal(source[repeat], to)
        totals = chained[1] and 0 in (step[5], step[11])
        messages = [each.message for each in findings_of(run, [step], tensor)]
        later = [side for side in range(2) if chained[side] and not (side and totals)]
        partly = any(partial[side] and not chained[side] for side in range(2))
        if later:
            assert messages == [f"Add's dst overwrites what a later repeat reads of src{later[0]}"], str(step)
        elif partly:
            assert [message[:-1] for message in messages] == ["Add's dst partly overlaps src"], str(step)
        elif messages:
            # The same lanes under other strides count as a partial overlap.
            assert any(
                np.isin(dst, source).any() and step[4] != step[7 + 3 * side] for side, source in enumerate(sources)
            ), str(step)
        if not messages:
            np.testing.assert_array_equal(tensor, expected, str(step))
        seen.add("chained" if later else "total" if totals else "partial" if partly else "clean")
    assert seen == {"chained", "total", "partial", "clean"}


def test_a_running_total_hides_no_overlap_of_its_other_source(run):
    step = [ADD, mask_words(range(64))[0], 3, 0, 1, 0, BLOCK, 1, 8, 0, 1, 0]
    (finding,) = findings_of(run, [step], np.zeros(ELEMENTS, np.int32))
    assert finding.message == "Add's dst partly overlaps src0"


@pytest.mark.parametrize("repeat", [0, 2, 4])
def test_a_running_total_keeps_an_undefined_lane(findings, repeat):
    assert TOTAL.undefined(findings, "float", [], ("src", 32 * (64 * repeat + 7))) == (4 * 7, 4)


def random_access(rng):
    """The step, the elements that it reads and those that it writes."""
    kind = rng.choice([LOAD, ADD, STORE])
    if kind == ADD:
        step, (dst, *sources) = random_add(rng, 300)
        return step, np.ravel(sources), dst.ravel()
    at, rows, blocks, gap = (
        BLOCK * rng.integers(300),
        rng.choice([1, 3, 8, 16]),
        rng.choice([1, 2, 8]),
        rng.choice([0, 1, 4]),
    )
    elements = (at + BLOCK * (blocks + gap) * np.arange(rows)[:, None] + np.arange(BLOCK * blocks)).ravel()
    return [kind, at, rows, blocks, gap], *((elements[:0], elements) if kind == LOAD else (elements, elements[:0]))


class RaceModel:
    """For each element, the step of the last write and of each pipe's last read since. Step 0 stands for none."""

    def __init__(self):
        self.steps, self.races = [], set()
        self.writes, self.reads = np.zeros((2, len(PIPES), ELEMENTS), int)
        self.known = np.zeros((len(PIPES), len(PIPES)), int)

    def rivals(self, pipe, read, written):
        def latest(other):
            return max(self.writes[other, np.r_[read, written]].max(), self.reads[other, written].max(initial=0))

        return [other for other in PIPES if other != pipe and latest(other) > self.known[pipe, other]]

    def order(self, before, after):
        self.steps.append([ORDER, EVENTS.index((before, after))])
        self.known[after] = np.maximum(self.known[after], self.known[before])
        self.known[after, before] = len(self.steps)

    def access(self, step, read, written):
        self.races |= {frozenset((step[0], other)) for other in self.rivals(step[0], read, written)}
        self.steps.append(step)
        self.reads[step[0], read] = len(self.steps)
        self.reads[:, written] = self.writes[:, written] = 0
        self.writes[step[0], written] = len(self.steps)


@pytest.mark.parametrize("choices", [4, 15, 80])
def test_races_go_by_the_exact_bytes(run, choices):
    rng, outcomes = np.random.default_rng(choices), set()
    lines = {PROGRAM.line_of(f"s[0] == {kind}) {'Add' if kind == ADD else 'DataCopy'}"): kind for kind in PIPES}
    for _ in range(60):
        model, accesses = RaceModel(), [random_access(rng) for _ in range(choices)]
        for index in rng.integers(choices, size=80):
            step, read, written = accesses[index]
            for other in model.rivals(step[0], read, written):
                if rng.random() > 0.04:
                    model.order(other, step[0])
            model.access(step, read, written)
        found = findings_of(run, model.steps, np.zeros(ELEMENTS, np.int32))
        races = [each for each in found if each.kind == "race"]
        assert {frozenset((lines[each.line], lines[each.related_line])) for each in races} == model.races
        outcomes.add(bool(model.races))
    assert outcomes == {False, True}


# p: whether each row is a copy of its own, the number of steps, and seven for each. Steps share no on-chip bytes.
GLOBAL_ROWS = kernels.kernel(
    """
    const LocalTensor<int32_t> tiles(TPosition::VECCALC, 0, 40 * 1024);
    Duplicate(tiles, 1, 512);
    PipeBarrier<PIPE_ALL>();
    for (int64_t step = 0; step < p[1]; ++step) {
        const int64_t* s = p + 2 + 7 * step;
        if ((s[0] >> GetBlockIdx() & 1) == 0) continue;
        const auto loaded = tiles[512 * (step + 2)], stored = tiles[s[6] * 504];
        const DataCopyParams in(p[0] ? 1 : s[3], s[4], s[5], 0), out(in.blockCount, s[4], 0, s[5]);
        for (int64_t row = 0; row < s[3]; row += in.blockCount) {
            const auto place = x[s[2] + 8 * row * (s[4] + s[5])];
            const int64_t packed = 8 * row * s[4];
            if (s[1] == 0) DataCopy(loaded[packed], place, in);
            if (s[1] == 1) DataCopy(loaded[packed], place, in);
            if (s[1] == 2) DataCopy(place, stored[packed], out);
            if (s[1] == 3) DataCopy(place, stored[packed], out);
            if (s[1] == 4) SetAtomicAdd<int32_t>(), DataCopy(place, stored[packed], out), SetAtomicNone();
        }
        if (s[1] == 5) for (int64_t i = 0; i < 8; ++i) x.GetValue(s[2] + i);
        if (s[1] == 6) for (int64_t i = 0; i < 8; ++i) x.SetValue(s[2] + i, 3);
        if (s[1] == 7) PipeBarrier<PIPE_ALL>();
        if (s[1] == 8) PipeBarrier<PIPE_ALL>(), SyncAll();
    }
    """,
    x="int32_t",
)


def random_rows(rng, cores):
    """Tiles of a matrix with 128 columns, each of which comes several times. No row is small enough for a flag."""
    # Between cores, atomics give way and scalar stores are flags, so there the number of copies counts.
    kinds = [[0, 1], [2, 3], [0, 1, 2, 3, 5], [2, 4, 4], [0, 1, 2, 3, 4, 5, 6]][rng.integers(5 if cores == 1 else 3)]
    tiles = []
    for _ in range(rng.integers(2, 9)):
        blocks, pitch = rng.choice([2, 4]), rng.choice([16, 16, 16, 4, 9])
        at = 128 * 8 * rng.integers(4) + 16 * rng.integers(8)
        tiles.append([at, rng.choice([1, 2, 8]), blocks, pitch - blocks, rng.random() < 0.1])
    steps, orders = [], rng.choice([0.1, 0.9])
    for _ in range(rng.integers(2, 30)):
        kind = rng.choice(kinds) if rng.random() < 0.9 else rng.integers(4)
        steps.append([1 << rng.integers(cores), kind, *tiles[rng.integers(len(tiles))]])
        if rng.random() < orders:
            steps.append([3, 7 + (rng.random() < 0.8), 0, 0, 0, 0, 0])
    return steps


def test_rows_of_global_memory_give_the_same_findings_together_as_apart(run):
    def outcome(steps, apart, cores):
        x = np.zeros(40 * 128, np.int32)
        try:
            run(GLOBAL_ROWS, [apart, len(steps), *np.ravel(steps)], x=x, results=["x"], blocks=cores, threads=1)
        except opkiln.KernelError as error:
            return {(each.kind, each.line, each.related_line, each.core, each.first_byte) for each in error.findings}
        return set()

    kinds = set()
    for seed in range(600):
        cores = 1 + seed % 2
        steps = random_rows(np.random.default_rng(seed), cores)
        found = outcome(steps, False, cores)
        assert found == outcome(steps, True, cores), seed
        kinds |= {each[0] for each in found} or {"none"}
    assert kinds == {"none", "race", "cache-line", "uninitialized"}


TWO_FILES = kernels.kernel(
    """
    const LocalTensor<int32_t> tile(TPosition::VECCALC, 0, 8);
    #line 7 "first.h"
    DataCopy(x, tile, 8);
    #line 7 "second.h"
    DataCopy(x[8], tile, 8);
    """,
    x="int32_t",
)


def test_undefined_data_is_blamed_on_each_file_that_stores_it(findings):
    found = findings(TWO_FILES, x=np.zeros(16, np.int32), results=["x"])
    assert [(each.file, each.first_byte) for each in found] == [("first.h", 0), ("second.h", 32)]
