"""Options that several commands share. Each is a decorator, and the command receives the parameter named here."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from opkiln.strictness import set_strict

if TYPE_CHECKING:
    from opkiln.soc import Soc

_FOLDER = click.Path(file_okay=False, path_type=Path)
_DEBUG_WORDS = {
    "ccec_g": "-g",
    "ccec_O0": "-O0",
    "dump_cce": "--save-temp-files",
    "oom": "--oom",
    "sanitizer": "-sanitizer",
}


def _resolve_soc(context: click.Context, option: click.Parameter, name: str | None) -> "Soc | None":
    from opkiln.soc import resolve

    return None if name is None else resolve(name)


def _split_names(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    names = [name for value in values for name in value.replace(",", " ").replace(";", " ").split()]
    if values and not names:
        raise click.BadParameter("it names no operator")
    return list(dict.fromkeys(names)) or None


def _split_flags(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    flags = [_DEBUG_WORDS.get(word, word) for value in values for word in value.replace(",", " ").split()]
    if wrong := [flag for flag in flags if not flag.startswith("-")]:
        raise click.BadParameter(f"{wrong[0]!r} is neither an option nor one of {', '.join(_DEBUG_WORDS)}")
    return flags


def _ask_for_strictness(context: click.Context, option: click.Parameter, strict: bool) -> None:
    if strict:
        set_strict(True)


def _complete_soc(context: click.Context, option: click.Parameter, start: str) -> list[str]:
    from opkiln.soc import families, parts

    names = [*families(), *(soc.part for soc in parts())]
    return [name for name in names if name.startswith(start)]


def complete_operators(context: click.Context, option: click.Parameter, start: str) -> list[str]:
    from opkiln.discovery import discover

    root = context.params.get("ops_root") or default_ops_root()
    earlier = start[: start.rfind(",") + 1]
    names = sorted(earlier + (op.name if op.sources else op.path.name) for op in discover(root).operators)
    return [name for name in names if name.startswith(start)]


def default_ops_root() -> Path:
    return Path("ops") if Path("ops").is_dir() else Path()


_soc = partial(
    click.option,
    "--soc",
    metavar="NAME",
    callback=_resolve_soc,
    shell_complete=_complete_soc,
    help="A SoC family or part, in any letter case, or a CANN platform .ini file.",
)
soc = _soc(required=True)
optional_soc = _soc()
_ops = partial(
    click.option,
    "--ops",
    "names",
    metavar="A,B",
    multiple=True,
    callback=_split_names,
    shell_complete=complete_operators,
)
ops = _ops(help="Operators, by folder name.  [default: all that support the SoC]")
called_ops = _ops(help="Operators that it calls through aclnn.")
ops_root = click.option(
    "--ops-root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=default_ops_root,
    help="Where operator folders are found.  [default: ops, or else the current folder]",
)
build_dir = click.option("--build-dir", type=_FOLDER, default="build", show_default=True, help="Where to compile.")
dist_dir = click.option("--dist-dir", type=_FOLDER, default="dist", show_default=True, help="Where wheels go.")
jobs = click.option("-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Jobs at once.  [default: all cores]")
bisheng_flags = click.option(
    "--bisheng_flags",
    "kernel_options",
    metavar="A,B",
    multiple=True,
    callback=_split_flags,
    help="Options for the device compiler. The simulator heeds -D, -U, -I, --cce-auto-sync=off and "
    "--cce-disable-*-reserved-ubuf.",
)
check = click.option(
    "--no-check",
    "check",
    flag_value=False,
    default=True,
    help="Turn off the optional checks; bounds, alignment and deadlock are always checked.",
)
strict = click.option(
    "--strict",
    is_flag=True,
    expose_value=False,
    callback=_ask_for_strictness,
    help="Report waste too: data that is overwritten unread, and memory that is never used or freed.",
)
asan = click.option("--asan", is_flag=True, help="Check raw pointers too, with AddressSanitizer.")
gdb = click.option("--gdb", is_flag=True, help="Stop in gdb at the first finding.")
explain = click.option("--explain", is_flag=True, help="Say why each build step had to run.")
verbose = click.option("-v", "--verbose", is_flag=True, help="Show each command and all of its output.")
