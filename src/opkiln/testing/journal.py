"""What pytest processes leave in a session's scratch folder as they go, so that it outlives their crash."""

from __future__ import annotations

import faulthandler
import os
import re
import resource
import signal
from pathlib import Path

import msgspec

from opkiln.testing.results import TestResult

OVERDUE_SIGNAL = signal.SIGXCPU
_OUTPUT_BYTES = 8192


class Selected(msgspec.Struct, tag=True):
    count: int
    deselected: int


class Started(msgspec.Struct, tag=True):
    """A process began a test, or the import of a test file."""

    pid: int
    test: TestResult
    time_limit: float
    clock: float  # time.monotonic()


class Finished(msgspec.Struct, tag=True):
    pid: int
    result: TestResult | None  # None after an import that went well


class Exited(msgspec.Struct, tag=True):
    pid: int
    status: int  # negative for a signal


Event = Selected | Started | Finished | Exited


class Journal:
    """Any number of processes append events; one reads them."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._file = scratch / "events"
        self._read_bytes = 0

    def append(self, event: Event) -> None:
        with self._file.open("ab", buffering=0) as file:
            file.write(msgspec.json.encode(event) + b"\n")

    def read_new(self) -> list[Event]:
        with self._file.open("a+b") as file:
            file.seek(self._read_bytes)
            whole_lines = file.read().split(b"\n")[:-1]
        self._read_bytes += sum(len(line) + 1 for line in whole_lines)
        return [msgspec.json.decode(line, type=Event) for line in whole_lines]

    def adopt_process(self) -> None:
        """Sends this process's output here, and its Python stack if a signal ends it."""
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
        output = os.open(self._scratch / f"{os.getpid()}.output", flags, 0o600)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.close(output)
        stack = os.open(self._scratch / f"{os.getpid()}.stack", flags, 0o600)
        faulthandler.enable(stack, all_threads=False)
        faulthandler.register(OVERDUE_SIGNAL, stack, all_threads=False, chain=True)
        resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))

    def clear_output(self) -> None:
        os.truncate(self._scratch / f"{os.getpid()}.output", 0)

    def output(self, pid: int) -> str:
        with (self._scratch / f"{pid}.output").open("a+b") as file:
            file.seek(max(0, file.tell() - _OUTPUT_BYTES))
            return file.read(_OUTPUT_BYTES).decode(errors="backslashreplace")

    def stack(self, pid: int) -> list[tuple[str, int]]:
        """Files and lines, innermost last."""
        text = (self._scratch / f"{pid}.stack").read_text(errors="replace")
        frames = re.findall(r'^  File "(.*)", line (\d+) in ', text, re.MULTILINE)
        # faulthandler writes ASCII only.
        escape = re.compile(r"\\(x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})")
        return [(escape.sub(lambda match: chr(int(match[1][1:], 16)), file), int(line)) for file, line in frames][::-1]
