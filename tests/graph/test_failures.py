"""Failed tasks, wrong calls and Ctrl-C."""

import os
import signal
import threading
import time

import numpy as np
import pytest

import opkiln

X = np.arange(8, dtype=np.int32)


def fail(*_, **__):
    raise ValueError("no luck")


def test_a_failed_kernel_is_named_and_only_what_follows_it_is_skipped(rig, add, modes):
    after, beside = np.zeros((2, 8), np.int32)
    graph = opkiln.Graph(trace=True)
    graph.submit(add, X, X)
    broken = graph.submit(rig, X, mode=modes.trap)
    time.sleep(0.02)  # what is submitted after the failure is skipped too
    graph.submit(add, graph.submit(add, broken, X), X, out=after)
    graph.submit(add, X, X, out=beside)
    graph.submit(fail)
    with pytest.raises(opkiln.TaskError) as caught:
        graph.wait()
    with pytest.raises(opkiln.KernelError) as direct:
        rig(X, mode=modes.trap)
    error = caught.value
    assert (error.task, error.name, error.__cause__.findings) == (1, "rig", direct.value.findings)
    assert str(error) == (
        f"task 1 (rig) failed: KernelError: {direct.value}\nLater tasks that did not run: 2\nOther tasks that failed: 1"
    )
    assert [task.state for task in graph.tasks] == ["done", "failed", "skipped", "skipped", "done", "failed"]
    np.testing.assert_array_equal([after, beside], [0 * X, 2 * X])

    with graph:
        graph.submit(add, X, X, out=broken)
        graph.submit(add, broken, X, out=after)
    np.testing.assert_array_equal(after, 3 * X)


def test_a_failed_function_keeps_its_exception_and_traceback():
    with pytest.raises(opkiln.TaskError) as caught, opkiln.Graph() as graph:
        graph.submit(fail, label="第一")
    assert str(caught.value) == "task 0 (第一) failed: ValueError: no luck"
    assert caught.value.__cause__.__traceback__.tb_next.tb_frame.f_code is fail.__code__


def test_an_endless_stream_hears_of_a_failure_one_window_later():
    graph, ran = opkiln.Graph(window=16), []
    graph.submit(fail)
    for index in range(15):
        graph.submit(ran.append, index)
    with pytest.raises(opkiln.TaskError, match=r"^task 0 "):
        graph.submit(ran.append, 15)
    assert sorted(ran) == list(range(15))


def test_waiting_for_what_a_failed_task_should_give_raises(rig):
    shift, graph = np.zeros(1, np.int32), opkiln.Graph()
    for needs_it in (lambda: graph.wait(shift), lambda: graph.submit(rig, X, shift)):
        graph.submit(fail, out=shift)
        with pytest.raises(opkiln.TaskError, match="no luck"):
            needs_it()


def test_an_error_of_the_submitter_lets_earlier_tasks_finish(add):
    y = np.zeros(2)

    def submit_both():
        with opkiln.Graph() as graph:
            graph.submit(lambda out: (time.sleep(0.02), out.fill(1)), out=y)
            graph.submit(add, X, X[1:])

    with pytest.raises(opkiln.TilingError, match="y has 7 elements; it needs 8"):
        submit_both()
    assert set(y) == {1}


def test_a_task_cannot_write_its_inputs_or_use_its_own_graph():
    graph = opkiln.Graph()
    for call, cause in [
        ((np.copyto, X.copy(), 1), "ValueError: assignment destination is read-only"),
        ((graph.wait,), "UsageError: Graph: a task cannot use the graph that it is part of; make another one"),
    ]:
        graph.submit(*call)
        with pytest.raises(opkiln.TaskError) as caught:
            graph.wait()
        assert str(caught.value).endswith(f" failed: {cause}")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda g: opkiln.Graph(workers=0), "workers is 0, but it must be an integer from 1 to 1024"),
        (lambda g: opkiln.Graph(window=2**21), "window is 2097152, but it must be an integer from 1 to 1048576"),
        (lambda g: g.submit("add", X), "a task is of type str, but it must be an operator or a function"),
        (lambda g: g.submit(fail, out=[1]), "out= is of type list, but it must be a tensor or hold some"),
        (lambda g: g.submit(fail, out=np.broadcast_to(1, 3)), "fail: an output is read-only"),
        (
            lambda g: g.submit(fail, after=[-1]),
            f"a task in after is -1, but it must be an integer from 0 to {2**63 - 1}",
        ),
        (lambda g: g.wait(3), "Graph: an input is of type int, but it must be a NumPy array or have __dlpack__"),
        (lambda g: g.dot(), "this graph keeps no record of its tasks; make it with Graph(trace=True)"),
        (lambda g: g.replay(g), "a value of type Graph is no Recording, so it cannot be replayed"),
    ],
)
def test_wrong_calls_are_refused(call, message):
    with opkiln.Graph() as graph, pytest.raises(opkiln.Error) as caught:
        call(graph)
    assert (str(caught.value), graph.last_task) == (message, -1)


def await_file(path):
    while not path.exists():
        time.sleep(0.001)


def spin(marker, out):
    marker.touch()
    while True:
        time.sleep(0.001)


@pytest.mark.parametrize("kind", ["kernel", "function"])
@pytest.mark.parametrize("where", ["running it", "waiting", "submitting"])
def test_ctrl_c_stops_the_tasks_and_leaves_the_graph_usable(rig, add, modes, tmp_path, kind, where):
    marker, y, ran, graph = tmp_path / "started", np.zeros_like(X), [], opkiln.Graph()
    may_press = threading.Event()

    def press():
        may_press.wait()
        await_file(marker)
        os.kill(os.getpid(), signal.SIGINT)

    def run():
        with graph:
            if kind == "kernel":
                graph.submit(rig, X, out=y, mode=modes.hang, label=str(marker))
            else:
                graph.submit(spin, marker, out=y)
            graph.submit(ran.append, y)
            if where != "running it":
                await_file(marker)
            may_press.set()
            while where == "submitting":
                time.sleep(0.001)

    presser = threading.Timer(0.02, press)
    presser.start()
    with pytest.raises(KeyboardInterrupt):
        run()
    presser.join()
    with graph:
        graph.submit(add, X, X, out=y)
    assert (ran, list(y)) == ([], list(2 * X))


def test_cancel_stops_a_launch_with_no_signal(rig, modes, tmp_path):
    ran = []
    with opkiln.Graph(workers=1, trace=True) as graph:
        graph.submit(rig, X, mode=modes.hang, label=str(tmp_path / "started"))
        graph.submit(ran.append, 1)
        await_file(tmp_path / "started")
        graph.cancel()
    assert (ran, [(task.name, task.state) for task in graph.tasks]) == ([], [("rig", "failed"), ("append", "skipped")])
