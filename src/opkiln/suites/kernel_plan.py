"""Plans a kernel suite: the tests, the kernel unless they include it, and the tiling structs unless they bring them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from opkiln.building.call_outs import call_out_flags
from opkiln.building.cores import likely_cores
from opkiln.building.front_ends import front_end_flags
from opkiln.building.includes import read_with_includes
from opkiln.building.kernel import named_constants
from opkiln.building.key_builds import KEY_MACRO, asks_for_key, key_of_tests
from opkiln.building.plain_copies import write_plain_copies
from opkiln.building.plan import folder_name, without_search
from opkiln.building.program import Program, write_start
from opkiln.building.steps import Step, generator_version, python_command
from opkiln.codegen import digest, write_if_changed
from opkiln.discovery import SOURCE_SUFFIXES
from opkiln.strictness import is_strict
from opkiln.suites.host_plan import HostObjects
from opkiln.suites.model import Suite, SuitePlan
from opkiln.suites.toolkit import Toolkit
from opkiln.wiring import KernelTests, Wiring, freed_ub_bytes, has_auto_sync, preprocessor_flags

_TILING_CLASS = re.compile(rb"\bREGISTER_TILING_DATA_CLASS\s*\(")
_USES_HOST_CLASSES = re.compile(rb"\busing\s+namespace\s+optiling\b")
_STRUCT = re.compile(rb"(?m)^struct (\w+)\s*\{")
_DTYPE_NAME = re.compile(rb"\b(?:DT|FORMAT)_\w+")
_STATES_DTYPE = re.compile(rb"(?:-D|#\s*define\s+)(?:ORIG_DTYPE|FORMAT)_")
_HOST_API = re.compile(rb"""\b(?:ge|gert)::|\bnamespace optiling\b|#\s*include\s*["<](?:register|graph|log)/""")


def kernel_suites(kit: Toolkit, wiring: Wiring) -> Iterator[SuitePlan]:
    return (_plan(kit, wiring, registered) for registered in wiring.kernel_tests)


def _plan(kit: Toolkit, wiring: Wiring, registered: KernelTests) -> SuitePlan:
    operator, side, tests = wiring.operator, kit.kernel_side, registered.sources
    is_only = len(wiring.kernel_tests) == 1
    shared_out = kit.out / folder_name(operator)
    out = shared_out if is_only else shared_out / digest(registered.name)[:6]
    options = [*preprocessor_flags(wiring.kernel_options), *registered.flags]
    search = kit.search(operator.path, "op_kernel", options)
    forced = [Path(name) for flag, name in pairwise(options) if flag == "-include"]
    reached = {test: read_with_includes([test, *forced], search) for test in tests}
    test_files = {file.resolve() for texts in reached.values() for file in texts}
    kernel = wiring.kernel_source(registered.name)
    kernel = kernel if kernel.is_file() else wiring.kernel_source(operator.name)
    is_included = any(file.suffix in SOURCE_SUFFIXES and _is_kernel_code(file, operator.path) for file in test_files)
    if kernel.is_file() and not is_included:
        reached[kernel] = read_with_includes([kernel, *forced], search)
    texts = {file: text for each in reached.values() for file, text in each.items()}

    preparations = [side.precompile]
    structs: list[Path] = []
    if not forced and (steps := _tiling_header_steps(kit, wiring, shared_out)):
        preparations += [kit.hosts.side.precompile, *steps]
        structs += steps[-1].outputs
    copies = write_plain_copies(texts, search, out / "sources")
    compiles = {}
    for source, files in reached.items():
        header = out / f"{source.stem}_first.h"
        code = b"\n".join([*files.values(), os.fsencode(" ".join(options))])
        lines = [*_first_lines(kit, code, structs), *_key_lines(code, texts.values())]
        write_if_changed(header, "".join(f"{line}\n" for line in lines))
        front_ends = front_end_flags(files.values())
        flags = [*front_ends, "-include", str(header), *without_search(options)]
        flags.append(f'-DUT_SOC_VERSION="{kit.soc.part}"')
        flags += call_out_flags(front_ends, files.values(), kit.toolchain, side, watched=kit.settings.check)
        step = kit.compile(side, source, out, search, flags, files, copies.get(source.resolve()))
        compiles[source] = step._replace(inputs=[*step.inputs, header, *structs])

    helpers = kit.helpers(side, texts)
    required = [*(compiles[test] for test in tests), *(step for step, _ in helpers.values()), kit.main(side)]
    optional: list[Step] = []
    if runs_tiling := any(source.parent.name == "common" for source in helpers):
        preparations.append(kit.host_side.precompile)
    if runs_tiling or any(kit.tree.owner_of(file) for file in test_files if not _is_kernel_code(file, operator.path)):
        host = HostObjects(kit, wiring, test_files, re.compile("tiling"))
        (required if runs_tiling else optional).extend(host.required)
        optional += host.optional
        preparations += host.preparations

    auto_sync, zeroes = has_auto_sync(wiring.kernel_options), not is_strict()
    freed = freed_ub_bytes(wiring.kernel_options, kit.soc)
    program = Program(
        (), check=kit.settings.check, auto_sync=auto_sync, freed_ub_bytes=freed, zero_shared_memory=zeroes
    )
    cores = likely_cores(texts.values())
    start = kit.out / f"start-{digest(program, cores)[:6]}.cpp"
    write_start(start, program, kit.soc, kit.settings.instruments, cores)
    purpose = "compiling the start of kernel suites"
    required.append(kit.toolchain.compile(purpose, side, start, start.with_suffix(".o"), [], [], "", prelude=False))
    return SuitePlan(
        Suite(
            operator,
            "kernel",
            out / f"{operator.name}_kernel_test",
            wiring.binary_folder,
            "" if is_only else f"{registered.name}::",
        ),
        side,
        ["-Wl,--wrap=main", *kit.settings.instruments.link_flags(kit.toolchain)],
        required,
        optional,
        preparations,
        texts,
        [compiles[kernel]] if kernel in compiles and kernel not in tests else [],
    )


def _is_kernel_code(file: Path, folder: Path) -> bool:
    return file.is_relative_to(folder.resolve() / "op_kernel")


def _first_lines(kit: Toolkit, code: bytes, structs: Sequence[Path]) -> Iterator[str]:
    """What a source of this text needs before it."""
    constants = named_constants(kit.toolchain, {name.decode() for name in _DTYPE_NAME.findall(code)})
    # DT_FLOAT and its like are the host's enumerators, as in CANN's tests, where each is 0 to an #if. They are macros,
    # as on a device, only if the test says what to compare them with.
    if _HOST_API.search(code) or not _STATES_DTYPE.search(code):
        yield '#include "graph/types.h"' * bool(constants)
        yield from (f"using ge::{name};" for name in constants)
    else:
        yield from (f"#define {name} {value}" for name, value in constants.items())
    for header in structs:
        yield from (f"#define OPKILN_SUITE_HAS_{name.decode()}" for name in _STRUCT.findall(code))
        if _USES_HOST_CLASSES.search(code) and _TILING_CLASS.search(code):
            yield f'namespace opkiln_structs {{\n#include "{header}"\n}}\nusing opkiln_structs::OpkilnDefaultTiling;'
        else:
            yield f'#include "{header}"'


def _key_lines(code: bytes, whole_suite: Iterable[bytes]) -> Iterator[str]:
    if b"ASCENDC_TPL_ARGS_DECL" in code:
        # The test names the instance, so a key that matches no branch is no fault.
        yield "#undef TILING_KEY_IS\n#define TILING_KEY_IS(key) (::opkiln::sim::TilingKey() == (key))"
        if not _HOST_API.search(code) and b"GET_TPL_TILING_KEY" not in code:
            # CANN's tools read these lists as text, and its kernel compiler skips them, so they need not be C++.
            yield '#include "ascendc/host_api/tiling/template_argument.h"'
            yield from (f"#undef {name}\n#define {name}(...)" for name in ("ASCENDC_TPL_ARGS_DECL", "ASCENDC_TPL_SEL"))
    elif asks_for_key([code]):
        yield f"#define {KEY_MACRO} {key_of_tests(b' '.join(whole_suite))}"
        yield f"#undef TILING_KEY_IS\n#define TILING_KEY_IS(key) ::opkiln::sim::BuiltKeyIs({KEY_MACRO}, key)"


def _tiling_header_steps(kit: Toolkit, wiring: Wiring, out: Path) -> list[Step]:
    """Only the host files that register a tiling class are compiled, so the tiling function itself need not build."""
    own = kit.hosts.code(wiring.operator)
    registering = [file for file, text in own.texts.items() if _TILING_CLASS.search(text)]
    if not registering:
        return []
    source, library, header = out / "tiling_classes.cpp", out / "tiling_classes.so", out / "opkiln_tiling_structs.h"
    files = dict.fromkeys(file.resolve() for file in registering)
    write_if_changed(source, "".join(f'#include "{file}"\n' for file in files))
    texts = read_with_includes(files, own.sources.search)
    compiling = kit.compile(kit.hosts.side, source, out, own.sources.search, own.sources.options, texts)
    linking: list[str | Path] = [*kit.toolchain.compiler, "-shared", "-o", library, *compiling.outputs]
    writing = python_command("opkiln.suites.tiling_header", library, header, *wiring.operator.types[:1])
    purpose = f"writing the tiling structs of {wiring.operator.name}"
    version = generator_version("codegen", "layouts", "suites/tiling_header.py")
    return [compiling, Step(purpose, [header], compiling.outputs, [linking, writing], version)]
