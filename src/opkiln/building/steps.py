"""A build step, and the Ninja file that holds a list of them."""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from opkiln.codegen import digest
from opkiln.errors import UsageError

# Ninja's files and the compilers' dependency lists have no way to spell these.
_UNSPELLABLE = re.compile(r'[\x00-\x1f"*;<>\\^`|]')
_UNDECODED = re.compile("[\ud800-\udfff]")


class Step(NamedTuple):
    purpose: str
    """Such as "compiling op_host/scale_def.cpp"."""
    outputs: Sequence[Path]
    inputs: Sequence[Path]
    commands: Sequence[Sequence[str | Path]]
    version: str = ""
    """The step runs again when this changes. It covers what Ninja misses, such as a file replaced by an older one."""
    depfile: Path | None = None

    def command_line(self) -> str:
        return " && ".join(shlex.join(map(str, command)) for command in self.commands)


def python_command(module: str, *arguments: str | Path) -> list[str | Path]:
    return [sys.executable, "-m", module, *arguments]


def files_version(files: Iterable[Path | str]) -> str:
    """Changes when any of the files does, whether its time moves forwards or backwards."""
    return digest(*((str(file), (status := os.stat(file)).st_size, status.st_mtime_ns) for file in files))  # noqa: PTH116


def files_under(folder: Path) -> list[str]:
    # Every run lists the SDK's thousand files, and a Path for each would take longer than all the rest.
    walk = (entry for entry in os.walk(folder) if not entry[0].endswith("__pycache__"))
    return sorted(f"{parent}/{name}" for parent, _, names in walk for name in names)


def folder_version(folder: Path) -> str:
    return files_version(files_under(folder))


@cache
def generator_version(*names: str) -> str:
    """The version of some of opkiln's own modules and subpackages, for the files that they generate."""
    paths = [Path(__file__).parents[1] / name for name in names]
    return digest(*(folder_version(path) if path.is_dir() else files_version([path]) for path in paths))


def require_plain_path(path: Path) -> None:
    if found := _UNSPELLABLE.search(str(path)):
        raise UsageError(f"the path {str(path)!r} contains {found[0]!r}, which Ninja cannot handle; rename it")
    if _UNDECODED.search(str(path)):
        raise UsageError(f"the path {os.fsencode(path)!r} is not {sys.getfilesystemencoding()} text; rename it")


def _escape_paths(paths: Iterable[Path]) -> str:
    for path in (paths := list(paths)):
        require_plain_path(path)
    return " ".join(re.sub(r"[$ :]", r"$\g<0>", str(path)) for path in paths)


def ninja_file(steps: Sequence[Step]) -> str:
    """Each step is described by its index, which is how its output is told from the others'."""
    # Depfiles stay on disk: Ninja's own store of them drops those of operators that a run does not select.
    lines = ["rule run", "  command = $line", "  description = $index", "  restat = 1"]
    for index, step in enumerate(steps):
        if re.search(r"[\r\n]", line := step.command_line()):
            raise UsageError(f"an option for {step.purpose} holds a line break, which Ninja cannot handle")
        lines += [
            f"build {_escape_paths(step.outputs)}: run {_escape_paths(step.inputs)}",
            f"  line = {line.replace('$', '$$')} # {step.version}",
            f"  index = {index}",
        ]
        if step.depfile:
            lines.append(f"  depfile = {_escape_paths([step.depfile])}")
    return "\n".join(lines) + "\n"
