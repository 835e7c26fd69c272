"""Spreads the tests that a pytest session has collected over forks of it."""

import os
import tempfile
import traceback
from typing import NoReturn

import pytest

from opkiln.testing.journal import Exited, Journal


class Workers:
    """A pytest plugin."""

    def __init__(self, count: int, journal: Journal) -> None:
        self._count = count
        self._journal = journal

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        count = min(self._count, len(session.items))
        # A fork lacks the other threads, so a library that started some on import could wait for them for ever.
        if count < 2 or len(os.listdir("/proc/self/task")) > 1:  # noqa: PTH208
            return None
        with tempfile.TemporaryFile() as counter:
            os.lseek(counter.fileno(), count - 1, os.SEEK_SET)
            running = {os.fork() or self._work(session.items, first, counter.fileno()) for first in range(count)}
        while running:
            pid, status = os.wait()
            running.discard(pid)
            self._journal.append(Exited(pid, os.waitstatus_to_exitcode(status)))
        return True

    def _work(self, items: list[pytest.Item], index: int, counter: int) -> NoReturn:
        """The forks share the position of the file `counter`, which is the index of the last test taken."""
        status = pytest.ExitCode.INTERRUPTED
        try:
            self._journal.adopt_process()
            while index < len(items):
                item, index = items[index], os.lseek(counter, 1, os.SEEK_CUR)
                item.ihook.pytest_runtest_protocol(item=item, nextitem=items[index] if index < len(items) else None)
            status = pytest.ExitCode.OK
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(status)
