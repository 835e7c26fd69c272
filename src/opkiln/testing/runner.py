"""The command's side of a test run: starts the child, hands it the plan and gathers the results."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from opkiln.errors import Error
from opkiln.testing.plan import TIME_LIMIT_SECONDS, Plan, Stage
from opkiln.testing.results import TestResult, TestSummary

if TYPE_CHECKING:
    from opkiln.definition import BuiltOperator
    from opkiln.soc import Soc

Progress = Callable[[int, int, TestResult], None]  # tests done, tests selected so far, the latest result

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
        self._plan: Plan | None = None

    def __enter__(self) -> TestRunner:
        return self

    def __exit__(self, *_: object) -> None:
        if self._plan is None:
            self._child.kill()
        with suppress(BrokenPipeError):
            self._child.__exit__(None, None, None)

    def run(
        self,
        built: Sequence[BuiltOperator],
        soc: Soc,
        *,
        host: bool = True,
        kernel: bool = True,
        gtest_filter: str | None = None,
        jobs: int | None = None,
        check: bool = True,
        time_limit: float = TIME_LIMIT_SECONDS,
        on_progress: Progress | None = None,
    ) -> TestSummary:
        wanted: dict[Stage, bool] = {"host": host, "kernel": kernel}
        stages = tuple(stage for stage in wanted if wanted[stage])
        plan = Plan(tuple(built), soc, stages, gtest_filter, jobs or len(os.sched_getaffinity(0)), check, time_limit)
        return self.run_plan(plan, on_progress)

    def run_plan(self, plan: Plan, on_progress: Progress | None) -> TestSummary:
        assert self._child.stdin is not None
        assert self._child.stdout is not None
        self._plan = plan
        try:
            self._child.stdin.write(pickle.dumps((plan, time.monotonic())))
            self._child.stdin.flush()
            while not isinstance(message := pickle.load(self._child.stdout), TestSummary):
                if on_progress:
                    on_progress(*message)
        except (BrokenPipeError, EOFError):
            raise Error(f"the test runner ended early, with status {self._child.wait()}") from None
        return message

    def debug_first_finding(self, summary: TestSummary) -> None:
        """Runs the first test that had a finding again, under gdb."""
        from opkiln.testing.debugging import debug_test

        if self._plan and (test := next((result for result in summary.results if result.findings), None)):
            debug_test(test, self._plan, self._folder, self._environment)


def run_tests(built: Sequence[BuiltOperator], soc: Soc, *, build_dir: Path, **options: Any) -> TestSummary:
    """`TestRunner.run`, for a caller with nothing to do while the child starts."""
    with TestRunner(build_dir) as runner:
        return runner.run(built, soc, **options)


def _child_environment() -> dict[str, str]:
    # PYTHONOPTIMIZE would drop assertions.
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "PYTHONOPTIMIZE"))}
    return {
        "OPENBLAS_NUM_THREADS": "1",  # its threads slow the import of NumPy, and compete with the simulator's
        **kept,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONDONTWRITEBYTECODE": "1",  # until bytecode has its place in the build folder
        "PYTHONHASHSEED": "0",  # every process must collect the same tests
        "PYTHONUNBUFFERED": "1",  # what a test printed outlives its crash
    }
