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
