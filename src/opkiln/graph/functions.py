"""A Python function as a task."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opkiln.errors import ArgumentError

# Makes an argument from the task's tensors, which a replay may have replaced.
_Maker = Callable[[Sequence[object]], Any]


def is_tensor(value: object) -> bool:
    return hasattr(type(value), "__dlpack__")


def bind(
    function: Callable[..., object], inputs: Sequence[object], out: object, keywords: dict[str, Any]
) -> tuple[_Maker, list[object], int]:
    """The call as a function of its tensors; those tensors; and how many of them, the last, are written."""
    tensors: list[object] = []
    make_inputs = _maker(inputs, tensors, _read_only) or (lambda _: inputs)
    make_keywords = _maker(keywords, tensors, _read_only) or (lambda _: keywords)
    read = len(tensors)
    make_out = _maker(out, tensors, lambda tensor: tensor)
    if make_out is None and out is not None:
        raise ArgumentError(f"out= is of type {type(out).__name__}, but it must be a tensor or hold some")

    def call(given: Sequence[object]) -> None:
        function(*make_inputs(given), **make_keywords(given), **({"out": make_out(given)} if make_out else {}))

    return call, tensors, len(tensors) - read


def _maker(value: Any, tensors: list[object], present: Callable[[object], object]) -> _Maker | None:
    """Adds the tensors within `value` to `tensors`. None if it has none: it is then passed as the object that it is."""
    if is_tensor(value):
        position = len(tensors)
        tensors.append(value)
        return lambda given: present(given[position])
    if type(value) is dict:
        keys, make_values = list(value), _maker(list(value.values()), tensors, present)
        return make_values and (lambda given: dict(zip(keys, make_values(given), strict=True)))
    if isinstance(value, list | tuple):
        parts = [(item, _maker(item, tensors, present)) for item in value]
        if any(make for _, make in parts):
            gather = getattr(value, "_make", list if isinstance(value, list) else tuple)
            return lambda given: gather([make(given) if make else item for item, make in parts])
    return None


def _read_only(tensor: object) -> object:
    """A write that was not declared would race with other tasks, so it fails instead."""
    if isinstance(tensor, np.ndarray):
        tensor = tensor.view()
        tensor.flags.writeable = False
    return tensor
