"""What `opkiln validate` runs against a wheel. Exponentials differ in their last bits, so each case has a tolerance."""

import numpy as np
from softmax_model import DTYPES, softmax

from opkiln.validation import Case, Ineligible, Outcome

TOLERANCES = {"float32": 1e-5, "float16": 2e-3}


def softmax_case(name, x):
    allowed = {"rtol": TOLERANCES[x.dtype.name], "atol": np.finfo(x.dtype).smallest_normal}
    return Case(name, x, lambda ops: Outcome(ops.row_softmax(x), softmax(x), **allowed))


def cases(soc):
    rng = np.random.default_rng(0)
    for dtype in DTYPES:
        for shape in ((1, 1), (601, 77), (19, 5001)):
            yield softmax_case(f"{dtype} x {shape[0]} x {shape[1]}", rng.normal(scale=3, size=shape).astype(dtype))


def cases_for(tensor, soc):
    if tensor.dtype.name not in DTYPES:
        raise Ineligible(f"row_softmax takes {', '.join(DTYPES)}, not {tensor.dtype.name}")
    yield softmax_case("along its last axis", np.atleast_1d(tensor))
