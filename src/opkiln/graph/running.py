"""The two ways to build a graph: streamed, and whole."""

import os
import weakref
from pathlib import Path
from types import TracebackType

from opkiln import _native
from opkiln.errors import UsageError
from opkiln.graph.perfetto import trace_events
from opkiln.graph.submitting import Submitter
from opkiln.graph.tasks import Task
from opkiln.runtime.failures import translate
from opkiln.runtime.settings import whole_number

MAX_RING_BYTES = 1 << 40


class Graph(Submitter):
    """Runs tasks while more are submitted. The result is that of running them one by one, in that order.

    Args:
        workers: how many tasks may run at once; by default, as many as there are CPUs for this process, and at least 2.
        window: how many tasks submission may be ahead of the oldest that has not ended; by default 4,096.
        ring_bytes: the memory for the intermediates of scopes; by default 256 MiB.
        trace: keep a record of every task, for `tasks`, `write_trace`, `dot` and `mermaid`.
    """

    def __init__(
        self,
        *,
        workers: int | None = None,
        window: int | None = None,
        ring_bytes: int | None = None,
        trace: bool = False,
    ) -> None:
        self._traced = bool(trace)
        native = _native.Graph(
            0 if workers is None else whole_number("workers", workers, 1, _native.MAX_WORKERS),
            0 if window is None else whole_number("window", window, 1, _native.MAX_WINDOW),
            0 if ring_bytes is None else whole_number("ring_bytes", ring_bytes, 1, MAX_RING_BYTES),
            self._traced,
        )
        super().__init__(native)
        weakref.finalize(self, _finish, native)

    def wait(self, *tensors: object) -> None:
        """Waits for every task, or only for those that touch `tensors`. Raises `TaskError` if one has failed."""
        self._call(self._native.wait, tensors)

    def cancel(self) -> None:
        """Drops the tasks that have not started and stops the others. Their outputs are then undefined."""
        self._call(self._native.cancel)

    @property
    def tasks(self) -> list[Task]:
        """All that were submitted before the last `wait()`, and perhaps later ones."""
        if not self._traced:
            raise UsageError("this graph keeps no record of its tasks; make it with Graph(trace=True)")
        return super().tasks

    def write_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes a JSON trace for Perfetto, with a lane for each worker and each core."""
        Path(path).write_bytes(trace_events(self.tasks))

    def __enter__(self) -> "Graph":
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None) -> None:
        if kind is not None and issubclass(kind, KeyboardInterrupt):
            self.cancel()
        else:
            self.wait()


class Recording(Submitter):
    """Sizes and tiles the tasks that are submitted, and runs none until it is replayed."""

    def __init__(self) -> None:
        super().__init__(_native.Graph())

    def run(self, *replacements: tuple[object, object]) -> None:
        """Replays it in a graph of its own, and waits."""
        with Graph() as graph:
            graph.replay(self, *replacements)

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *error: object) -> None:
        """The block only shows where the recording is made."""


def _finish(native: _native.Graph) -> None:
    """A graph that nobody waited for still runs to its end, and its failure is still shown."""
    try:
        if native.is_usable():
            native.wait(())
        return
    except _native.Failure as failure:
        error = translate(failure, "Graph")
    raise error
