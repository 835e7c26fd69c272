"""Runs CANN's build of the generated project, unless nothing that it reads has changed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from opkiln.building import BuildFolder
from opkiln.building.folder import job_count
from opkiln.building.steps import files_under, files_version, folder_version
from opkiln.building.toolchain import Toolchain
from opkiln.cann import CMAKE_PACKAGE, Cann
from opkiln.codegen import digest, write_if_changed
from opkiln.definition import BuiltOperator
from opkiln.device.project import SHELL_SPECIAL, Project
from opkiln.discovery import Tree
from opkiln.errors import BuildError, UsageError
from opkiln.runtime.manifest import RelativePath
from opkiln.soc import Soc

PROGRAMS = {"cmake": "pip install cmake", "make": "apt install make"}

_ERROR_LINE = re.compile(r"\berror\b", re.IGNORECASE)
_LINES_SHOWN = 30


@dataclass(frozen=True)
class DevicePackage:
    ACLNN_LIBRARY = "op_api/lib/libcust_opapi.so"

    vendor_folder: Path
    installer: Path
    cann_version: str
    rebuilt: bool

    def read_files(self) -> dict[str, bytes]:
        """By their paths in the vendor's folder. A wheel has no links, so those become copies."""
        return {
            str(file.relative_to(self.vendor_folder)): file.read_bytes()
            for file in map(Path, files_under(self.vendor_folder))
        }


def find_program(name: str) -> str | None:
    """pip puts programs beside the interpreter, which need not be on PATH."""
    return shutil.which(name, path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))


def build(
    cann: Cann,
    folder: BuildFolder,
    tree: Tree,
    built: Sequence[BuiltOperator],
    soc: Soc,
    vendor_name: str,
    jobs: int | None,
) -> DevicePackage:
    out = folder.path / soc.name / f"device-{vendor_name}"
    for path, cure in ((out, "name another with --build-dir"), (cann.home, "set ASCEND_HOME_PATH to a link to it")):
        if special := SHELL_SPECIAL.search(str(path)):
            raise UsageError(f"CANN's build cannot use {path}, because it contains {special[0]!r}; {cure}")
    project = Project(tree, built, soc, vendor_name, out / "rules")
    tools = (
        cann.home.resolve(),
        cann.version,
        files_version([cann.home / CMAKE_PACKAGE]),
        Toolchain(folder.path).version,
    )
    inputs = digest(sorted(project.files.items()), tools)
    vendor_folder, installer, stamp = (
        out / "installed/packages/vendors" / vendor_name,
        out / "installer.run",
        out / "stamp",
    )

    def state() -> str:
        return digest(inputs, installer.exists() and files_version([installer]), folder_version(vendor_folder))

    stale = not (stamp.is_file() and stamp.read_text() == state())
    package = DevicePackage(vendor_folder, installer, cann.version, rebuilt=stale)
    if stale:
        stamp.unlink(missing_ok=True)
        _run_cmake(cann, folder, project, out, job_count(jobs))
        _require_complete(package, built, soc, out)
        write_if_changed(stamp, state())
    return package


def _run_cmake(cann: Cann, folder: BuildFolder, project: Project, out: Path, jobs: int) -> None:
    programs = {name: find_program(name) or "" for name in PROGRAMS}
    for name, path in programs.items():
        if not path:
            raise BuildError(f"the device build needs {name}, which was not found; try `{PROGRAMS[name]}`")
    # CANN reads the OpDefs while configuring and copies kernel sources only once, so each build starts from nothing.
    sources, binary, installed = out / "project", out / "cmake", out / "installed"
    for earlier in filter(Path.exists, (sources, binary, installed)):
        shutil.rmtree(earlier)
    for place, text in project.files.items():
        write_if_changed(sources / place, text)
    settings = ["-DCMAKE_BUILD_TYPE=Release", f"-DASC_DIR={(cann.home / CMAKE_PACKAGE).parent}"]
    steps: dict[str, list[str | Path]] = {
        "configuring": ["-S", sources, "-B", binary, "-G", "Unix Makefiles", *settings],
        "compiling the kernels": ["--build", binary, "--target", "binary", f"-j{jobs}"],
        "making the installer": ["--build", binary, "--target", "package", f"-j{jobs}"],
        "laying out the package": ["--install", binary, "--prefix", installed],
    }
    # CXXFLAGS is for the simulator's build, and may ask for a sanitizer.
    environment = {name: value for name, value in os.environ.items() if name not in ("CXXFLAGS", "DESTDIR")}
    environment["ASCEND_HOME_PATH"] = str(cann.home)
    with (out / "build.log").open("w", encoding="utf-8", errors="surrogateescape") as log:
        for purpose, arguments in steps.items():
            command = [programs["cmake"], *map(str, arguments)]
            done = subprocess.run(
                command,
                cwd=out,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[folder.lock],
                encoding="utf-8",
                errors="replace",
                check=False,
            )
            print(f"$ {shlex.join(command)}\n{done.stdout}", file=log, flush=True)
            if done.returncode:
                excerpt = _excerpt(done.stdout, project, sources)
                raise BuildError(
                    f"the device build failed while {purpose}:\n{excerpt}\nThe whole output is in {log.name}"
                )
    if len(installers := list(binary.glob("*.run"))) != 1:
        raise BuildError(f"the device build left {len(installers)} .run installers in {binary}; it must leave 1")
    installers[0].replace(out / "installer.run")


def _excerpt(output: str, project: Project, sources: Path) -> str:
    """The lines from the first error on, naming the user's files in place of their copies."""
    lines = output.splitlines()
    first = next((index for index, line in enumerate(lines) if _ERROR_LINE.search(line)), None)
    shown = lines[-_LINES_SHOWN:] if first is None else lines[first:][:_LINES_SHOWN]
    origins = {str(sources / place): str(origin) for place, origin in project.origins.items()}
    copy = re.compile(re.escape(str(sources)) + r"[\w./+-]+")
    return copy.sub(lambda path: origins.get(os.path.normpath(path[0]), path[0]), "\n".join(shown))


def _require_complete(package: DevicePackage, built: Sequence[BuiltOperator], soc: Soc, out: Path) -> None:
    from opkiln.packaging.audit import exports

    files = package.read_files()
    try:
        msgspec.convert(list(files), list[RelativePath])
    except msgspec.ValidationError as error:
        raise BuildError(f"a wheel cannot hold a file name in {package.vendor_folder}: {error}") from None
    functions = exports(files[package.ACLNN_LIBRARY]) if package.ACLNN_LIBRARY in files else set()
    missing = []
    for definition in (op.definition for op in built):
        needed = (f"aclnn{definition.type}GetWorkspaceSize", f"aclnn{definition.type}")
        missing += [f"{name} in {package.ACLNN_LIBRARY}" for name in needed if name not in functions]
        kernels = f"op_impl/ai_core/tbe/kernel/{soc.name}/*/{definition.type}_*.o"
        missing += [] if any(package.vendor_folder.glob(kernels)) else [kernels]
    if missing:
        raise BuildError(
            f"the device build reported no error, but left no {', no '.join(missing)}; see {out}/build.log"
        )
