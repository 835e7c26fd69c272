"""Turns the events of a GoogleTest program into results."""

import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from opkiln.causes import failure_status
from opkiln.runtime.findings import MAX_SHOWN_FINDINGS, Finding
from opkiln.suites.model import TO_ROOT, Suite
from opkiln.testing.results import Status, TestResult

_OUTPUT_BYTES = 8192
_RUNS_SCRIPT = re.compile(r"""(?:\b(?:python[\d.]*|bash|sh)\s[^;&|]*|(?:^|[;&|(])\s*\S+)\.(?:py|sh)\b""")
_MISSING_MODULE = re.compile(r"No module named '(\w+)")
_TOOL_ERROR = re.compile(r"(?m)^(?:SUMMARY: \w+Sanitizer.*|==\d+== \S.*(?:\n==\d+== +at .*)?|error: crash: .*)")


class Verdicts:
    """Lasts through the program's restarts. What goes wrong outside a case has a result of its own, `Suite.fixture`."""

    def __init__(self, suite: Suite, root: Path, output: int, report: Callable[[TestResult], None]) -> None:
        self.results: dict[str, TestResult] = {}
        self.selected: list[str] = []
        self.deselected = 0
        self.finished = False
        self._suite = suite
        self._root = root
        self._output = output
        self._report = report
        self._is_first_run = True
        self._fixture = self._case = ""
        self._begin(0)

    @property
    def remaining(self) -> list[str]:
        return [name for name in self.selected if name not in self.results]

    def take(self, event: dict[str, Any]) -> None:
        printed = event["printed"]
        match event["type"]:
            case "selected" if self._is_first_run:
                self.selected.append(event["name"])
            case "deselected" if self._is_first_run:
                self.deselected += 1
            case "disabled":
                self._record(event["name"], "skipped", "disabled by its name")
            case "fixture":
                self._conclude(printed)
                self._fixture = f"{event['name']}."
            case "start":
                self._conclude(printed)
                self._case = event["name"]
            case "failure":
                place = f"{self._real(event['file'])}:{event['line']}: " if event["file"] else ""
                self._problems.append(place + event["message"].rstrip())
            case "skip":
                self._skip_reason = event["message"].strip()
            case "finding":
                files = {key: self._real(event[key]) for key in ("file", "related_file")}
                self._findings.append(msgspec.convert(event | files, Finding))
            case "command":
                self._command_start = printed
            case "command_failed" if _RUNS_SCRIPT.search(event["message"]):
                self._problems.append(self._script_failure(event))
            case "end" | "skipped" | "fixture_end":
                self._conclude(printed, skipped=event["type"] == "skipped")
            case "finished":
                # No case starts after a global environment has skipped or failed.
                for name in self.remaining:
                    self._record(name, "skipped", self._skip_reason or "it did not start")
                self._conclude(printed)
                self.finished = True

    def interrupt(self, cause: str) -> None:
        """The program has died. That fails the case that it was in, or else all that the fixture had yet to run."""
        printed = os.fstat(self._output).st_size
        tool_error = _TOOL_ERROR.search(self._read(self._start, printed))
        self._problems.append(f"{cause}\n{tool_error[0]}" if tool_error else cause)
        stranded = [] if self._case else [name for name in self.remaining if name.startswith(self._fixture)]
        self._conclude(printed)
        for name in stranded:
            self._record(name, "failed", f"it could not start: {cause}")
        self._is_first_run, self._fixture = False, ""

    def _begin(self, printed: int) -> None:
        self._start = self._command_start = printed
        self._clock = time.monotonic()
        self._problems: list[str] = []
        self._findings: list[Finding] = []
        self._skip_reason = ""

    def _conclude(self, printed: int, *, skipped: bool = False) -> None:
        name = self._case or (self._fixture or f"{self._suite.kind}.") + "fixture"
        if self._findings or self._problems:
            findings = tuple(map(msgspec.to_builtins, self._findings))
            missing = tuple(dict.fromkeys(found.message for found in self._findings if found.kind == "unsupported"))
            message = "\n".join([*map(str, self._findings[:MAX_SHOWN_FINDINGS]), *self._problems])
            status: Status = "unsupported" if missing else failure_status(findings)
            output = self._read(self._start, printed)
            self._record(name, status, message, output=output, findings=findings, missing=missing)
        elif self._case:
            self._record(name, "skipped" if skipped else "passed", self._skip_reason)
        self._case = ""
        self._begin(printed)

    def _record(self, name: str, status: Status, message: str, **more: Any) -> None:
        if name not in self.results:
            suite, seconds = self._suite, time.monotonic() - self._clock
            result = TestResult(
                suite.operator.name,
                suite.id_of(name),
                name,
                suite.stage,
                status,
                seconds,
                message=message,
                **more,
            )
            self.results[name] = result
            self._report(result)

    def _script_failure(self, event: dict[str, Any]) -> str:
        text = f"a script failed with status {event['status']}: {event['message']}"
        if module := _MISSING_MODULE.search(self._read(self._command_start, event["printed"])):
            text += f"\nit needs the Python package {module[1]}; install that for {sys.executable}"
        return text

    def _read(self, start: int, end: int) -> str:
        start = max(start, end - _OUTPUT_BYTES)
        return os.pread(self._output, max(end - start, 0), start).decode(errors="backslashreplace")

    def _real(self, file: str) -> str:
        return os.path.normpath(self._root / file.removeprefix(TO_ROOT)) if file.startswith(TO_ROOT) else file
