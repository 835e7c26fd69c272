"""For `opkiln validate`: round trips through hans_encode and hans_decode, and streams that the decoder must refuse."""

import itertools
from functools import partial

import hans_model as model
import numpy as np
from hans_inputs import DTYPES, PDFS
from hans_model import CORE_ELEMENTS, GROUP, HEADER_BYTES, PAYLOAD_WORD, RAW_WORD, STATES_BYTES, TAIL_BYTES
from hans_scenarios import FILLER, PLACEMENTS, Scenario, assert_same_bytes

from opkiln.validation import Case, Ineligible, MalformedCase, Outcome

NEEDS = ("hans_decode",)

SIZES = {"1 core": CORE_ELEMENTS, "3 uneven cores": 3 * CORE_ELEMENTS + 5 * GROUP}
PDF_SOURCES = {"statistic": "counted pdf", "mod7": "supplied pdf"}


def cases(soc):
    for dtype, pdf, size, placement in itertools.product(DTYPES, PDF_SOURCES, SIZES, PLACEMENTS):
        scenario = Scenario(dtype, SIZES[size], soc.aiv_cores, pdf=pdf).placed(placement)
        cell = f"{dtype}, {PDF_SOURCES[pdf]}, {size}", placement.replace("_", " ")
        yield _modelled_case(", ".join(cell), scenario, soc, cell)
    every_core = min(soc.aiv_cores, model.MAX_CORES) * CORE_ELEMENTS
    for dtype in DTYPES:
        yield _modelled_case(f"{dtype}, special values", Scenario(dtype, pattern="special"), soc)
        yield _modelled_case(f"{dtype}, random bits", Scenario(dtype, pattern="uniform", reshuff=True), soc)
        yield _plain_case(f"{dtype}, every core", Scenario(dtype, every_core).values.reshape(-1, 1024))
    # These come last, because a device may be unfit for more work after a trap.
    scenario = Scenario(n=2 * CORE_ELEMENTS, aiv_cores=soc.aiv_cores, pdf="zeros").placed("mixed")
    for name, damage in DAMAGES.items():
        yield MalformedCase(name, scenario.values, partial(_damaged_decode, scenario, _dialect(soc), damage))


def cases_for(tensor, soc):
    if tensor.dtype not in DTYPES.values():
        raise Ineligible(f"its dtype is {tensor.dtype}; HANS takes float16, bfloat16 and float32")
    if tensor.size < CORE_ELEMENTS or tensor.size % GROUP:
        raise Ineligible(f"it has {tensor.size} elements; HANS takes a multiple of {GROUP}, at least {CORE_ELEMENTS}")
    yield _plain_case("round_trip", tensor)


def _dialect(soc):
    return model.DIALECT_950 if soc.name == "ascend950" else model.DIALECT_910B


def _plain_case(name, tensor):
    """A round trip with the default sizes."""

    def run(ops):
        restored, _, details = _round_trip(ops, tensor, None, None, reshuff=False)
        return Outcome(restored, tensor, details)

    return Case(name, tensor, run, {"pdf": "recomputed", "reshuff": False})


def _modelled_case(name, scenario, soc, cell=None):
    """A round trip whose stream must be the reference model's too, so two faults cannot cancel."""

    def run(ops):
        (fixed,) = scenario.typed(np.zeros(scenario.fixed_size, np.uint8))
        restored, outputs, details = _round_trip(ops, scenario.values, PDFS.get(scenario.pdf), fixed, scenario.reshuff)
        pdf, (mantissa, fixed, var) = outputs[0], (array.view(np.uint8).ravel() for array in outputs[1:])
        stream = scenario.encode(_dialect(soc))
        expected_fixed, expected_var = fixed.copy(), var.copy()  # the unspecified bytes may be anything
        stream.write(expected_fixed, expected_var)
        expected = scenario.values, stream.pdf, stream.mantissa, expected_fixed, expected_var
        return Outcome((restored, pdf, mantissa, fixed, var), expected, details)

    details = {"pdf": "supplied" if scenario.pdf in PDFS else "recomputed", "reshuff": scenario.reshuff}
    return Case(name, scenario.values, run, details, cell)


def _round_trip(ops, tensor, supplied_pdf, fixed, reshuff):
    statistic = supplied_pdf is None
    pdf = np.zeros(256, np.int32) if statistic else supplied_pdf.copy()
    outputs = ops.hans_encode(tensor, pdf, out=(pdf, None, fixed, None), statistic=statistic, reshuff=reshuff)
    _, mantissa, fixed, var = outputs
    restored = np.full(tensor.nbytes, FILLER, np.uint8).view(tensor.dtype).reshape(tensor.shape)
    ops.hans_decode(mantissa, fixed, var, pdf, out=restored, reshuff=reshuff)
    stored = mantissa.nbytes + model.stored_bytes(fixed.view(np.uint8)[:HEADER_BYTES].view(np.int32))
    details = {"fixed bytes": fixed.nbytes, "var bytes": var.nbytes, "size ratio": round(stored / tensor.nbytes, 4)}
    return restored, outputs, details


class Damaged:
    """A stream from the model, as bytes to change."""

    def __init__(self, scenario, dialect):
        self.stream = scenario.encode(dialect)
        self.mantissa = self.stream.mantissa
        self.fixed, self.var = scenario.containers(self.stream)

    def add_to_word(self, word, amount):
        self.fixed[:HEADER_BYTES].view(np.int32)[word] += amount

    def set_tail_byte(self, offset, value):
        """`offset` counts from the start of the first core's tail."""
        self.fixed[HEADER_BYTES + self.stream.payloads[0].size - TAIL_BYTES + offset] = value

    def cut(self, name, size):
        setattr(self, name, getattr(self, name)[:size])


DAMAGES = {
    "wrong magic": lambda stream: stream.add_to_word(0, 1),
    "too many cores": lambda stream: stream.add_to_word(1, model.MAX_CORES),
    "wrong group count": lambda stream: stream.add_to_word(2, 1),
    "totals disagree": lambda stream: stream.add_to_word(3, 1),
    "negative raw count": lambda stream: stream.add_to_word(RAW_WORD, -(2**30)),
    "payload past fixed": lambda stream: stream.add_to_word(PAYLOAD_WORD + 1, 2**30),
    "odd payload size": lambda stream: stream.add_to_word(PAYLOAD_WORD, -1),
    "width out of range": lambda stream: stream.set_tail_byte(-model.WIDTHS_BYTES, 9),
    "fill out of range": lambda stream: stream.set_tail_byte(STATES_BYTES, 17),
    "fixed cut inside the header": lambda stream: stream.cut("fixed", HEADER_BYTES - 2),
    "var cut short": lambda stream: stream.cut("var", stream.stream.raw.size - 2),
    "mantissa cut short": lambda stream: stream.cut("mantissa", -2),
}


def _damaged_decode(scenario, dialect, damage, ops):
    parts = Damaged(scenario, dialect)

    def decode():
        inputs = scenario.typed(parts.mantissa, parts.fixed, parts.var)
        return ops.hans_decode(*inputs, parts.stream.pdf, out=np.zeros_like(scenario.values))

    assert_same_bytes("the output before the damage", decode(), scenario.values)
    damage(parts)
    return decode
