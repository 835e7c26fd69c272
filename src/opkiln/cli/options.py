"""Options that several commands share. Each is a decorator, and the command receives the parameter named here."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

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


def split_names(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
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
    # Launches happen in test workers and users' programs, which all inherit this.
    if strict:
        os.environ["OPKILN_STRICT"] = "1"


def _default_ops_root() -> Path:
    return Path("ops") if Path("ops").is_dir() else Path()


_SOC_HELP = "A SoC family or part, in any letter case, or a CANN platform .ini file."
soc = click.option("--soc", metavar="NAME", required=True, callback=_resolve_soc, help=_SOC_HELP)
optional_soc = click.option("--soc", metavar="NAME", callback=_resolve_soc, help=_SOC_HELP)
ops = click.option(
    "--ops",
    "names",
    metavar="A,B",
    multiple=True,
    callback=split_names,
    help="Operators, by folder name.  [default: all that support the SoC]",
)
ops_root = click.option(
    "--ops-root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=_default_ops_root,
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
    help="Options for the device compiler. The simulator heeds -D, -U, -I and --cce-auto-sync=off.",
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
verbose = click.option("-v", "--verbose", is_flag=True, help="Show each command and all of its output.")
