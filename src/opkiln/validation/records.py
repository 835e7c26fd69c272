"""The content of a validation report."""

from collections.abc import Sequence
from typing import Any, Literal

import msgspec

from opkiln.validation.cases import Detail

Result = Literal["passed", "failed", "finding", "ineligible"]

RESULT_WORDS: dict[Result, str] = {
    "passed": "passed",
    "failed": "failed",
    "finding": "with checker findings",
    "ineligible": "ineligible",
}
MALFORMED_WORDS: dict[Result, str] = {**RESULT_WORDS, "passed": "refused"}


class CaseRecord(msgspec.Struct, frozen=True, kw_only=True):
    operators: tuple[str, ...]
    name: str
    input_file: str | None = None
    input_tensor: str | None = None
    dtype: str | None = None
    shape: tuple[int, ...] | None = None
    result: Result = "failed"
    message: str = ""  # the cause of a failure, or why the tensor is ineligible
    details: dict[str, Detail] = {}
    compared_bytes: int = 0
    seconds: float = 0.0
    findings: tuple[dict[str, Any], ...] = ()
    log: str = ""
    malformed: bool = False  # it passes by being refused, and `message` is then the refusal
    cell: tuple[str, str] | None = None
    device: int | None = None
    device_seconds: float | None = None  # of its launches, by the device's events

    @property
    def is_problem(self) -> bool:
        return self.result in ("failed", "finding")

    @property
    def word(self) -> str:
        return "refused" if self.malformed and self.result == "passed" else self.result

    @property
    def title(self) -> str:
        return self.name if self.input_tensor in (None, self.name) else f"{self.input_tensor}: {self.name}"


class DeviceRecord(msgspec.Struct, frozen=True, kw_only=True):
    """A version is None if nothing on the machine records it, and for a simulated device."""

    index: int
    model: str
    simulated: bool
    cann: str | None = None
    driver: str | None = None
    firmware: str | None = None


def count(cases: Sequence[CaseRecord], *, malformed: bool) -> dict[Result, int]:
    return {word: sum((case.result, case.malformed) == (word, malformed) for case in cases) for word in RESULT_WORDS}


def _in_words(counts: dict[Result, int], words: dict[Result, str]) -> str:
    return ", ".join(f"{number} {words[result]}" for result, number in counts.items() if number)


class Report(msgspec.Struct, frozen=True, kw_only=True):
    format: int = 1
    ok: bool
    counts: dict[Result, int]
    malformed_counts: dict[Result, int]
    started: str
    seconds: float
    command: str
    commit: str | None  # of the sources that the package was built from
    soc: str
    platform: str
    ran_on: str
    host: str
    devices: tuple[DeviceRecord, ...] = ()
    check: bool
    package: str
    package_sha256: str
    package_cann: str | None = None  # the version that built its device binaries
    opkiln: str
    inputs: tuple[str, ...]
    not_validated: dict[str, str]  # operator: why none of its cases ran
    log: tuple[str, ...]
    cases: tuple[CaseRecord, ...]

    @property
    def verdict(self) -> str:
        counts = _in_words(self.counts, RESULT_WORDS)
        if malformed := _in_words(self.malformed_counts, MALFORMED_WORDS):
            counts = f"{counts or 'no other cases'}; malformed input: {malformed}"
        if self.ok:
            return f"Passed on {self.ran_on}: {counts}"
        if any(case.is_problem for case in self.cases):
            return f"Failed on {self.ran_on}: {counts}"
        return f"Failed: nothing was validated ({counts or 'no cases'})"
