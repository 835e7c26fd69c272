"""The main job: compile, test and package, or the stages of it that the flags select."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from opkiln.cli import options
from opkiln.cli.progress import ProgressLine
from opkiln.errors import UsageError

if TYPE_CHECKING:
    from opkiln.soc import Soc

_OPTIONS = (
    options.optional_soc,
    options.ops,
    click.option("--experimental", is_flag=True, help="Take the operators from the tree's experimental/ folder."),
    click.option("--ophost", is_flag=True, help="Compile host code only; with -u, run the host tests."),
    click.option("--opkernel", is_flag=True, help="Compile host code and kernels; with -u, run the kernel tests."),
    click.option("-u", "test", is_flag=True, help="Compile and run tests, and write no wheel."),
    click.option("--pkg", is_flag=True, help="Compile and write a wheel, and run no tests."),
    click.option("--gtest_filter", metavar="PATTERNS", help="Tests to run, as GoogleTest selects Suite.case."),
    click.option("--vendor_name", metavar="NAME", default="custom", show_default=True, help="Names the wheel."),
    click.option(
        "--target",
        type=click.Choice(["sim", "npu"]),
        help="npu adds device binaries and an installer, and needs CANN.  [default: npu if CANN is found]",
    ),
    options.bisheng_flags,
    options.check,
    options.strict,
    options.asan,
    options.gdb,
    options.jobs,
    options.verbose,
    options.ops_root,
    options.build_dir,
    options.dist_dir,
)


def with_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


class Stages(NamedTuple):
    kernels: bool
    host_tests: bool
    kernel_tests: bool
    wheel: bool

    @property
    def tests(self) -> bool:
        return self.host_tests or self.kernel_tests


def select_stages(*, ophost: bool, opkernel: bool, test: bool, pkg: bool, instrumented: bool = False) -> Stages:
    if instrumented and (pkg or (ophost and not opkernel)):
        raise UsageError("--asan and --gdb are for kernel tests, so they go with neither --pkg nor --ophost alone")
    test |= instrumented
    if not (ophost or opkernel or test or pkg):
        test = pkg = True
    if pkg and ophost:
        raise UsageError("--pkg cannot be used with --ophost: a wheel holds kernels too")
    host_tests = test and (ophost or not opkernel)
    kernels = opkernel or not ophost
    return Stages(kernels, host_tests, kernel_tests=test and kernels, wheel=pkg)


def run(
    *,
    soc: "Soc | None",
    names: list[str] | None,
    gtest_filter: str | None,
    vendor_name: str,
    target: str | None,
    kernel_options: list[str],
    experimental: bool,
    check: bool,
    asan: bool,
    gdb: bool,
    jobs: int | None,
    verbose: bool,
    ops_root: Path,
    build_dir: Path,
    dist_dir: Path,
    **stage_flags: bool,
) -> int:
    """Returns the exit status."""
    from opkiln.building import Builder, BuildFolder, Instruments
    from opkiln.cli import summary
    from opkiln.discovery import discover

    started = time.monotonic()
    instruments = Instruments(asan, gdb)
    stages = select_stages(**stage_flags, instrumented=asan or gdb)
    if gdb:
        from opkiln.running import require_gdb

        require_gdb()
    if soc is None:
        raise UsageError("--soc is required, such as --soc ascend950; `opkiln soc` lists the names")
    if gtest_filter is not None and not stages.tests:
        raise UsageError("--gtest_filter selects tests, and these flags run none; add -u")
    if stages.kernels:
        soc.require_kernels()
    if target == "npu" and not stages.wheel:
        raise UsageError("--target npu adds device binaries to the wheel, and these flags write none; add --pkg")
    tree = discover(ops_root, experimental=experimental)
    operators = tree.select(names, soc.name)
    tests = None
    products: list[tuple[str, str]] = []

    with ExitStack() as stack:
        # The lock is held to the end, so that the wheel holds the very libraries that were tested.
        folder = stack.enter_context(BuildFolder(build_dir))
        progress = stack.enter_context(ProgressLine())
        if stages.wheel:
            from opkiln import device, packaging

            cann, why_not = device.choose_cann(target)
            packaging.remove_wheels(soc, vendor_name, dist_dir)
        compiling = progress.stage("Compiling")
        builder = Builder(folder, soc, jobs=jobs, verbose=verbose, progress=compiling, kernel_options=kernel_options, instruments=instruments)
        if stages.tests:
            from opkiln.testing import TestRunner

            runner = stack.enter_context(TestRunner(folder.path, instruments.environment(builder.toolchain)))

        build = builder.build_operators(tree, operators, kernels=stages.kernels, required=names is not None)
        progress.print(summary.build_messages(build, verbose))

        if stages.tests and build.built:
            show = progress.stage("Testing")
            tests = runner.run(
                build.built,
                soc,
                host=stages.host_tests,
                kernel=stages.kernel_tests,
                gtest_filter=gtest_filter,
                jobs=jobs,
                check=check,
                on_progress=lambda done, total, result: show(done, total, result.name),
            )
            progress.print("" if tests.ok else tests.problems_text())
            if gdb:
                runner.debug_first_finding(tests)

        ok = not build.failures and (tests is None or tests.ok)
        if stages.wheel and ok:
            binaries = None
            if cann:
                progress.print(device.clash_warnings(cann, soc, build.built))
                progress.stage("Building for the device")
                binaries = device.build(cann, folder, tree, build.built, soc, vendor_name, jobs)
            wheel = packaging.write_wheel(build.built, soc, vendor_name, dist_dir, tree.root, binaries)
            products = summary.products(wheel, binaries, packaging.installer_path(soc, vendor_name, dist_dir), why_not)

    click.echo(
        summary.text(soc, stages, build, tests, products, ok=ok, check=check, seconds=time.monotonic() - started)
    )
    return 0 if ok else 1
