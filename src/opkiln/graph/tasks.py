"""What is known of a task."""

from typing import Literal

import msgspec


class Task(msgspec.Struct, frozen=True):
    number: int
    name: str
    after: tuple[int, ...]
    """The tasks that it follows directly."""
    cube_cores: int
    vector_cores: int
    state: Literal["recorded", "done", "failed", "skipped"]
    worker: int
    start: float
    """Seconds since the graph was made. Both times are 0 in a recording."""
    end: float
