"""What the tests of the C API's calls on memory and on registers share."""

import ml_dtypes
import numerics
import numpy as np
from fractals import raw
from snippets import switch

DTYPES = numerics.DTYPES | {"int4b_t": np.dtype(ml_dtypes.int4)}
BYTES = 2048
COMPARE = {
    "lt": np.less,
    "gt": np.greater,
    "eq": np.equal,
    "le": np.less_equal,
    "ge": np.greater_equal,
    "ne": np.not_equal,
}
MODES = {"": "RINT", "_rn": "RINT", "_rna": "ROUND", "_rd": "FLOOR", "_ru": "CEIL", "_rz": "TRUNC", "_ro": "ODD"}
PLAIN, ROUNDED = [""], ["_rn", "_rna", "_rd", "_ru", "_rz"]


class PointerCalls:
    """Statements on the pointers z, x and y, each with the types of z and of the others, in one kernel."""

    def __init__(self, snippets, statements):
        self.statements = list(statements)
        cases = [
            f"auto* z = ({result}*)zs; auto *x = ({source}*)xs, *y = ({source}*)ys; {text};"
            for text, result, source in self.statements
        ]
        start = "void *zs = zTensor.GetPhyAddr(), *xs = xTensor.GetPhyAddr(), *ys = yTensor.GetPhyAddr();"
        body = start + switch("p[0]", cases)
        self.snippet = snippets.on_chip(body, zTensor="char", xTensor="char", yTensor="char")

    def run(self, run, statement, z, x, y=None, p=()):
        arrays = {"zTensor": raw(z), "xTensor": raw(x), "yTensor": raw(x if y is None else y)}
        run(self.snippet, [self.statements.index(statement), *p], **arrays)
        return arrays["zTensor"]


def values(ctype, seed):
    """Multiples of a quarter or small integers, none of them 0, so that results are exact."""
    dtype = DTYPES[ctype]
    numbers = np.random.default_rng(seed).choice([*range(-9, 0), *range(1, 10)], BYTES // dtype.itemsize)
    numbers[::7] = 4  # so that comparisons meet ties, with each other and with 1.0
    return (numbers / 4 if dtype.kind == "f" else numbers).astype(dtype)


def ctype_of(name):
    return {"half": "half", "float": "float", "int4": "int4b_t"}.get(name, f"{name}_t")


def conversion_case(source, result, rounding, is_exact):
    """256 sources and their results. They have every quarter of a step; to a narrower float, a step is 4."""
    steps = np.arange(256) % 27
    if "uint" not in source + result:
        steps[1::2] *= -1
    fraction_bits = {"half": 10, "bfloat16": 7, "float": 23}.get(result)
    if is_exact or (source, result) == ("bfloat16", "half"):
        exact, step = steps // 4, 1
    elif fraction_bits is None or source == result:
        exact, step = steps / 4, 1
    else:
        exact, step = steps + np.copysign(2 ** (fraction_bits + 2), steps), 4
    rounded = numerics.round_to_whole(exact / step, MODES[rounding]) * step
    return exact.astype(np.float64).astype(DTYPES[ctype_of(source)]), (rounded + 0).astype(DTYPES[ctype_of(result)])
