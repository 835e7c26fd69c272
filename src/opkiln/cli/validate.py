"""`opkiln validate`."""

import re
import shlex
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from opkiln.cli import options

if TYPE_CHECKING:
    from opkiln.validation.records import CaseRecord

_PROBLEMS_SHOWN = 5
_DEVICES = re.compile(r"([0-9]{1,4})(?:-([0-9]{1,4}))?")


def _devices(context: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    devices: list[int] = []
    for part in text.split(",") if text is not None else ():
        match = _DEVICES.fullmatch(part.strip())
        if not match or not (indices := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise click.BadParameter(f"{part!r} is neither a device, such as 0, nor a rising range, such as 4-7")
        devices += indices
    return list(dict.fromkeys(devices)) or None


@click.command()
@options.soc
@options.ops
@click.option(
    "--package",
    "wheel",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="WHEEL",
    help="The wheel to validate.  [default: one built from the sources]",
)
@click.option(
    "--platform", type=click.Choice(["sim", "cpu", "npu"]), default="sim", show_default=True, help="Where kernels run."
)
@click.option("--device", "devices", metavar="N,A-B", callback=_devices, help="Run every case on each.  [default: 0]")
@click.option(
    "--input",
    "inputs",
    metavar="X",
    multiple=True,
    help="Take tensors from a .safetensors or .npy file, a folder, or a Hugging Face model.",
)
@click.option("--ray", metavar="ADDRESS", help="Spread the cases over the workers of this Ray cluster, or of auto.")
@options.check
@options.strict
@click.option(
    "--report",
    "report_dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the HTML, Markdown and JSON reports go.  [default: validation in the build folder]",
)
@options.ops_root
@options.build_dir
@options.dist_dir
@options.jobs
@click.pass_context
def command(context: click.Context, /, report_dir: Path | None, **settings: Any) -> None:
    """Run the cases that operator folders declare against the wheel, and compare bytes."""
    from opkiln.validation.job import Validation
    from opkiln.wording import printable

    def say(text: str) -> None:
        if sys.stderr.isatty():
            click.echo("\033[K", nl=False, err=True)
        click.echo(printable(text, keep="\n"))

    def on_case(case: "CaseRecord") -> None:
        if sys.stderr.isatty():
            line = printable(f"{case.word}: {case.title}")[: shutil.get_terminal_size().columns - 1]
            click.echo(f"\033[K{line}\r", nl=False, err=True)

    validation = Validation(
        report_dir=report_dir or settings["build_dir"] / "validation",
        command=shlex.join(["opkiln", *sys.argv[1:]]),
        on_step=say,
        on_case=on_case,
        **settings,
    )
    report = validation.run(context.with_resource(ExitStack()))
    problems = [case for case in report.cases if case.is_problem]
    if not report.ok and not problems:
        problems = list(report.cases)  # all ineligible: say why
    for case in problems[:_PROBLEMS_SHOWN]:
        say(f"{case.result.upper()} {printable(case.title)}\n{case.message}")
    if problems[_PROBLEMS_SHOWN:]:
        say(f"... and {len(problems) - _PROBLEMS_SHOWN} more")
    for operator, reason in report.not_validated.items():
        say(f"Not validated: {operator}: {reason}")
    say(f"{report.verdict}, in {report.seconds:.1f} s")
    say(f"Report: {validation.html_file}, {validation.markdown_file.name} and {validation.json_file.name}")
    context.exit(0 if report.ok else 1)
