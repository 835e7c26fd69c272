"""Why a step ran. Ninja sees only that its version changed, so each step records what it was made from."""

import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import msgspec

from opkiln.building.steps import Step

SHOWN_CAUSES = 3

_DEPFILE_WORD = re.compile(r"(?:\\.|[^\s\\])+")
_DEPFILE_ESCAPE = re.compile(r"\\([ #:])|\$(\$)")

Stamp = tuple[int, int] | None
"""A file's size and time, or None if it is not there."""


class _Record(msgspec.Struct):
    words: list[str]
    files: dict[bytes, Stamp]
    version: str


class Reasons:
    """Each file is looked at once, so one of these serves before a run or after it, and not both."""

    def __init__(self) -> None:
        self._stamp = cache(_stamp)

    def is_current(self, step: Step) -> bool:
        """For a step that Ninja does not run."""
        return _read_record(step) == self._now(step) and all(output.exists() for output in step.outputs)

    def record(self, step: Step, *, failed: bool) -> str:
        """Replaces the step's record, and returns how the two differ."""
        before, now = _read_record(step), self._now(step)
        if failed:
            _record_file(step).unlink(missing_ok=True)
        else:
            _record_file(step).write_bytes(msgspec.msgpack.encode(now))
        return self._difference(before, now) if before else "it has not been built, or its last build failed"

    def _now(self, step: Step) -> _Record:
        words = [ascii(str(word))[1:-1] for command in step.commands for word in command]
        return _Record(words, {file: self._stamp(file) for file in _files_read(step)}, step.version)

    def _difference(self, before: _Record, now: _Record) -> str:
        if changed := [file for file, stamp in before.files.items() if self._stamp(file) != stamp]:
            return _listed([f"{_shown(file)} {'changed' if self._stamp(file) else 'is gone'}" for file in changed])
        if before.words != now.words:
            gained = [f"gained {word}" for word in now.words if word not in before.words]
            lost = [f"lost {word}" for word in before.words if word not in now.words]
            return f"its command {_listed([*gained, *lost]) or 'changed'}"
        if before.version != now.version:
            return "the compiler, opkiln or a file that it might include changed"
        return "its output was deleted, or a build was cut short"


def _record_file(step: Step) -> Path:
    return step.outputs[0].with_name(f"{step.outputs[0].name}.origin")


def _read_record(step: Step) -> _Record | None:
    try:
        return msgspec.msgpack.decode(_record_file(step).read_bytes(), type=_Record)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _stamp(file: bytes) -> Stamp:
    try:
        status = os.stat(file)  # noqa: PTH116
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _files_read(step: Step) -> list[bytes]:
    names = [str(file) for file in step.inputs]
    if step.depfile and step.depfile.exists():
        words = _DEPFILE_WORD.findall(os.fsdecode(step.depfile.read_bytes()))
        names += [_DEPFILE_ESCAPE.sub(r"\1\2", word) for word in words[1:]]
    return [os.fsencode(os.path.normpath(name)) for name in names]


def _shown(file: bytes) -> str:
    path = Path(os.fsdecode(file))
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _listed(causes: Sequence[str]) -> str:
    more = len(causes) - SHOWN_CAUSES
    return ", ".join(causes[:SHOWN_CAUSES]) + (f", and {more} more" if more > 0 else "")
