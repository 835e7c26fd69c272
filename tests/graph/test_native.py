"""The C API, and the scheduler under ThreadSanitizer."""

import ctypes
import os
import shlex
import subprocess
import sys

import numpy as np
import pytest

import opkiln
from opkiln.graph import compiler_flags

X = np.arange(8, dtype=np.int32)
INT_KIND = 1


@pytest.fixture(scope="module")
def library(compile_native):
    return ctypes.CDLL(compile_native("orchestration.c", "-shared", "-fPIC", *compiler_flags(), language="c"))


def test_a_c_program_builds_with_the_printed_flags(compile_native):
    flags = shlex.split(subprocess.check_output([sys.executable, "-m", "opkiln.graph"], text=True))
    assert subprocess.check_output(
        [compile_native("orchestration.c", *flags, language="c")], text=True
    ).splitlines() == [
        "workers is 5000; the limit is 1024",
        "a recording runs nothing, so there is nothing to wait for",
        "1 12",
        "task 2 (double) failed: no luck",
        "no scope is open",
        f"cannot allocate a block of {2**64 - 1} bytes",
        "10",
    ]


def test_compiled_orchestration_mixes_with_python_tasks(library, add):
    total = np.zeros_like(X)
    with opkiln.Graph(window=16, ring_bytes=256) as graph:
        graph.orchestrate(library.accumulate, add, graph.submit(add, X, X), total, 300)
        graph.submit(np.negative, total, out=total)
    np.testing.assert_array_equal(total, -1200 * X)


def test_compiled_orchestration_can_be_recorded(library, add):
    total, recording = np.zeros_like(X), opkiln.Recording()
    recording.orchestrate(library.accumulate, add, X, total, 2)
    assert [task.after for task in recording.tasks] == [(), (0,), (), (1, 2)]
    recording.run((X, 10 * X))
    np.testing.assert_array_equal(total, 40 * X)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ((2, b"mode", INT_KIND), "inputs[0] has param 2, but it must be at least 0 and below 2"),
        ((0, b"mood", INT_KIND), "unknown attribute 'mood'"),
        ((0, b"mode", 0), "attribute 'mode' has kind 0, but it must have kind 1"),
    ],
)
def test_a_wrong_operator_task_is_refused(library, rig, capfd, arguments, reason):
    with opkiln.Graph() as graph, pytest.raises(opkiln.ArgumentError) as caught:
        graph.orchestrate(library.call, rig, X, *arguments, 0)
    assert (str(caught.value), capfd.readouterr().err) == (f"Graph: rig: {reason}", f"rig: {reason}")


def test_a_failed_kernel_reaches_both_languages(library, rig, modes, capfd):
    with opkiln.Graph() as graph, pytest.raises(opkiln.TaskError) as caught:
        graph.orchestrate(library.call, rig, X, 0, b"mode", INT_KIND, modes.trap)
    (finding,) = caught.value.__cause__.findings
    text = capfd.readouterr().err
    assert text.startswith("task 0 (rig) failed: ")
    assert f"rig.cpp:{finding.line}: error: trap: {finding.message}" in text


def test_the_scheduler_is_clean_under_thread_sanitizer(compile_native, repository):
    includes = [
        f"-I{repository / part}" for part in ("framework_runtime/include", "framework_runtime/src", "tiling/include")
    ]
    program = compile_native("stress.cpp", "-std=c++17", "-g1", "-fsanitize=thread", "-pthread", *includes)

    def run(*arguments):
        # Older sanitizers cannot start under the address randomisation of newer kernels.
        environment = os.environ | {"TSAN_OPTIONS": "halt_on_error=1 atexit_sleep_ms=0"}
        command = ["setarch", "-R", program, *arguments]
        return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=240)

    clean = run()
    assert (clean.returncode, clean.stdout, clean.stderr) == (0, "60 graphs\n", "")
    assert "ThreadSanitizer: data race" in run("race").stderr
