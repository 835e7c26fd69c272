"""Finds operator folders by reading their text. Nothing is compiled, so a large tree is searched quickly."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from opkiln.definition import snake_case
from opkiln.errors import BuildError, UsageError

SOURCE_SUFFIXES = (".cpp", ".cc")

# Unless one is itself an operator, these hold drafts, templates and outputs that repeat a tree's op types.
_SKIPPED_FOLDERS = {"build", "build_out", "dist", "experimental", "scripts", "site-packages", "tests", "third_party"}

_COMMENT_OR_STRING = re.compile(rb'//[^\n]*|/\*.*?\*/|("(?:\\.|[^"\\\n])*")', re.DOTALL)
_REGISTRATION = re.compile(rb"\bOP_ADD\s*\(\s*(\w+)")
_SOC_CONFIG = re.compile(rb'\bAddConfig\s*\(\s*(?:"(\w+)")?')


class OperatorFolder(NamedTuple):
    path: Path
    types: tuple[str, ...]
    """The op types that op_host/ registers. A folder of shared code has none."""
    socs: tuple[str, ...] | None = None
    """The SoCs that its OpDef names, or None if only running the OpDef can tell."""

    @property
    def name(self) -> str:
        return snake_case(self.types[0])

    def answers_to(self, name: str) -> bool:
        return name in self.types or name in map(snake_case, self.types)


class Tree(NamedTuple):
    root: Path
    operators: list[OperatorFolder]
    shared: list[Path]
    """Folders with an op_host/ and no OpDef."""

    def select(self, names: Sequence[str] | None, soc_name: str) -> list[OperatorFolder]:
        """The named operators, or all that may support the SoC. Faults in other folders do not matter."""
        if not self.operators:
            raise UsageError(
                f"there is no operator under {self.root}: no folder has an op_host/ that calls OP_ADD. "
                "Name the tree with --ops-root."
            )
        if names is None:
            chosen = [folder for folder in self.operators if folder.socs is None or soc_name in folder.socs]
        else:
            chosen = list(dict.fromkeys(folder for name in names for folder in self._named(name)))
        for folder in chosen:
            self._require_unique(folder)
        return chosen

    def _named(self, name: str) -> list[OperatorFolder]:
        found = [folder for folder in self.operators if folder.path.name == name]
        found = found or [folder for folder in self.operators if folder.answers_to(name)]
        if found:
            return found
        for path in self.shared:
            if path.name == name:
                raise UsageError(f"{path} is not an operator: nothing in its op_host/ calls OP_ADD")
        from difflib import get_close_matches

        known = sorted({folder.path.name for folder in self.operators})
        if close := get_close_matches(name.lower(), known):
            hint = f"did you mean {' or '.join(close)}?"
        else:
            hint = f"it has {', '.join(known[:10])}" + (f" and {len(known) - 10} more" if known[10:] else "")
        raise UsageError(f"there is no operator '{name}' under {self.root}; {hint}")

    def _require_unique(self, folder: OperatorFolder) -> None:
        for op_type in folder.types:
            owners = [str(other.path) for other in self.operators if op_type in other.types]
            if len(owners) > 1:
                raise BuildError(f"the op type {op_type} is defined in more than one folder: {' and '.join(owners)}")


def discover(root: Path) -> Tree:
    if not root.is_dir():
        raise UsageError(f"the operator tree {root} is not a folder")
    root = root.resolve()
    folders = [_read_folder(Path(path)) for path in _folders_with_host_code(str(root), set())]
    return Tree(root, [f for f in folders if f.types], [f.path for f in folders if not f.types])


def sources_in(folder: Path) -> list[Path]:
    """The C++ sources directly in a folder, if it exists. Editors' hidden lock and backup files do not count."""
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 (a Path per entry is slow on a large tree)
    return [folder / name for name in sorted(names) if name.endswith(SOURCE_SUFFIXES) and not name.startswith(".")]


def _folders_with_host_code(folder: str, visited: set[tuple[int, int]]) -> Iterator[str]:
    try:
        status = os.stat(folder)  # noqa: PTH116
        entries = {entry.name: entry.path for entry in os.scandir(folder) if entry.is_dir()}
    except PermissionError:
        return
    if (status.st_dev, status.st_ino) in visited:  # symbolic links may form loops
        return
    is_root = not visited
    visited.add((status.st_dev, status.st_ino))
    if "op_host" in entries:
        yield folder
    elif is_root or folder.rpartition(os.sep)[2] not in _SKIPPED_FOLDERS:
        for name in sorted(entries):
            if not name.startswith("."):
                yield from _folders_with_host_code(entries[name], visited)


def _read_folder(path: Path) -> OperatorFolder:
    sources = sources_in(path / "op_host")
    conventional = [source for source in sources if source.name.endswith("_def.cpp")]
    for candidates in (conventional, sources):
        code = b"\n".join(_registering_code(source) for source in candidates)
        if types := _REGISTRATION.findall(code):
            socs = _SOC_CONFIG.findall(code)
            literal_socs = tuple(soc.decode().lower() for soc in socs) if socs and all(socs) else None
            return OperatorFolder(path, tuple(dict.fromkeys(name.decode() for name in types)), literal_socs)
    return OperatorFolder(path, ())


def _registering_code(source: Path) -> bytes:
    """The file without its comments, or nothing if it registers no operator or cannot be read."""
    try:
        text = source.read_bytes()
    except OSError:
        return b""
    return _COMMENT_OR_STRING.sub(lambda match: match[1] or b" ", text) if b"OP_ADD" in text else b""
