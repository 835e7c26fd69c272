"""The content of a validation report."""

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

    @property
    def is_problem(self) -> bool:
        return self.result in ("failed", "finding")

    @property
    def title(self) -> str:
        return self.name if self.input_tensor in (None, self.name) else f"{self.input_tensor}: {self.name}"


class Report(msgspec.Struct, frozen=True, kw_only=True):
    format: int = 1
    ok: bool
    counts: dict[Result, int]
    started: str
    seconds: float
    command: str
    commit: str | None  # of the sources that the package was built from
    soc: str
    platform: str
    ran_on: str
    host: str
    check: bool
    package: str
    package_sha256: str
    opkiln: str
    inputs: tuple[str, ...]
    not_validated: dict[str, str]  # operator: why none of its cases ran
    log: tuple[str, ...]
    cases: tuple[CaseRecord, ...]

    @property
    def verdict(self) -> str:
        counts = ", ".join(f"{count} {RESULT_WORDS[result]}" for result, count in self.counts.items() if count)
        if self.ok:
            return f"Passed on {self.ran_on}: {counts}"
        if any(case.is_problem for case in self.cases):
            return f"Failed on {self.ran_on}: {counts}"
        return f"Failed: nothing was validated ({counts or 'no cases'})"
