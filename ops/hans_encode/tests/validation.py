"""Round trips through hans_encode and hans_decode, for `opkiln validate`."""

import functools
import itertools

import hans_model as model
import numpy as np
from hans_inputs import DTYPES, PDFS
from hans_model import CORE_ELEMENTS, GROUP, HEADER_BYTES
from hans_scenarios import FILLER, PLACEMENTS, Scenario

from opkiln.validation import Case, Ineligible, Outcome

NEEDS = ("hans_decode",)


def cases(soc):
    for dtype, pdf, placement in itertools.product(DTYPES, ("statistic", "mod7"), PLACEMENTS):
        scenario = Scenario(dtype, 3 * CORE_ELEMENTS + 5 * GROUP, soc.aiv_cores).placed(placement)
        name = f"{dtype}_{pdf}_{placement}"
        yield _case(name, scenario.values, PDFS.get(pdf), scenario.reshuff, scenario.fixed_bytes)
    for dtype in DTYPES:
        yield _case(f"{dtype}_special_values", Scenario(dtype, pattern="special").values)
        yield _case(f"{dtype}_random_bits", Scenario(dtype, pattern="uniform").values, reshuff=True)
    every_core = min(soc.aiv_cores, model.MAX_CORES) * CORE_ELEMENTS
    yield _case("bf16_every_core", Scenario(n=every_core).values.reshape(-1, 1024))


def cases_for(tensor, soc):
    if tensor.dtype not in DTYPES.values():
        raise Ineligible(f"its dtype is {tensor.dtype}; HANS takes float16, bfloat16 and float32")
    if tensor.size < CORE_ELEMENTS or tensor.size % GROUP:
        raise Ineligible(f"it has {tensor.size} elements; HANS takes a multiple of {GROUP}, at least {CORE_ELEMENTS}")
    yield _case("round_trip", tensor)


def _case(name, tensor, pdf=None, reshuff=False, fixed_bytes=None):
    details = {"pdf": "recomputed" if pdf is None else "supplied", "reshuff": reshuff}
    return Case(name, tensor, functools.partial(_round_trip, tensor, pdf, reshuff, fixed_bytes), details)


def _round_trip(tensor, supplied_pdf, reshuff, fixed_bytes, ops):
    statistic = supplied_pdf is None
    pdf = np.zeros(256, np.int32) if statistic else supplied_pdf.copy()
    fixed = None if fixed_bytes is None else np.zeros(fixed_bytes // tensor.itemsize, tensor.dtype)
    _, mantissa, fixed, var = ops.hans_encode(
        tensor, pdf, out=(pdf, None, fixed, None), statistic=statistic, reshuff=reshuff
    )
    restored = np.full(tensor.nbytes, FILLER, np.uint8).view(tensor.dtype).reshape(tensor.shape)
    ops.hans_decode(mantissa, fixed, var, pdf, out=restored, reshuff=reshuff)
    stored = mantissa.nbytes + model.stored_bytes(fixed.view(np.uint8)[:HEADER_BYTES].view(np.int32))
    details = {"fixed bytes": fixed.nbytes, "var bytes": var.nbytes, "size ratio": round(stored / tensor.nbytes, 4)}
    return Outcome(restored, tensor, details)
