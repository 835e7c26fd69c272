"""The C++ compiler, the installed SDK, and the steps that use them."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from opkiln.building.editor import EditorCommand, editor_commands
from opkiln.building.steps import Step, files_version, folder_version
from opkiln.codegen import TEMPLATES, digest, write_if_changed
from opkiln.errors import BuildError, UsageError
from opkiln.sdk import find_sdk

_OLDEST_COMPILERS = {"GCC": 11, "Clang": 15}
_INSTALL_HINT = "Install GCC 11 or Clang 15 or later (such as `apt install g++`), or name one in CXX."
_COMMON_FLAGS = ("-std=c++17", "-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections", "-pipe")
# Merging the strings of debug information takes the assembler and the linker longer than writing them.
_GCC_FLAGS = ("-fno-gnu-unique", "-fno-merge-debug-strings")
# valgrind cannot read Clang's DWARF 5.
_CLANG_FLAGS = ("-Xclang", "-fno-pch-timestamp", "-fdebug-default-version=4")


class Side(NamedTuple):
    """What all host sources, or all kernel sources for one SoC, are compiled and linked with."""

    flags: Sequence[str]
    libraries: Sequence[Path]
    headers_version: str
    prelude: Path
    """The header that every source starts with."""
    precompile: Step


def _words(variable: str) -> list[str]:
    try:
        return shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise UsageError(f"{variable} is {os.environ[variable]!r}, which a shell could not read: {error}") from None


class Toolchain:
    def __init__(self, build_dir: Path, flags: Sequence[str] = (), *, ccache: bool = True) -> None:
        program, *arguments = _words("CXX") or ["c++"]
        if not (found := shutil.which(program)):
            raise BuildError(f"the C++ compiler '{program}' was not found. {_INSTALL_HINT}")
        self.compiler = [str(Path(found).absolute()), *arguments]
        self.version = digest(*arguments, files_version([Path(found).resolve()]))
        kind, major = self._identify(build_dir / "compilers" / self.version).split()
        self.is_clang = kind == "Clang"
        self.fills_locals = self.is_clang or int(major) >= 12
        ccache = ccache and bool(shutil.which("ccache")) and Path(found).resolve().name != "ccache"
        self.launcher = ["ccache"] * ccache
        self.user_flags = [*flags, *_words("CXXFLAGS")]
        self.sdk = find_sdk()
        self._headers_version = cache(folder_version)
        self.acl_library = self.sdk / "lib" / "libopkiln_acl.so"

    def _identify(self, record: Path) -> str:
        if record.exists():
            return record.read_text()
        command = [*self.compiler, "-x", "c++", "-dM", "-E", os.devnull]
        probe = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        majors = dict(re.findall(r"#define (__clang_major__|__GNUC__) (\d+)", probe.stdout))
        if probe.returncode or not majors:
            raise BuildError(
                f"{self.compiler[0]} is not a working C++ compiler. {_INSTALL_HINT}\n{probe.stderr}".strip()
            )
        kind, major = (
            ("Clang", majors["__clang_major__"]) if "__clang_major__" in majors else ("GCC", majors["__GNUC__"])
        )
        if int(major) < _OLDEST_COMPILERS[kind]:
            raise BuildError(f"{self.compiler[0]} is {kind} {major}, which is too old. {_INSTALL_HINT}")
        write_if_changed(record, f"{kind} {major}")
        return f"{kind} {major}"

    def side(
        self,
        part: str,
        library: str,
        flags: Sequence[str],
        headers: Sequence[str],
        folder: Path,
        also: Sequence[str] = (),
    ) -> Side:
        """`part` and `library` name a part of the SDK, and `headers` are precompiled into `folder`.

        The headers of the parts in `also` can be included too.
        """
        includes = [self.sdk / name / "include" for name in (part, *also, "tiling")]
        own_flags = _CLANG_FLAGS if self.is_clang else _GCC_FLAGS
        flags = [*_COMMON_FLAGS, *own_flags, *flags, *(f"-I{include}" for include in includes), *self.user_flags]
        flags.append(f"-fmacro-prefix-map={self.sdk}=opkiln/sdk")
        version = digest(self.version, *map(self._headers_version, includes))
        prelude = folder / "prelude.h"
        write_if_changed(prelude, "".join(f'#include "{header}"\n' for header in headers))
        precompiled = folder / ("prelude.h.pch" if self.is_clang else "prelude.h.gch")
        # GCC's output differs from run to run, so unless it too comes from ccache, nothing that uses it can.
        depfile = folder / "prelude.d"
        command: list[str | Path] = [*self.launcher, *self.compiler, *flags, "-x", "c++-header"]
        command += ["-MD", "-MF", depfile, "-c", prelude, "-o", precompiled]
        precompile = Step(f"precompiling the {part} headers", [precompiled], [prelude], [command], version, depfile)
        libraries = [self.sdk / "lib" / f"lib{name}.a" for name in (library, "opkiln_tiling")]
        return Side(flags, libraries, version, prelude, precompile)

    def compile(
        self,
        purpose: str,
        side: Side,
        source: Path,
        target: Path,
        flags: Sequence[str],
        needs: Sequence[Path],
        version: str,
        *,
        prelude: bool = True,
    ) -> Step:
        """`needs` are generated headers, and `version` covers the user's files."""
        depfile = target.with_suffix(".d")
        # A precompiled header counts only as the first, and `flags` may include others.
        first: list[str | Path] = ["-include", side.prelude] if prelude else []
        command = [*self.launcher, *self.compiler, *first, *flags, *side.flags]
        command += ["-MMD", "-MF", depfile, "-c", source, "-o", target]
        inputs = [source, *needs, *(side.precompile.outputs if prelude else ())]
        return Step(purpose, [target], inputs, [command], digest(version, side.headers_version), depfile)

    def link(
        self, purpose: str, side: Side, objects: Sequence[Path], target: Path, export: str, flags: Sequence[str] = ()
    ) -> Step:
        script = f"--version-script={TEMPLATES / 'exports.map'}"
        return self._link(
            purpose, side, objects, target, [*flags, "-shared", f"-Wl,-z,defs,-u,{export}", "-Xlinker", script]
        )

    def link_program(
        self, purpose: str, side: Side, objects: Sequence[Path], target: Path, arguments: Sequence[str | Path]
    ) -> Step:
        run_path = f"-rpath={self.acl_library.parent}"
        return self._link(purpose, side, objects, target, [*arguments, "-pie", "-Xlinker", run_path])

    def _link(
        self, purpose: str, side: Side, objects: Sequence[Path], target: Path, arguments: Sequence[str | Path]
    ) -> Step:
        """The file takes its place in one step, since another process may be about to load it."""
        partial = target.with_name(f"{target.name}.partial")
        command: list[str | Path] = [*self.compiler, *self.user_flags, "-o", partial, *objects, *arguments]
        command += [*side.libraries, "-pthread", "-Wl,--gc-sections"]
        version = digest(self.version, files_version(side.libraries))
        return Step(purpose, [target], objects, [command, ["mv", partial, target]], version)

    def gcov(self) -> str:
        """The command that reads this compiler's coverage counts."""
        name = "llvm-cov" if self.is_clang else "gcov"
        path = subprocess.check_output([*self.compiler, f"-print-prog-name={name}"], text=True).strip()
        return shlex.join([path, "gcov"] if self.is_clang else [path])

    def asan_runtime(self) -> list[str]:
        """What a process that was not built with the sanitizer must load first."""
        runtime = f"libclang_rt.asan-{os.uname().machine}.so" if self.is_clang else "libasan.so"
        paths = []
        # The sanitizer looks for the C++ library's functions only when it starts.
        for name in (runtime, "libstdc++.so"):
            path = subprocess.check_output([*self.compiler, f"-print-file-name={name}"], text=True).strip()
            if not Path(path).is_file():
                raise BuildError(f"--asan needs {name}, which {self.compiler[0]} lacks; install its sanitizer runtime")
            paths.append(path)
        return paths

    def editor_commands(self, side: Side, files: Iterable[Path], flags: Sequence[str]) -> list[EditorCommand]:
        """For a source and its headers. They leave out the precompiled header, which clangd could not read."""
        shared_flags = [flag for flag in side.flags if flag not in _GCC_FLAGS]
        return editor_commands([*self.compiler, *flags, *shared_flags], side.prelude.parent, files)
