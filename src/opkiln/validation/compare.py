"""Compares what a case computed with what it expects, byte for byte."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from opkiln.validation.cases import Outcome


def as_arrays(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, tuple | list) else (value,)


def difference(outcome: Outcome) -> str | None:
    """The first way in which the outcome is wrong, or None."""
    actual, expected = as_arrays(outcome.actual), as_arrays(outcome.expected)
    if len(actual) != len(expected):
        return f"the case gives {len(actual)} arrays and expects {len(expected)}"
    for index, pair in enumerate(zip(actual, expected, strict=True)):
        if problem := _array_difference(*pair):
            return problem if len(actual) == 1 else f"array {index}: {problem}"
    return None if any(array.size for array in expected) else "the case compares no bytes"


def _array_difference(actual: object, expected: object) -> str | None:
    if not (isinstance(actual, np.ndarray) and isinstance(expected, np.ndarray)):
        return f"an Outcome holds NumPy arrays, not {type(actual).__name__} and {type(expected).__name__}"
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"the result is {actual.dtype} {list(actual.shape)}; expected {expected.dtype} {list(expected.shape)}"
    if np.shares_memory(actual, expected):
        return "the result shares memory with the expected array, so the comparison could not fail"
    found, needed = _element_bytes(actual), _element_bytes(expected)
    if np.array_equal(found, needed):
        return None
    wrong = (found != needed).any(axis=1)
    first = int(wrong.argmax())
    index = [int(coordinate) for coordinate in np.unravel_index(first, actual.shape)]
    return (
        f"{np.count_nonzero(wrong)} of {actual.size} elements differ; the first, at {index}, is "
        f"{actual.flat[first]} (bytes {found[first].tobytes().hex(' ')}); "
        f"expected {expected.flat[first]} (bytes {needed[first].tobytes().hex(' ')})"
    )


def _element_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).reshape(array.size, array.itemsize)
