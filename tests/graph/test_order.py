"""Random graphs over overlapping views, against running the same calls one by one."""

import itertools
import random
import time

import numpy as np
import pytest

import opkiln

SIDE = 12


def random_view(rng, shape):
    """A function from a SIDE x SIDE array to a view: a run, a box, or one that is stepped, reversed or transposed."""
    rows, columns = shape
    if rng.random() < 0.4:
        start = rng.randrange(SIDE * SIDE - rows * columns + 1)
        # Through bytes, so that the view has another base.
        return lambda a: np.frombuffer(a.data, np.int32, rows * columns, 4 * start).reshape(shape)
    cuts = []
    for length in shape:
        step = rng.randint(1, 2)
        start = rng.randrange(SIDE - (length - 1) * step)
        cuts.append(slice(start, start + (length - 1) * step + 1, step))
    turn = rng.choice([np.asarray, np.transpose])
    flip = rng.choice([np.asarray, np.flipud, np.fliplr])
    return lambda a: flip(turn(a)[tuple(cuts)])


def blend(x, y, delay, out):
    seen = 3 * x + y
    time.sleep(delay)
    out[...] = seen + 5 * out - y


def random_program(seed, steps):
    rng = random.Random(seed)
    program = []
    for _ in range(steps):
        shape = rng.randint(1, 5), rng.randint(1, 5)
        views = [(rng.randrange(2), random_view(rng, shape)) for _ in range(3)]
        program.append((rng.choice(["add", "blend", "intermediate"]), views, rng.choice([0, 0, 1e-4, 5e-4])))
    return program


def submit_program(program, submit, add, buffers):
    for kind, views, delay in program:
        x, y, out = (view(buffers[index]) for index, view in views)
        if kind == "add":
            submit(add, x, y, out=out)
        else:
            submit(blend, submit(add, x, y) if kind == "intermediate" else x, y, delay, out=out)


def serially(task, *inputs, **keywords):
    return task(*inputs, **keywords)


def random_buffers(seed):
    return list(np.random.default_rng(seed).integers(-1000, 1000, (2, SIDE, SIDE), np.int32))


@pytest.mark.parametrize("seed", range(24))
def test_a_streamed_graph_equals_serial_execution(add, seed):
    program, actual, expected = random_program(seed, 80), random_buffers(seed), random_buffers(seed)
    submit_program(program, serially, add, expected)
    window, ring_bytes = list(itertools.product([1, 7, None], [1, 256, None]))[seed % 9]
    with opkiln.Graph(workers=2 + seed % 5, window=window, ring_bytes=ring_bytes) as graph, graph.scope():
        submit_program(program, graph.submit, add, actual)
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("seed", range(8))
def test_a_replay_equals_serial_execution_even_if_its_new_inputs_alias(add, seed):
    program, recorded = random_program(seed, 60), random_buffers(seed)
    with opkiln.Recording() as recording:
        submit_program(program, recording.submit, add, recorded)
    for choice in ([0, 1], [1, 1]):
        actual, expected = random_buffers(seed + 1), random_buffers(seed + 1)
        with opkiln.Graph(workers=4) as graph:
            for _ in range(2):
                submit_program(program, serially, add, [expected[index] for index in choice])
                graph.replay(recording, *zip(recorded, [actual[index] for index in choice], strict=True))
        np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(recorded, random_buffers(seed))


def ancestors(edges):
    found = []
    for earlier in edges:
        found.append(set(earlier).union(*(found[task] for task in earlier)))
    return found


@pytest.mark.parametrize("seed", range(12))
def test_tasks_are_ordered_if_and_only_if_their_bytes_conflict(seed):
    buffers, recording, uses, conflicts = random_buffers(seed), opkiln.Recording(), [], []
    for _, views, _ in random_program(seed, 40):
        x, y, out = (view(buffers[index]) for index, view in views)
        recording.submit(blend, x, y, 0, out=out)
        pairs = [[(out, old) for old in use] + [(x, use[2]), (y, use[2])] for use in uses]
        conflicts.append([task for task, both in enumerate(pairs) if any(np.shares_memory(*pair) for pair in both)])
        uses.append((x, y, out))
    assert ancestors(task.after for task in recording.tasks) == ancestors(conflicts)


def test_a_view_of_very_many_pieces_is_ordered_by_its_rows():
    cube = np.zeros((4, 2000, 2), np.int8)
    recording = opkiln.Recording()
    for view in (cube[::2, :, 0], cube[1::2, :, 0], cube[2, -1:, 0], cube[:0]):
        recording.submit(np.negative, 1, out=view)
    assert [task.after for task in recording.tasks] == [(), (), (0,), ()]


def test_explicit_edges_order_tasks_that_share_no_memory():
    events = []
    with opkiln.Graph(workers=3) as graph:
        graph.submit(lambda: (time.sleep(0.03), events.append("slow")))
        graph.submit(events.append, "next", after=graph.last_task)
        graph.submit(events.append, "last", after=[0, 1])
        with pytest.raises(opkiln.UsageError) as caught:
            graph.submit(print, after=3)
    assert events == ["slow", "next", "last"]
    assert str(caught.value) == "print: after names task 3, but only 3 have been submitted, numbered from 0"
