"""Runs one test again under gdb, in a single process that keeps the terminal."""

import os
import pickle
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from opkiln.imports import import_paths
from opkiln.testing.plan import Plan, Subject
from opkiln.testing.results import TestResult


def debug_test(test: TestResult, plan: Plan, folder: Path, environment: Mapping[str, str]) -> None:
    from opkiln.running import run_under_gdb

    built = next(built for built in plan.built if built.definition.name == test.operator)
    with tempfile.TemporaryDirectory(prefix="gdb-", dir=folder) as name:
        scratch = Path(name)
        (scratch / "work").mkdir()
        subject = Subject(plan, built, import_paths(built.folder), 1, scratch, folder / "bytecode")
        (scratch / "subject").write_bytes(pickle.dumps(subject))
        start = f"from {__name__} import _session; _session()"
        run_under_gdb([sys.executable, "-c", start, scratch / "subject", test.id], environment)


def _session() -> None:
    import pytest

    from opkiln.testing.plugin import run_session

    class OnlyThatTest:
        def pytest_collection_finish(self, session: pytest.Session) -> None:
            session.items[:] = [item for item in session.items if item.nodeid == sys.argv[2]]

    subject: Subject = pickle.loads(Path(sys.argv[1]).read_bytes())
    # The recorder expects the file that a supervised session's output goes to.
    (subject.scratch / f"{os.getpid()}.output").touch()
    sys.exit(run_session(subject, OnlyThatTest()))
