"""The structs that a kernel needs for tiling data that the host declared with macros."""

from collections.abc import Mapping

from opkiln.codegen import render
from opkiln.errors import BuildError
from opkiln.layouts.model import NUMBERS, Layout


def kernel_tiling_header(layouts: Mapping[str, Layout], op_type: str) -> str:
    """C++ that defines the registered classes, and OPKILN_TILING_TYPE as the one registered for `op_type`."""
    registered = [layout for layout in layouts.values() if layout.registered_for]
    structs: dict[str, Layout] = {}
    for layout in registered:
        _collect(layout, structs)
    defaults = [layout for layout in registered if op_type in layout.registered_for]
    own = list(map(_short_name, defaults))
    if len(own) > 1:
        raise BuildError(f"REGISTER_TILING_DATA_CLASS gives {op_type} both {own[0]} and {own[1]}; it needs one class")
    for_every_key: dict[str, Layout] = {}
    for layout in defaults:
        _collect(layout, for_every_key)
    return render(
        "tiling_structs.h.j2",
        structs=[{"name": name, "size": layout.size, "members": _members(layout)} for name, layout in structs.items()],
        for_every_key=for_every_key,
        own=own[0] if own else None,
    )


def _short_name(layout: Layout) -> str:
    # On a device, too, the kernel's struct is global whatever the host's namespace.
    return layout.name.rpartition("::")[2]


def _collect(layout: Layout, structs: dict[str, Layout]) -> None:
    """Adds the struct after those that it holds."""
    for field in layout.fields:
        if field.layout is not None and field.layout.from_macros:
            _collect(field.layout, structs)
        elif field.kind not in NUMBERS:
            raise BuildError(
                f"the field {field.name} of {layout.name} needs to be a number, an array of numbers, "
                "or a struct declared with BEGIN_TILING_DATA_DEF"
            )
    known = structs.setdefault(_short_name(layout), layout)
    if known.fields != layout.fields:
        raise BuildError(f"{known.name} and {layout.name} would have one name in the kernel; rename one of them")


def _members(layout: Layout) -> list[str]:
    return [
        f"{'alignas(8) ' + _short_name(field.layout) if field.layout else NUMBERS[field.kind][1]} {field.name}"
        + "".join(f"[{length}]" for length in field.shape)
        for field in layout.fields
    ]
