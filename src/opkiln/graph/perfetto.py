"""A graph's run in the Trace Event format, which Perfetto opens."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec

from opkiln.graph.tasks import Task

_MICROSECONDS = 1e6


def trace_events(tasks: Sequence[Task]) -> bytes:
    ran = sorted((task for task in tasks if task.state != "skipped"), key=lambda task: task.start)
    groups = {
        "worker": [(task, task.worker) for task in ran],
        "cube core": list(_seat(ran, lambda task: task.cube_cores)),
        "vector core": list(_seat(ran, lambda task: task.vector_cores)),
    }
    events: list[dict[str, Any]] = []
    lanes_before = 1  # Perfetto takes 0 for the system's idle thread, and one number for one thread in all groups
    for group, (kind, seats) in enumerate(groups.items(), start=1):
        lanes = sorted({lane for _, lane in seats})
        if not lanes:
            continue
        events.append({"ph": "M", "name": "process_name", "pid": group, "args": {"name": f"{kind}s"}})
        for lane in lanes:
            name = {"name": f"{kind} {lane}"}
            events.append({"ph": "M", "name": "thread_name", "pid": group, "tid": lanes_before + lane, "args": name})
        events += [_slice(task) | {"pid": group, "tid": lanes_before + lane} for task, lane in seats]
        lanes_before += lanes[-1] + 1
    return msgspec.json.encode({"traceEvents": events, "displayTimeUnit": "ns"})


def _slice(task: Task) -> dict[str, Any]:
    return {
        "ph": "X",
        "name": task.name,
        "ts": round(task.start * _MICROSECONDS, 3),
        "dur": round((task.end - task.start) * _MICROSECONDS, 3),
        "args": {"task": task.number, "after": task.after, "state": task.state},
    }


def _seat(tasks: Sequence[Task], cores_of: Callable[[Task], int]) -> Iterator[tuple[Task, int]]:
    """Cores are all alike, so the scheduler only counts them. Each task is shown on the lowest that were free."""
    busy_until: list[float] = []
    for task in filter(cores_of, tasks):
        free = [core for core, end in enumerate(busy_until) if end <= task.start]
        while len(free) < cores_of(task):
            free.append(len(busy_until))
            busy_until.append(0.0)
        for core in free[: cores_of(task)]:
            busy_until[core] = task.end
            yield task, core
