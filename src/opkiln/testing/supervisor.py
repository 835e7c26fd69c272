"""Runs the operators' pytest sessions side by side."""

import os
import select
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from opkiln.imports import import_paths
from opkiln.testing.durations import Durations, fastest_worker_count
from opkiln.testing.folder_run import FolderRun
from opkiln.testing.plan import Plan, Subject
from opkiln.testing.results import TestResult

_POLL_SECONDS = 0.05


class Supervisor:
    def __init__(self, plan: Plan, folder: Path, send: Callable[[object], None]) -> None:
        self._plan = plan
        self._folder = folder
        self._send = send
        self._durations = Durations(folder / "durations.json", plan)

    def run(self) -> tuple[list[TestResult], int]:
        with tempfile.TemporaryDirectory(prefix="run-", dir=self._folder, ignore_cleanup_errors=True) as scratch:
            runs = self._prepare(Path(scratch))
            try:
                self._drive(runs)
            finally:
                for run in runs:
                    run.stop()
        for run in runs:
            self._durations.record(run.operator, run.results.values())
        self._durations.save()
        return [result for run in runs for result in run.results.values()], sum(run.deselected for run in runs)

    def _prepare(self, scratch: Path) -> list[FolderRun]:
        """Each operator gets a share of the jobs and CPUs in proportion to the time that its tests took."""
        plan = self._plan
        cpus = len(os.sched_getaffinity(0))
        tested = [built for built in plan.built if built.rules_file or (built.folder / "tests").is_dir()]
        recorded = [self._durations.selected(built.definition.name) for built in tested]
        weights = [sum(test.seconds for test in tests) + _POLL_SECONDS for tests in recorded]
        runs, total = [], sum(weights)
        for index, built in enumerate(tested):
            share = max(weights[index] / total, 1 / plan.jobs)
            own_cpus = max(1, round(share * cpus))
            workers = fastest_worker_count(recorded[index], round(share * plan.jobs), own_cpus)
            threads = max(1, own_cpus // workers)
            paths = import_paths(built.folder)
            subject = Subject(plan, built, paths, threads, scratch / str(index), self._folder / "bytecode", workers)
            runs.append(FolderRun(subject, weights[index]))
        return runs

    def _drive(self, runs: list[FolderRun]) -> None:
        waiting = sorted(runs, key=lambda run: -run.weight)
        active: list[FolderRun] = []
        done = 0
        while waiting or active:
            while waiting and len(active) < self._plan.jobs:
                active.append(waiting.pop(0))
                active[-1].start()
            if sys.stdin in select.select([sys.stdin, *active], [], [], _POLL_SECONDS)[0]:
                raise EOFError
            for run in active:
                results = run.poll()
                selected = sum(each.selected or 0 for each in runs)
                for result in results:
                    done += 1
                    self._send((done, max(done, selected), result.name))
            active = [run for run in active if run.is_running]
