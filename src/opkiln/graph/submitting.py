"""What graphs and recordings have in common."""

import ctypes
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from opkiln import _native
from opkiln.errors import ArgumentError, ResourceError, UsageError
from opkiln.graph import drawing
from opkiln.graph.functions import bind, is_tensor
from opkiln.graph.tasks import Task
from opkiln.runtime.failures import translate
from opkiln.runtime.operator import Operator
from opkiln.runtime.settings import whole_number

if TYPE_CHECKING:
    from opkiln.graph.running import Recording

_INT64_MAX = 2**63 - 1


class Submitter:
    def __init__(self, native: _native.Graph) -> None:
        self._native = native
        self._open_scopes = 0

    def submit(self, task: Callable[..., Any], /, *inputs: object, out: object = None, **keywords: Any) -> Any:
        """Adds the call `task(*inputs, out=out, **keywords)`, and returns its outputs before they are filled.

        `task` is an operator, or a function that reads the tensors among its arguments and writes those of `out`.
        Two keywords are the graph's, unless the operator has attributes so named: `after` gives the numbers of earlier
        tasks to follow, and `label` a name for errors and traces.
        """
        notes = _take_notes(task, keywords) if keywords else None
        try:
            if isinstance(task, Operator):
                return self._native.submit_operator(task._callee, inputs, out, keywords, notes, self._open_scopes > 0)
            if not callable(task):
                raise ArgumentError(
                    f"a task is of type {type(task).__name__}, but it must be an operator or a function"
                )
            self._native.submit_function(*bind(task, inputs, out, keywords), _name_of(task), notes)
            return out
        except _native.Failure as failure:
            folder = task._libraries.sources if isinstance(task, Operator) else None
            error = translate(failure, _name_of(task), folder)
        except MemoryError as lack:
            error = ResourceError(f"{_name_of(task)}: out of memory for an output: {lack}")
        raise error

    @property
    def last_task(self) -> int:
        """The number of the task that was submitted last, for `after`. The first is 0."""
        return int(self._call(self._native.count)) - 1

    @contextmanager
    def scope(self) -> Iterator[None]:
        """New outputs within it are intermediates: they come from the ring, and return to it when nothing uses them."""
        self._open_scopes += 1
        try:
            yield
        finally:
            self._open_scopes -= 1

    def replay(self, recording: "Recording", /, *replacements: tuple[object, object]) -> None:
        """Submits the recorded tasks. Each replacement is `(old, new)`, and holds for views of `old` too."""
        from opkiln.graph.running import Recording

        if not isinstance(recording, Recording):
            raise ArgumentError(f"a value of type {type(recording).__name__} is no Recording, so it cannot be replayed")
        for index, pair in enumerate(replacements):
            if not (isinstance(pair, tuple) and len(pair) == 2):
                raise ArgumentError(f"replacement {index} must be a tuple of two tensors, the old and the new")
        self._call(self._native.replay, recording._native, list(replacements))

    def orchestrate(self, function: Callable[..., int], /, *arguments: object) -> None:
        """Calls a function of a `ctypes.CDLL`, which submits tasks through the C API and returns an `OpkilnStatus`.

        It gets an `OpkilnGraph*`, and then `const OpkilnOperator*` for an operator, `const OpkilnTensor*` for a tensor,
        `int64_t` for an int and `double` for a float. Any other argument goes to ctypes as it is.
        """
        lent = [index for index, value in enumerate(arguments) if isinstance(value, Operator) or is_tensor(value)]

        def invoke(graph: int, addresses: list[int]) -> int:
            pointers = dict(zip(lent, map(ctypes.c_void_p, addresses), strict=True))
            values = [pointers[index] if index in pointers else _as_c(value) for index, value in enumerate(arguments)]
            return function(ctypes.c_void_p(graph), *values)

        def call() -> int:
            values = [arguments[index] for index in lent]
            return self._native.orchestrate(invoke, [v._callee if isinstance(v, Operator) else v for v in values])

        if status := self._call(call):
            raise UsageError(f"{_name_of(function)} returned {status}, but it must return OPKILN_OK")

    @property
    def tasks(self) -> list[Task]:
        return [Task(*fields) for fields in self._call(self._native.records)]

    def dot(self) -> str:
        """The tasks and their order, for Graphviz."""
        return drawing.dot(self.tasks)

    def mermaid(self) -> str:
        """The tasks and their order, as a Mermaid flowchart."""
        return drawing.mermaid(self.tasks)

    def _call(self, method: Callable[..., Any], *arguments: object) -> Any:
        try:
            return method(*arguments)
        except _native.Failure as failure:
            error = translate(failure, type(self).__name__)
        raise error


def _name_of(task: object) -> str:
    return task.name if isinstance(task, Operator) else str(getattr(task, "__name__", type(task).__name__))


def _take_notes(task: object, keywords: dict[str, Any]) -> tuple[list[int], bytes | None] | None:
    if "after" not in keywords and "label" not in keywords:
        return None
    own = [attr.name for attr in task.definition.attrs] if isinstance(task, Operator) else []
    after, label = (None if name in own else keywords.pop(name, None) for name in ("after", "label"))
    earlier = [] if after is None else after if isinstance(after, Iterable) else [after]
    numbers = [whole_number("a task in after", number, 0, _INT64_MAX) for number in earlier]
    return numbers, None if label is None else str(label).encode(errors="replace")


def _as_c(value: object) -> object:
    if hasattr(value, "__index__"):
        return ctypes.c_int64(whole_number("an argument", int(value.__index__()), -_INT64_MAX - 1, _INT64_MAX))
    return ctypes.c_double(value) if isinstance(value, float) else value
