"""How long tests took before, and from that, how many processes to spread them over."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from opkiln.codegen import write_if_changed
from opkiln.testing.plan import Plan, Stage
from opkiln.testing.results import TestResult

# A worker is a fork, but it loads the libraries and makes the session's fixtures for itself.
WORKER_START_SECONDS = 0.15


class Duration(msgspec.Struct, array_like=True):
    name: str
    stage: Stage
    seconds: float
    cpu_seconds: float


class Durations:
    def __init__(self, file: Path, plan: Plan) -> None:
        self._file = file
        self._plan = plan
        try:
            self._recorded = msgspec.json.decode(file.read_bytes(), type=dict[str, list[Duration]])
        except (FileNotFoundError, msgspec.DecodeError):
            self._recorded = {}

    def selected(self, operator: str) -> list[Duration]:
        return [test for test in self._of(operator) if self._plan.selects(test.name, test.stage)]

    def record(self, operator: str, results: Iterable[TestResult]) -> None:
        others = [test for test in self._of(operator) if not self._plan.selects(test.name, test.stage)]
        self._recorded[self._key(operator)] = others + [
            Duration(result.name, result.stage, result.seconds, result.cpu_seconds) for result in results
        ]

    def save(self) -> None:
        write_if_changed(self._file, msgspec.json.encode(self._recorded))

    def _of(self, operator: str) -> list[Duration]:
        return self._recorded.get(self._key(operator), [])

    def _key(self, operator: str) -> str:
        return f"{self._plan.soc.name}/{operator}"


def fastest_worker_count(tests: Sequence[Duration], most: int, cpus: int) -> int:
    """Tests whose launches already keep every CPU busy gain nothing from a second."""
    if not tests:
        return 1
    serial = sum(test.seconds for test in tests)
    floor = max(max(test.seconds for test in tests), sum(test.cpu_seconds for test in tests) / cpus)

    def estimate(workers: int) -> float:
        return serial if workers == 1 else WORKER_START_SECONDS + max(serial / workers, floor)

    # A worker should have at least as much to do as it costs to start.
    useful = max(1, min(most, int(serial / WORKER_START_SECONDS)))
    return min(range(1, useful + 1), key=estimate)
