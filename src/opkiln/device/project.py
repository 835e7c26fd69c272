"""The CMake project for CANN: a copy of each file that the operators reach, and a CMakeLists.txt."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from opkiln.building.host import host_sources
from opkiln.building.includes import INCLUDE, find_include
from opkiln.building.kernel import kernel_source
from opkiln.building.plan import search_path
from opkiln.codegen import render
from opkiln.definition import BuiltOperator
from opkiln.discovery import Tree
from opkiln.errors import BuildError
from opkiln.soc import Soc

TEMPLATE = Path(__file__).parent / "templates" / "CMakeLists.txt.j2"
SHELL_SPECIAL = re.compile(r"[^\w./+-]")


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
        hosts, kernels = [], {}
        for op in sorted(built, key=lambda op: op.definition.name):
            search = search_path(op.folder, "op_host", tree.root)
            sources, _ = host_sources(tree, op.folder, soc, search)
            if op.rules_file:
                from opkiln.capacity import load_rules
                from opkiln.capacity.generate import generate

                generate(load_rules(op.rules_file), op.definition.name, scratch)
                search.append(scratch)
            hosts += self._copy("host", sources, search)
            source = kernel_source(op.definition, op.folder, soc)
            (kernel,) = self._copy("kernel", [source], search_path(op.folder, "op_kernel", tree.root))
            kernels[op.definition.type] = kernel.relative_to("kernel")
        text = render(TEMPLATE, soc=soc.name, vendor=vendor_name, hosts=dict.fromkeys(hosts), kernels=kernels)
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
