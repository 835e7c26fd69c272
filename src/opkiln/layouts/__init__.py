"""The fields of an operator's tiling data, in either style, as its host library lays them out."""

from pathlib import Path

from opkiln.layouts.header import kernel_tiling_header
from opkiln.layouts.model import Field, Layout

__all__ = ["Field", "Layout", "kernel_tiling_header", "read_layouts"]


def read_layouts(host_library: Path) -> dict[str, Layout]:
    """Every tiling data type that the library uses, by the name that a tiling call reports."""
    from opkiln.layouts.dwarf import read

    return read(Path(host_library))
