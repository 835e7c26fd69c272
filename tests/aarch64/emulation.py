"""Cross-compiles kernels for aarch64, and wraps each in a library that runs it under qemu-user.

The runtime loads such a bridge like any kernel library, so tests need not know that their kernels are emulated.
"""

import os
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import msgspec
import ninja

from opkiln.building import Builder, BuildFolder
from opkiln.building.cpu_kernel import CpuKernelPlanner
from opkiln.building.kernel import KernelPlanner
from opkiln.codegen import write_if_changed
from opkiln.sdk import find_sdk

HERE = Path(__file__).parent
REPOSITORY = HERE.parents[1]
COMPILER = "aarch64-linux-gnu-g++"
QEMU = "qemu-aarch64"
SYSTEM_ROOT = Path("/usr/aarch64-linux-gnu")
COMMAND_PLACE = b"the server's command".ljust(2048, b"\0")


class Emulator:
    """With `engine`, the simulator is emulated as well as host kernels. It takes much longer to compile."""

    def __init__(self, folder, engine):
        assert shutil.which(COMPILER), "apt install g++-aarch64-linux-gnu"
        assert shutil.which(QEMU), "apt install qemu-user"
        self.folder = folder
        self.engine = engine
        self.sdk = folder / "opkiln" / "sdk"  # by this path the engine tells its own headers from the user's
        with BuildFolder(folder):
            self._build_sdk(["opkiln_cpu", *(["opkiln_kernel", "opkiln_tiling"] if engine else [])])
            self._compile(COMPILER, "server.cpp", "server", "-ldl")
            self._compile("c++", "bridge.cpp", "bridge.so", "-shared", "-fPIC")

    def build_source(self, source, entries, soc):
        with self._builder(soc) as builder:
            return self._bridge(builder.build_kernels(source, entries))

    def rebuild(self, built, soc, root):
        """The operator with its host code as it is, and its kernels emulated."""
        with self._builder(soc) as builder:
            tools = builder.toolchain, soc, self.folder, builder.instruments
            out = self.folder / soc.name / built.host_library.parent.name
            host = CpuKernelPlanner(*tools).plan(built.definition, built.folder, root, out)
            steps = [step for plan in host.values() for step in plan.steps]
            if self.engine:
                planner = KernelPlanner(*tools)
                device = planner.plan_operator(built.definition, built.kernel_sources, root, out)
                steps += [planner.side.precompile, *device.steps]
            results = builder.folder.run("kernel", steps, None, None)
            assert [result.transcript() for result in results if result.failed] == []
            return msgspec.structs.replace(
                built,
                kernel_library=self._bridge(device.library) if self.engine else built.kernel_library,
                cpu_libraries={level: self._bridge(plan.library) for level, plan in host.items()},
            )

    def _build_sdk(self, targets):
        cmake, tree, sdk = Path(sys.executable).with_name("cmake"), self.folder / "cmake", self.sdk
        settings = {
            "CMAKE_SYSTEM_NAME": "Linux",
            "CMAKE_SYSTEM_PROCESSOR": "aarch64",
            "CMAKE_CXX_COMPILER": COMPILER,
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_MAKE_PROGRAM": Path(ninja.BIN_DIR, "ninja"),
            "CMAKE_ARCHIVE_OUTPUT_DIRECTORY": sdk / "lib",
            "OPKILN_RUNTIME": "OFF",
            "OPKILN_WERROR": "ON",
        }
        definitions = [f"-D{name}={value}" for name, value in settings.items()]
        subprocess.run([cmake, "-S", REPOSITORY, "-B", tree, "-GNinja", *definitions], check=True)
        subprocess.run([cmake, "--build", tree, "--target", *targets], check=True)
        for part in ("op_kernel", "tiling"):
            shutil.copytree(find_sdk() / part / "include", sdk / part / "include", dirs_exist_ok=True)
        shutil.copy2(tree / "op_kernel" / "simd_levels.txt", sdk / "op_kernel")

    def _compile(self, compiler, source, product, *flags):
        partial = self.folder / "partial"
        command = [compiler, "-std=c++17", "-Wall", "-Wextra", "-Werror", f"-I{REPOSITORY / 'tiling' / 'include'}"]
        subprocess.run([*command, HERE / source, "-pthread", *flags, "-o", partial], check=True)
        partial.replace(self.folder / product)

    @contextmanager
    def _builder(self, soc):
        # The first objcopy on the path must know aarch64.
        environment = {"CXX": COMPILER, "PATH": f"{SYSTEM_ROOT / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        with mock.patch.dict(os.environ, environment), BuildFolder(self.folder) as folder:
            builder = Builder(folder, soc)
            builder.toolchain.sdk = self.sdk
            yield builder

    def _bridge(self, library):
        command = shlex.join(map(str, ["exec", QEMU, "-L", SYSTEM_ROOT, self.folder / "server", library]))
        image = (self.folder / "bridge.so").read_bytes()
        assert image.count(COMMAND_PLACE) == 1
        assert len(os.fsencode(command)) < len(COMMAND_PLACE)
        bridge = library.with_suffix(".bridge.so")
        write_if_changed(bridge, image.replace(COMMAND_PLACE, os.fsencode(command).ljust(len(COMMAND_PLACE), b"\0")))
        return bridge
