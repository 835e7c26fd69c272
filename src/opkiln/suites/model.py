"""A suite is one GoogleTest program: an operator's infer-shape, tiling or kernel tests."""

import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from opkiln.building.instruments import NO_INSTRUMENTS, Instruments
from opkiln.building.steps import Step
from opkiln.building.toolchain import Side
from opkiln.discovery import OperatorFolder
from opkiln.errors import UsageError
from opkiln.testing.plan import Stage

Kind = Literal["infershape", "tiling", "kernel"]

# Where such programs expect to run, from the tree's root; and the way back, which is how they reach their data.
WORK_FOLDER = "build/tests/ut/op_{stage}"
TO_ROOT = "../../../../"


class Settings(NamedTuple):
    check: bool = True
    instruments: Instruments = NO_INSTRUMENTS
    coverage: bool = False
    valgrind: bool = False

    @property
    def suffix(self) -> str:
        return self.instruments.suffix + "-cov" * self.coverage

    def require_tools(self) -> None:
        if self.valgrind and self.instruments.asan:
            raise UsageError("--valgrind cannot run a program that --asan has built; choose one")
        if self.valgrind and not shutil.which("valgrind"):
            raise UsageError("--valgrind needs valgrind on PATH; install it, such as with `apt install valgrind`")
        if self.coverage and not find_spec("gcovr"):
            raise UsageError("--cov needs gcovr; install it with `pip install 'opkiln[coverage]'`")
        if self.instruments.gdb:
            from opkiln.running import require_gdb

            require_gdb()

    def folder(self, build_dir: Path) -> Path:
        """Instrumented objects are kept apart from the usual ones."""
        return build_dir / f"instrumented{self.suffix}" if self.suffix else build_dir


class Suite(NamedTuple):
    operator: OperatorFolder
    kind: Kind
    program: Path
    binary_folder: Path
    """CMake's, with what the test's CMake file has put where the program runs."""
    qualifier: str = ""
    """Tells an operator's kernel suites apart, if it has several."""

    def id_of(self, name: str) -> str:
        return f"{self.kind}::{self.qualifier}{name}"

    @property
    def stage(self) -> Stage:
        return "kernel" if self.kind == "kernel" else "host"


class SuitePlan(NamedTuple):
    suite: Suite
    side: Side
    link_arguments: Sequence[str]
    required: Sequence[Step]
    """The compilations that it cannot do without."""
    optional: Sequence[Step]
    """Those that it takes if they succeed. It may not need the tiling of a sibling, say."""
    preparations: Sequence[Step]
    """Steps whose outputs are not linked."""
    texts: dict[Path, bytes]
    """The user's files that go into the required steps."""
    on_demand: Sequence[Step] = ()
    """Optional compilations that are linked only if the tests lack something that they define."""
