"""Times the task graph: throughput from C++ and Python, a one-task run, ten million tasks, and an idle runtime.

.venv/bin/python benchmarks/task_graph.py [--tasks N] [--long N]
"""

import argparse
import ctypes
import time
from functools import partial
from statistics import median

import numpy as np
from timing import REPOSITORY, machine, native_library, open_add, peak_megabytes

import opkiln
from opkiln.graph import compiler_flags

ROUNDS = 3
ONE_TASK_RUNS = 2001
IDLE_SECONDS = 2


def run_native(library, name, tasks):
    function = library[name]
    function.restype = ctypes.c_double
    seconds = function(ctypes.c_int64(tasks))
    if seconds < 0:
        raise SystemExit(f"{name} gave a wrong result")
    return seconds


def run_adds(add, chained, tasks):
    one = np.ones(8, np.int32)
    total = np.zeros_like(one)
    started = time.perf_counter()
    with opkiln.Graph() as graph:
        for _ in range(tasks):
            total = graph.submit(add, total, one) if chained else graph.submit(add, one, one)
    seconds = time.perf_counter() - started
    np.testing.assert_array_equal(total, tasks if chained else 2)
    return seconds


def median_seconds(run, tasks, rounds):
    return median(run(tasks) for _ in range(rounds))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=100_000)
    parser.add_argument("--long", type=int, default=10_000_000, help="the tasks of the long stream")
    options = parser.parse_args()
    print(machine())
    library = native_library(REPOSITORY / "benchmarks" / "graph" / "counters.cpp", *compiler_flags())
    native = {name: partial(run_native, library, name) for name in ("chain", "independent", "views", "scopes")}
    add = open_add()

    peak_megabytes()
    print("\n| Streamed from C++ | Tasks | ns a task | Peak memory, MB |\n|---|--:|--:|--:|")
    for name in ("chain", "scopes"):
        for tasks in (options.tasks, options.long):
            seconds = median_seconds(native[name], tasks, ROUNDS)
            print(f"| {name} | {tasks:,} | {seconds / tasks * 1e9:.0f} | {peak_megabytes():.1f} |")

    runs = {f"C++, {name}": native[name] for name in ("chain", "independent", "views")}
    for check in (False, True):
        for shape in ("chain", "independent"):
            runs[f"Python add, {shape}, check={check}"] = partial(run_adds, add.using(check=check), shape == "chain")
    print(f"\n| {options.tasks:,} tasks, run to the end | Tasks/s |\n|---|--:|")
    for name, run in runs.items():
        print(f"| {name} | {options.tasks / median_seconds(run, options.tasks, ROUNDS):,.0f} |")

    print("\n| A new graph of one task | Microseconds, median |\n|---|--:|")
    for name in filter(lambda name: "chain" in name, runs):
        print(f"| {name.replace(', chain', '')} | {median_seconds(runs[name], 1, ONE_TASK_RUNS) * 1e6:.1f} |")

    with opkiln.Graph() as graph:
        graph.wait(graph.submit(add, np.ones(8, np.int32), np.ones(8, np.int32)))
        time.sleep(0.2)
        before = time.process_time()
        time.sleep(IDLE_SECONDS)
        used = time.process_time() - before
    print(f"\nAn open graph that is idle for {IDLE_SECONDS} s: {used * 1e3:.2f} ms of CPU, the sleep call included")


if __name__ == "__main__":
    main()
