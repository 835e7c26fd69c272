"""Plans an operator's host library, and the reading of its OpDef."""

import sys
from pathlib import Path

import msgspec

from opkiln.building.includes import read_with_includes
from opkiln.building.plan import Plan, arch_folder, search_flags, search_path
from opkiln.building.steps import Step, files_version, generator_version
from opkiln.building.toolchain import Toolchain
from opkiln.codegen import digest, write_if_changed
from opkiln.discovery import OperatorFolder, Tree, sources_in
from opkiln.errors import BuildError
from opkiln.soc import Soc

RULES_FILE = "capacity.toml"

# Tiling data layouts are read from the debug information. Size arithmetic that overflows traps instead of wrapping.
_FLAGS = ("-O0", "-gdwarf-4", "-gpubnames", "-fsanitize=signed-integer-overflow", "-fsanitize-undefined-trap-on-error")
_PRECOMPILED = ("register/op_def_registry.h", "register/op_impl_registry.h", "tiling/platform/platform_ascendc.h")


class HostPlanner:
    def __init__(self, toolchain: Toolchain, tree: Tree, soc: Soc, build_dir: Path) -> None:
        self.toolchain = toolchain
        self.tree = tree
        self.soc = soc
        self.build_dir = build_dir
        flags = [*_FLAGS, "-fstandalone-debug"] if toolchain.is_clang else _FLAGS
        self.side = toolchain.side("op_host", "opkiln_host", flags, _PRECOMPILED, build_dir / "host")
        self.soc_file = build_dir / soc.name / "soc.json"
        write_if_changed(self.soc_file, msgspec.json.encode(soc))
        self.rules_version = generator_version("capacity", "codegen", "dtypes.py")
        self.describe_version = generator_version("definition.py", "dtypes.py", "layouts", "runtime/describe.py")

    def plan(self, operator: OperatorFolder, folder_name: str, definition_file: Path) -> Plan:
        if len(operator.types) > 1:
            raise BuildError(f"{operator.path} defines {' and '.join(operator.types)}; a folder holds one operator")
        search = search_path(operator.path, "op_host", self.tree.root)
        sources, texts = host_sources(self.tree, operator.path, self.soc, search)
        arch = arch_folder(self.soc)
        # Most host code is the same for every SoC, and is then compiled once for all.
        out = self.build_dir / ("host" if all(s.parent.name != arch for s in sources) else f"host-{arch}") / folder_name
        flags = search_flags(search, self.tree.root)
        steps = []
        generated: list[Path] = []
        rules_files = []
        if (rules := operator.path / RULES_FILE).exists():
            rules_files = [rules]
            generated = [out / "rules" / f"{operator.name}_{suffix}" for suffix in ("capacity.h", "rules.cpp")]
            command = _python("opkiln.capacity.generate", rules, operator.name, out / "rules")
            version = digest(self.rules_version, files_version([rules]))
            steps.append(Step(f"reading {self._shown(rules)}", generated, [rules], [command], version))
            flags += [f"-I{out / 'rules'}", f"-fmacro-prefix-map={out}/="]
            sources.append(generated[1])

        objects = []
        for source in sources:
            objects.append(out / f"{source.stem}-{digest(source)[:4]}.o")
            reached = {} if source in generated else read_with_includes([source], search)
            # Only a source that includes the rules' header is redone when that changes.
            needs = [file for file in generated if any(file.name.encode() in text for text in reached.values())]
            purpose = f"compiling {self._shown(source)}"
            version = files_version(reached)
            steps.append(self.toolchain.compile(purpose, self.side, source, objects[-1], flags, needs, version))

        library = out / f"{operator.name}_host.so"
        steps.append(self.toolchain.link(f"linking {library.name}", self.side, objects, library, "opkiln_host"))
        command = _python("opkiln.runtime.describe", library, self.soc_file, definition_file, *rules_files)
        purpose = f"reading the OpDef of {operator.name}"
        version = digest(self.describe_version, self.rules_version, files_version(rules_files))
        steps.append(Step(purpose, [definition_file], [library, self.soc_file], [command], version))
        return Plan(library, steps, texts, [self.toolchain.editor_command(self.side, s, flags) for s in sources])

    def _shown(self, file: Path) -> str:
        return str(file.relative_to(self.tree.root)) if file.is_relative_to(self.tree.root) else file.name


def host_sources(tree: Tree, folder: Path, soc: Soc, search: list[Path]) -> tuple[list[Path], dict[Path, bytes]]:
    """The folder's host sources, and those of each shared folder whose headers they include."""
    folders = [folder]
    while True:
        places = [owner / "op_host" / part for owner in folders for part in ("", arch_folder(soc))]
        sources = [source for place in places for source in sources_in(place)]
        texts = read_with_includes(sources, search)
        reached = {parent for file in texts for parent in file.resolve().parents}
        more = [shared for shared in tree.shared if shared / "op_host" in reached and shared not in folders]
        if not more:
            return sources, texts
        folders += more


def _python(module: str, *arguments: str | Path) -> list[str | Path]:
    return [sys.executable, "-m", module, *arguments]
