"""What the tests of the high-level API share."""

import functools

import numpy as np
from snippets import BYTES_AS, Snippets, switch

SLOTS = "abcdefghi"


class Calls:
    """One kernel that runs one of many statements, since each kernel costs more to compile than a call does.

    A statement sees the byte tensors `a` to `i`, `As<T>(a)`, and the parameters `p[1]` on as `U(1)`.
    """

    def __init__(self, name, prelude=""):
        self.snippets = Snippets(
            name,
            BYTES_AS
            + "#define F(x) As<float>(x)\n#define H(x) As<half>(x)\n#define U(i) static_cast<uint32_t>(p[i])\n"
            + prelude,
        )
        self.statements = []

    def add(self, statement):
        self.statements.append(statement)
        return Call(self, len(self.statements) - 1)

    @functools.cached_property
    def kernel(self):
        return self.snippets.on_chip(switch("p[0]", self.statements), **dict.fromkeys(SLOTS, "uint8_t"))


class Call:
    def __init__(self, calls, index):
        self.calls = calls
        self.index = index

    def __call__(self, run, *arrays, p=(), **options):
        """Gives the arrays to `a`, `b` and so on, in place. `run` may also be `findings` or `refusal`."""
        slots = {name: np.zeros(32, np.uint8) for name in SLOTS}
        slots.update(zip(SLOTS, (array.reshape(-1).view(np.uint8) for array in arrays), strict=False))
        return run(self.calls.kernel, p=[self.index, *p], **slots, **options)


def fractal(x):
    """The last two axes as strips of 16 columns."""
    return np.moveaxis(x.reshape(*x.shape[:-1], -1, 16), -2, -3).copy()


def normal(shape, dtype=np.float32, seed=0, scale=3):
    return (np.random.default_rng(seed).normal(size=shape) * scale).astype(dtype)


def assert_rounded(actual, exact, units=1, floor=0.0):
    """`actual` is within so many units in the last place of `exact`, or within `floor` of it."""
    info = np.finfo(actual.dtype)
    with np.errstate(over="ignore"):
        wanted = np.broadcast_to(exact, actual.shape).astype(actual.dtype).astype(np.float64)
    tolerance = max(floor, units * float(info.smallest_subnormal))
    np.testing.assert_allclose(actual.astype(np.float64), wanted, rtol=units * float(info.eps), atol=tolerance)
