"""Builds suites in two passes, since what is linked depends on what compiled."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from opkiln.building import Builder
from opkiln.building.diagnostics import unsupported_feature
from opkiln.building.editor import update_compile_commands
from opkiln.building.folder import Failures, StepResult
from opkiln.building.steps import Step, require_plain_path
from opkiln.discovery import OperatorFolder, Tree
from opkiln.errors import BuildError
from opkiln.suites.host_plan import host_suites
from opkiln.suites.kernel_plan import kernel_suites
from opkiln.suites.missing import install_hint, missing_names
from opkiln.suites.model import Settings, Suite, SuitePlan
from opkiln.suites.toolkit import Toolkit
from opkiln.testing.plan import Stage
from opkiln.testing.results import Status, TestResult


class SuiteBuild(NamedTuple):
    suites: list[Suite]
    unbuilt: list[TestResult]
    """One result for each suite that has no program."""
    ran: list[StepResult]


def build_suites(
    builder: Builder, tree: Tree, operators: Sequence[OperatorFolder], stages: Sequence[Stage], settings: Settings
) -> SuiteBuild:
    require_plain_path(tree.root)
    kit = Toolkit(builder.toolchain, builder.wirings(tree, operators), builder.folder.path, settings)
    plans: list[SuitePlan] = []
    unbuilt = []
    for operator in operators:
        require_plain_path(operator.path)
        for stage in stages:
            try:
                plans += (host_suites if stage == "host" else kernel_suites)(kit, kit.wirings.of(operator))
            except BuildError as error:
                unbuilt.append(TestResult(operator.name, stage, f"{stage}.build", stage, "failed", message=str(error)))

    update_compile_commands(builder.folder.path, [*kit.hosts.editor_commands(), *kit.editor_commands])

    def run(name: str, steps: Sequence[Step]) -> list[StepResult]:
        return builder.folder.run(name, steps, builder.jobs, builder.progress) if steps else []

    ran = run("suites", [step for plan in plans for step in _first_pass(plan)])
    failed = Failures(ran)
    links = {plan.suite: _link(kit, plan, failed) for plan in plans if not _blockers(plan, failed)}
    ran += run("suite-links", list(links.values()))
    failed = Failures(ran)

    suites = []
    for plan in plans:
        if not (blockers := _blockers(plan, failed)) and (link := failed.among([links[plan.suite]])):
            # Whatever the linker misses is likely in a source that did not compile.
            blockers = failed.among([*plan.on_demand, *plan.optional]) or link
        if blockers:
            unbuilt.append(_explain(builder, plan, blockers))
        else:
            suites.append(plan.suite)
    return SuiteBuild(suites, unbuilt, ran)


def _first_pass(plan: SuitePlan) -> list[Step]:
    return [*plan.preparations, *plan.required, *plan.on_demand, *plan.optional]


def _blockers(plan: SuitePlan, failed: Failures) -> list[StepResult]:
    return failed.among([*plan.preparations, *plan.required])


def _link(kit: Toolkit, plan: SuitePlan, failed: Failures) -> Step:
    def objects(steps: Sequence[Step]) -> list[Path]:
        return list(dict.fromkeys(step.outputs[0] for step in steps if not failed.among([step])))

    program, spare = plan.suite.program, objects(plan.on_demand)
    archive = program.with_suffix(".a")
    mocks = any(b"gmock/" in text for text in plan.texts.values())
    arguments: list[str | Path] = [*[archive] * len(spare[:1]), *plan.link_arguments, *kit.coverage_flags]
    arguments += ["-Wl,--wrap=system", *["-lgmock"] * mocks, "-lgtest", "-ldl"]
    if any(_can_do_without(plan.suite, result) for result in failed.among(plan.optional)):
        # Only the tests that call into such a source fail, at that call.
        arguments.append("-Wl,--unresolved-symbols=ignore-in-object-files,--export-dynamic,-z,lazy")
    linked = objects([*plan.required, *plan.optional])
    step = kit.toolchain.link_program(f"linking {program.name}", plan.side, linked, program, arguments)
    archiving: list[list[str | Path]] = [["rm", "-f", archive], ["ar", "rcs", archive, *spare]] if spare else []
    return step._replace(inputs=[*step.inputs, *spare], commands=[*archiving, *step.commands])


def _can_do_without(suite: Suite, failure: StepResult) -> bool:
    return "atvoss/" in failure.output or (suite.kind == "infershape" and "tiling" in failure.step.inputs[0].name)


def _explain(builder: Builder, plan: SuitePlan, blockers: Sequence[StepResult]) -> TestResult:
    output = "\n".join(result.output for result in blockers)
    if hint := install_hint(output):
        raise BuildError(hint)
    names = missing_names(output, plan.texts.values())
    message = "\n".join(dict.fromkeys(map(builder.explain, blockers)))
    if any("atvoss/" in name for name in names):
        names, message = ("ATVOSS",), (not builder.verbose and unsupported_feature(plan.texts)) or message
    suite = plan.suite
    status: Status = "unsupported" if names else "failed"
    return TestResult(
        suite.operator.name, suite.kind, f"{suite.kind}.build", suite.stage, status, message=message, missing=names
    )
