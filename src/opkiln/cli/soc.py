"""`opkiln soc [NAME]`: the SoC families, or one SoC's profile."""

from collections.abc import Iterable, Sequence

import click

from opkiln.soc import Soc, families, parts, resolve
from opkiln.soc.model import MEMORIES


@click.command("soc")
@click.argument("name", required=False)
@click.option("--path", nargs=2, metavar="FROM TO", help="Show only the shortest route between two memories.")
def command(name: str | None, path: tuple[str, str] | None) -> None:
    """Show the SoC families and their parts, or the profile of a family, part or platform .ini file."""
    if name is None:
        if path:
            raise click.UsageError("--path needs the name of a SoC")
        _show_families()
    elif path:
        _show_route(resolve(name), *path)
    else:
        _show_profile(resolve(name))


def _show_families() -> None:
    rows = [
        (name, soc.arch, soc.part, soc.aic_cores, soc.aiv_cores, _size(soc.ub_bytes), _runs(soc))
        for name, soc in families().items()
    ]
    _show_table([("Family", "Arch", "Stands for", "Cube", "Vector", "UB", "Runs"), *rows])
    click.echo("\nParts")
    for name in families():
        names = " ".join(soc.part for soc in parts() if soc.name == name)
        click.echo(click.wrap_text(names, 110, initial_indent=f"  {name:14}", subsequent_indent=" " * 16))


def _show_profile(soc: Soc) -> None:
    sizes = {
        "UB": soc.ub_bytes,
        "L1": soc.l1_bytes,
        "L0A": soc.l0a_bytes,
        "L0B": soc.l0b_bytes,
        "L0C": soc.l0c_bytes,
        "BT": soc.bias_table_bytes,
        "FB": soc.fixpipe_bytes,
        "L2": soc.l2_bytes,
        "GM": soc.memory_bytes,
        "System workspace": soc.system_workspace_bytes,
    }
    _show_table(
        [
            ("Part", soc.part),
            ("Family", soc.name),
            ("Architecture", soc.npu_arch),
            ("Runs", _runs(soc)),
            ("Compiler targets", ", ".join(f"{core} {target}" for core, target in soc.compiler_targets.items())),
            ("Cube cores", soc.aic_cores),
            ("Vector cores", soc.aiv_cores),
            ("AI CPUs", soc.ai_cpus or "-"),
            ("Clock", f"{soc.clock_mhz} MHz" if soc.clock_mhz else "-"),
            *((memory, _size(size)) for memory, size in sizes.items()),
            ("GM rate", f"{soc.ddr_rate} bytes a cycle" if soc.ddr_rate else "-"),
            ("L2 rate", f"{soc.l2_rate} bytes a cycle" if soc.l2_rate else "-"),
            *((f"{memory} copies to", " ".join(to)) for memory in MEMORIES if (to := soc.destinations(memory))),
        ]
    )


def _show_route(soc: Soc, source: str, destination: str) -> None:
    route = soc.shortest_path(source, destination)
    if route is None:
        raise click.ClickException(f"{soc.name} has no route from {source.upper()} to {destination.upper()}")
    click.echo(" -> ".join(route))


def _runs(soc: Soc) -> str:
    return "host code and kernels" if soc.runs_kernels else "host code"


def _size(size: int) -> str:
    for unit, shift in (("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if size and size % (1 << shift) == 0:
            return f"{size >> shift} {unit}"
    return f"{size} bytes" if size else "-"


def _show_table(rows: Iterable[Sequence[object]]) -> None:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
