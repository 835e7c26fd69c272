"""`opkiln run`."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from opkiln.cli import options
from opkiln.cli.profile_report import ProfileReport, report_options
from opkiln.cli.progress import ProgressLine

if TYPE_CHECKING:
    from opkiln.soc import Soc

_MACRO = re.compile(r"[A-Za-z_]\w*(?:\([\w, .]*\))?(?:=[^\r\n]*)?")
_YEAR_SECONDS = 365 * 24 * 3600


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """What follows `--` is the program's, and click would take it for more sources."""
        end = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:end])
        ctx.params["arguments"] = args[end + 1 :]
        return rest


def _macros(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    for value in values:
        if not _MACRO.fullmatch(value):
            raise click.BadParameter(f"{value!r} is not NAME or NAME=VALUE")
    return [option.opts[0] + value for value in values]


def _seconds(context: click.Context, option: click.Parameter, value: float) -> float:
    if not 0 < value <= _YEAR_SECONDS:
        raise click.BadParameter(f"it is {value:g}, but it must be above 0 and at most {_YEAR_SECONDS}")
    return value


@click.command(cls=_Command)
@click.argument(
    "sources",
    metavar="FILE... [-- ARGS]",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
)
@options.soc
@click.option(
    "-I",
    "folders",
    metavar="DIR",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Look for headers there too.",
)
@click.option("-D", "defines", metavar="NAME[=VALUE]", multiple=True, callback=_macros, help="Define a macro.")
@click.option("-U", "undefines", metavar="NAME", multiple=True, callback=_macros, help="Undefine a macro.")
@click.option("-O", "level", type=click.Choice([*"0123sg"]), help="Optimise.  [default: 1; with --gdb, 0]")
@click.option(
    "--no-auto-sync",
    "auto_sync",
    flag_value=False,
    default=True,
    help="Check as if the device compiler inserted no synchronisation.",
)
@options.bisheng_flags
@options.called_ops
@options.ops_root
@options.check
@options.strict
@options.asan
@options.gdb
@click.option(
    "--time-limit", metavar="SECONDS", default=60.0, show_default=True, callback=_seconds, help="Of each launch."
)
@click.option("--profile", is_flag=True, help="Estimate where each launch's time goes on a device.")
@report_options
@options.jobs
@options.explain
@options.verbose
@options.build_dir
@click.pass_context
def command(
    context: click.Context,
    /,
    *,
    sources: tuple[Path, ...],
    arguments: list[str],
    soc: "Soc",
    folders: tuple[Path, ...],
    defines: list[str],
    undefines: list[str],
    level: str | None,
    auto_sync: bool,
    kernel_options: list[str],
    names: list[str] | None,
    ops_root: Path,
    check: bool,
    asan: bool,
    gdb: bool,
    time_limit: float,
    profile: bool,
    costs: Path | None,
    report_dir: Path | None,
    jobs: int | None,
    explain: bool,
    verbose: bool,
    build_dir: Path,
) -> None:
    """Build a program with its kernels and `main`, and run it on the simulator."""
    from opkiln.building import Builder, BuildFolder, Instruments, Program
    from opkiln.discovery import discover
    from opkiln.running import require_gdb, run_program, run_under_gdb
    from opkiln.wiring import freed_ub_bytes, has_auto_sync, preprocessor_flags

    if gdb:
        require_gdb()
    if (costs or report_dir) and not profile:
        raise click.UsageError(f"{'--costs' if costs else '--report'} goes with --profile.")
    if profile and gdb:
        raise click.UsageError("--profile cannot be used with --gdb.")
    report = ProfileReport(soc, costs, report_dir or build_dir / "profile") if profile else None
    program = Program(
        sources=list(dict.fromkeys(source.resolve() for source in sources)),
        include_folders=[folder.resolve() for folder in folders],
        flags=[*defines, *undefines, *preprocessor_flags(kernel_options)],
        optimisation=level,
        check=check,
        auto_sync=auto_sync and has_auto_sync(kernel_options),
        freed_ub_bytes=freed_ub_bytes(kernel_options, soc),
        time_limit=time_limit,
        profiled=profile,
    )
    with BuildFolder(build_dir) as folder, ProgressLine() as progress:
        builder = Builder(
            folder,
            soc,
            jobs=jobs,
            verbose=verbose,
            progress=progress.stage("Compiling") if sys.stderr.isatty() else None,
            instruments=Instruments(asan, gdb),
        )
        if names:
            tree = discover(ops_root)
            built = builder.build_operators(tree, tree.select(names, soc.name), kernels=True, required=True)
            program = program._replace(operators=built.require_success())
        executable, ran = builder.build_program(program)
    for result in ran:
        if explain:
            click.echo(result.explanation(), err=True)
        if text := result.transcript() if verbose else result.output:
            click.echo(text, err=True)
    if report is None:
        context.exit(run_under_gdb([executable, *arguments]) if gdb else run_program(executable, arguments))
    with report.profile.collecting() as streams:
        status = run_program(executable, arguments, variables={"OPKILN_PROFILE": str(streams)})
    click.echo(f"\n{report.profile}", err=True)
    report.write()
    context.exit(status)
