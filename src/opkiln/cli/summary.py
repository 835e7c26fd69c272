"""What the main job prints."""

from collections import defaultdict
from collections.abc import Sequence

import click

from opkiln.building import BuildResult
from opkiln.cli.request import Stages
from opkiln.discovery import OperatorFolder
from opkiln.soc import Soc
from opkiln.testing.results import TestResult, TestSummary, counts_text


def build_messages(build: BuildResult, verbose: bool) -> str:
    """Warnings, then errors. With `verbose`, every command that succeeded comes first, with its output."""
    succeeded = [result for result in build.ran if not result.failed]
    parts = [result.transcript() if verbose else result.output for result in succeeded]
    parts += [failure.message for failure in build.failures]
    return "\n".join(dict.fromkeys(filter(None, parts)))


def operator_rows(
    stages: Stages,
    build: BuildResult,
    suited: Sequence[OperatorFolder],
    tests: TestSummary | None,
    unbuilt: Sequence[TestResult],
) -> list[tuple[str, str]]:
    """`suited` are the operators that have GoogleTest suites, and `unbuilt` those suites that have no program."""
    compiled = "compiled" if stages.kernels else "host code compiled"
    outcomes = {operator.definition.name: [compiled] for operator in build.built}
    outcomes |= {failure.name: ["did not compile"] for failure in build.failures}
    tested = {*(operator.definition.name for operator in build.built), *(operator.name for operator in suited)}
    for operator in suited:
        parts = outcomes.setdefault(operator.name, [])
        if tests is None:
            broken = any(result.operator == operator.name for result in unbuilt)
            parts.append("tests did not compile" if broken else "tests compiled, and not run")
    results = defaultdict(list)
    for result in tests.results if tests else ():
        results[result.operator, result.stage].append(result)
    for name in tested if tests else ():
        outcomes[name] += [f"{stage} tests: {counts_text(results[name, stage])}" for stage in stages.test_stages]
    rows = [(name, "; ".join(parts)) for name, parts in outcomes.items()]
    if missing := tests and tests.missing_text():
        rows.append(("lacking", missing))
    return rows


def text(
    soc: Soc,
    stages: Stages,
    build: BuildResult,
    rows: list[tuple[str, str]],
    *,
    ok: bool,
    check: bool,
    seconds: float,
) -> str:
    width = max(len(label) for label, _ in rows)

    heading = f"{soc.name} ({soc.part})"
    if stages.kernel_tests:
        heading += ", on the CPU simulator" + ("" if check else " with optional checks off")
    verdict = click.style("OK", fg="green", bold=True) if ok else click.style("FAILED", fg="red", bold=True)
    steps = f"{len(build.ran)} build step{'s' * (len(build.ran) != 1)}" if build.ran else "nothing to compile"
    lines = [heading, *(f"  {label:{width}}  {value}" for label, value in rows)]
    return "\n".join([*lines, f"{verdict} in {seconds:.1f} s ({steps})"])
