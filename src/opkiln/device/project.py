"""The CMake project for CANN: a copy of each file that the operators reach, and a CMakeLists.txt."""

import codecs
import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from opkiln.building.includes import INCLUDE, find_include
from opkiln.codegen import render
from opkiln.definition import BuiltOperator
from opkiln.discovery import Tree
from opkiln.errors import BuildError
from opkiln.soc import Soc

TEMPLATE = Path(__file__).parent / "templates" / "CMakeLists.txt.j2"
SHELL_SPECIAL = re.compile(r"[^\w./+-]")


def _plain(options: Sequence[str], op: BuiltOperator) -> list[str]:
    for option in options:
        if found := SHELL_SPECIAL.search(re.sub("[=,:]", "", option)):
            raise BuildError(
                f"the option {option!r} of {op.definition.name} contains {found[0]!r}, which CANN's build would hand "
                "to a shell unquoted; define that macro in a header"
            )
    return list(options)


def _as_directives(options: Sequence[str]) -> bytes:
    """Preprocessor flags as the first lines of a source, since CANN has one set of flags for all host code."""
    lines = []
    for option in options:
        name, equals, value = option[2:].partition("=")
        if option.startswith("-D"):
            lines.append(f"#define {name} {value if equals else 1}")
        elif option.startswith("-U"):
            lines.append(f"#undef {name}")
        elif option != "-include":
            lines.append(f'#include "{option}"')
    return os.fsencode("\n".join([*lines, "#line 1", ""]))


class Project:
    """The project's files, in memory. `scratch` takes the generated headers.

    CANN compiles all operators with one set of flags, and hands paths to a shell unquoted. So the copies have plain
    names, and their #include lines give each other's relative paths, for which no flag is needed.
    """

    def __init__(self, tree: Tree, built: Sequence[BuiltOperator], soc: Soc, vendor_name: str, scratch: Path) -> None:
        self._root = tree.root
        self._generated = scratch
        self.files: dict[PurePosixPath, bytes] = {}
        self.origins: dict[PurePosixPath, Path] = {}
        hosts: dict[PurePosixPath, Sequence[str]] = {}
        kernels = {}
        for op in sorted(built, key=lambda op: op.definition.name):
            if op.rules_file:
                from opkiln.capacity import load_rules
                from opkiln.capacity.generate import generate

                generate(load_rules(op.rules_file), op.definition.name, scratch)
            for part in op.host_sources:
                hosts |= dict.fromkeys(self._copy("host", part.files, [*part.search, scratch]), part.options)
            assert op.kernel_sources is not None
            (kernel,) = self._copy("kernel", op.kernel_sources.files, op.kernel_sources.search)
            kernels[op.definition.type] = kernel.relative_to("kernel"), _plain(op.kernel_sources.options, op)
        for place, options in hosts.items():
            if options:
                self.files[place] = _as_directives(options) + self.files[place].removeprefix(codecs.BOM_UTF8)
        text = render(TEMPLATE, soc=soc.name, vendor=vendor_name, hosts=hosts, kernels=kernels)
        self.files[PurePosixPath("CMakeLists.txt")] = text.encode()

    def _place(self, side: str, file: Path) -> PurePosixPath:
        folder = file.parent.resolve()
        if folder == self._generated:
            return PurePosixPath("generated", file.name)
        parts = Path(os.path.relpath(folder / file.name, self._root)).parts
        return PurePosixPath(side, *("_" if part == ".." else SHELL_SPECIAL.sub("_", part) for part in parts))

    def _copy(self, side: str, sources: Sequence[Path], search: Sequence[Path]) -> list[PurePosixPath]:
        pending, done = list(sources), set()
        while pending:
            file = pending.pop()
            file = file.parent.resolve() / file.name
            if file in done:
                continue
            done.add(file)
            place = self._place(side, file)
            text = self._relinked(side, file, search, pending)
            if (other := self.origins.setdefault(place, file)) != file:
                raise BuildError(f"the device build would copy both {other} and {file} to {place}; rename one")
            if self.files.setdefault(place, text) != text:
                raise BuildError(
                    f"an #include in {file} finds different files for different operators, and CANN builds them "
                    "together; give those files different names, or package the operators apart"
                )
        return [self._place(side, source) for source in sources]

    def _relinked(self, side: str, file: Path, search: Sequence[Path], reached: list[Path]) -> bytes:
        def relink(line: re.Match[bytes]) -> bytes:
            if not (found := find_include(line[1], file, search)):
                return line[0]
            reached.append(found)
            relative = os.path.relpath(self._place(side, found), self._place(side, file).parent)
            return b'#include "%s"' % os.fsencode(relative)

        return INCLUDE.sub(relink, file.read_bytes())
