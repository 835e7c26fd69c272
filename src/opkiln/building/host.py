"""Plans an operator's host library, and the reading of its OpDef."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec

from opkiln.building.editor import EditorCommand
from opkiln.building.includes import read_with_includes
from opkiln.building.plan import Plan, folder_name, search_flags, search_path, without_search
from opkiln.building.steps import Step, files_version, generator_version, python_command
from opkiln.building.toolchain import Toolchain
from opkiln.codegen import digest, write_if_changed
from opkiln.definition import Sources
from opkiln.discovery import OperatorFolder, registers_operator
from opkiln.errors import BuildError
from opkiln.wiring import Wirings, arch_folder

# Tiling data layouts are read from the debug information. Size arithmetic that overflows traps instead of wrapping.
_FLAGS = ("-O0", "-gdwarf-4", "-gpubnames", "-fsanitize=signed-integer-overflow", "-fsanitize-undefined-trap-on-error")
# Clang keeps the path of each overflow check, even of one that only traps.
_CLANG_FLAGS = ("-fstandalone-debug", "-fsanitize-undefined-strip-path-components=-1")
PRECOMPILED = ("register/op_def_registry.h", "register/op_impl_registry.h", "tiling/platform/platform_ascendc.h")


class HostCode(NamedTuple):
    """One folder's host sources, and how they are compiled."""

    folder: OperatorFolder
    sources: Sources
    objects: dict[Path, Step]
    """By source."""
    reached: dict[Path, dict[Path, bytes]]
    """By source: the user's files that go into it."""
    flags: Sequence[str]
    rules: Step | None

    @property
    def texts(self) -> dict[Path, bytes]:
        return {file: text for texts in self.reached.values() for file, text in texts.items()}

    def for_others(self) -> "HostCode":
        """What another operator takes of it: not the OpDef, nor the rules."""
        kept = [file for file in self.sources.files if not registers_operator(self.reached[file].get(file, b""))]
        return self._replace(
            sources=msgspec.structs.replace(self.sources, files=tuple(kept)),
            objects={file: self.objects[file] for file in kept},
            reached={file: self.reached[file] for file in kept},
        )


class HostPlanner:
    def __init__(self, toolchain: Toolchain, wirings: Wirings, build_dir: Path, more_flags: Sequence[str] = ()) -> None:
        self.toolchain = toolchain
        self.wirings = wirings
        self.tree = wirings.tree
        self.build_dir = build_dir
        flags = [*_FLAGS, *(_CLANG_FLAGS if toolchain.is_clang else ()), *more_flags]
        self.side = toolchain.side("op_host", "opkiln_host", flags, PRECOMPILED, build_dir / "host")
        # With CANN, the first header brings in much of the C++ library. Here the logging header does, and parsing that
        # is most of what a source with it costs.
        headers = (*PRECOMPILED, "opkiln/inherited_names.h")
        self._logging_side = toolchain.side("op_host", "opkiln_host", flags, headers, build_dir / "host" / "logging")
        self._rules_version = generator_version("capacity", "codegen", "dtypes.py")
        self._code: dict[OperatorFolder, HostCode] = {}

    def plan(self, operator: OperatorFolder) -> tuple[Plan, tuple[Sources, ...]]:
        if len(operator.types) > 1:
            raise BuildError(
                f"one source in {operator.path} defines {' and '.join(operator.types)}; each OpDef needs its own"
            )
        soc = self.wirings.soc
        own = self.code(operator)
        parts = [own, *self.siblings(operator, own.texts, declared=False)]
        compiles = [step for part in parts for step in part.objects.values()]
        # Most host code is the same for every SoC, and is then linked once for all.
        is_common = all(file.parent.name == "op_host" for part in parts for file in part.sources.files)
        out = self.build_dir / ("host" if is_common else f"host-{arch_folder(soc)}") / folder_name(operator)
        library = out / f"{operator.name}_host.so"
        objects = [step.outputs[0] for step in compiles]
        for_tests = ["-Wl,-u,opkiln_op_impls"]
        link = self.toolchain.link(f"linking {library.name}", self.side, objects, library, "opkiln_host", for_tests)
        steps = [*(part.rules for part in parts if part.rules), *compiles, link]
        texts = {file: text for part in parts for file, text in part.texts.items()}
        return Plan(library, steps, texts), tuple(part.sources for part in parts)

    def describe(self, operator: OperatorFolder, library: Path, definition_file: Path) -> Step:
        """The step that reads the OpDef, and holds the capacity rules to it."""
        rules_files = [rules] if (rules := operator.rules_file) else []
        command = python_command("opkiln.runtime.describe", library, self._soc_file, definition_file, *rules_files)
        describer = generator_version("definition.py", "dtypes.py", "layouts", "runtime/describe.py")
        version = digest(describer, self._rules_version, files_version(rules_files))
        inputs = [library, self._soc_file]
        return Step(f"reading the OpDef of {operator.name}", [definition_file], inputs, [command], version)

    @cached_property
    def _soc_file(self) -> Path:
        file = self.build_dir / self.wirings.soc.name / "soc.json"
        write_if_changed(file, msgspec.json.encode(self.wirings.soc))
        return file

    def preludes(self, steps: Iterable[Step]) -> list[Step]:
        """The steps that precompile the headers which these need."""
        inputs = {file for step in steps for file in step.inputs}
        return [side.precompile for side in (self.side, self._logging_side) if side.precompile.outputs[0] in inputs]

    def editor_commands(self) -> list[EditorCommand]:
        """For all the code that has been planned."""
        return [
            command
            for code in self._code.values()
            for command in self.toolchain.editor_commands(self.side, code.texts, code.flags)
        ]

    def code(self, folder: OperatorFolder) -> HostCode:
        if folder not in self._code:
            wiring = self.wirings.of(folder)
            self._code[folder] = self._plan_code(folder, wiring.host_sources, wiring.flags("host"))
        return self._code[folder]

    def siblings(self, operator: OperatorFolder, texts: Iterable[Path], *, declared: bool) -> list[HostCode]:
        """The code behind the other folders' headers among `texts`, and behind those that it includes in turn.

        Folders of shared code that the CMake files name come too, and with `declared` so do other operators.
        """
        named = filter(None, map(self.tree.folder_named, self.wirings.of(operator).dependencies))
        pending = [folder for folder in named if declared or not folder.types]
        pending += self._behind(texts)
        found: dict[OperatorFolder, HostCode] = {}
        while pending:
            folder = pending.pop(0)
            if folder.path != operator.path and folder not in found:
                found[folder] = self.code(folder).for_others()
                pending += self._behind(found[folder].texts)
        return list(found.values())

    def _behind(self, files: Iterable[Path]) -> list[OperatorFolder]:
        """Each header of common/inc/ stands for the source of its name in common/src/."""
        folders = []
        common = self.tree.root / "common"
        for file in files:
            if file.is_relative_to(common / "inc"):
                sources = self._common_sources.get(file.stem, ())
                folders += [OperatorFolder(common, (), None, (source,)) for source in sources]
            elif owner := self.tree.owner_of(file):
                folders.append(owner)
        return folders

    @cached_property
    def _common_sources(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for source in sorted((self.tree.root / "common" / "src").rglob("*.cpp")):
            found[source.stem].append(source)
        return found

    def _plan_code(self, folder: OperatorFolder, files: Sequence[Path], options: Sequence[str]) -> HostCode:
        search = search_path(folder.path, "op_host", self.tree.root, options)
        sources = Sources(tuple(files), tuple(search), without_search(options))
        out = self.build_dir / "host" / folder_name(folder)
        flags = [*sources.options, *search_flags(search, self.tree.root)]
        # Where the tree's shared headers and the SDK have one name, the SDK's is meant, as in the tree's own build.
        shared = self.tree.root / "common" / "inc"
        flags = [f"-idirafter{shared}" if flag == f"-I{shared}" else flag for flag in flags]
        reached = {source: read_with_includes([source], search) for source in files}
        rules_step = None
        generated: list[Path] = []
        if rules := folder.rules_file:
            generated = [out / "rules" / f"{folder.name}_{suffix}" for suffix in ("capacity.h", "rules.cpp")]
            command = python_command("opkiln.capacity.generate", rules, folder.name, out / "rules")
            version = digest(self._rules_version, files_version([rules]))
            rules_step = Step(f"reading {self.tree.shown(rules)}", generated, [rules], [command], version)
            flags += [f"-I{out / 'rules'}", f"-fmacro-prefix-map={out}/="]
            reached[generated[1]] = {}

        objects = {}
        for source, texts in reached.items():
            target = out / f"{source.stem}-{digest(source, *options)[:4]}.o"
            # Only a source that includes the rules' header is redone when that changes.
            needs = [file for file in generated if any(file.name.encode() in text for text in texts.values())]
            purpose = f"compiling {self.tree.shown(source)}"
            side = self._logging_side if any(b"log/log.h" in text for text in texts.values()) else self.side
            objects[source] = self.toolchain.compile(purpose, side, source, target, flags, needs, files_version(texts))
        return HostCode(folder, sources, objects, reached, flags, rules_step)
