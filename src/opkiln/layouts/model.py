"""A struct's layout, and the reading of its bytes."""

import math
import struct
from typing import Any

import msgspec

# Each kind of number, with its code in the struct module and its C++ type.
NUMBERS = {
    "bool": ("?", "bool"),
    "float16": ("e", "half"),
    "float32": ("f", "float"),
    "float64": ("d", "double"),
    **{f"int{bits}": (code, f"int{bits}_t") for bits, code in ((8, "b"), (16, "h"), (32, "i"), (64, "q"))},
    **{f"uint{bits}": (code, f"uint{bits}_t") for bits, code in ((8, "B"), (16, "H"), (32, "I"), (64, "Q"))},
}


class Field(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    offset: int
    kind: str  # a key of NUMBERS, "struct", or "bytes" for anything else
    item_bytes: int
    shape: tuple[int, ...] = ()  # of an array
    layout: "Layout | None" = None  # of a struct
    bits: tuple[int, int] | None = None  # a bit field's first bit and width

    @property
    def end(self) -> int:
        return self.offset + self.item_bytes * math.prod(self.shape)

    def decode(self, data: bytes) -> Any:
        raw = data[self.offset : self.end]
        if self.bits is not None:
            first, width = self.bits
            value = (int.from_bytes(raw, "little") >> first) % (1 << width)
            if self.kind.startswith("int") and value >> (width - 1):
                value -= 1 << width
            return bool(value) if self.kind == "bool" else value
        count = math.prod(self.shape)
        items: list[Any]
        if self.kind in NUMBERS:
            items = list(struct.unpack(f"<{count}{NUMBERS[self.kind][0]}", raw))
        else:
            items = [raw[index * self.item_bytes : (index + 1) * self.item_bytes] for index in range(count)]
            if self.layout is not None:
                items = [self.layout.decode(item) for item in items]
        for length in reversed(self.shape[1:]):
            items = [items[start : start + length] for start in range(0, len(items), length or 1)]
        return items if self.shape else items[0]


class Layout(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str  # qualified
    size: int
    fields: tuple[Field, ...]
    from_macros: bool = False  # declared with BEGIN_TILING_DATA_DEF
    registered_for: tuple[str, ...] = ()  # the keys given to REGISTER_TILING_DATA_CLASS

    def decode(self, data: bytes) -> dict[str, Any]:
        """The fields that lie wholly within `data`. Arrays become lists, and structs dicts."""
        data = bytes(data)
        return {field.name: field.decode(data) for field in self.fields if field.end <= len(data)}
