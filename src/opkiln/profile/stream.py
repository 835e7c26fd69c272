"""A recorded launch, and its replay. The types mirror those of framework_runtime/include/opkiln/profile/."""

import os
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from opkiln import _native
from opkiln.runtime.findings import locate
from opkiln.soc.model import MEMORIES

PIPES = ("S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX")
COMBINED = "combined"
"""The kind of the one core of direct calls, which has every memory and pipe."""
ON_CHIP = MEMORIES[1:8]
_MEMORY_NAMES = ("GM", *ON_CHIP, "")


class Act(IntEnum):
    RUN, SPAN, SET, WAIT, AUTO_WAIT, BARRIER, AUTO_BARRIER, ARRIVE, AWAIT, TRAIL = range(10)


class Place(NamedTuple):
    """One thing that a line of source does."""

    file: str
    line: int
    name: str
    dtype: str
    act: Act
    pipe: str
    other_pipe: str
    source: str
    destination: str
    element_bits: int


class Core(NamedTuple):
    kind: str
    number: int
    blocks: int
    used: list[int]
    capacity: list[int]


class Cost(NamedTuple):
    """In cycles. An instruction holds its pipe for `issue` and the largest of its other terms."""

    issue: float = 0
    latency: float = 0
    per_size: float = 0
    per_repeat: float = 0
    per_beat: float = 0
    per_operation: float = 0
    per_thread_op: float = 0
    per_row: float = 0
    per_miss: float = 0


class Chip(NamedTuple):
    call_cycles: float
    flag_latency: float
    cross_core_latency: float
    queue_depth: int
    memory_rate: float
    memory_latency: float
    l2_rate: float
    l2_latency: float
    l2_bytes: int
    misaligned_row_bytes: int


class CoreTimes(NamedTuple):
    end: float
    awaiting: float
    busy: list[float]


class PlaceTimes(NamedTuple):
    runs: int
    size: float
    busy: float
    issuing: float
    idle: list[float]


class Replay(NamedTuple):
    cores: list[CoreTimes]
    places: dict[str, list[PlaceTimes]]
    """By kind of core."""
    memory_bytes: float
    l2_bytes: float
    slices: list[tuple[int, int, float, float]]
    """The core, place, start and end of the earliest instructions."""
    slice_count: int


class Stream:
    """`sources` is an operator's folder, by which the files that its compiler named are found."""

    def __init__(self, path: Path, sources: Path | None) -> None:
        self._path = os.fsencode(path)
        *heading, places, cores = _native.describe_stream(self._path)
        self.op_type, self.entry, self.file, self.line, self.part, self.blocks = heading
        self.places = [
            Place(
                os.path.normpath(locate(file, sources)),
                line,
                name,
                dtype,
                Act(act),
                PIPES[pipe],
                PIPES[other],
                *_memories(source, to),
                bits,
            )
            for file, line, name, dtype, act, pipe, other, source, to, bits in places
        ]
        self.kinds = (COMBINED if self.entry == "direct call" else "vector", "cube")
        self.cores = [Core(self.kinds[cube], *rest) for cube, *rest in cores]

    def replay(self, chip: Chip, costs: Sequence[Cost], max_slices: int) -> Replay:
        cores, places, *rest = _native.replay_stream(self._path, chip, list(costs), max_slices)
        by_kind = {kind: [PlaceTimes(*times) for times in each] for kind, each in zip(self.kinds, places, strict=True)}
        return Replay([CoreTimes(*times) for times in cores], by_kind, *rest)


def _memories(source: int, destination: int) -> tuple[str, str]:
    return _MEMORY_NAMES[source], _MEMORY_NAMES[destination]
