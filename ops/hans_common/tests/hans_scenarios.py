"""The calls on which both kernels are tested: the encoder must write each one's stream, and the decoder read it."""

import hashlib
import itertools
import json
from dataclasses import dataclass, replace
from pathlib import Path

import hans_model as model
import numpy as np
import pytest
from hans_inputs import DTYPES, PATTERNS, PDFS, make_input
from hans_model import CORE_ELEMENTS, GROUP, HEADER_BYTES, TAIL_BYTES, TILE

FILLER = 0xA5  # what buffers hold before a call, and their unspecified bytes after it
PLACEMENTS = ("fixed_only", "reshuffled", "mixed", "var_only")


@dataclass(frozen=True)
class Scenario:
    dtype: str = "bf16"
    n: int = CORE_ELEMENTS
    aiv_cores: int = 48
    pattern: str = "bell"
    seed: int = 1
    pdf: str = "statistic"  # or a key of PDFS
    reshuff: bool = False
    fixed_bytes: int | None = None  # by default, so much that nothing goes to var
    var_bytes: int | None = None  # by default, enough for the host rule of every SoC
    forced_cores: int | None = None  # for streams that the decoder must read though the encoder would not write them

    @property
    def values(self):
        return make_input(self.pattern, self.dtype, self.n, self.seed)

    @property
    def cores(self):
        return self.forced_cores or model.count_cores(self.n, self.aiv_cores)

    @property
    def fixed_size(self):
        return model.ample_fixed(self.n, self.cores) if self.fixed_bytes is None else self.fixed_bytes

    def placed(self, placement):
        """This scenario with a size of fixed that gives one of PLACEMENTS."""
        slots = {"mixed": TAIL_BYTES + 516, "var_only": 0}
        size = HEADER_BYTES + self.cores * slots[placement] if placement in slots else None
        return replace(self, fixed_bytes=size, reshuff=placement == "reshuffled")

    def encode(self, dialect):
        pdf = None if self.pdf == "statistic" else PDFS[self.pdf]
        return model.encode(self.values, pdf, dialect, self.cores, self.fixed_size, self.reshuff)

    def containers(self, stream=None):
        """fixed and var as byte arrays of FILLER, with `stream` written into them if there is one."""
        missing = model.ample_fixed(self.n, self.cores) - self.fixed_size
        spare = max(missing, self.n) if missing > 0 else 0
        sizes = self.fixed_size, spare if self.var_bytes is None else self.var_bytes
        fixed, var = (np.full(size, FILLER, np.uint8) for size in sizes)
        if stream is not None:
            stream.write(fixed, var)
        return fixed, var

    def typed(self, *byte_arrays):
        return [array.view(DTYPES[self.dtype]) for array in byte_arrays]


def assert_same_bytes(name, actual, expected):
    actual, expected = actual.view(np.uint8).ravel(), expected.view(np.uint8).ravel()
    assert actual.size == expected.size, f"{name} has {actual.size} bytes, not {expected.size}"
    wrong = np.flatnonzero(actual != expected)
    assert wrong.size == 0, f"{wrong.size} bytes of {name} are wrong, the first at offset {wrong[0]}"


def _list_scenarios():
    two_cores = Scenario(n=2 * CORE_ELEMENTS + 3 * GROUP)
    for dtype, pdf, placement in itertools.product(DTYPES, ("statistic", "mod7"), PLACEMENTS):
        yield f"{dtype}_{pdf}_{placement}", replace(two_cores, dtype=dtype, pdf=pdf).placed(placement)
    for dtype in DTYPES:
        yield f"{dtype}_nan_payloads_and_signed_zeros", Scenario(dtype, pattern="special")
    for pattern in ("const", "top", "ramp", "steps"):
        yield f"counted_{pattern}", Scenario(pattern=pattern)
    for pdf in PDFS:
        yield f"pdf_{pdf}", Scenario(pattern="uniform", pdf=pdf)

    for dtype, groups in itertools.product(("fp16", "fp32"), (1, 7, 33, 63)):
        partial = Scenario(dtype, CORE_ELEMENTS + groups * GROUP, pattern="steps", pdf="zeros")
        yield f"{dtype}_last_tile_of_{groups}_groups", partial
    yield "last_tile_partial_in_var", Scenario("fp32", CORE_ELEMENTS + 5 * GROUP).placed("mixed")
    yield "every_group_spills_for_21_tiles", Scenario(n=21 * TILE, aiv_cores=1, pattern="top", pdf="zeros")
    yield "spills_out_of_step_for_40_tiles", Scenario(n=40 * TILE, aiv_cores=1, pattern="steps", pdf="zeros")
    yield "stop_after_many_spills", Scenario(n=24 * TILE, aiv_cores=1, pattern="steps", pdf="zeros", fixed_bytes=40000)

    for cores, placement in ((3, "mixed"), (4, "reshuffled"), (7, "var_only"), (8, "fixed_only")):
        yield f"{cores}_cores_{placement}", Scenario(n=cores * (CORE_ELEMENTS + GROUP) - GROUP).placed(placement)
    yield "one_group_short_of_2_cores", Scenario(n=2 * CORE_ELEMENTS - GROUP)
    yield "fewer_cores_than_work", Scenario(n=4 * CORE_ELEMENTS, aiv_cores=3)

    for slot in (2, TAIL_BYTES - 2, TAIL_BYTES):
        yield f"slot_of_{slot}_bytes", Scenario(fixed_bytes=HEADER_BYTES + slot)
    yield "odd_slots", replace(two_cores, fixed_bytes=HEADER_BYTES + 2 * 14745)
    yield "longer_last_slot", Scenario("fp32", 3 * CORE_ELEMENTS, fixed_bytes=HEADER_BYTES + 3 * 9833 + 1)
    yield "oversized_fixed", replace(two_cores, fixed_bytes=200000)
    yield "oversized_fixed_reshuffled", replace(two_cores, fixed_bytes=200000, reshuff=True)


SCENARIOS = dict(_list_scenarios())


def random_scenario(rng):
    scenario = Scenario(
        dtype=str(rng.choice(list(DTYPES))),
        n=GROUP * int(rng.integers(CORE_ELEMENTS // GROUP, 4 * CORE_ELEMENTS // GROUP)),
        aiv_cores=int(rng.integers(1, 5)),
        pattern=str(rng.choice(PATTERNS)),
        seed=int(rng.integers(2**32)),
        pdf="statistic" if rng.random() < 0.3 else str(rng.choice(list(PDFS))),
    )
    if rng.random() < 0.25:
        return replace(scenario, reshuff=True)
    return replace(scenario, fixed_bytes=4 * int(rng.integers(HEADER_BYTES // 4, scenario.fixed_size // 4)))


@dataclass(frozen=True)
class Golden:
    scenario: Scenario
    expect: dict

    def check(self, pdf, mantissa, fixed, var):
        """Compares byte arrays with the recorded header and digests, without the model's help."""
        header, cores = fixed[:HEADER_BYTES].view(np.int32), self.expect["header"][1]
        sizes, raw_counts = (header[word : word + cores].tolist() for word in (model.PAYLOAD_WORD, model.RAW_WORD))
        steps = sizes if self.scenario.reshuff else model.share(fixed.size - HEADER_BYTES, cores)
        starts = itertools.accumulate(steps[:-1], initial=HEADER_BYTES)
        payloads = [fixed[start : start + size] for start, size in zip(starts, sizes, strict=True)]
        contents = {
            "input": self.scenario.values,
            "pdf": pdf,
            "mantissa": mantissa,
            "fixed": np.concatenate([fixed[:HEADER_BYTES], *payloads]),
            "var": var[: sum(raw_counts)],
        }
        assert self.expect == {
            "header": header[:5].tolist(),
            "payload_bytes": sizes,
            "raw_counts": raw_counts,
            "sha256": {name: hashlib.sha256(data.view(np.uint8)).hexdigest() for name, data in contents.items()},
        }


def golden_cases(soc):
    """The cases of vectors.json for ascend950 or ascend910b, by name."""
    found = {}
    for case in json.loads(Path(__file__).with_name("vectors.json").read_text(encoding="utf-8"))["cases"]:
        name, expect = case.pop("name"), case.pop("expect")
        if case.pop("soc") == soc:
            found[name] = Golden(Scenario(**case), expect)
    return found


def each(argument, cases):
    """Runs a test once for each entry of a dict, under the entry's key."""
    return pytest.mark.parametrize(argument, list(cases.values()), ids=list(cases))
