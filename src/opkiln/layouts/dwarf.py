"""Reads layouts from debug information, starting at the markers of opkiln/tiling_type.h and tilingdata_base.h."""

import ctypes
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from elftools.common.exceptions import DWARFError, ELFError
from elftools.dwarf import enums
from elftools.elf.elffile import ELFFile

from opkiln.errors import BuildError
from opkiln.layouts.model import NUMBERS, Field, Layout

Die = Any  # a debugging information entry

_TYPE_MARKER = "OpkilnTilingType<"
_CLASS_MARKER = "OpkilnTilingClass_"
# A unit's part of .debug_pubtypes: its length, a version and the unit's offset, then each type's offset and name.
_INDEX_HEADER = struct.Struct("<IHII")
_INDEX_ENTRY = re.compile(rb"(....)([^\0]+)\0", re.DOTALL)
_ALIASES = {"DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type", "DW_TAG_enumeration_type"}
_STRUCTS = {"DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type"}
_NUMBER_PREFIXES = {
    enums.ENUM_DW_ATE["DW_ATE_float"]: "float",
    enums.ENUM_DW_ATE["DW_ATE_signed"]: "int",
    enums.ENUM_DW_ATE["DW_ATE_signed_char"]: "int",
    enums.ENUM_DW_ATE["DW_ATE_unsigned"]: "uint",
    enums.ENUM_DW_ATE["DW_ATE_unsigned_char"]: "uint",
}


def read_layouts(library: Path) -> dict[str, Layout]:
    """Every tiling data type that a host library uses, by the name that a tiling call reports."""
    try:
        with library.open("rb") as stream:
            elf: Any = ELFFile(stream)
            # The index of types spares us from parsing everything that the standard library declares.
            if (index := elf.get_section_by_name(".debug_pubtypes")) is None:
                raise BuildError(f"{library} has no index of its types; compile it with -gdwarf-4 -gpubnames")
            return _read_markers(elf.get_dwarf_info(relocate_dwarf_sections=False), _our_types(index.data()))
    except (OSError, ELFError, DWARFError, struct.error) as error:
        raise BuildError(f"cannot read the tiling data types of {library}: {error}") from None


def _our_types(index: bytes) -> dict[str, int]:
    """The offsets of those that may be markers. pyelftools reads the index a byte at a time, which is slow."""
    found, start = {}, 0
    while start < len(index):
        length, _, unit, _ = _INDEX_HEADER.unpack_from(index, start)
        end = start + 4 + length
        for offset, name in _INDEX_ENTRY.findall(index, start + _INDEX_HEADER.size, end):
            if b"OpkilnTiling" in name:
                found[name.decode()] = unit + int.from_bytes(offset, "little")
        start = end
    return found


def _read_markers(dwarf: Any, types: dict[str, int]) -> dict[str, Layout]:
    layouts = {}
    keys = defaultdict(set)
    for name, offset in types.items():
        if name.startswith(_TYPE_MARKER):
            marker = dwarf.get_DIE_from_refaddr(offset)
            type_name = _marked_name(marker)
            pointer = _type_of(next(_children(marker, "DW_TAG_member")))
            layouts[type_name] = _layout(_resolve(_type_of(pointer)), type_name)
        elif name.rpartition("::")[2].startswith(_CLASS_MARKER):
            member = next(_children(dwarf.get_DIE_from_refaddr(offset), "DW_TAG_member"))
            keys[_marked_name(_type_of(member))].add(_text(member).removeprefix("for_"))
    return {
        name: msgspec.structs.replace(layout, registered_for=tuple(sorted(keys[name])))
        for name, layout in sorted(layouts.items())
    }


def _marked_name(marker: Die) -> str:
    """The T of an OpkilnTilingType<T>, spelled as the library reports it: by the C++ runtime's demangler."""
    mangled = _text(next(_children(marker, "DW_TAG_subprogram")), "DW_AT_linkage_name")
    name = _demangle(mangled) if mangled else _text(marker)  # a type without linkage has no mangled name
    return name[len(_TYPE_MARKER) : name.rindex(">")].strip()


def _demangle(mangled: str) -> str:
    runtime = ctypes.CDLL("libstdc++.so.6")
    demangle = runtime["__cxa_demangle"]
    demangle.restype = ctypes.c_void_p
    address = ctypes.c_void_p(demangle(mangled.encode(), None, None, None))
    if not address:
        raise DWARFError(f"the name {mangled} cannot be demangled")
    name = ctypes.string_at(address).decode()
    runtime.free(address)
    return name


def _layout(die: Die, name: str) -> Layout:
    if die.tag not in _STRUCTS:
        field = _field("value", 0, die)
        return Layout(name, field.end, (field,))
    methods = {_text(method) for method in _children(die, "DW_TAG_subprogram")}
    from_macros = {"SaveToBuffer", "GetDataSize"} <= methods
    fields: list[Field] = []
    for member in _children(die, "DW_TAG_member", "DW_TAG_inheritance"):
        if _number(member, "DW_AT_declaration"):  # a static member
            continue
        field_name = _text(member)
        if from_macros and f"get_{field_name[:-1]}" in methods:
            field_name = field_name.removesuffix("_")
        field = _field(field_name, _number(member, "DW_AT_data_member_location"), _type_of(member))
        if "DW_AT_bit_size" in member.attributes:
            field = _bit_field(field, member)
        if field_name:
            fields.append(field)
        elif field.layout is not None:  # a base class, or an unnamed struct or union
            fields += [msgspec.structs.replace(f, offset=field.offset + f.offset) for f in field.layout.fields]
    return Layout(name, _number(die, "DW_AT_byte_size"), tuple(fields), from_macros)


def _field(name: str, offset: int, die: Die) -> Field:
    shape: list[int] = []
    die = _resolve(die)
    while die.tag == "DW_TAG_array_type":
        for axis in _children(die, "DW_TAG_subrange_type"):
            shape.append(_number(axis, "DW_AT_count", _number(axis, "DW_AT_upper_bound", -1) + 1) % (1 << 64))
        die = _resolve(_type_of(die))
    if die.tag in _STRUCTS:
        layout = _layout(die, _text(die))
        return Field(name, offset, "struct", layout.size, tuple(shape), layout)
    is_pointer = die.tag == "DW_TAG_pointer_type"
    size = die.cu["address_size"] if is_pointer else _number(die, "DW_AT_byte_size")
    encoding = _number(die, "DW_AT_encoding")
    kind = f"{'uint' if is_pointer else _NUMBER_PREFIXES.get(encoding)}{8 * size}"
    if encoding == enums.ENUM_DW_ATE["DW_ATE_boolean"]:
        kind = "bool"
    return Field(name, offset, kind if kind in NUMBERS else "bytes", size, tuple(shape))


def _bit_field(field: Field, member: Die) -> Field:
    width = _number(member, "DW_AT_bit_size")
    # DW_AT_bit_offset counts from the top bit of the storage unit.
    from_top = 8 * (field.offset + field.item_bytes) - _number(member, "DW_AT_bit_offset") - width
    offset, first = divmod(_number(member, "DW_AT_data_bit_offset", from_top), 8)
    return msgspec.structs.replace(field, offset=offset, item_bytes=(first + width + 7) // 8, bits=(first, width))


def _resolve(die: Die) -> Die:
    while die.tag in _ALIASES and "DW_AT_type" in die.attributes:
        die = _type_of(die)
    return die


def _type_of(die: Die) -> Die:
    return die.get_DIE_from_attribute("DW_AT_type")


def _children(die: Die, *tags: str) -> Iterator[Die]:
    return (child for child in die.iter_children() if child.tag in tags)


def _number(die: Die, attribute: str, default: int = 0) -> int:
    return int(die.attributes[attribute].value) if attribute in die.attributes else default


def _text(die: Die, attribute: str = "DW_AT_name") -> str:
    return bytes(die.attributes[attribute].value).decode() if attribute in die.attributes else ""
