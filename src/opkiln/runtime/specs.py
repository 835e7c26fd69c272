"""Stand-ins for tensors, for asking about a call without making it."""

import enum
import math
import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Final

from opkiln.dtypes import BY_NAME, find_dtype
from opkiln.errors import ArgumentError

if TYPE_CHECKING:
    import numpy as np

MAX_BYTES = 2**63 - 1


class Absent(enum.Enum):
    ABSENT = enum.auto()

    def __repr__(self) -> str:
        return "opkiln.ABSENT"


ABSENT: Final = Absent.ABSENT
"""For `tiling()`: leave this input or output out, even if it is required."""


class TensorSpec:
    """The shape and dtype of a tensor that has no memory. `dtype` is a name or anything that `numpy.dtype` takes."""

    __slots__ = ("dtype", "shape")

    def __init__(self, shape: int | Iterable[int], dtype: object) -> None:
        try:
            self.shape = tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
        except TypeError:
            raise ArgumentError(f"the shape is {shape!r}, but it must be made of integers") from None
        self.dtype = find_dtype(dtype if isinstance(dtype, str) else _numpy_name(dtype)).name
        if min(self.shape, default=0) < 0:
            raise ArgumentError(f"the shape is {self.shape}, but no dimension may be negative")
        if math.prod(filter(None, self.shape)) * max(BY_NAME[self.dtype].bits // 8, 1) > MAX_BYTES:
            raise ArgumentError(f"the shape {self.shape} of {self.dtype} is past the limit of {MAX_BYTES} bytes")

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return -(-self.size * BY_NAME[self.dtype].bits // 8)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorSpec) and (self.shape, self.dtype) == (other.shape, other.dtype)

    def __hash__(self) -> int:
        return hash((self.shape, self.dtype))

    def __repr__(self) -> str:
        return f"TensorSpec({self.shape}, {self.dtype!r})"


def _numpy_name(dtype: Any) -> str:
    import numpy as np

    try:
        return str(np.dtype(dtype).name)
    except TypeError:
        return repr(dtype)


def numpy_dtype(name: str) -> "np.dtype[Any]":
    """The dtype of a new output."""
    import numpy as np

    if not find_dtype(name).in_numpy:
        raise ArgumentError(f"an output of dtype {name} cannot be allocated, because NumPy has no such dtype")
    if name not in np.sctypeDict:
        import ml_dtypes  # noqa: F401 (it teaches NumPy its names)
    return np.dtype(name)
