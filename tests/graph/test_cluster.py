"""Graphs and `validate` on two Ray nodes, in namespaces that have only loopback and end with their processes."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

HELPER = """
import os, time
from pathlib import Path
from opkiln.validation import Outcome

def double(x, folder, ops):
    return Outcome(ops.add(x, x), 2 * x)

def die_once(x, folder, ops):
    if not Path(folder, "case died").exists():
        Path(folder, "case died").touch()
        os._exit(1)
    return double(x, folder, ops)

def meet(x, folder, ops):
    Path(folder, f"{os.getpid()}.met").touch()
    while len(list(Path(folder).glob("*.met"))) < 2:
        time.sleep(0.01)
    return double(x, folder, ops)
"""
CASES = """
import functools, os, threading
import numpy as np
from cluster_helper import die_once, meet
from opkiln.validation import Case, Outcome

def cases(soc):
    x, lock = np.ones(8, "f4"), threading.Lock()
    for run in (meet, meet, die_once):
        yield Case(run.__name__, x, functools.partial(run, x, os.getcwd()))
    yield Case("wrong", x, lambda ops: Outcome(ops.add(x, x), x))
    yield Case("locked", x, lambda ops: lock)
"""


@pytest.fixture(scope="module")
def seen(wheels, modes, repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    shutil.copytree(repository / "ops/add", folder / "ops/add", ignore=shutil.ignore_patterns("__*"))
    (folder / "ops/add/tests/cluster_helper.py").write_text(HELPER)
    (folder / "ops/add/tests/validation.py").write_text(CASES)
    command = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc", sys.executable]
    command += [
        Path(__file__).with_name("cluster_scenario.py"),
        json.dumps(wheels, default=str),
        json.dumps(vars(modes)),
    ]
    with tempfile.TemporaryDirectory() as short_path:  # Ray's sockets go there
        subprocess.run(command, cwd=folder, env=os.environ | {"RAY_TMPDIR": short_path}, check=True, timeout=400)
    return json.loads((folder / "seen.json").read_text())


def test_the_same_graph_code_gives_the_same_bytes_with_each_wheel_shipped_to_its_node(seen):
    assert seen["same bytes"] is True
    assert seen["libraries"] == {"near": ["add"], "far": ["han"]}


def test_the_task_of_a_worker_that_dies_runs_again(seen):
    assert seen["retried"] == [True, list(range(3, 11))]


def test_failures_arrive_as_they_would_here(seen):
    assert seen["unconnected"] == ["UsageError", "NoneType", "Ray is not connected; call ray.init() first"]
    assert seen["read-only"] == ["ArgumentError", "NoneType", "rig: 'y' is written by this call, but it is read-only"]
    assert seen["trap"][:2] == ["TaskError", "KernelError"]
    assert "error: trap: x starts with 0" in seen["trap"][2]


def test_validate_spreads_its_cases_and_keeps_their_order(seen):
    status, output, report = seen["sim"]
    assert status == 1
    assert "3 passed, 2 failed" in output
    cases = report["cases"]
    verdicts = [
        ("meet", "passed"),
        ("meet", "passed"),
        ("die_once", "passed"),
        ("wrong", "failed"),
        ("locked", "failed"),
    ]
    assert [(case["name"], case["result"]) for case in cases] == verdicts
    assert cases[0]["details"]["Ray node"] != cases[1]["details"]["Ray node"]
    assert cases[4]["message"] == "the case cannot be sent to a worker: cannot pickle '_thread.lock' object"


def test_only_the_workers_need_devices(seen):
    assert seen["on a device"] == list(range(0, 16, 2))
    _, output, report = seen["npu"]
    assert "3 passed, 2 failed" in output
    assert report["ran_on"].startswith("the simulator's ACL")
    ran = report["cases"][:4]
    assert all(case["device_seconds"] > 0 for case in ran)
    places = {(case["device"], case["details"]["Ray node"]) for case in ran}
    assert sorted(number for number, _ in places) == [device["index"] for device in report["devices"]]
