"""Plans a kernel library: one object per set of dtype macros that the kernel can tell apart."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from opkiln.building.call_outs import call_out_flags
from opkiln.building.cores import cube_macros, likely_cores, needs_cube_build
from opkiln.building.entry_sites import entry_sites
from opkiln.building.front_ends import front_end_flags
from opkiln.building.includes import read_with_includes
from opkiln.building.instruments import Instruments
from opkiln.building.key_builds import KEY_MACRO, asks_for_key, keys_tested, refuse_key_conditions
from opkiln.building.plain_copies import write_plain_copies
from opkiln.building.plan import Plan, search_flags, search_path, without_search
from opkiln.building.steps import files_version, generator_version
from opkiln.building.template_keys import TemplateKeys, read_template_keys
from opkiln.building.toolchain import Toolchain
from opkiln.codegen import generate, render, write_if_changed
from opkiln.definition import Definition, Sources
from opkiln.dtypes import BY_NAME, DTYPES
from opkiln.errors import BuildError
from opkiln.layouts import kernel_tiling_header
from opkiln.sdk import format_names
from opkiln.soc import Soc
from opkiln.wiring import Wiring, freed_ub_bytes, has_auto_sync, preprocessor_flags

# Findings and crashes need only lines, and following variables through optimised code is slow.
_FLAGS = ("-O1", "-g1", "-ffp-contract=off", "-fno-strict-aliasing", "-fwrapv")
_PRECOMPILED = ("kernel_operator.h", "opkiln/entry.h")

_DTYPE_MACRO = re.compile(rb"\b(?:ORIG_DTYPE|DTYPE|DT|FORMAT)_\w+")
# With a pasted macro name or a computed #include, the text does not show which macros are used.
_HIDDEN_USE = re.compile(rb"(?:DTYPE|FORMAT)_?\w*\s*##|#[ \t]*include[ \t]+\w")
# A kernel's file often ends in a host function that launches it, which CPU builds are to leave out.
_HIDES_LAUNCH = re.compile(rb"#[ \t]*ifndef[ \t]+(ASCENDC_CPU_DEBUG|__CCE_KT_TEST__)\b[^#]*<<<")

Macros = tuple[tuple[str, str], ...]


class Entry(NamedTuple):
    """A row of the library's table."""

    name: str
    function: str
    macros: Macros = ()
    keys: tuple[int, ...] = ()
    """The tiling keys, if each has a build of its own."""

    def builds(self) -> list[Macros]:
        return [(*self.macros, (KEY_MACRO, f"{key}UL")) for key in self.keys] or [self.macros]


def kernel_flags(toolchain: Toolchain, soc: Soc, instruments: Instruments) -> list[str]:
    flags = [*_FLAGS, *instruments.compile_flags, *(f"-D{name}={value}" for name, value in soc.macros.items())]
    # An unset local variable is never zero by luck.
    return [*flags, "-ftrivial-auto-var-init=pattern"] if toolchain.fills_locals else flags


class KernelPlanner:
    def __init__(self, toolchain: Toolchain, soc: Soc, build_dir: Path, instruments: Instruments) -> None:
        self.toolchain = toolchain
        self.soc = soc
        self.generator = generator_version("codegen", "layouts")
        folder = build_dir / soc.name / instruments.subfolder
        self.side = toolchain.side(
            "op_kernel", "opkiln_kernel", kernel_flags(toolchain, soc, instruments), _PRECOMPILED, folder
        )
        self.link_flags = instruments.link_flags(toolchain)

    def plan_operator(self, definition: Definition, sources: Sources, root: Path, out: Path) -> Plan:
        (source,), search = sources.files, sources.search
        texts = read_with_includes([source], search)
        code = b"\n".join(texts.values())
        used = None if _HIDDEN_USE.search(code) else {name.decode() for name in _DTYPE_MACRO.findall(code)}
        keys = read_template_keys(definition, list(texts.values()))
        entries = [_entry(definition, combination, used, keys) for combination in range(definition.combinations)]
        header = out / "opkiln_definitions.h"
        constants = named_constants(self.toolchain, used) | {"OPKILN_AUTO_SYNC": int(has_auto_sync(sources.options))}
        constants["OPKILN_FREED_UB_BYTES"] = freed_ub_bytes(sources.options, self.soc)
        constants["OPKILN_CUBE_CORES"], constants["OPKILN_VECTOR_CORES"] = likely_cores(texts.values())
        constants |= {name.decode(): 1 for name in _HIDES_LAUNCH.findall(code)}

        def header_text() -> str:
            tiling = kernel_tiling_header(definition.layouts, definition.type)
            return render("kernel_definitions.h.j2", constants=constants, tiling=tiling)

        generate(header, (self.generator, constants, definition.layouts, definition.type), header_text)
        flags = [*preprocessor_flags(sources.options), *search_flags(search, root), f"-fmacro-prefix-map={out}/="]
        if keys:
            refuse_key_conditions(texts)
        elif asks_for_key(texts.values()):
            command = [*self.toolchain.compiler, *flags, *self.side.flags, "-include", str(header)]
            plain = write_plain_copies(texts, search, out / "sources").get(source.resolve(), source)
            for index, entry in enumerate(entries):
                macros = [f"-D{name}={value}" for name, value in entry.macros]
                tested = keys_tested(source, plain, command + macros, files_version(texts), out)
                entries[index] = entry._replace(keys=tested)
        return self._plan(definition.name, source, texts, entries, [header], flags, out, keys, search, root)

    def plan_source(self, source: Path, functions: Sequence[str], out: Path) -> Plan:
        entries = [Entry(function, function) for function in functions]
        return self._plan(source.stem, source, read_with_includes([source], []), entries, [], [], out)

    def _generate(self, path: Path, **values: object) -> None:
        generate(path, (self.generator, values), lambda: render("kernel.cpp.j2", **values))

    def _plan(
        self,
        name: str,
        source: Path,
        texts: dict[Path, bytes],
        entries: Sequence[Entry],
        headers: Sequence[Path],
        flags: Sequence[str],
        out: Path,
        keys: TemplateKeys | None = None,
        search: Sequence[Path] = (),
        root: Path | None = None,
    ) -> Plan:
        symbols: dict[tuple[Macros, str], str] = {}
        for entry in entries:
            for macros in entry.builds():
                symbols.setdefault((macros, entry.function), f"OpkilnEntry{len(symbols)}")
        table = [
            (entry.name, entry.keys, [symbols[macros, entry.function] for macros in entry.builds()])
            for entry in entries
        ]
        variants = list(dict.fromkeys(macros for macros, _ in symbols))
        version = files_version(texts)
        front_ends = front_end_flags(texts.values())
        flags = [*front_ends, *flags]
        call_outs = call_out_flags(front_ends, texts.values(), self.toolchain, self.side)
        plain_source = write_plain_copies(texts, search, out / "sources").get(source.resolve(), source)
        steps = []
        sides = ("vector", "cube") if needs_cube_build(texts.values()) else ("",)
        builds = list(itertools.product(variants, sides))
        for index, (macros, side) in enumerate(builds):
            suffix = "OnCube" if side == "cube" else ""
            functions = {symbol + suffix: function for (owner, function), symbol in symbols.items() if owner == macros}
            variant = out / f"variant{index}.cpp"
            # Apart from the variant, so that an edit which moves a line does not cost the import of jinja2.
            sites = out / f"variant{index}_sites.h"
            write_if_changed(sites, entry_sites(functions, source, texts, root))
            # One variant needs no second object for the table, which saves starting the compiler again.
            own_table = table if len(builds) == 1 else []
            self._generate(
                variant,
                macros=macros,
                source=source,
                files=[sites, *headers, plain_source],
                entries=functions,
                table=own_table,
                keys=keys,
                side=side,
                core_macros=cube_macros(self.soc) if side == "cube" else {},
            )
            label = " for " + next(entry.name for entry in entries if macros in entry.builds()) if macros else ""
            label += "".join(f", key {value[:-2]}" for macro, value in macros if macro == KEY_MACRO)
            label += f" for {side} cores" if side else ""
            target = variant.with_suffix(".o")
            step = self.toolchain.compile(
                f"compiling {source.name}{label}", self.side, variant, target, [*call_outs, *flags], headers, version
            )
            if len(builds) > 1:
                # Variants define the same inline functions with different bodies, and the linker must not merge them.
                keep = [f"--keep-global-symbol={symbol}" for symbol in functions]
                step = step._replace(commands=[*step.commands, ["objcopy", "--remove-section=.group", *keep, target]])
            steps.append(step)
        if len(builds) > 1:
            self._generate(
                out / "table.cpp", macros=(), files=[], entries={}, table=table, keys=None, side="", core_macros={}
            )
            purpose = f"compiling the kernel table of {name}"
            steps.append(self.toolchain.compile(purpose, self.side, out / "table.cpp", out / "table.o", [], [], ""))

        library = out / f"{name}_kernel.so"
        objects = [step.outputs[0] for step in steps]
        steps.append(
            self.toolchain.link(
                f"linking {library.name}", self.side, objects, library, "opkiln_kernels", self.link_flags
            )
        )
        editor_flags = ["-include", _PRECOMPILED[0], *flags, *(f"-D{macro}={value}" for macro, value in variants[0])]
        editor_flags += [flag for header in headers for flag in ("-include", str(header))]
        return Plan(library, steps, texts, self.toolchain.editor_commands(self.side, texts, editor_flags))


def named_constants(toolchain: Toolchain, used: set[str] | None) -> dict[str, int]:
    """The values of ge::DataType and ge::Format that a kernel names. They are macros, for use in #if."""
    constants = {f"FORMAT_{name}": value for value, name in enumerate(format_names(toolchain.sdk))}
    constants |= {dtype.enumerator: dtype.value for dtype in DTYPES}
    return {name: value for name, value in constants.items() if used is None or name in used}


def kernel_sources(definition: Definition, wiring: Wiring, root: Path) -> Sources:
    source = wiring.kernel_source(definition.kernel_file)
    if not source.is_file():
        raise BuildError(f"the kernel of {definition.type} belongs in {source}, which does not exist")
    options = wiring.kernel_options
    search = search_path(wiring.operator.path, "op_kernel", root, options)
    return Sources((source,), tuple(search), without_search(options))


def _entry(definition: Definition, combination: int, used: set[str] | None, keys: TemplateKeys | None) -> Entry:
    macros = {}
    for name, parameter in definition.tensors.items():
        dtype = BY_NAME[parameter.dtypes[combination]]
        macros[f"DTYPE_{name.upper()}"] = dtype.kernel_type
        macros[f"ORIG_DTYPE_{name.upper()}"] = str(dtype.value)
        macros[f"FORMAT_{name.upper()}"] = str(parameter.formats[combination])
    needed = tuple(macro for macro in macros.items() if used is None or macro[0] in used)
    if keys:
        needed += (("OPKILN_FIXED_ARGUMENTS", keys.fixed_arguments(definition, combination)),)
    return Entry(definition.label(combination), definition.kernel_function, needed)
