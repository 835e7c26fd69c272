"""What `opkiln validate` runs against a wheel."""

import numpy as np
from matmul_gelu_model import matmul_gelu

from opkiln.validation import Case, Ineligible, Outcome

DTYPES = ("float16", "bfloat16", "float32")
MOST_COLUMNS = 65535


def exact_case(name, a, b, bias):
    """Whole sums from 16 on, which no order of additions changes and which GELU leaves as they are."""
    expected = (a.astype(np.float32) @ b.astype(np.float32) + bias).astype(a.dtype)
    return Case(name, b, lambda ops: Outcome(ops.matmul_gelu(a, b, bias), expected))


def close_case(name, a, b, bias):
    """A device adds in its own order and has its own exponential, so an element within its allowance is right."""

    def run(ops):
        magnitudes = abs(a.astype(np.float64)) @ abs(b.astype(np.float64)) + abs(bias)
        expected = matmul_gelu(a, b, bias).astype(a.dtype)
        return Outcome(ops.matmul_gelu(a, b, bias), expected, ulps=1, atol=1e-5 * (1 + magnitudes))

    return Case(name, b, run)


def cases(soc):
    rng = np.random.default_rng(0)
    for dtype in DTYPES:
        for m, k, n in ((1, 1, 1), (65, 129, 131), (520, 33, 1100)):
            name = f"{dtype} {m} x {k} x {n}"
            a, b = (rng.integers(0, 4, shape).astype(dtype) for shape in ((m, k), (k, n)))
            yield exact_case(f"{name}, exact", a, b, rng.integers(16, 32, n).astype(np.float32))
            a, b = rng.normal(size=(m, k)).astype(dtype), rng.normal(scale=k**-0.5, size=(k, n)).astype(dtype)
            yield close_case(f"{name}, normal", a, b, rng.standard_normal(n, np.float32))


def cases_for(tensor, soc):
    if tensor.dtype.name not in DTYPES:
        raise Ineligible(f"matmul_gelu takes {', '.join(DTYPES)}, not {tensor.dtype.name}")
    if tensor.ndim != 2 or not 1 <= min(tensor.shape) <= max(tensor.shape) <= MOST_COLUMNS:
        raise Ineligible(f"the shape is {list(tensor.shape)}; matmul_gelu takes two sides of 1 to {MOST_COLUMNS}")
    if not np.isfinite(tensor).all():
        raise Ineligible("it has infinities or NaNs, whose sums have no allowance")
    rng, (k, n) = np.random.default_rng(0), tensor.shape
    a = rng.normal(scale=k**-0.5, size=(5, k)).astype(tensor.dtype)
    yield close_case("as the weights", a, tensor, rng.standard_normal(n, np.float32))
