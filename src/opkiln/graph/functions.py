"""A Python function as a task."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from opkiln.errors import ArgumentError

# Where the tensors are in an argument, since a replay may replace them: None for none, a tensor's position among the
# task's, or for a container what rebuilds it, its items and their layouts. Thousands of tasks wait at once, and these
# cost the garbage collector much less than closures would.
_Layout = int | tuple[Callable[[list[Any]], Any], tuple[Any, ...], tuple[Any, ...]] | None


def is_tensor(value: object) -> bool:
    return hasattr(type(value), "__dlpack__")


def bind(
    function: Callable[..., object], inputs: Sequence[object], out: object, keywords: dict[str, Any]
) -> tuple[Callable[[Sequence[object]], None], list[object], int]:
    """The call as a function of its tensors; those tensors; and how many of them, the last, are written."""
    tensors: list[object] = []
    of_inputs, of_keywords = _lay_out(inputs, tensors), _lay_out(keywords, tensors)
    read = len(tensors)
    of_out = _lay_out(out, tensors)
    if of_out is None and out is not None:
        raise ArgumentError(f"out= is of type {type(out).__name__}, but it must be a tensor or hold some")
    return (
        partial(_call, function, inputs, of_inputs, keywords, of_keywords, of_out, read),
        tensors,
        len(tensors) - read,
    )


def _call(
    function: Callable[..., object],
    inputs: Sequence[object],
    of_inputs: _Layout,
    keywords: dict[str, Any],
    of_keywords: _Layout,
    of_out: _Layout,
    read: int,
    given: Sequence[object],
) -> None:
    given = [*map(_read_only, given[:read]), *given[read:]]
    out = {} if of_out is None else {"out": _fill(None, of_out, given)}
    function(*_fill(inputs, of_inputs, given), **_fill(keywords, of_keywords, given), **out)


def _lay_out(value: Any, tensors: list[object]) -> _Layout:
    """Adds the tensors within `value` to `tensors`. If it has none, it is passed as the object that it is."""
    if is_tensor(value):
        tensors.append(value)
        return len(tensors) - 1
    if type(value) is not dict and not isinstance(value, list | tuple):
        return None
    before = len(tensors)
    items = tuple(value.values() if type(value) is dict else value)
    layouts = tuple([_lay_out(item, tensors) for item in items])
    if len(tensors) == before:
        return None
    if type(value) is dict:
        return partial(_with_keys, tuple(value)), items, layouts
    return getattr(value, "_make", list if isinstance(value, list) else tuple), items, layouts


def _fill(value: Any, layout: _Layout, tensors: Sequence[object]) -> Any:
    if layout is None:
        return value
    if isinstance(layout, int):
        return tensors[layout]
    gather, items, layouts = layout
    return gather([_fill(item, inner, tensors) for item, inner in zip(items, layouts, strict=True)])


def _with_keys(keys: Sequence[object], values: Sequence[object]) -> dict[object, object]:
    return dict(zip(keys, values, strict=True))


def _read_only(tensor: object) -> object:
    """A write that was not declared would race with other tasks, so it fails instead."""
    if isinstance(tensor, np.ndarray):
        tensor = tensor.view()
        tensor.flags.writeable = False
    return tensor
