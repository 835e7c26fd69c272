"""One run of the main job: compile, test and package, or the stages of it that the flags select."""

import time
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path

import click

from opkiln.building import Builder, BuildFolder, BuildResult
from opkiln.building.folder import Progress
from opkiln.building.toolchain import Toolchain
from opkiln.cli import build_sh, summary
from opkiln.cli.progress import ProgressLine
from opkiln.cli.request import Request
from opkiln.cli.test_stage import TestStage
from opkiln.discovery import OperatorFolder, discover
from opkiln.errors import UsageError

_NO_WHEEL = ("wheel", "not written")


class Job:
    def __init__(self, request: Request) -> None:
        self._started = time.monotonic()
        self._request = request
        self._soc, self._stages = request.checked()
        self._tree = discover(request.ops_root, experimental=request.experimental)

    def run(self, edited: Collection[Path] | None = None) -> bool:
        """Says whether all held. With `edited`, it takes only the operators that those files bear on."""
        request = self._request
        if request.example:
            from opkiln.running.examples import run_examples

            with BuildFolder(request.build_dir) as folder:
                return run_examples(self._builder(folder), self._tree, request.example[0], request.check, click.echo)
        operators = self._tree.select(request.names, self._soc.name, suites=self._stages.tests)
        if (listing := request.changed_list) or edited:
            from opkiln.testing.changes import affected, read_listing

            files = read_listing(self._tree.root, listing) if listing else edited or ()
            if not (operators := affected(self._tree, operators, files)):
                click.echo("No operator is affected" + (f" by the files in {listing}" if listing else ""))
                return True
        if not operators:
            raise UsageError(f"no operator under {self._tree.root} supports {self._soc.name}")
        return self._run_stages(operators)

    def _run_stages(self, operators: Sequence[OperatorFolder]) -> bool:
        request, stages = self._request, self._stages
        suited = [operator for operator in operators if stages.tests and operator.has_suites]
        with ExitStack() as stack:
            # The lock is held to the end, so that the wheel holds the very libraries that were tested.
            folder = stack.enter_context(BuildFolder(request.build_dir))
            progress = stack.enter_context(ProgressLine())
            packing = testing = tests = None
            if stages.wheel:
                from opkiln.cli.wheel_stage import WheelStage

                packing = WheelStage(request, self._soc, progress)
            builder = self._builder(folder, progress.stage("Compiling"))
            if stages.tests:
                testing = TestStage(builder, self._tree, stages.test_stages, request.settings, progress, stack)

            build = self._compile(builder, testing, operators, suited)
            progress.print("\n".join(result.explanation() for result in build.ran if request.explain))
            progress.print(summary.build_messages(build, request.verbose))
            ok = not build.failures
            if testing and request.noexec:
                progress.print("\n".join(result.message for result in testing.unbuilt))
                ok = ok and not testing.unbuilt
            elif testing and (build.built or suited):
                tests = testing.run(build.built, request.gtest_filter)
                ok = ok and tests.ok

            rows = summary.operator_rows(stages, build, suited, tests, testing.unbuilt if testing else ())
            rows += testing.notes if testing else []
            if packing:
                rows += packing.run(builder, self._tree, build.built) if ok and build.built else [_NO_WHEEL]
        seconds = time.monotonic() - self._started
        click.echo(summary.text(self._soc, stages, build, rows, ok=ok, check=request.check, seconds=seconds))
        return ok

    def _compile(
        self,
        builder: Builder,
        testing: TestStage | None,
        operators: Sequence[OperatorFolder],
        suited: Sequence[OperatorFolder],
    ) -> BuildResult:
        request, stages = self._request, self._stages
        # GoogleTest programs hold their own copy of an operator, so for them alone its libraries are not built.
        only_suites = {operator for operator in suited if not operator.has_python_tests}
        compiled = [op for op in operators if op.types and (stages.wheel or op not in only_suites)]
        if testing and not request.noexec and not only_suites.issuperset(compiled):
            testing.start_python()
        suite_steps = testing.build_suites(suited) if testing else []
        if not compiled:
            return BuildResult([], [], suite_steps)
        build = builder.build_operators(self._tree, compiled, kernels=stages.kernels, required=bool(request.names))
        return build._replace(ran=[*suite_steps, *build.ran])

    def _builder(self, folder: BuildFolder, progress: Progress | None = None) -> Builder:
        request = self._request
        flags = build_sh.compiler_flags(request.level, request.build_type)
        return Builder(
            folder,
            self._soc,
            jobs=request.jobs,
            verbose=request.verbose,
            progress=progress,
            kernel_options=request.kernel_options,
            instruments=request.settings.instruments,
            toolchain=Toolchain(folder.path, flags, ccache=request.ccache),
        )
