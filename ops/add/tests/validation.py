"""What `opkiln validate` runs against a wheel."""

import numpy as np

from opkiln.validation import Case, Ineligible, Outcome

DTYPES = ("float32", "float16", "int32")


def sum_case(name, x, y):
    return Case(name, x, lambda ops: Outcome(ops.add(x, y), x + y))


def cases(soc):
    rng = np.random.default_rng(0)
    for dtype in DTYPES:
        for elements in (1, 8193, 1_000_003):
            x, y = rng.normal(scale=1000, size=(2, elements)).astype(dtype)
            yield sum_case(f"{dtype} x {elements}", x, y)


def cases_for(tensor, soc):
    if tensor.dtype.name not in DTYPES:
        raise Ineligible(f"add takes {', '.join(DTYPES)}, not {tensor.dtype.name}")
    yield sum_case("plus its reverse", tensor, np.flip(tensor).copy())
