"""Plans a program: kernels and host code in one executable, on the simulator's ACL."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from opkiln.building.aclnn import include_folder
from opkiln.building.call_outs import call_out_flags
from opkiln.building.cores import BlockCores, likely_cores, one_build_flags
from opkiln.building.front_ends import front_end_flags
from opkiln.building.includes import read_with_includes
from opkiln.building.instruments import Instruments
from opkiln.building.kernel import kernel_flags
from opkiln.building.plain_copies import write_plain_copies
from opkiln.building.plan import Plan
from opkiln.building.steps import files_version, generator_version, require_plain_path
from opkiln.building.toolchain import Side, Toolchain
from opkiln.codegen import digest, generate, render
from opkiln.definition import BuiltOperator
from opkiln.soc import Soc

# The C++ library comes first, since the kernel API replaces printf and assert.
_PRECOMPILED = ("algorithm", "cmath", "fstream", "iostream", "string", "vector", "acl/acl.h", "tikicpulib.h")
_KERNEL_CODE = re.compile(rb'<<<|\b(?:__global__|__aicore__|kernel_operator|tikicpulib)\b|[<"]pto/')
# Programs that call PTO kernels as functions have an ACL of their own, and expect these to come with it.
_DIRECT_PRECOMPILED = (
    "algorithm",
    "array",
    "cmath",
    "fstream",
    "iomanip",
    "iostream",
    "thread",
    "vector",
    "pto/pto-inst.hpp",
)
_DIRECT_FLAG = re.compile(r"-D__CPU_SIM(?:=.*)?")
_PTO_MODES = ("-D__PTO_AUTO__", "-DOPKILN_PTO_ANY_SIZE")
_GTEST = re.compile(rb'include *[<"]gtest/gtest.h')


class Program(NamedTuple):
    """What to build. Paths are absolute."""

    sources: Sequence[Path]
    include_folders: Sequence[Path] = ()
    flags: Sequence[str] = ()
    """For the compiler, such as -D."""
    link_arguments: Sequence[str | Path] = ()
    optimisation: str | None = None
    """The level of -O."""
    check: bool = True
    auto_sync: bool = True
    freed_ub_bytes: int = 0
    time_limit: float = 60.0
    zero_shared_memory: bool = False
    operators: Sequence[BuiltOperator] = ()
    """Those that it can call through aclnn."""
    profiled: bool = False


class ProgramPlanner:
    def __init__(
        self, toolchain: Toolchain, soc: Soc, build_dir: Path, instruments: Instruments, program: Program
    ) -> None:
        self.toolchain = toolchain
        self.soc = soc
        self.instruments = instruments
        self.program = program
        self.texts = read_with_includes(program.sources, program.include_folders)
        self.has_gtest = any(map(_GTEST.search, self.texts.values()))
        flags = [f"-O{program.optimisation}"] if program.optimisation else []
        headers: Sequence[str] = _PRECOMPILED
        if direct := list(filter(_DIRECT_FLAG.fullmatch, program.flags)):
            flags += [*direct, *(flag for flag in program.flags if flag in _PTO_MODES)]
            headers = ["gtest/gtest.h"] * self.has_gtest + list(_DIRECT_PRECOMPILED)
        variant = f"-{digest(*flags, *headers)[:6]}" if direct else "".join(flags)
        self.folder = build_dir / soc.name / f"programs{instruments.suffix}{variant}"
        self.side = program_side(toolchain, [*kernel_flags(toolchain, soc, instruments), *flags], headers, self.folder)

    def plan(self) -> Plan:
        program, texts = self.program, self.texts
        for path in (*program.sources, *program.include_folders):
            require_plain_path(path)
        name = program.sources[0].stem
        out = self.folder / f"{name}-{digest(*program.sources, *program.include_folders, *program.flags)[:6]}"
        copies = write_plain_copies(texts, program.include_folders, out / "sources", program.sources)
        flags = ["-DASCENDC_CPU_DEBUG=1", *(f"-I{folder}" for folder in program.include_folders), *program.flags]
        aclnn = [operator.aclnn_library for operator in program.operators if operator.aclnn_library]
        flags += [f"-I{include_folder(library)}" for library in aclnn]
        core_flags = one_build_flags(texts.values())
        steps = []
        for source in program.sources:
            reached = read_with_includes([source], program.include_folders)
            front_ends = front_end_flags(reached.values())
            has_kernels = source.suffix == ".asc" or any(map(_KERNEL_CODE.search, reached.values()))
            steps.append(
                self.toolchain.compile(
                    f"compiling {source.name}",
                    self.side,
                    copies.get(source.resolve(), source),
                    out / f"{source.stem}-{digest(source)[:4]}.o",
                    [
                        *(front_ends + core_flags if has_kernels else ()),
                        *call_out_flags(
                            front_ends,
                            reached.values(),
                            self.toolchain,
                            self.side,
                            watched=program.check or program.profiled,
                        ),
                        *flags,
                        "-iquote",
                        str(source.parent),
                    ],
                    [],
                    files_version(reached),
                    prelude=has_kernels,
                )
            )
        start = write_start(out / "start.cpp", program, self.soc, self.instruments, likely_cores(texts.values()))
        purpose = f"compiling the start of {name}"
        steps.append(self.toolchain.compile(purpose, self.side, start, out / "start.o", [], [], "", prelude=False))
        objects = [step.outputs[0] for step in steps]
        target = out / "bin" / name
        arguments = [*program.link_arguments, *aclnn, "-Wl,--wrap=main", *self.instruments.link_flags(self.toolchain)]
        arguments += ["-lgtest_main", "-lgtest"] * self.has_gtest
        steps.append(self.toolchain.link_program(f"linking {name}", self.side, objects, target, arguments))
        return Plan(target, steps, texts)


def program_side(toolchain: Toolchain, flags: Sequence[str], headers: Sequence[str], folder: Path) -> Side:
    side = toolchain.side("op_kernel", "opkiln_kernel", flags, headers, folder, also=("acl", "op_host"))
    before = [toolchain.sdk / "lib" / f"libopkiln_{name}.a" for name in ("program", "host")]
    return side._replace(libraries=[*before, *side.libraries, toolchain.acl_library])


def write_start(path: Path, program: Program, soc: Soc, instruments: Instruments, cores: BlockCores) -> Path:
    values = {
        "soc": msgspec.structs.asdict(soc),
        "check": program.check,
        "auto_sync": program.auto_sync,
        "freed_ub_bytes": program.freed_ub_bytes,
        "zero_shared_memory": program.zero_shared_memory,
        "block_cores": tuple(cores),
        "time_limit": program.time_limit,
        "operators": [(op.definition.type, str(op.host_library), str(op.kernel_library)) for op in program.operators],
        "asan_options": instruments.asan_options,
    }
    generate(path, (generator_version("codegen"), values), lambda: render("program.cpp.j2", **values))
    return path
