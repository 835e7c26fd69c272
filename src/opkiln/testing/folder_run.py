"""One operator's tests. When a test ends its process or overstays, it fails and a new session runs the rest."""

import os
import select
import signal
import time
import traceback
from contextlib import suppress
from typing import NoReturn

import pytest
from msgspec.structs import replace

from opkiln.causes import describe_exit, describe_frames
from opkiln.testing.journal import OVERDUE_SIGNAL, Exited, Finished, Journal, Selected, Started
from opkiln.testing.plan import Subject
from opkiln.testing.plugin import run_session, source_paths
from opkiln.testing.results import TestResult
from opkiln.wording import as_text

_GRACE_SECONDS = 1.0
_START_ALLOWANCE_SECONDS = 10.0
_ORDERLY = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)


class FolderRun:
    def __init__(self, subject: Subject, weight: float) -> None:
        self.operator = subject.built.definition.name
        self.weight = weight
        self.results: dict[str, TestResult] = {}
        self.selected: int | None = None
        self.deselected = 0
        self._subject = subject
        self._sessions = 0
        self._pid = 0

    @property
    def is_running(self) -> bool:
        return self._pid != 0

    def fileno(self) -> int:
        """Becomes readable when the session ends."""
        return self._pipe

    def start(self) -> None:
        self._sessions += 1
        scratch = self._subject.scratch / str(self._sessions)
        (scratch / "work").mkdir(parents=True)
        subject = replace(self._subject, scratch=scratch, done=frozenset(self.results))
        self._journal = Journal(scratch)
        self._results_before = len(self.results)
        self._in_flight: dict[int, Started] = {}
        self._overdue: set[int] = set()
        self._exits: dict[int, int] = {}
        self._last_event = time.monotonic()
        self._pipe, held_open = os.pipe()
        self._pid = os.fork()
        if self._pid == 0:
            self._become_session(subject)
        os.close(held_open)
        with suppress(OSError):  # the session does this too; either may be first
            os.setpgid(self._pid, self._pid)

    def stop(self) -> int:
        """Ends the session and whatever its tests left running. Returns its exit status."""
        if not self.is_running:
            return 0
        with suppress(ProcessLookupError):
            os.killpg(self._pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        os.close(self._pipe)
        self._pid = 0
        return status

    def poll(self) -> list[TestResult]:
        """The results since the last call."""
        known = len(self.results)
        ending = 0 if select.select([self], [], [], 0)[0] else os.WNOHANG
        ended = os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOWAIT | ending)
        self._read_journal()
        if ended:
            self._conclude_session()
        else:
            self._enforce_time_limits()
        return list(self.results.values())[known:]

    def _become_session(self, subject: Subject) -> NoReturn:
        status: int = pytest.ExitCode.INTERNAL_ERROR
        try:
            os.setpgid(0, 0)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.chdir(subject.scratch / "work")
            self._journal.adopt_process()
            status = run_session(subject)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)

    def _read_journal(self) -> None:
        for event in self._journal.read_new():
            self._last_event = time.monotonic()
            if isinstance(event, Started):
                self._in_flight[event.pid] = event
            elif isinstance(event, Finished):
                self._in_flight.pop(event.pid, None)
                if event.result:
                    self.results.setdefault(event.result.id, event.result)
            elif isinstance(event, Exited):
                self._exits[event.pid] = event.status
            elif isinstance(event, Selected) and self.selected is None:
                self.selected, self.deselected = event.count, event.deselected

    def _enforce_time_limits(self) -> None:
        now = time.monotonic()
        running = {pid: started for pid, started in self._in_flight.items() if pid not in self._exits}
        deadlines = {pid: started.clock + started.time_limit for pid, started in running.items()}
        # Between tests too: a conftest.py or a plugin may hang.
        idle_limit = self._subject.plan.time_limit + _START_ALLOWANCE_SECONDS
        for pid, deadline in (deadlines or {self._pid: self._last_event + idle_limit}).items():
            with suppress(ProcessLookupError):
                if now > deadline and pid not in self._overdue:
                    self._overdue.add(pid)
                    os.kill(pid, OVERDUE_SIGNAL)
                elif now > deadline + _GRACE_SECONDS:
                    os.kill(pid, signal.SIGKILL)

    def _conclude_session(self) -> None:
        session = self._pid
        self._exits[session] = status = self.stop()
        for pid, started in self._in_flight.items():
            self._record_death(pid, started.test, started.time_limit)
        tests_done = sum("::" in result_id for result_id in self.results)
        all_done = self.selected is not None and tests_done >= self.selected
        if all_done and (status in _ORDERLY or self._in_flight):
            return
        if not all_done and (len(self.results) > self._results_before or self._subject.workers > 1):
            # In one process from here on, in case the crash came of running side by side.
            self._subject = replace(self._subject, workers=1)
            self.start()
        else:
            whole = TestResult(self.operator, "", "pytest.session", self._subject.plan.stages[0])
            self._record_death(session, whole, self._subject.plan.time_limit)

    def _record_death(self, pid: int, test: TestResult, time_limit: float) -> None:
        if pid in self._overdue:
            cause, seconds = f"still running after the time limit of {time_limit:g} s", time_limit
        else:
            cause, seconds = describe_exit(self._exits.get(pid, -signal.SIGKILL)), 0.0
        message = as_text(cause + describe_frames(self._journal.stack(pid), source_paths(self._subject)))
        failure = replace(test, status="failed", seconds=seconds, message=message, output=self._journal.output(pid))
        self.results.setdefault(test.id, failure)
