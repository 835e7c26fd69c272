"""The command's side of a test run: starts the child, hands it the plan and gathers the results."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from opkiln.errors import Error
from opkiln.testing.plan import Plan
from opkiln.testing.results import TestResult

_START = "import sys; sys.path[:] = sys.argv[1:]; from opkiln.testing.child import main; main()"


class TestRunner:
    """Runs tests once. Made before the operators compile, it has pytest and NumPy imported by the time they have."""

    __test__ = False

    def __init__(self, build_dir: Path, environment: Mapping[str, str] | None = None) -> None:
        self._environment = {**_child_environment(), **(environment or {})}
        self._folder = build_dir.absolute() / "tests"
        self._folder.mkdir(parents=True, exist_ok=True)
        # The child ends, with all that it started, when its input closes: so also if this process is killed.
        self._child = subprocess.Popen(
            [sys.executable, "-c", _START, *(str(Path(entry).absolute()) for entry in sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._folder,
            env=self._environment,
            start_new_session=True,
        )
        self._has_plan = False

    def __enter__(self) -> "TestRunner":
        return self

    def __exit__(self, *_: object) -> None:
        if not self._has_plan:
            self._child.kill()
        with suppress(BrokenPipeError):
            self._child.__exit__(None, None, None)

    def run(self, plan: Plan, progress: Callable[[int, int, str], None]) -> tuple[list[TestResult], int]:
        """The results, and how many tests were left out. `progress` is told of each test that ends."""
        assert self._child.stdin is not None
        assert self._child.stdout is not None
        self._has_plan = True
        try:
            self._child.stdin.write(pickle.dumps(plan))
            self._child.stdin.flush()
            while True:
                match pickle.load(self._child.stdout):
                    case (done, total, name):
                        progress(done, total, name)
                    case (results, deselected):
                        return results, deselected
        except (BrokenPipeError, EOFError):
            raise Error(f"the test runner ended early, with status {self._child.wait()}") from None

    def debug(self, test: TestResult, plan: Plan) -> None:
        """Runs the test again, under gdb."""
        from opkiln.testing.debugging import debug_test

        debug_test(test, plan, self._folder, self._environment)


def _child_environment() -> dict[str, str]:
    # PYTHONOPTIMIZE would drop assertions.
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "PYTHONOPTIMIZE"))}
    return {
        "OPENBLAS_NUM_THREADS": "1",  # its threads slow the import of NumPy, and compete with the simulator's
        **kept,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONHASHSEED": "0",  # a session after a crash must collect the same tests
        "PYTHONUNBUFFERED": "1",  # what a test printed outlives its crash
    }
