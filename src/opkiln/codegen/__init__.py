"""Generated files: templates, and writes that do not disturb Ninja."""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import jinja2

TEMPLATES = Path(__file__).parent / "templates"


def c_string(text: str) -> str:
    """A C++ string literal of exactly `text`. Octal escapes end after three digits, and `?` could start a trigraph."""
    plain = range(ord(" "), ord("~") + 1)
    return '"' + "".join(chr(b) if b in plain and b not in b'"\\?' else f"\\{b:03o}" for b in text.encode()) + '"'


@cache
def _environment(folder: Path) -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["c_string"] = c_string
    return environment


def render(template: str | Path, /, **values: object) -> str:
    """Fills a jinja2 template: a name under codegen/templates/, or an absolute path. `|c_string` quotes text for C++."""
    path = TEMPLATES / template
    return _environment(path.parent).get_template(path.name).render(values)


def write_if_changed(path: Path, content: str | bytes) -> bool:
    """Replaces the file in one step unless it already holds `content`, making its folder. Says whether it wrote."""
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    if path.is_file() and path.read_bytes() == data:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_bytes(data)
    partial.replace(path)
    return True
