"""Finds the source line of a crash in a library's debug information."""

import os
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

# Headers of the compiler and of the SDK: the user's line that led there says more.
NOT_THE_USERS = ("/include/c++/", "/usr/include/", "/usr/lib/", "opkiln/sdk/")


def find_user_line(library: Path, frames: Sequence[int]) -> tuple[str, int] | None:
    """The innermost of `frames`, which are addresses within the library's file, that lies in the user's source."""
    with library.open("rb") as file:
        elf: Any = ELFFile(file)
        if elf.get_section_by_name(".debug_line") is None:
            return None
        dwarf = elf.get_dwarf_info()
        units = [(unit, _line_rows(dwarf, unit)) for unit in dwarf.iter_CUs()]
        for address in frames:
            for unit, rows in units:
                row = next((a for a, b in rows if a.address <= address < b.address), None)
                if row is None:
                    continue
                for index, line in [(row.file, row.line), *reversed(list(_inlined_calls(unit.get_top_DIE(), address)))]:
                    path = _file_name(dwarf, unit, index)
                    if line and not any(part in path for part in NOT_THE_USERS):
                        return path, line
    return None


def _line_rows(dwarf: Any, unit: Any) -> list[tuple[Any, Any]]:
    program = dwarf.line_program_for_CU(unit)
    states = [entry.state for entry in program.get_entries() if entry.state] if program else []
    rows, discarded, starts_sequence = [], False, True
    for row, following in pairwise(states):
        # The linker moves the functions that it drops to address 0.
        discarded = row.address == 0 if starts_sequence else discarded
        starts_sequence = row.end_sequence
        if not row.end_sequence and not discarded:
            rows.append((row, following))
    return rows


def _inlined_calls(entry: Any, address: int) -> Iterator[tuple[int, int]]:
    """The file index and line of each inlined call that `address` is within, outermost first."""
    for child in entry.iter_children():
        if child.tag == "DW_TAG_inlined_subroutine":
            if not any(low <= address < high for low, high in _address_ranges(child)):
                continue
            yield child.attributes["DW_AT_call_file"].value, child.attributes["DW_AT_call_line"].value
        yield from _inlined_calls(child, address)


def _address_ranges(entry: Any) -> Iterator[tuple[int, int]]:
    attributes = entry.attributes
    if "DW_AT_high_pc" in attributes:
        low, high = attributes["DW_AT_low_pc"].value, attributes["DW_AT_high_pc"]
        yield low, high.value if high.form == "DW_FORM_addr" else low + high.value
    elif "DW_AT_ranges" in attributes:
        unit_start = entry.cu.get_top_DIE().attributes.get("DW_AT_low_pc")
        base = unit_start.value if unit_start else 0
        for item in entry.dwarfinfo.range_lists().get_range_list_at_offset(attributes["DW_AT_ranges"].value, entry.cu):
            if hasattr(item, "base_address"):
                base = item.base_address
            else:
                offset = 0 if item.is_absolute else base
                yield offset + item.begin_offset, offset + item.end_offset


def _file_name(dwarf: Any, unit: Any, index: int) -> str:
    header = dwarf.line_program_for_CU(unit).header
    first = 0 if header.version >= 5 else 1
    entry = header.file_entry[index - first]
    folder = header.include_directory[entry.dir_index - first] if entry.dir_index >= first else b""
    compiled_in = unit.get_top_DIE().attributes.get("DW_AT_comp_dir")
    parts = (compiled_in.value if compiled_in else b"", folder, entry.name)
    return os.path.normpath(Path(*map(os.fsdecode, parts)))
