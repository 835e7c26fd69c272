"""The pytest plugin that writes each test's start and result to the journal."""

import os
import time
from collections.abc import Generator, Sequence
from pathlib import Path

import pytest
from msgspec.structs import replace

from opkiln.causes import describe_error, failure_status, findings_of
from opkiln.testing.gtest_filter import gtest_name
from opkiln.testing.journal import Finished, Journal, Started
from opkiln.testing.plan import Subject
from opkiln.testing.results import TestResult
from opkiln.wording import as_text

LABEL = pytest.StashKey[TestResult]()
TIME_LIMIT = pytest.StashKey[float]()


class Recorder:
    def __init__(self, subject: Subject, sources: Sequence[Path]) -> None:
        self._subject = subject
        self._sources = sources
        self._journal = Journal(subject.scratch)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        # A class is collected after its file, and a failure there is counted against the file.
        file = collector.nodeid.partition("::")[0]
        name = gtest_name(collector.path.stem, "import")
        self._start(TestResult(self._subject.built.definition.name, file, name, self._subject.plan.stages[0]))
        report = yield
        if not report.passed:
            call = getattr(report, "call", None)
            error = call.excinfo.value if call and call.excinfo else None
            self._note(report, error.__cause__ if isinstance(error, pytest.Collector.CollectError) else error)
        self._journal.append(Finished(os.getpid(), None if report.passed else self._result))
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._start(item.stash[LABEL], item.stash[TIME_LIMIT])
        clock, cpu_clock = time.perf_counter(), time.process_time()
        try:
            outcome = yield
        except (KeyboardInterrupt, pytest.exit.Exception) as error:
            # Left in flight, the test fails and the others run in a new session.
            print(describe_error(error, self._sources))
            raise
        seconds, cpu_seconds = time.perf_counter() - clock, time.process_time() - cpu_clock
        self._journal.append(Finished(os.getpid(), replace(self._result, seconds=seconds, cpu_seconds=cpu_seconds)))
        return outcome

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if not report.passed and not self._result.is_problem:
            self._note(report, call.excinfo.value if call.excinfo else None)
        return report

    def _start(self, test: TestResult, time_limit: float | None = None) -> None:
        self._result = test
        self._journal.clear_output()
        self._journal.append(Started(os.getpid(), test, time_limit or self._subject.plan.time_limit, time.monotonic()))

    def _note(self, report: pytest.CollectReport | pytest.TestReport, error: BaseException | None) -> None:
        if report.skipped:
            reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
            if hasattr(report, "wasxfail"):
                reason = f"expected to fail: {report.wasxfail}".removesuffix(": ")
            self._result = replace(self._result, status="skipped", message=as_text(reason.removeprefix("Skipped: ")))
            return
        if isinstance(error, pytest.FixtureLookupError):
            message = f"there is no fixture {error.argname!r}"
        else:
            message = describe_error(error, self._sources) if error else as_text(report.longreprtext)
        findings = findings_of(error) if error else ()
        output = self._journal.output(os.getpid())
        self._result = replace(
            self._result, status=failure_status(findings), message=message, findings=findings, output=output
        )
