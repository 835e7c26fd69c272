"""`opkiln capacity`: an operator's size rules, evaluated for one call without compiling anything."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click
import msgspec

from opkiln.capacity import Call, Rules, Tensor, load_rules
from opkiln.capacity.arithmetic import LARGEST
from opkiln.capacity.report import Report, report
from opkiln.cli import options
from opkiln.cli.tensor_options import named, shape_of
from opkiln.discovery import RULES_FILE, discover
from opkiln.dtypes import BY_NAME
from opkiln.errors import UsageError
from opkiln.soc import Soc
from opkiln.wording import shorten, suggest

_UNITS = {"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}


@click.command("capacity")
@click.argument("operator", shell_complete=options.complete_operators)
@options.soc
@click.option("--shape", "shapes", multiple=True, metavar="[TENSOR=]D,D...", help="Without a name: the first input's.")
@click.option("--dtype", "dtypes", multiple=True, metavar="[TENSOR=]DTYPE", help="Without a name: every tensor's.")
@click.option("--bytes", "sizes", multiple=True, metavar="TENSOR=SIZE", help="A size, such as 4096 or 16MiB.")
@click.option("--attr", "attrs", multiple=True, metavar="NAME=VALUE", help="An attribute: true, false or an integer.")
@click.option("--aiv-cores", type=click.IntRange(0, 2**32 - 1), metavar="N", help="Vector cores.  [default: the SoC's]")
@click.option("--all", "show_all", is_flag=True, help="Also show the values that have no description.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every value.")
@options.ops_root
def command(
    operator: str,
    soc: Soc,
    shapes: Sequence[str],
    dtypes: Sequence[str],
    sizes: Sequence[str],
    attrs: Sequence[str],
    aiv_cores: int | None,
    show_all: bool,
    as_json: bool,
    ops_root: Path,
) -> None:
    """Show the sizes that an operator's capacity.toml gives for a call. The status is 1 if it refuses the call."""
    rules = load_rules(_rules_file(ops_root, operator, soc))
    if aiv_cores is not None:
        soc = msgspec.structs.replace(soc, aiv_cores=aiv_cores)
    if not shapes and not sizes:
        raise UsageError(f"give --shape or --bytes; the tensors of {operator} are {', '.join(rules.signature.tensors)}")
    result = report(rules, Call(soc, _tensors(rules, shapes, dtypes, sizes), _attrs(rules, attrs)))
    if as_json:
        click.echo(json.dumps({"operator": operator, "soc": soc.part, "aiv_cores": soc.aiv_cores, **asdict(result)}))
    else:
        click.echo(f"{operator} on {soc.name} ({soc.part}), {soc.aiv_cores} vector cores")
        _print(rules, result, show_all)
    if result.refusal:
        raise click.exceptions.Exit(1)


def _rules_file(ops_root: Path, operator: str, soc: Soc) -> Path:
    folder = discover(ops_root).one(operator, soc.name)
    if not folder.may_support(soc.name):
        raise UsageError(f"{operator} does not support {soc.name}; its OpDef names {', '.join(folder.socs or ())}")
    if not folder.rules_file:
        raise UsageError(f"{operator} has no capacity rules: there is no {folder.path / RULES_FILE}")
    return folder.rules_file


def _tensors(rules: Rules, shapes: Sequence[str], dtypes: Sequence[str], sizes: Sequence[str]) -> dict[str, Tensor]:
    names = rules.signature.tensors
    bits = {name: _bits(text) for name, text in named("--dtype", dtypes, names, "").items()}
    given = {name: shape_of(text) for name, text in named("--shape", shapes, names, next(iter(names), None)).items()}
    if "" not in bits and (untyped := [name for name in given if name not in bits]):
        raise UsageError(f"the dtype of {untyped[0]} is not known; give --dtype")
    bits = {name: bits.get(name, bits.get("", 0)) for name in names}
    for name, text in named("--bytes", sizes, names).items():
        if name in given:
            raise UsageError(f"{name} has both --shape and --bytes; give one")
        given[name] = (_elements(name, text, bits[name]),)
    return {name: Tensor(given.get(name), bits[name]) for name in names}


def _bits(dtype: str) -> int:
    if dtype not in BY_NAME:
        raise UsageError(f"unknown dtype {shorten(dtype)}; {suggest(dtype, BY_NAME)}")
    return BY_NAME[dtype].bits


def _elements(name: str, text: str, bits: int) -> int:
    match = re.fullmatch(r"([0-9]{1,18}) ?([KMG]iB|)", text)
    if not match or (size := int(match[1]) * _UNITS[match[2]]) > LARGEST // 8:
        raise UsageError(f"--bytes gives {name} {shorten(text)}; it needs a size such as 4096, 64KiB or 16MiB")
    if not bits:
        raise UsageError(f"the dtype of {name} is not known; give --dtype")
    if size * 8 % bits:
        raise UsageError(f"--bytes gives {name} {size} bytes; it needs a multiple of {bits // 8}, its element size")
    return size * 8 // bits


def _attrs(rules: Rules, texts: Sequence[str]) -> dict[str, int]:
    declared, attrs = rules.signature.readable_attrs, {}
    for name, text in named("--attr", texts, declared).items():
        is_bool = declared[name].kind == "bool"
        if not re.fullmatch("(?i)true|false" if is_bool else "-?[0-9]{1,18}", text):
            raise UsageError(
                f"--attr gives {name} {shorten(text)}; it needs {'true or false' if is_bool else 'an integer'}"
            )
        attrs[name] = int(text.lower() == "true") if is_bool else int(text)
    return attrs


def _print(rules: Rules, result: Report, show_all: bool) -> None:
    show_all = show_all or not any(value.about for value in rules.values.values())
    values = [(name, str(value), rules.values[name].about) for name, value in result.values.items()]
    outputs = [
        (name, str(size["bytes"]), f"bytes, shape {size['shape']}, {'default' if size['default'] else 'given'}")
        for name, size in result.outputs.items()
    ]
    sections = {"Values": [row for row in values if row[2] or show_all], "Outputs": outputs}
    widths = [max((len(row[column]) for rows in sections.values() for row in rows), default=0) for column in (0, 1)]
    for title, rows in sections.items():
        if rows:
            click.echo(f"\n{title}")
        for name, number, about in rows:
            click.echo(f"  {name:<{widths[0]}}  {number:>{widths[1]}}  {about}".rstrip())
    if result.refusal:
        click.echo(f"\nRefused: {result.refusal}")
    elif result.not_given:
        click.echo(f"\nAccepted, but for the rules that need what was not given: {', '.join(result.not_given)}")
    else:
        click.echo("\nAccepted")
