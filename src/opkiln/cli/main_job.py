"""The options of the command without a subcommand, and what they start."""

from collections.abc import Callable
from typing import Any

import click

from opkiln.cli import build_sh, options
from opkiln.errors import UsageError

_OPTIONS = (
    options.optional_soc,
    options.ops,
    click.option("--ophost", is_flag=True, help="Compile host code only; with -u, run the host tests."),
    click.option("--opkernel", is_flag=True, help="Compile host code and kernels; with -u, run the kernel tests."),
    click.option("-u", "test", is_flag=True, help="Compile and run tests, and write no wheel."),
    click.option("--pkg", is_flag=True, help="Compile and write a wheel, and run no tests."),
    click.option(
        "--run_example",
        "example",
        type=(str, click.Choice(["eager"])),
        metavar="OP eager",
        help="Only build and run the operator's examples/test_aclnn_*.cpp.",
    ),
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
    click.option("--watch", is_flag=True, help="Run the tests, then again for the operators that each edit bears on."),
    options.explain,
    options.verbose,
    options.ops_root,
    options.build_dir,
    options.dist_dir,
    *build_sh.OPTIONS,
)


def with_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def start(*, watch: bool, genop: str | None, make_clean: bool, **given: Any) -> int:
    """Returns the exit status."""
    if genop is not None:
        from opkiln.cli.new import create_operators

        create_operators(genop, given["soc"], given["ops_root"])
        return 0
    from opkiln.cli.job import Job
    from opkiln.cli.request import Request

    request = Request(**given)
    if watch:
        from opkiln.cli.watch import repeat

        if request.pkg or request.gdb or make_clean or request.changed_list or request.example:
            raise UsageError(
                "--watch runs tests, so it does not go with --pkg, --gdb, --make_clean, -f or --run_example"
            )
        outputs = [request.build_dir, request.dist_dir]
        repeat(lambda edited: Job(request._replace(test=True)).run(edited), request.ops_root, outputs)
    if make_clean:
        build_sh.make_clean(request.build_dir, request.ops_root)
        return 0
    return 0 if Job(request).run() else 1
