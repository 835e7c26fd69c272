"""The CMake project for CANN: a copy of each file that the operators reach, and a CMakeLists.txt."""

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
        hosts, host_options, kernels = [], [], {}
        for op in sorted(built, key=lambda op: op.definition.name):
            if op.rules_file:
                from opkiln.capacity import load_rules
                from opkiln.capacity.generate import generate

                generate(load_rules(op.rules_file), op.definition.name, scratch)
            for part in op.host_sources:
                hosts += self._copy("host", part.files, [*part.search, scratch])
                host_options += _plain(part.options, op)
            assert op.kernel_sources is not None
            (kernel,) = self._copy("kernel", op.kernel_sources.files, op.kernel_sources.search)
            kernels[op.definition.type] = kernel.relative_to("kernel"), _plain(op.kernel_sources.options, op)
        values = {"hosts": dict.fromkeys(hosts), "host_options": host_options, "kernels": kernels}
        text = render(TEMPLATE, soc=soc.name, vendor=vendor_name, **values)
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
