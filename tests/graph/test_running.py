"""What runs at once, what waits, and what is kept alive."""

import gc
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import opkiln

PATIENCE = 60
X = np.arange(8, dtype=np.int32)


def hold(gate, *_, **__):
    assert gate.wait(PATIENCE)


def test_the_example_of_the_manual(add):
    a, b = np.ones(1000, np.float32), np.full(1000, 2, np.float32)
    with opkiln.Graph() as graph:
        t = graph.submit(add, a, b)
        assert graph.submit(add, t, b, out=a) is a
    assert (set(t), set(a)) == ({3}, {5})


def test_tasks_start_during_submission():
    started = threading.Event()
    with opkiln.Graph() as graph:
        graph.submit(started.set)
        assert started.wait(PATIENCE)


def test_disjoint_slices_and_common_readers_run_side_by_side():
    matrix, barrier = np.zeros((4, 6), np.int32), threading.Barrier(3)
    with opkiln.Graph(workers=3) as graph:
        for first in range(3):
            graph.submit(lambda x, out: out.fill(barrier.wait(PATIENCE)), X, out=matrix[:, first::3])
    assert sorted(matrix[0]) == [0, 0, 1, 1, 2, 2]


def test_launches_that_fit_run_side_by_side_with_the_gil_released(rig, modes):
    with opkiln.Graph() as graph:
        results = [graph.submit(rig.using(aiv_cores=8), X, mode=modes.meet, blocks=blocks) for blocks in (5, 3)]
    np.testing.assert_array_equal(results, [X, X])


def test_a_launch_waits_until_all_its_cores_are_free(rig, modes):
    with opkiln.Graph(workers=4, trace=True) as graph:
        for _ in range(4):
            graph.submit(rig.using(aiv_cores=8), X, mode=modes.dawdle, blocks=5)
    assert [task.vector_cores for task in graph.tasks] == [5] * 4
    assert all(earlier.end <= later.start for earlier, later in pairwise(graph.tasks))


def test_host_kernels_are_tasks_that_take_no_cores(add):
    with opkiln.Graph(trace=True) as graph:
        total = graph.submit(add, graph.submit(add.using(platform="cpu"), X, X), X)
    assert [(task.vector_cores, task.after) for task in graph.tasks] == [(0, ()), (1, (0,))]
    np.testing.assert_array_equal(total, 3 * X)


def test_a_tensor_of_another_library_is_ordered_with_its_aliases(add):
    class Foreign:
        def __dlpack__(self, **options):
            return memory.__dlpack__(**options)

        def __dlpack_device__(self):
            return memory.__dlpack_device__()

    memory = X.copy()
    with opkiln.Graph(trace=True) as graph:
        graph.submit(add, X, X, out=Foreign())
        graph.submit(lambda x, out: np.negative(np.from_dlpack(x), out=out), Foreign(), out=memory)
    assert graph.tasks[1].after == (0,)
    np.testing.assert_array_equal(memory, -2 * X)


def test_waiting_for_a_tensor_leaves_other_tasks_running(add):
    gate, x = threading.Event(), X.copy()
    with opkiln.Graph() as graph:
        graph.submit(hold, gate)
        graph.submit(lambda out: (time.sleep(0.02), out.fill(4)), out=x)
        total = graph.submit(add, x, x)
        graph.wait(x)  # for its readers too
        assert set(total) == {8}
        gate.set()


def test_tiling_that_reads_values_waits_for_their_producer(rig):
    shift = np.zeros(1, np.int32)
    with opkiln.Graph() as graph:
        graph.submit(lambda out: (time.sleep(0.02), out.fill(7)), out=shift)
        y = graph.submit(rig, X, shift)
    np.testing.assert_array_equal(y, X + 7)


@pytest.mark.parametrize("limit", [{"window": 5}, {"ring_bytes": 4 * 64}])
def test_a_full_window_or_ring_holds_the_submitter_back(add, limit):
    gate, x, submitted = threading.Event(), X.copy(), []

    def submit_all():
        with opkiln.Graph(**limit) as graph, graph.scope():
            graph.submit(hold, gate, out=x)
            for index in range(50):
                graph.submit(add, x, x)
                submitted.append(index)

    with ThreadPoolExecutor() as pool:
        done = pool.submit(submit_all)
        while len(submitted) < 4 and not done.done():
            time.sleep(0.001)
        time.sleep(0.05)
        held_at = len(submitted)
        gate.set()
        done.result()
    assert (held_at, len(submitted)) == (4, 50)


def test_intermediates_reuse_the_ring_and_one_that_is_kept_stays_intact(add):
    addresses, total = set(), X
    with opkiln.Graph(ring_bytes=8 * 64) as graph:
        with graph.scope():
            kept = graph.submit(add, X, X)[2:]
        for _ in range(500):
            with graph.scope():
                total = graph.submit(add, total, X)
            addresses.add(total.ctypes.data)
    del graph
    assert max(addresses) - min(addresses) < 8 * 64
    np.testing.assert_array_equal(kept, 2 * X[2:])
    np.testing.assert_array_equal(total, 501 * X)


def test_a_scope_may_be_larger_than_the_window_and_the_ring(add):
    sums = [X]
    with opkiln.Graph(window=4, ring_bytes=256) as graph, graph.scope():
        for _ in range(200):
            sums.append(graph.submit(add, sums[-1], X))
    np.testing.assert_array_equal(sums, np.outer(np.arange(1, 202), X))


def test_tensors_live_as_long_as_their_tasks_and_no_longer(add):
    gate, x = threading.Event(), X.copy()
    with opkiln.Graph() as graph:
        graph.submit(hold, gate)
        references = [weakref.ref(x), weakref.ref(graph.submit(add, x, x, after=0))]
        del x
        gc.collect()
        alive = [reference() is not None for reference in references]
        gate.set()
    assert (alive, [reference() for reference in references]) == ([True, True], [None, None])


def test_a_graph_that_is_dropped_still_finishes():
    y = np.zeros(2)
    opkiln.Graph().submit(lambda out: (time.sleep(0.02), out.fill(1)), out=y)
    assert set(y) == {1}


def test_what_kernels_print_comes_in_submission_order(rig, modes, capsys):
    with opkiln.Graph(workers=4) as graph:
        graph.submit(rig, graph.submit(rig, X, mode=modes.dawdle), mode=modes.print)
        graph.submit(rig, X[1:], mode=modes.print)
    assert capsys.readouterr().out == "x starts with 0\nx starts with 1\n"


def test_functions_get_their_arguments_with_nested_tensors_tracked():
    parts, whole, seen = np.zeros((2, 3), np.int32), np.zeros(6, np.int32), []
    with opkiln.Graph(trace=True) as graph:
        graph.submit(np.divmod, X[5:], 3, out=(parts[0], parts[1]))
        graph.submit(np.concatenate, [parts[0], parts[1]], axis=0, out=whole)
        graph.submit(lambda into, named: into.extend(named["x"]), seen, named={"x": whole})
    assert (seen, [task.after for task in graph.tasks]) == ([1, 2, 2, 2, 0, 1], [(), (0,), (1,)])


def test_threads_may_share_a_graph(add):
    total = np.zeros_like(X)
    with opkiln.Graph(window=3) as graph, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: graph.submit(add, total, X, out=total), range(400)))
    np.testing.assert_array_equal(total, 400 * X)


def test_idle_workers_are_never_woken(add):
    def wakeups():
        threads = []
        for thread in Path("/proc/self/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):  # another test's thread may just be ending
                threads.append((thread / "status").read_text())
        return [status.partition("voluntary_ctxt_switches")[2] for status in threads if "Name:\topkiln-" in status]

    with opkiln.Graph() as graph:
        graph.wait(graph.submit(add, X, X))
        for _ in range(100):
            before = wakeups()
            time.sleep(0.1)
            if before == wakeups():
                break
        assert before == wakeups() != []


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


@pytest.mark.parametrize("streamed", [False, True])
def test_memory_is_flat_over_many_calls(add, streamed):
    with opkiln.Graph(window=256) as graph, graph.scope():
        for calls in (20_000, 40_000):
            before = resident_megabytes()
            for _ in range(calls):
                graph.submit(add, X, X) if streamed else add(X, X)
        assert resident_megabytes() - before < 1  # the smallest leak, of 32 bytes a call, would be 1.3


def test_a_process_may_fork_and_may_exit_with_tasks_pending():
    script = """if True:
        import os, sys, time, warnings, opkiln
        warnings.simplefilter("ignore")
        graph = opkiln.Graph()
        graph.submit(time.sleep, 0.05)
        if os.fork() == 0:
            try:
                graph.wait()
            except opkiln.UsageError as error:
                with opkiln.Graph() as own:
                    own.submit(print, error)
            sys.exit()
        os.wait()
        graph.submit(time.sleep, 0.05)
        graph.submit(print, "done", after=1)
    """
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=PATIENCE)
    inherited = "Graph: this graph was made before fork, in another process; make another one"
    assert (run.returncode, run.stdout.splitlines(), run.stderr) == (0, [inherited, "done"], "")
