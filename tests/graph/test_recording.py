"""Graphs that are built whole, looked at and replayed."""

import json
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest

import opkiln

X = np.arange(8, dtype=np.int32)


def test_nothing_runs_until_a_replay_and_no_replay_tiles_again(rig, modes):
    x, y = X.copy(), np.zeros_like(X)
    with opkiln.Recording() as recording:
        recording.submit(rig, x, out=y, mode=modes.count_tilings)
    assert set(y) == {0}
    tilings = rig(X, mode=modes.count_tilings)[0] - 1
    recording.run()
    other = np.zeros_like(X)
    recording.run((x, 10 * X), (y, other))
    np.testing.assert_array_equal([y, other], [X + tilings, 10 * X + tilings])
    assert rig(X, mode=modes.count_tilings)[0] == tilings + 2


def test_a_write_to_a_part_follows_all_readers_of_the_whole():
    def touch(*read, out=None):
        raise AssertionError("a recording runs nothing")

    rows, recording = np.zeros((4, 8), np.int32), opkiln.Recording()
    for view in [rows] * 50 + [rows[2:]] * 50 + [rows[3]]:
        recording.submit(touch, view)
    for row in (0, 3, 2, 2):
        recording.submit(touch, out=rows[row])
    assert [task.after for task in recording.tasks[101:]] == [*(tuple(range(end)) for end in (50, 101, 100)), (103,)]


def test_each_of_many_replacements_reaches_its_own_tasks(add):
    rows, recording = np.zeros((30, 8), np.int32), opkiln.Recording()
    sums = [recording.submit(add, row[::-2], X[:4]) for row in rows]
    replaced = np.random.default_rng(0).permutation(30)[:20].tolist()
    recording.run(*((rows[i], np.full(8, i + 1, np.int32)) for i in replaced))
    np.testing.assert_array_equal(sums, [X[:4] + (i + 1) * (i in replaced) for i in range(30)])


def test_tiling_that_reads_values_is_redone_after_their_producer(rig, add):
    half = np.array([1], np.int32)
    with opkiln.Recording() as recording:
        direct = recording.submit(rig, X, half)
        produced = recording.submit(rig, X, recording.submit(add, half, half))
    for value in (3, 5):
        recording.run((half, np.array([value], np.int32)))
        np.testing.assert_array_equal([direct, produced], [X + value, X + 2 * value])


def test_values_may_not_change_a_recorded_shape(rig, add, modes):
    length, recording = np.array([3], np.int32), opkiln.Recording()
    recording.submit(rig, X, length, mode=modes.shift_is_length)
    with pytest.raises(opkiln.ArgumentError) as caught:
        recording.run((length, length + 1))
    assert str(caught.value) == (
        "Graph: rig: output 'y' was recorded with shape (3,), but these values give it (4,); record it again"
    )
    with pytest.raises(opkiln.ArgumentError, match="output 'y' must be supplied"):
        recording.submit(rig, X, recording.submit(add, length, length), mode=modes.shift_is_length)


def test_a_recording_of_any_size_replays_into_another_with_its_edges(add):
    total, inner, outer = np.zeros_like(X), opkiln.Recording(), opkiln.Recording()
    inner.submit(int)
    inner.submit(add, total, X, out=total, after=0, label="sum")
    for _ in range(3000):
        outer.replay(inner)
    assert [(task.name, task.after) for task in outer.tasks[2:4]] == [("int", ()), ("sum", (1, 2))]
    del inner
    outer.run()
    np.testing.assert_array_equal(total, 3000 * X)


@pytest.mark.parametrize(
    ("replacements", "reason"),
    [
        (lambda x, y: [(x, X[1:])], "replacement 0 is int32 (7,), but it must be int32 (8,)"),
        (lambda x, y: [(x, X.view(np.float32))], "replacement 0 is float32 (8,), but it must be int32 (8,)"),
        (lambda x, y: [(x, X[::-1])], "the new tensor of replacement 0 must be contiguous and aligned to its elements"),
        (lambda x, y: [(X, x)], "replacement 0 replaces memory that no recorded task uses"),
        (lambda x, y: [(x, X), (x, X)], "replacement 1 replaces memory that replacement 0 replaces too"),
        (lambda x, y: [(y, np.frombuffer(bytes(32), np.int32))], "replacement 0 is read-only, but a task writes it"),
        (
            lambda x, y: [(x[:4], X[:4])],
            "replacement 0 replaces only a part of a tensor that a task uses; replace all of it",
        ),
    ],
)
def test_a_wrong_replacement_is_refused_before_anything_runs(add, replacements, reason):
    x, ran, recording = X.copy(), [], opkiln.Recording()
    recording.submit(ran.append, 1)
    y = recording.submit(add, x, x)
    with pytest.raises(opkiln.ArgumentError) as caught:
        recording.run(*replacements(x, y))
    assert (str(caught.value), ran) == (f"Graph: {reason}", [])


def test_drawings_show_the_edges_and_keep_names_as_text(add):
    recording = opkiln.Recording()
    recording.submit(print, recording.submit(add, X, X), label='"]\n<b>\\N 图_a _b_')
    assert recording.dot().splitlines() == [
        "digraph tasks {",
        "  node [shape=box];",
        '  t0 [label="0: add"];',
        r'  t1 [label="1: \"] <b>\\N 图_a _b_"];',
        "  t0 -> t1;",
        "}",
    ]
    assert recording.mermaid().splitlines() == [
        "flowchart TD",
        '  t0["0: add"]',
        '  t1["1: #34;#93; #60;b#62;#92;N 图_a #95;b#95;"]',
        "  t0 --> t1",
    ]


def test_a_trace_has_a_lane_for_each_worker_and_core(rig, modes, tmp_path):
    with opkiln.Graph(workers=2, trace=True) as graph:
        small = rig.using(aiv_cores=8)
        met = [graph.submit(small, X, mode=modes.meet, blocks=blocks) for blocks in (5, 3)]
        graph.submit(small, *met, blocks=8)
        graph.submit(int, label='a "name"', after=2)
    graph.write_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    lanes = defaultdict(list)
    for event in filter(lambda event: event["ph"] == "X", events):
        lanes[names[event["tid"]]].append(event)
    assert set(lanes) == {"worker 0", "worker 1", *(f"vector core {core}" for core in range(8))}
    assert all(a["ts"] + a["dur"] <= b["ts"] + 0.002 for lane in lanes.values() for a, b in pairwise(lane))
    shown = sorted((event["args"]["task"], event["name"]) for lane in lanes.values() for event in lane)
    assert shown == [(0, "rig")] * 6 + [(1, "rig")] * 4 + [(2, "rig")] * 9 + [(3, 'a "name"')]
