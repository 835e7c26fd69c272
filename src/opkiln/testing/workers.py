"""Spreads the tests that a pytest session has collected over forks of it."""

import os
import tempfile
import traceback
from pathlib import Path
from typing import NoReturn

import pytest

from opkiln.testing.journal import Exited, Journal


class Workers:
    """A pytest plugin, made before any of the tests' files is imported."""

    def __init__(self, count: int, journal: Journal) -> None:
        self._count = count
        self._journal = journal
        self._open_before = _open_files()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        count = min(self._count, len(session.items))
        if count < 2 or not self._can_fork():
            return None
        with tempfile.TemporaryFile() as counter:
            os.lseek(counter.fileno(), count - 1, os.SEEK_SET)
            running = {os.fork() or self._work(session.items, first, counter.fileno()) for first in range(count)}
        while running:
            pid, status = os.wait()
            running.discard(pid)
            self._journal.append(Exited(pid, os.waitstatus_to_exitcode(status)))
        return True

    def _can_fork(self) -> bool:
        """Forks would wait for ever for threads that an import started, and share the position in what it opened."""
        return len(list(Path("/proc/self/task").iterdir())) == 1 and _open_files() <= self._open_before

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


def _open_files() -> set[Path]:
    # The descriptor of the listing itself is gone once that is read. pytest's log goes to the null device.
    links = list(Path("/proc/self/fd").iterdir())
    return {link.readlink() for link in links if link.exists()} - {Path(os.devnull)}
