"""Checks the libraries that a wheel is about to hold."""

import io
import os
import re
import struct
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from opkiln import _native
from opkiln.definition import BuiltOperator, Definition
from opkiln.errors import BuildError
from opkiln.runtime import SIMD_LEVELS
from opkiln.runtime.manifest import PackedOperator
from opkiln.sdk import find_sdk
from opkiln.soc import Soc

_OWN_EXPORTS = ("opkiln_", "aclnn")
_SYMBOL = struct.Struct("<IBxH16x")  # of Elf64_Sym: the name, the binding and type, and the section
_UNDEFINED = _LOCAL = 0
_NAMES_SHOWN = 5
_PATH_SHOWN = 400


def audit(
    built: Sequence[BuiltOperator],
    packed: Sequence[PackedOperator],
    libraries: Mapping[str, bytes],
    soc: Soc,
    source_root: Path,
) -> None:
    """`packed` gives the names in `libraries` of what each of `built` has become."""
    folders = {source_root, find_sdk(), *(op.folder for op in built)}
    folders |= {library.parent for op in built for library in (op.host_library, op.kernel_library) if library}
    private = {os.fsencode(folder.resolve()) for folder in folders} - {b"/"}
    # A library is searched once for each top folder, not for each operator's.
    tops = sorted({b"/" + folder.split(b"/")[1] for folder in private})
    problems = [f"{name} {fault}" for name, data in libraries.items() for fault in _leaks(data, tops, private)]
    with tempfile.TemporaryDirectory() as scratch:
        for op in packed:
            # Loading a library of a level that this processor lacks could run such instructions.
            kernels = [op.kernel_library, *map(op.cpu_libraries.get, SIMD_LEVELS)]
            for name, check in ((op.host_library, _host_fault), *((kernel, _kernel_fault) for kernel in kernels)):
                if name:
                    copy = Path(scratch, Path(name).name)
                    copy.write_bytes(libraries[name])
                    try:
                        fault = check(os.fsencode(copy), op.definition, soc)
                    except _native.Failure as failure:
                        fault = f"does not load: {failure.args[1].replace(str(copy), name)}"
                    problems += [f"{name} {fault}"] if fault else []
    if problems:
        raise BuildError("\n  ".join(["the wheel was not written, because it failed its audit:", *problems]))


def exports(library: bytes) -> set[str]:
    # pyelftools would take a tenth of a millisecond for each of the many imports.
    return {
        table.stringtable.get_string(name)
        for table in ELFFile(io.BytesIO(library)).iter_sections("SHT_DYNSYM")
        if isinstance(table, SymbolTableSection)
        for name, info, section in _SYMBOL.iter_unpack(table.data())
        if section != _UNDEFINED and info >> 4 != _LOCAL
    }


def _leaks(library: bytes, tops: Sequence[bytes], folders: set[bytes]) -> Iterator[str]:
    if stray := sorted(name for name in exports(library) if not name.startswith(_OWN_EXPORTS)):
        more = f" and {len(stray) - _NAMES_SHOWN} more" if stray[_NAMES_SHOWN:] else ""
        yield f"exports {', '.join(stray[:_NAMES_SHOWN])}{more}, which another package could bind to"
    for top in tops:
        for found in re.finditer(re.escape(top) + rb"(?=([^\0]{0,4096}))", library):
            path = top + found[1]
            # A folder such as /src may also be the middle of a relative path.
            is_whole = not re.match(rb"[\w./-]", library[found.start() - 1 : found.start()])
            if is_whole and any(path[: end.start()] in folders for end in re.finditer(rb"/|\Z", path)):
                yield f"holds a path of this machine: {os.fsdecode(path[:_PATH_SHOWN])}"
                return


def _host_fault(library: bytes, definition: Definition, soc: Soc) -> str | None:
    found = _native.describe(library, soc)["type"]
    return None if found == definition.type else f"defines {found}, not {definition.type}"


def _kernel_fault(library: bytes, definition: Definition, soc: Soc) -> str | None:
    found = _native.KernelLibrary(library, soc).entry_names()
    needed = [definition.label(combination) for combination in range(definition.combinations)]
    return None if found == needed else f"has entries for {'; '.join(found)}, but the OpDef needs {'; '.join(needed)}"
