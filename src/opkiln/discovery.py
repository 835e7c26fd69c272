"""Finds operator folders by reading their text. Nothing is compiled, so a large tree is searched quickly."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from opkiln.definition import snake_case
from opkiln.errors import BuildError, UsageError
from opkiln.wording import did_you_mean

SOURCE_SUFFIXES = (".cpp", ".cc")
RULES_FILE = "capacity.toml"
EXPERIMENTAL = "experimental"

# Unless one is itself an operator, these hold drafts, templates and outputs that repeat a tree's op types.
SKIPPED_FOLDERS = {"build", "build_out", "dist", EXPERIMENTAL, "scripts", "site-packages", "tests", "third_party"}

_COMMENT_OR_STRING = re.compile(rb'//[^\n]*|/\*.*?\*/|(\'\\?"\'|"(?:\\.|[^"\\\n])*")', re.DOTALL)
_REGISTRATION = re.compile(rb"\bOP_ADD\s*\(\s*(\w+)")
_SOC_CONFIG = re.compile(rb'\bAddConfig\s*\(\s*(?:"(\w+)")?')


class OperatorFolder(NamedTuple):
    path: Path
    types: tuple[str, ...]
    """The op types that op_host/ registers. A folder of shared code has none."""
    socs: tuple[str, ...] | None = None
    """The SoCs that its OpDef names, or None if only running the OpDef can tell."""
    sources: tuple[Path, ...] = ()
    """Its part of the host sources, if the folder is a flat project."""

    @property
    def name(self) -> str:
        return snake_case(self.types[0]) if self.types else self.path.name

    @property
    def rules_file(self) -> Path | None:
        return file if (file := self.path / RULES_FILE).exists() else None

    @property
    def has_suites(self) -> bool:
        """Whether it has a place for GoogleTest files."""
        return any((self.path / "tests" / "ut" / part).is_dir() for part in ("op_host", "op_kernel"))

    @property
    def has_python_tests(self) -> bool:
        tests = self.path / "tests"
        own = (file for file in tests.rglob("test_*.py") if file.relative_to(tests).parts[0] not in ("ut", "st"))
        return bool(self.rules_file) or any(own)

    def answers_to(self, name: str) -> bool:
        return name in self.types or name in map(snake_case, self.types)

    def may_support(self, soc_name: str) -> bool:
        return self.socs is None or soc_name in self.socs


@dataclass(frozen=True)
class Tree:
    root: Path
    operators: list[OperatorFolder]
    shared: list[OperatorFolder]
    """Folders with an op_host/ and no OpDef."""
    stable: Sequence[OperatorFolder] = ()
    """With the experimental operators: the rest of the tree, which they may depend on."""

    def select(self, names: Sequence[str] | None, soc_name: str, *, suites: bool = False) -> list[OperatorFolder]:
        """The named operators, or all that may support the SoC. Faults in other folders do not matter.

        With `suites`, a folder that has GoogleTest files needs no OpDef.
        """
        candidates = [*self.operators, *(folder for folder in self.shared if suites and folder.has_suites)]
        if not candidates:
            raise UsageError(
                f"there is no operator under {self.root}: no folder has an op_host/ that calls OP_ADD. "
                "Name the tree with --ops-root."
            )
        if names is None:
            chosen = [folder for folder in candidates if folder.may_support(soc_name)]
        else:
            by_name = _grouped((folder.path.name, folder) for folder in candidates)
            found = (by_name.get(name) or self._of_type(name, candidates) for name in names)
            chosen = list(dict.fromkeys(folder for folders in found for folder in folders))
        owners = _grouped((op_type, folder) for folder in self.operators for op_type in folder.types)
        for op_type in (op_type for folder in chosen for op_type in folder.types):
            if len(paths := [str(owner.path) for owner in owners[op_type]]) > 1:
                raise BuildError(f"the op type {op_type} is defined in more than one folder: {' and '.join(paths)}")
        return chosen

    def one(self, name: str, soc_name: str) -> OperatorFolder:
        """A folder's name may stand for several operators, as that of a flat project does."""
        first, *others = self.select([name], soc_name)
        if others:
            names = ", ".join(folder.name for folder in (first, *others))
            raise UsageError(f"{name} stands for the operators {names}; name one of them")
        return first

    def folder_named(self, name: str) -> OperatorFolder | None:
        return self._by_name.get(name)

    def owner_of(self, file: Path) -> OperatorFolder | None:
        """The folder whose op_host/ holds the file."""
        places = (parent.parent for parent in file.resolve().parents if parent.name == "op_host")
        return next(filter(None, map(self._by_real_path.get, places)), None)

    def shown(self, file: Path) -> str:
        return str(file.relative_to(self.root)) if file.is_relative_to(self.root) else file.name

    @cached_property
    def _by_real_path(self) -> dict[Path, OperatorFolder]:
        return {folder.path.resolve(): folder for folder in reversed(self._folders())}

    @cached_property
    def _by_name(self) -> dict[str, OperatorFolder]:
        return {folder.path.name: folder for folder in reversed(self._folders())}

    def _folders(self) -> tuple[OperatorFolder, ...]:
        return (*self.operators, *self.shared, *self.stable)

    def _of_type(self, name: str, candidates: Sequence[OperatorFolder]) -> list[OperatorFolder]:
        if found := [folder for folder in candidates if folder.answers_to(name)]:
            return found
        for folder in self.shared:
            if folder.path.name == name:
                raise UsageError(f"{folder.path} is not an operator: nothing in its op_host/ calls OP_ADD")
        known = sorted({folder.name if folder.sources else folder.path.name for folder in candidates})
        if any(folder.path.name == name for folder in self.stable):
            hint = "it is not experimental, so leave out --experimental"
        elif not self.stable and any(self.root.glob(f"{EXPERIMENTAL}/*/{glob.escape(name)}/op_host")):
            hint = "it is experimental, so add --experimental"
        elif not (hint := did_you_mean(name, known)):
            hint = f"it has {', '.join(known[:10])}" + (f" and {len(known) - 10} more" if known[10:] else "")
        raise UsageError(f"there is no operator '{name}' under {self.root}; {hint}")


def _grouped(pairs: Iterable[tuple[str, OperatorFolder]]) -> dict[str, list[OperatorFolder]]:
    groups = defaultdict(list)
    for key, folder in pairs:
        groups[key].append(folder)
    return groups


def discover(root: Path, *, experimental: bool = False) -> Tree:
    if not root.is_dir():
        raise UsageError(f"the operator tree {root} is not a folder")
    root = root.resolve()
    folders, stable = _read_folders(root), []
    if experimental:
        if not (root / EXPERIMENTAL).is_dir():
            raise UsageError(f"--experimental needs the folder {root / EXPERIMENTAL}, which does not exist")
        folders, stable = _read_folders(root / EXPERIMENTAL), folders
    return Tree(root, [f for f in folders if f.types], [f for f in folders if not f.types], stable)


def sources_in(folder: Path) -> list[Path]:
    """The C++ sources directly in a folder, if it exists. Editors' hidden lock and backup files do not count."""
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 (a Path per entry is slow on a large tree)
    return [folder / name for name in sorted(names) if name.endswith(SOURCE_SUFFIXES) and not name.startswith(".")]


def without_comments(text: bytes) -> bytes:
    return _COMMENT_OR_STRING.sub(lambda match: match[1] or b" ", text)


def registers_operator(text: bytes) -> bool:
    return b"OP_ADD" in text and bool(_REGISTRATION.search(without_comments(text)))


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
    elif is_root or folder.rpartition(os.sep)[2] not in SKIPPED_FOLDERS:
        for name in sorted(entries):
            if not name.startswith("."):
                yield from _folders_with_host_code(entries[name], visited)


def _read_folders(top: Path) -> list[OperatorFolder]:
    return [folder for path in _folders_with_host_code(str(top), set()) for folder in _read_folder(Path(path))]


def _read_folder(path: Path) -> list[OperatorFolder]:
    sources = sources_in(path / "op_host")
    found = _registrations(path, [source for source in sources if source.name.endswith("_def.cpp")])
    found = found or _registrations(path, sources)
    if len({folder.types for folder in found.values()}) == 1:
        return [next(iter(found.values()))]
    subfolders = sorted(entry.path for entry in os.scandir(path / "op_host") if entry.is_dir())
    sources += [source for subfolder in subfolders for source in sources_in(Path(subfolder))]
    return _split_flat_project(sources, _registrations(path, sources)) or [OperatorFolder(path, ())]


def _registrations(path: Path, sources: Sequence[Path]) -> dict[Path, OperatorFolder]:
    found = {}
    for source in sources:
        code = _registering_code(source)
        if types := _REGISTRATION.findall(code):
            socs = _SOC_CONFIG.findall(code)
            literal_socs = tuple(soc.decode().lower() for soc in socs) if socs and all(socs) else None
            found[source] = OperatorFolder(path, tuple(dict.fromkeys(name.decode() for name in types)), literal_socs)
    return found


def _split_flat_project(sources: Sequence[Path], found: dict[Path, OperatorFolder]) -> list[OperatorFolder]:
    """A source belongs to the operator that it registers, is named after or shares a subfolder with, or else to all."""
    names = {file: operator.name for file, operator in found.items()}
    by_folder = defaultdict(list)
    for file in found:
        by_folder[file.parent].append(file)

    def owners(source: Path) -> list[Path]:
        if source in found:
            return [source]
        near = (source.parent.name != "op_host" and by_folder[source.parent]) or list(found)
        namesakes = [file for file in near if source.name.startswith(names[file])]
        return [max(namesakes, key=lambda file: len(names[file]))] if namesakes else near

    owned = defaultdict(list)
    for source in sources:
        for file in owners(source):
            owned[file].append(source)
    return [operator._replace(sources=tuple(owned[file])) for file, operator in found.items()]


def _registering_code(source: Path) -> bytes:
    """The file without its comments, or nothing if it registers no operator or cannot be read."""
    try:
        text = source.read_bytes().replace(b"\0", b"")  # a UTF-16 file is found, for the build to say what is wrong
    except OSError:
        return b""
    return without_comments(text) if b"OP_ADD" in text else b""
