"""A validation report as Markdown. Whatever came from a user's files is inside a code span or block."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from opkiln.validation.records import CaseRecord, Report


def printable(text: str, keep: str = "") -> str:
    """Spells out the characters that a terminal or a renderer would act on."""
    return "".join(char if char.isprintable() or char in keep else ascii(char)[1:-1] for char in text)


def render(report: Report) -> str:
    facts = {
        "Command": _code(report.command),
        "Commit": _code(report.commit or "unknown"),
        "SoC": _code(report.soc),
        "Platform": f"{_code(report.platform)}: {report.ran_on}",
        "Host": _code(report.host),
        "Checker": "on" if report.check else "optional checks off",
        "Package": _code(report.package),
        "Package SHA-256": _code(report.package_sha256),
        "opkiln": _code(report.opkiln),
        "Started": report.started,
        "Seconds": f"{report.seconds:.1f}",
    }
    blocks = ["# Validation report", f"**{report.verdict}.**", _table(("", ""), facts.items())]
    for operators, cases in groupby(report.cases, lambda case: case.operators):
        blocks += [f"## {', '.join(map(_code, operators))}", *_sections(list(cases))]
    if report.not_validated:
        rows = (map(_code, row) for row in report.not_validated.items())
        blocks += ["## Not validated", _table(("Operator", "Reason"), rows)]
    blocks += ["## Log", _block("\n".join(report.log))]
    return "\n\n".join(blocks) + "\n"


def _sections(cases: list[CaseRecord]) -> Iterator[str]:
    several_files = len({case.input_file for case in cases}) > 1
    columns = ["File"] * several_files + ["Case", "Dtype", "Shape"]

    def identity(case: CaseRecord) -> list[str]:
        shape = None if case.shape is None else list(case.shape)
        return [_code(Path(case.input_file or "").name)] * several_files + [
            *map(_code, (case.title, case.dtype, shape))
        ]

    if ran := [case for case in cases if case.result != "ineligible"]:
        details = list(dict.fromkeys(name for case in ran for name in case.details))
        rows = ([*identity(case), *(_code(case.details.get(name)) for name in details), case.result] for case in ran)
        yield _table([*columns, *map(_code, details), "Result"], rows)
    if ineligible := [case for case in cases if case.result == "ineligible"]:
        yield "### Ineligible"
        yield _table([*columns, "Reason"], ([*identity(case), _code(case.message)] for case in ineligible))
    for case in ran:
        if case.message or case.log:
            yield f"### {_code(case.title)}: {case.result}"
            yield from map(_block, filter(None, (case.message, case.log)))


def _table(heading: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(value: object) -> str:
    if value is None or value == "":
        return ""
    text = f"{value:.6g}" if isinstance(value, float) else printable(str(value))
    # Renderers disagree on whether a bar after a backslash ends a cell.
    text = text.replace("\\|", "\\x5c|")
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _block(text: str) -> str:
    fence = _fence(text, 3)
    body = printable(text.rstrip(), keep="\n\t")
    return f"{fence}text\n{body}\n{fence}"
