"""A build folder: its lock, the running of its steps, and its recovery from a run that was killed."""

import fcntl
import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import ninja

from opkiln.building.reasons import Reasons
from opkiln.building.steps import Step, ninja_file, require_plain_path
from opkiln.codegen import write_if_changed
from opkiln.errors import BuildError, UsageError

Progress = Callable[[int, int, str], None]
"""Receives the number of steps done, their total, and the purpose of the last one."""

_STATUS_FORMAT = "\x1e%f %t "
_STATUS = re.compile(r"\x1e(\d+) (\d+) (\d+)")

# Without these, ccache refuses precompiled headers and runs the preprocessor once more on every miss.
_CCACHE_SETTINGS = {"CCACHE_SLOPPINESS": "pch_defines,time_macros", "CCACHE_DEPEND": "1"}


def job_count(jobs: int | None = None) -> int:
    return jobs or len(os.sched_getaffinity(0))


class StepResult(NamedTuple):
    step: Step
    failed: bool
    output: str
    reason: str
    """Why it had to run."""

    def explanation(self) -> str:
        return f"{self.step.purpose}: {self.reason}"

    def transcript(self) -> str:
        return f"{self.step.command_line()}\n{self.output}".rstrip()


class Failures:
    """The steps that failed, by what they were to make."""

    def __init__(self, results: Iterable[StepResult]) -> None:
        self._by_output = {result.step.outputs[0]: result for result in results if result.failed}

    def among(self, steps: Iterable[Step]) -> list[StepResult]:
        return [self._by_output[step.outputs[0]] for step in steps if step.outputs[0] in self._by_output]


class BuildFolder:
    """Holds the folder's lock for the length of a `with` block."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        require_plain_path(self.path)
        self._unfinished = self.path / "unfinished.json"

    def __enter__(self) -> "BuildFolder":
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self.lock = os.open(self.path / ".lock", os.O_CREAT | os.O_RDWR, 0o666)
        except OSError as error:
            raise UsageError(f"cannot build in {self.path}: {error.strerror}; name another with --build-dir") from None
        try:
            fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"Waiting for another build in {self.path}", file=sys.stderr)
            fcntl.flock(self.lock, fcntl.LOCK_EX)
        return self

    def __exit__(self, *exception: object) -> None:
        # Closed, not unlocked: compilers inherit the descriptor, so one that outlives us keeps the next build waiting.
        os.close(self.lock)

    def run(self, name: str, steps: Sequence[Step], jobs: int | None, progress: Progress | None) -> list[StepResult]:
        """Runs every step that is out of date and whose inputs can be made. Returns those that ran."""
        steps = list({step.outputs[0]: step for step in steps}.values())  # operators may share some
        self._discard_killed_run()
        manifest = self.path / f"{name}.ninja"
        write_if_changed(manifest, ninja_file(steps))
        products = [str(file) for step in steps for file in (*step.outputs, step.depfile) if file]
        write_if_changed(self._unfinished, msgspec.json.encode(products))
        with subprocess.Popen(
            [Path(ninja.BIN_DIR, "ninja"), "-f", manifest.name, "-k0", f"-j{job_count(jobs)}"],
            cwd=self.path,
            env={**_CCACHE_SETTINGS, **os.environ, "NINJA_STATUS": _STATUS_FORMAT, "LC_MESSAGES": "C"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[self.lock],
            encoding="utf-8",
            errors="replace",
        ) as child:
            try:
                results, remarks = _read_output(child.stdout or (), steps, progress)
            except BaseException:
                # Ninja stops its compilers and removes what they were writing.
                child.send_signal(signal.SIGINT)
                child.communicate()
                raise
            finally:
                if child.wait() >= 0:
                    self._unfinished.unlink()
        if child.returncode and not (child.returncode > 0 and any(result.failed for result in results)):
            raise BuildError(f"Ninja stopped with status {child.returncode} in {self.path}\n{remarks}".rstrip())
        return results

    def run_forked(self, steps: Sequence[Step], jobs: int | None, progress: Progress | None) -> list[StepResult]:
        """As `run`, for independent steps whose one command is a `python_command` of the same module."""
        before, after = Reasons(), Reasons()
        if not (stale := [step for step in steps if not before.is_current(step)]):
            return []
        from opkiln.causes import describe_exit
        from opkiln.forks import call_each

        results: dict[int, StepResult] = {}

        def ended(index: int, status: int, output: str) -> None:
            step, failed = stale[index], status != 0 or not stale[index].outputs[0].exists()
            if failed and not (status == 1 and output.strip()):  # with status 1 it has said why
                output = f"{output.rstrip()}\nerror: {step.purpose}: {describe_exit(status)}".lstrip()
            results[index] = StepResult(step, failed, output.rstrip(), after.record(step, failed=failed))
            if progress:
                progress(len(results), len(stale), step.purpose)

        for step in stale:
            step.outputs[0].unlink(missing_ok=True)  # so that no run which is cut short leaves it looking current
        commands = [list(map(str, step.commands[0])) for step in stale]
        module, calls = commands[0][2], [command[3:] for command in commands]
        if status := call_each(module, calls, job_count(jobs), self.path, self.lock, ended):
            raise BuildError(f"{module} could not be run in {self.path}: {describe_exit(status)}")
        return [results[index] for index in sorted(results)]

    def _discard_killed_run(self) -> None:
        """Ninja's log may not tell the truth about files written by a run that it did not finish."""
        if self._unfinished.exists():
            started = self._unfinished.stat().st_mtime_ns
            for file in map(Path, msgspec.json.decode(self._unfinished.read_bytes(), type=list[str])):
                if file.is_relative_to(self.path) and file.exists() and file.stat().st_mtime_ns >= started:
                    file.unlink()
            self._unfinished.unlink()


def _read_output(
    lines: Iterable[str], steps: Sequence[Step], progress: Progress | None
) -> tuple[list[StepResult], str]:
    """Ninja prints a status line as a step ends, then for a failure a FAILED line and the command, then its output."""
    remarks = ""
    ended: list[tuple[Step, list[str]]] = []
    for line in lines:
        if status := _STATUS.match(line):
            done, total, index = map(int, status.groups())
            ended.append((steps[index], []))
            if progress:
                progress(done, total, steps[index].purpose)
        elif line.startswith("ninja: ") or not ended:
            remarks += line
        else:
            ended[-1][1].append(line)
    results, reasons = [], Reasons()
    for step, output in ended:
        failed = bool(output) and output[0].startswith("FAILED: ")
        text = "".join(output[2:] if failed else output).rstrip()
        results.append(StepResult(step, failed, text, reasons.record(step, failed=failed)))
    return results, remarks
