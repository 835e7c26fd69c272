"""References for the operations that several front ends have."""

import ml_dtypes
import numpy as np


def maximum(a, b):
    """NaN wins, and +0 is above -0."""
    return np.where((a == 0) & (b == 0), a + b, np.maximum(a, b))


def minimum(a, b):
    return np.where((a == 0) & (b == 0), -(-a - b), np.minimum(a, b))


def relu(x):
    return maximum(x, np.zeros_like(x))


def whole_quotient(x, y):
    """Of two integers, cut towards zero. A divisor of 0 sets every bit."""
    return abs(x) // abs(y) * (-1 if x * y < 0 else 1) if y else -1


def quotient(a, b):
    return np.frompyfunc(whole_quotient, 2, 1)(a, b) if a.dtype == object else a / b


def flushed(x, dtype):
    """What is subnormal in `dtype` becomes a zero of the same sign."""
    return np.where(abs(x) < float(ml_dtypes.finfo(dtype).smallest_normal), np.copysign(0, x), x)


def unrounded_sum(a, b):
    """A sum that even a long double cannot hold is moved off any tie of a narrower type, towards the exact one."""
    total = a + b
    lost = np.where(abs(a) > abs(b), b - (total - a), a - (total - b))
    return np.where(abs(lost) > 0, np.nextafter(total, lost * np.inf), total)


def tree_sum(values):
    """Neighbours along the first axis are added in pairs, in their own type, until one is left."""
    with np.errstate(all="ignore"):
        while len(values) > 1:
            values = np.concatenate([values, np.zeros_like(values[: len(values) % 2])])
            values = values[0::2] + values[1::2]
    return values[0]
