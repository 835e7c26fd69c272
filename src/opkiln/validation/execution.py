"""Runs one folder's validation cases against a loaded package."""

import io
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from opkiln.causes import describe_error, failure_status, findings_of
from opkiln.errors import KernelError, TilingError
from opkiln.imports import import_paths
from opkiln.runtime import Package
from opkiln.soc import Soc
from opkiln.validation.cases import Case, Detail, Ineligible, MalformedCase, Outcome
from opkiln.validation.compare import as_arrays, difference, tolerance_of
from opkiln.validation.declarations import Declaration
from opkiln.validation.inputs import StoredTensor
from opkiln.validation.records import CaseRecord
from opkiln.wording import as_text

_LOG_CHARACTERS = 16384
# A case that calls sys.exit(0) has failed, and the others still run.
_FAILURES = (Exception, SystemExit)
_HOST_FAULT = re.compile(r": error: (?:overflow|crash|timeout): ")


class Execution:
    def __init__(self, declaration: Declaration, package: Package, soc: Soc) -> None:
        self._declaration = declaration
        self._package = package
        self._soc = soc

    def records(self, tensors: Sequence[StoredTensor] | None) -> Iterator[CaseRecord]:
        """The folder's own cases, or those that it makes of `tensors`."""
        blank = CaseRecord(operators=self._declaration.operators, name=self._declaration.file.name)
        try:
            with self._declaration.imported() as names:
                if tensors is None and "cases" in names:
                    yield from self._run_all(partial(names["cases"], self._soc), blank)
                elif tensors is not None and "cases_for" in names:
                    for tensor in tensors:
                        yield from self._run_on(tensor, names["cases_for"], blank)
        except _FAILURES as error:
            yield self._failure(blank, error)

    def _run_on(self, stored: StoredTensor, cases_for: Callable[..., Any], blank: CaseRecord) -> Iterator[CaseRecord]:
        name, file = as_text(stored.name), as_text(str(stored.file))
        blank = replace(blank, name=name, input_tensor=name, input_file=file, dtype=stored.dtype, shape=stored.shape)

        def make_cases() -> Iterator[Case]:
            tensor = stored.read()
            tensor.flags.writeable = False
            made = False
            for case in cases_for(tensor, self._soc):
                made = True
                yield case
            if not made:
                raise Ineligible("cases_for gives no case for it")

        return self._run_all(make_cases, blank)

    def _run_all(
        self, make_cases: Callable[[], Iterable[Case | MalformedCase]], blank: CaseRecord
    ) -> Iterator[CaseRecord]:
        try:
            for case in make_cases():
                yield self._run(case, blank)
        except Ineligible as reason:
            yield replace(blank, result="ineligible", message=as_text(str(reason)))
        except _FAILURES as error:
            yield self._failure(blank, error)

    def _describe(self, case: Case | MalformedCase, blank: CaseRecord) -> CaseRecord:
        if not isinstance(case, Case | MalformedCase):
            raise TypeError(f"a case must be an opkiln.validation.Case, not {type(case).__name__}")
        record = replace(blank, name=as_text(case.name), dtype=case.tensor.dtype.name, shape=case.tensor.shape)
        record = replace(record, details=_plain(case.details), malformed=isinstance(case, MalformedCase))
        if isinstance(case, Case) and case.cell:
            row, column = (as_text(str(label)) for label in case.cell)
            record = replace(record, cell=(row, column))
        return record

    def _run(self, case: Case | MalformedCase, blank: CaseRecord) -> CaseRecord:
        record = self._describe(case, blank)
        log = io.StringIO()
        started = time.perf_counter()
        try:
            with redirect_stdout(log), redirect_stderr(log):
                if isinstance(case, MalformedCase):
                    record = _judge_refusal(record, case.prepare(self._package))
                else:
                    record = _judge(record, case.run(self._package))
        except _FAILURES as error:
            record = self._failure(record, error)
        return replace(record, seconds=time.perf_counter() - started, log=as_text(log.getvalue()[-_LOG_CHARACTERS:]))

    def _failure(self, record: CaseRecord, error: BaseException) -> CaseRecord:
        findings = findings_of(error)
        message = describe_error(error, import_paths(self._declaration.folder))
        return replace(record, result=failure_status(findings), message=message, findings=findings)


def _judge(record: CaseRecord, outcome: object) -> CaseRecord:
    if not isinstance(outcome, Outcome):
        return replace(record, message=f"run must return an opkiln.validation.Outcome, not {type(outcome).__name__}")
    stated = {"tolerance": tolerance} if (tolerance := tolerance_of(outcome)) else {}
    record = replace(record, details=record.details | _plain({**outcome.details, **stated}))
    if problem := difference(outcome):
        return replace(record, message=problem)
    return replace(record, result="passed", compared_bytes=sum(array.nbytes for array in as_arrays(outcome.expected)))


def _judge_refusal(record: CaseRecord, call: Callable[[], object]) -> CaseRecord:
    """A crash or a checker's finding is no refusal."""
    try:
        call()
    except (KernelError, TilingError) as error:
        if any(finding["kind"] != "trap" for finding in findings_of(error)) or _HOST_FAULT.search(str(error)):
            raise
        return replace(record, result="passed", message=as_text(str(error)))
    return replace(record, message="the call succeeded; it must be refused")


def _plain(details: Mapping[str, object]) -> dict[str, Detail]:
    def plain(value: object) -> Detail:
        value = value.item() if isinstance(value, np.generic) else value
        return value if type(value) in (bool, int, float) and isinstance(value, int | float) else as_text(str(value))

    return {as_text(str(name)): plain(value) for name, value in details.items()}
