"""`python -m opkiln.suites.tiling_header LIBRARY HEADER [OP_TYPE]`: writes the kernel's structs for tiling classes."""

import sys
from pathlib import Path

from opkiln.codegen import render, write_if_changed
from opkiln.errors import Error
from opkiln.layouts import kernel_tiling_header
from opkiln.layouts.dwarf import read_layouts


def main(library: str, header: str, op_type: str = "") -> None:
    try:
        tiling = kernel_tiling_header(read_layouts(Path(library)), op_type)
    except Error as error:
        sys.exit(f"error: {error}")
    write_if_changed(Path(header), render("kernel_definitions.h.j2", constants={}, tiling=tiling))


if __name__ == "__main__":
    main(*sys.argv[1:])
