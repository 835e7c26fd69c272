"""Plans an operator's host kernel: one library per SIMD level, so that no code of one level can reach another."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from opkiln.building.includes import read_with_includes
from opkiln.building.instruments import Instruments
from opkiln.building.plan import Plan, search_flags, search_path
from opkiln.building.steps import files_version, generator_version
from opkiln.building.toolchain import Side, Toolchain
from opkiln.codegen import digest, generate, render
from opkiln.definition import Definition
from opkiln.dtypes import BY_NAME, DTYPES
from opkiln.errors import BuildError
from opkiln.layouts import kernel_tiling_header
from opkiln.soc import Soc

FOLDER = "op_kernel_cpu"

_FLAGS = ("-O2", "-g1", "-ffp-contract=off", "-fno-strict-aliasing", "-Wno-psabi")
_PRELUDE = ("opkiln/cpu_entry.h",)


def simd_flags(sdk: Path) -> dict[str, list[str]]:
    """The compiler flags of each level that the SDK's target has, the lowest first."""
    rows = map(str.split, (sdk / "op_kernel" / "simd_levels.txt").read_text().splitlines())
    return {level: flags for level, *flags in rows}


class CpuKernelPlanner:
    def __init__(self, toolchain: Toolchain, soc: Soc, build_dir: Path, instruments: Instruments) -> None:
        self.toolchain = toolchain
        self.soc = soc
        self.instruments = instruments
        self.generator = generator_version("codegen", "layouts", "dtypes.py")
        self.shared = build_dir / f"cpu{instruments.suffix}"

    @cached_property
    def sides(self) -> dict[str, Side]:
        sides = {}
        for level, flags in simd_flags(self.toolchain.sdk).items():
            flags = [*_FLAGS, *flags, *self.instruments.compile_flags]
            side = self.toolchain.side("op_kernel", "opkiln_cpu", flags, _PRELUDE, self.shared)
            # Precompiling the prelude for each level would take longer than it saves. No tiling code is linked.
            sides[level] = side._replace(precompile=side.precompile._replace(outputs=[]), libraries=side.libraries[:1])
        return sides

    def plan(self, definition: Definition, folder: Path, root: Path, out: Path) -> dict[str, Plan]:
        """By level. It is empty if the operator has no host kernel."""
        if not (folder / FOLDER).is_dir():
            return {}
        source = folder / FOLDER / f"{definition.kernel_file}.cpp"
        if not source.is_file():
            raise BuildError(f"the host kernel of {definition.type} belongs in {source}, which does not exist")
        search = search_path(folder, FOLDER, root)
        texts = read_with_includes([source], search)
        # The kernel learns its SoC at run time, so it is compiled once for all that have the same tiling data.
        origin = (definition.layouts, definition.type, definition.kernel_function, source)
        objects = self.shared / f"{definition.name}-{digest(*origin)[:6]}"
        header, entry, table = objects / "opkiln_definitions.h", objects / "entry.cpp", out / "cpu_table.cpp"
        generate(header, (self.generator, origin), lambda: _header(definition))
        values = {"files": [header, source], "function": definition.kernel_function}
        generate(entry, (self.generator, origin), lambda: render("cpu_kernel.cpp.j2", **values))
        rows = _combinations(definition)
        table_origin = (self.generator, rows, self.soc.arch)
        generate(table, table_origin, lambda: render("cpu_table.cpp.j2", rows=rows, soc=self.soc))

        lowest = next(iter(self.sides.values()))
        purpose = f"compiling the host kernel table of {definition.name}"
        table_step = self.toolchain.compile(purpose, lowest, table, table.with_suffix(".o"), [], [], "")
        flags = search_flags(search, root)
        editor_flags = [*flags, "-include", str(header)]
        link_flags = self.instruments.link_flags(self.toolchain)
        plans = {}
        for level, side in self.sides.items():
            purpose = f"compiling {FOLDER}/{source.name} for {level}"
            target = objects / f"{level}.o"
            step = self.toolchain.compile(purpose, side, entry, target, flags, [header], files_version(texts))
            library = out / f"{definition.name}_cpu_{level}.so"
            linked = [target, *table_step.outputs]
            link = self.toolchain.link(f"linking {library.name}", side, linked, library, "opkiln_kernels", link_flags)
            steps = [step, link, table_step] if side is lowest else [step, link]
            plans[level] = Plan(library, steps, texts, self.toolchain.editor_commands(side, texts, editor_flags))
        return plans


def _header(definition: Definition) -> str:
    constants = {dtype.enumerator: dtype.value for dtype in DTYPES}
    tiling = kernel_tiling_header(definition.layouts, definition.type)
    return render("kernel_definitions.h.j2", constants=constants, tiling=tiling)


def _combinations(definition: Definition) -> Sequence[tuple[str, dict[str, int]]]:
    """The label of each dtype combination, and its dtypes by parameter."""
    return [
        (definition.label(index), {name: BY_NAME[dtype].value for name, dtype in definition.dtypes(index).items()})
        for index in range(definition.combinations)
    ]
