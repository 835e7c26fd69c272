"""The main job's tests: the operators' GoogleTest suites, then their pytest files, in one summary."""

import time
from collections.abc import Sequence
from contextlib import ExitStack

from opkiln.building import Builder
from opkiln.building.folder import StepResult, job_count
from opkiln.cli.progress import ProgressLine
from opkiln.definition import BuiltOperator
from opkiln.discovery import OperatorFolder, Tree
from opkiln.errors import UsageError
from opkiln.suites.model import Settings, Suite
from opkiln.testing.plan import TIME_LIMIT_SECONDS, Plan, Stage
from opkiln.testing.reports import conclude, remove_reports
from opkiln.testing.results import TestResult, TestSummary
from opkiln.testing.runner import TestRunner


class TestStage:
    __test__ = False

    def __init__(
        self,
        builder: Builder,
        tree: Tree,
        stages: Sequence[Stage],
        settings: Settings,
        progress: ProgressLine,
        stack: ExitStack,
    ) -> None:
        """`stack` ends the process that runs pytest."""
        self.notes: list[tuple[str, str]] = []
        """Rows for the summary."""
        self.unbuilt: list[TestResult] = []
        self._builder = builder
        self._tree = tree
        self._stages = tuple(stages)
        self._settings = settings
        self._progress = progress
        self._stack = stack
        self._folder = builder.folder.path / "tests"
        self._suites: list[Suite] = []
        self._python: TestRunner | None = None
        remove_reports(self._folder)

    def start_python(self) -> None:
        environment = self._settings.instruments.environment(self._builder.toolchain)
        self._python = self._stack.enter_context(TestRunner(self._builder.folder.path, environment))

    def build_suites(self, operators: Sequence[OperatorFolder]) -> Sequence[StepResult]:
        settings = self._settings
        if operators:
            from opkiln.suites.build import build_suites

            self._suites, self.unbuilt, ran = build_suites(self._builder, self._tree, operators, self._stages, settings)
            return ran
        if settings.coverage or settings.valgrind or (settings.instruments.asan and "kernel" not in self._stages):
            raise UsageError("--cov, --valgrind and --asan for host code need GoogleTest suites, in tests/ut/")
        return []

    def run(self, built: Sequence[BuiltOperator], gtest_filter: str | None) -> TestSummary:
        builder, settings, started = self._builder, self._settings, time.monotonic()
        jobs = job_count(builder.jobs)
        plan = Plan(tuple(built), builder.soc, self._stages, gtest_filter, jobs, settings.check, TIME_LIMIT_SECONDS)
        results, deselected = self._run_suites(plan) if self._suites else ([], 0)
        python = self._python if built else None
        from_python, left_out = python.run(plan, self._progress.stage("Testing")) if python else ([], 0)
        summary = conclude([*self.unbuilt, *results, *from_python], deselected + left_out, plan, self._folder, started)
        self._progress.print(summary.problems_text())
        if settings.instruments.gdb and (first := next((test for test in summary.results if test.findings), None)):
            if python and first in from_python:
                python.debug(first, plan)
            else:
                self._debug_suite(first, plan)
        return summary

    def _run_suites(self, plan: Plan) -> tuple[list[TestResult], int]:
        from opkiln.suites import coverage
        from opkiln.suites.run import SuiteRunner

        objects = self._settings.folder(self._builder.folder.path)
        if self._settings.coverage:
            coverage.forget_counts(objects)
        runner = SuiteRunner(plan, self._settings, self._tree.root, self._folder)
        outcome = runner.run(self._suites, self._progress.stage("Testing"))
        if self._settings.coverage:
            report = coverage.write_report(self._builder.toolchain, self._tree.root, objects, self._folder / "coverage")
            self.notes.append(("coverage", report))
        return outcome

    def _debug_suite(self, test: TestResult, plan: Plan) -> None:
        from opkiln.suites.run import SuiteRunner

        own = (suite for suite in self._suites if suite.operator.name == test.operator)
        suite = next(suite for suite in own if suite.id_of(test.name) == test.id)
        SuiteRunner(plan, self._settings, self._tree.root, self._folder).debug(suite, test.name)
