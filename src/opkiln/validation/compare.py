"""Compares what a case computed with what it expects."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from opkiln.validation.cases import Outcome
from opkiln.validation.tolerance import Tolerance, differing


def as_arrays(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, tuple | list) else (value,)


def tolerance_of(outcome: Outcome) -> Tolerance | None:
    """None if the bytes must agree."""
    allowed = Tolerance(outcome.ulps, outcome.rtol, outcome.atol)
    return allowed if any(map(np.any, allowed)) else None


def difference(outcome: Outcome) -> str | None:
    """The first way in which the outcome is wrong, or None."""
    actual, expected = as_arrays(outcome.actual), as_arrays(outcome.expected)
    if len(actual) != len(expected):
        return f"the case gives {len(actual)} arrays and expects {len(expected)}"
    tolerance = tolerance_of(outcome)
    for index, pair in enumerate(zip(actual, expected, strict=True)):
        if problem := _array_difference(*pair, tolerance):
            return problem if len(actual) == 1 else f"array {index}: {problem}"
    return None if any(array.size for array in expected) else "the case compares no bytes"


def _array_difference(actual: object, expected: object, tolerance: Tolerance | None) -> str | None:
    if not (isinstance(actual, np.ndarray) and isinstance(expected, np.ndarray)):
        return f"an Outcome holds NumPy arrays, not {type(actual).__name__} and {type(expected).__name__}"
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"the result is {actual.dtype} {list(actual.shape)}; expected {expected.dtype} {list(expected.shape)}"
    if np.shares_memory(actual, expected):
        return "the result shares memory with the expected array, so the comparison could not fail"
    wrong = tolerance.exceeded(actual, expected) if tolerance else differing(actual, expected)
    if not wrong.size:
        return None
    index, values = describe_element(actual, expected, int(wrong[0]))
    return f"{wrong.size} of {actual.size} elements differ; the first, at {index}, is {values}"


def describe_element(actual: NDArray[Any], expected: NDArray[Any], at: int) -> tuple[list[int], str]:
    """The coordinates of a flat index, and both values there."""
    found, needed = (
        f"{array.flat[at]} (bytes {array.flat[at : at + 1].tobytes().hex(' ')})" for array in (actual, expected)
    )
    return [int(coordinate) for coordinate in np.unravel_index(at, actual.shape)], f"{found}; expected {needed}"
