"""What the main job's options ask for, and which of them cannot go together."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from opkiln.building import Instruments
from opkiln.errors import UsageError
from opkiln.suites.model import Settings

if TYPE_CHECKING:
    from opkiln.soc import Soc
    from opkiln.testing.plan import Stage


class Stages(NamedTuple):
    kernels: bool
    host_tests: bool
    kernel_tests: bool
    wheel: bool

    @property
    def tests(self) -> bool:
        return self.host_tests or self.kernel_tests

    @property
    def test_stages(self) -> list[Stage]:
        wanted: dict[Stage, bool] = {"host": self.host_tests, "kernel": self.kernel_tests}
        return [stage for stage in wanted if wanted[stage]]


def select_stages(*, ophost: bool, opkernel: bool, test: bool, pkg: bool, instrumented: bool = False) -> Stages:
    if instrumented and pkg:
        raise UsageError("--asan, --gdb, --cov, --valgrind and --noexec are for tests, so they do not go with --pkg")
    test |= instrumented
    if not (ophost or opkernel or test or pkg):
        test = pkg = True
    if pkg and ophost:
        raise UsageError("--pkg cannot be used with --ophost: a wheel holds kernels too")
    host_tests = test and (ophost or not opkernel)
    kernels = opkernel or not ophost
    return Stages(kernels, host_tests, kernel_tests=test and kernels, wheel=pkg)


class Request(NamedTuple):
    """The options, by the names that main_job.py gives them."""

    soc: Soc | None
    names: list[str] | None
    ophost: bool
    opkernel: bool
    test: bool
    pkg: bool
    example: tuple[str, str] | None
    gtest_filter: str | None
    vendor_name: str
    target: str | None
    kernel_options: list[str]
    experimental: bool
    changed_list: Path | None
    noexec: bool
    coverage: bool
    valgrind: bool
    level: str | None
    build_type: str
    ccache: bool
    check: bool
    asan: bool
    gdb: bool
    jobs: int | None
    explain: bool
    verbose: bool
    ops_root: Path
    build_dir: Path
    dist_dir: Path

    @property
    def settings(self) -> Settings:
        return Settings(self.check, Instruments(self.asan, self.gdb), self.coverage, self.valgrind)

    def checked(self) -> tuple[Soc, Stages]:
        instrumented = bool(self.settings.suffix) or self.valgrind or self.noexec
        stages = select_stages(
            ophost=self.ophost, opkernel=self.opkernel, test=self.test, pkg=self.pkg, instrumented=instrumented
        )
        self.settings.require_tools()
        if self.gdb and not stages.kernel_tests:
            raise UsageError("--gdb stops at a finding in a kernel test, and --ophost runs none")
        if self.soc is None:
            raise UsageError("--soc is required, such as --soc ascend950; `opkiln soc` lists the names")
        if self.gtest_filter is not None and not stages.tests:
            raise UsageError("--gtest_filter selects tests, and these flags run none; add -u")
        if stages.kernels:
            self.soc.require_kernels()
        if self.target == "npu" and not stages.wheel:
            raise UsageError("--target npu adds device binaries to the wheel, and these flags write none; add --pkg")
        if self.example and self._makes_a_choice():
            raise UsageError("--run_example runs on the simulator, and takes no other choice of operators or stages")
        return self.soc, stages

    def _makes_a_choice(self) -> bool:
        stages = (self.ophost, self.opkernel, self.test, self.pkg, self.noexec, self.coverage, self.valgrind)
        return any((*stages, self.names, self.gtest_filter is not None, self.changed_list, self.target == "npu"))
