"""Runs the two phases of a build. Host code comes first, because the OpDef says which kernels there are."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from opkiln.building.aclnn import AclnnPlanner
from opkiln.building.cpu_kernel import CpuKernelPlanner
from opkiln.building.diagnostics import condense, unsupported_feature
from opkiln.building.editor import EditorCommand, update_compile_commands
from opkiln.building.folder import BuildFolder, Failures, Progress, StepResult, job_count
from opkiln.building.host import HostPlanner
from opkiln.building.instruments import NO_INSTRUMENTS, Instruments
from opkiln.building.kernel import KernelPlanner, kernel_sources
from opkiln.building.plan import Plan, folder_name
from opkiln.building.program import Program, ProgramPlanner
from opkiln.building.steps import Step, require_plain_path
from opkiln.building.toolchain import Toolchain
from opkiln.codegen import digest
from opkiln.definition import BuiltOperator, read_definition
from opkiln.discovery import OperatorFolder, Tree, discover
from opkiln.errors import BuildError, UsageError
from opkiln.soc import Soc
from opkiln.wiring import Wirings


class Failure(NamedTuple):
    name: str
    folder: Path
    message: str


class BuildResult(NamedTuple):
    built: list[BuiltOperator]
    failures: list[Failure]
    ran: Sequence[StepResult] = ()
    """The steps that were out of date."""

    def require_success(self) -> list[BuiltOperator]:
        if self.failures:
            raise BuildError("\n".join(f"{name} did not build:\n{message}" for name, _, message in self.failures))
        return self.built


class Builder:
    """Builds for one SoC in a folder whose lock the caller holds."""

    def __init__(
        self,
        folder: BuildFolder,
        soc: Soc,
        *,
        jobs: int | None = None,
        verbose: bool = False,
        progress: Progress | None = None,
        kernel_options: Sequence[str] = (),
        instruments: Instruments = NO_INSTRUMENTS,
        toolchain: Toolchain | None = None,
    ) -> None:
        self.folder = folder
        self.soc = soc
        self.jobs = jobs
        self.verbose = verbose
        self.progress = progress
        self.instruments = instruments
        self.toolchain = toolchain or Toolchain(folder.path)
        self.kernel_options = kernel_options
        self._ran: list[StepResult] = []
        self._problems: dict[OperatorFolder, str] = {}

    def wirings(self, tree: Tree, operators: Sequence[OperatorFolder]) -> Wirings:
        """With those of `operators` read already, side by side."""
        wirings = Wirings(tree, self.soc, self.folder.path, self.kernel_options)
        wirings.read_ahead(operators, job_count(self.jobs))
        return wirings

    def build_operators(
        self, tree: Tree, operators: Sequence[OperatorFolder], *, kernels: bool, required: bool
    ) -> BuildResult:
        """An operator that does not support the SoC is an error if `required`, and is otherwise left out."""
        if kernels:
            self.soc.require_kernels()
        require_plain_path(tree.root)
        wirings = self.wirings(tree, operators)
        hosts = HostPlanner(self.toolchain, wirings, self.folder.path)
        planner = self._kernel_planner() if kernels else None
        self._ran, self._problems = [], {}

        # The kernel headers need no OpDef, so they fill a core that host code would leave idle.
        built = self._build_hosts(hosts, operators, [planner.side.precompile] if planner else [])
        for operator in [operator for operator, done in built.items() if not done.definition.combinations]:
            socs = ", ".join(built.pop(operator).definition.socs)
            if required:
                raise UsageError(
                    f"{operator.name} does not support {self.soc.name}; the OpDef in {operator.path} lists {socs}"
                )
        if not built and not self._problems:
            raise UsageError(f"no operator under {tree.root} supports {self.soc.name}")
        editor_commands = hosts.editor_commands()
        if planner:
            editor_commands += self._add_kernels(planner, wirings, built)
        update_compile_commands(self.folder.path, editor_commands)

        failures = [Failure(op.name, op.path, self._problems[op]) for op in operators if op in self._problems]
        return BuildResult([done for op, done in built.items() if op not in self._problems], failures, self._ran)

    def _build_hosts(
        self, hosts: HostPlanner, operators: Sequence[OperatorFolder], alongside: Sequence[Step]
    ) -> dict[OperatorFolder, BuiltOperator]:
        plans, sources = {}, {}
        for operator in operators:
            with self._noting_failure_of(operator):
                require_plain_path(operator.path)
                plans[operator], sources[operator] = hosts.plan(operator)
        preludes = [*alongside, *hosts.preludes(step for plan in plans.values() for step in plan.steps)]
        self._problems |= self._run("host", preludes, plans)

        readings = {
            operator: hosts.describe(operator, plan.library, self._out(operator) / "definition.json")
            for operator, plan in plans.items()
            if operator not in self._problems
        }
        results = self.folder.run_forked(list(readings.values()), self.jobs, self.progress)
        self._ran += results
        failed = Failures(results)
        built = {}
        for operator, step in readings.items():
            if own := failed.among([step]):
                self._problems[operator] = self.explain(own[0])
                continue
            built[operator] = BuiltOperator(
                read_definition(step.outputs[0]),
                operator.path,
                plans[operator].library,
                rules_file=operator.rules_file,
                host_sources=sources[operator],
            )
        return built

    def _add_kernels(
        self, planner: KernelPlanner, wirings: Wirings, built: dict[OperatorFolder, BuiltOperator]
    ) -> list[EditorCommand]:
        """Gives each of `built` its kernel, host kernel and aclnn libraries."""
        cpu_planner = CpuKernelPlanner(self.toolchain, self.soc, self.folder.path, self.instruments)
        aclnn_planner = AclnnPlanner(self.toolchain, self.folder.path)
        root, plans = wirings.tree.root, {}
        for operator, done in built.items():
            definition, out = done.definition, self._out(operator) / self.instruments.subfolder
            with self._noting_failure_of(operator):
                sources = kernel_sources(definition, wirings.of(operator), root)
                kernel = planner.plan_operator(definition, sources, root, out)
                levels = cpu_planner.plan(definition, operator.path, root, out)
                aclnn = [aclnn_planner.plan(definition, self._out(operator))] if definition.aclnn_function else []
                plans[operator] = kernel.along_with([*levels.values(), *aclnn])
                built[operator] = msgspec.structs.replace(
                    done,
                    kernel_library=kernel.library,
                    cpu_libraries={level: plan.library for level, plan in levels.items()},
                    kernel_sources=sources,
                    aclnn_library=aclnn[0].library if aclnn else None,
                )
        self._problems |= self._run("kernel", [planner.side.precompile], plans)
        return [command for plan in plans.values() for command in plan.editor_commands]

    @contextmanager
    def _noting_failure_of(self, operator: OperatorFolder) -> Iterator[None]:
        try:
            yield
        except BuildError as error:
            self._problems[operator] = str(error)

    def _kernel_planner(self) -> KernelPlanner:
        return KernelPlanner(self.toolchain, self.soc, self.folder.path, self.instruments)

    def build_kernels(self, source: Path, entries: Sequence[str]) -> Path:
        self.soc.require_kernels()
        if not source.is_file():
            raise UsageError(f"the kernel source {source} does not exist")
        source = source.resolve()
        require_plain_path(source)
        planner = self._kernel_planner()
        out = self.folder.path / self.soc.name / f"{source.stem}-{digest(source, tuple(entries))[:6]}"
        plan = planner.plan_source(source, entries, out)
        if problems := self._run("kernel", [planner.side.precompile], {source: plan}):
            raise BuildError(problems[source])
        return plan.library

    def build_program(self, program: Program) -> tuple[Path, Sequence[StepResult]]:
        """The executable, and the steps that were out of date."""
        self.soc.require_kernels()
        planner = ProgramPlanner(self.toolchain, self.soc, self.folder.path, self.instruments, program)
        plan = planner.plan()
        needs_prelude = any(planner.side.precompile.outputs[0] in step.inputs for step in plan.steps)
        self._ran = []
        if problems := self._run("program", [planner.side.precompile] * needs_prelude, {program.sources[0]: plan}):
            raise BuildError(f"{program.sources[0].name} did not build:\n{problems[program.sources[0]]}")
        return plan.library, self._ran

    def _out(self, operator: OperatorFolder) -> Path:
        return self.folder.path / self.soc.name / folder_name(operator)

    def _run(self, phase: str, shared: Sequence[Step], plans: dict[Any, Plan]) -> dict[Any, str]:
        """Returns a message for each plan that failed."""
        steps = [*shared, *(step for plan in plans.values() for step in plan.steps)]
        results = self.folder.run(phase, steps, self.jobs, self.progress) if plans else []
        self._ran += results
        failed = Failures(results)
        if common := failed.among(shared):
            raise BuildError(f"{common[0].step.purpose} failed:\n{self.explain(common[0])}")
        problems = {}
        for key, plan in plans.items():
            if own := failed.among(plan.steps):
                # Variants of a kernel usually fail alike.
                explanations = "\n".join(dict.fromkeys(map(self.explain, own)))
                problems[key] = (not self.verbose and unsupported_feature(plan.sources)) or explanations
        return problems

    def explain(self, result: StepResult) -> str:
        if self.verbose:
            return result.transcript()
        return (
            condense(result.output, [self.toolchain.sdk, self.folder.path])
            or f"{result.step.purpose} failed with no output"
        )


def build_operators(
    soc: Soc,
    names: Sequence[str] | None = None,
    *,
    ops_root: Path,
    build_dir: Path,
    kernels: bool = True,
    jobs: int | None = None,
) -> BuildResult:
    """Builds the named operators, or all that support the SoC. One that fails does not stop the others."""
    tree = discover(ops_root)
    operators = tree.select(names, soc.name)
    with BuildFolder(build_dir) as folder:
        return Builder(folder, soc, jobs=jobs).build_operators(
            tree, operators, kernels=kernels, required=names is not None
        )


def build_kernels(source: Path, entries: Sequence[str], soc: Soc, build_dir: Path) -> Path:
    """Builds a kernel library from one source with no host side. `entries` name its kernel functions."""
    with BuildFolder(build_dir) as folder:
        return Builder(folder, soc).build_kernels(source, entries)
