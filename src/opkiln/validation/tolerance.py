"""When two elements count as equal."""

from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray


def element_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).reshape(array.size, array.itemsize)


def differing(actual: NDArray[Any], expected: NDArray[Any]) -> NDArray[np.intp]:
    """The flat indices at which two arrays of one dtype and shape have different bytes."""
    # Whole words compare many times faster than rows of bytes.
    word = f"u{min(actual.itemsize, 8)}" if actual.itemsize.bit_count() == 1 else "u1"
    unequal = element_bytes(actual).view(word) != element_bytes(expected).view(word)
    return np.flatnonzero(unequal if unequal.shape[1] == 1 else unequal.any(axis=1))


def is_float(array: NDArray[Any]) -> bool:
    return array.dtype.kind not in "biu"


def widened(array: NDArray[Any]) -> NDArray[Any]:
    """The same numbers, in a dtype in which they can be subtracted."""
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64 if is_float(array) else np.longdouble)


def last_place(array: NDArray[Any]) -> NDArray[Any]:
    """The value of the last bit of each float."""
    kind = ml_dtypes.finfo(array.dtype)  # type: ignore[no-untyped-call]
    exponents = np.frexp(np.maximum(np.abs(widened(array)), float(kind.smallest_normal)))[1]
    return np.asarray(np.ldexp(float(kind.eps), exponents - 1))


class Tolerance(NamedTuple):
    """The three add up, and `atol` may differ by element. Any NaN equals any other, and -0 equals 0."""

    ulps: float = 0
    rtol: float = 0
    atol: float | NDArray[Any] = 0

    def __str__(self) -> str:
        return ", ".join(
            f"{name}{' up to ' if np.ndim(value) else '='}{np.max(value):.3g}"
            for name, value in self._asdict().items()
            if np.any(value)
        )

    def exceeded(self, actual: NDArray[Any], expected: NDArray[Any]) -> NDArray[np.intp]:
        """The flat indices of the wrong elements."""
        suspects = differing(actual, expected)
        reference = expected.reshape(-1)[suspects]
        allowed = np.broadcast_to(self.atol, expected.shape).flat[suspects]
        with np.errstate(all="ignore"):  # infinities and NaNs
            found, needed = widened(actual.reshape(-1)[suspects]), widened(reference)
            if is_float(expected):
                allowed = allowed + self.rtol * np.abs(needed) + (self.ulps * last_place(reference) if self.ulps else 0)
            close = (np.abs(found - needed) <= allowed) & np.isfinite(needed)
        return np.compress(~(close | (found == needed) | (np.isnan(found) & np.isnan(needed))), suspects)
