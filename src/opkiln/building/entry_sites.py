"""Where each kernel function is defined: the line for a finding that no call of the kernel's is to blame for."""

import re
from collections.abc import Mapping
from pathlib import Path

from opkiln.codegen import c_string

_DEFINITION = re.compile(rb"\bvoid\s+(\w+)\s*\([^;{}]*\{")


def entry_sites(functions: Mapping[str, str], source: Path, texts: dict[Path, bytes], root: Path | None) -> str:
    """The macros that opkiln/entry.h needs for `functions`, which are by symbol. Paths are from `root`, as __FILE__ is.

    A function whose definition the text does not show, as when a macro writes it, is placed at the top of `source`.
    """
    wanted = {function.encode() for function in functions.values()}
    places: dict[str, tuple[Path, int]] = {}
    for file, text in texts.items():
        if len(places) == len(wanted):
            break
        for found in _DEFINITION.finditer(text):
            if found[1] in wanted:
                places.setdefault(found[1].decode(), (file, text.count(b"\n", 0, found.start(1)) + 1))
    lines = []
    for symbol, function in functions.items():
        file, line = places.get(function, (source, 1))
        shown = file.relative_to(root) if root and file.is_relative_to(root) else file
        lines.append(f"#define OPKILN_SITE_OF_{symbol} {c_string(str(shown))}, {line}\n")
    return "".join(lines)
