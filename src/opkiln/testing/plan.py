"""What a test run is asked to do, as it passes from the command to each pytest process."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from opkiln.testing.gtest_filter import matches

if TYPE_CHECKING:
    import pytest

    from opkiln.definition import BuiltOperator
    from opkiln.soc import Soc

Stage = Literal["host", "kernel"]

TIME_LIMIT_SECONDS = 60.0
# A launch is stopped before its test is, so that the failure says where each core was.
_LAUNCH_SHARE_OF_TIME_LIMIT = 0.5


class Plan(msgspec.Struct, frozen=True):
    built: tuple[BuiltOperator, ...]
    soc: Soc
    stages: tuple[Stage, ...]
    gtest_filter: str | None
    jobs: int
    check: bool
    time_limit: float

    @property
    def launch_time_limit(self) -> float:
        return self.time_limit * _LAUNCH_SHARE_OF_TIME_LIMIT

    def selects(self, name: str, stage: Stage) -> bool:
        return stage in self.stages and matches(self.gtest_filter, name)


class Subject(msgspec.Struct, frozen=True):
    """The operator whose tests one pytest session runs."""

    plan: Plan
    built: BuiltOperator
    import_paths: tuple[Path, ...]
    threads: int  # for the simulator
    scratch: Path
    bytecode: Path
    workers: int = 1  # processes
    done: frozenset[str] = frozenset()  # tests and files that a session before a crash has dealt with

    @property
    def soc(self) -> Soc:
        return self.plan.soc


def subject(config: pytest.Config) -> Subject:
    """The operator under test, for hooks such as `pytest_generate_tests` that cannot use fixtures."""
    from opkiln.testing.items import FIND_SUBJECT

    return config.stash[FIND_SUBJECT]()
