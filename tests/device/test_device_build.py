"""The device build, against the stand-in for CANN in cann/."""

import json
import os
import re
import shutil
import subprocess
import tarfile
import zipfile

import msgspec
import numpy as np
import pytest

import opkiln
from opkiln import device
from opkiln.building import BuildFolder
from opkiln.building.host import HostPlanner
from opkiln.building.kernel import kernel_sources
from opkiln.building.toolchain import Toolchain
from opkiln.cann import choose_cann, find_cann
from opkiln.device.driver import find_program
from opkiln.device.project import Project
from opkiln.discovery import OperatorFolder, discover
from opkiln.packaging import write_wheel
from opkiln.runtime.wheels import open_package
from opkiln.soc import resolve
from opkiln.wiring import Wirings

SOC = resolve("ascend950")
KERNEL = "op_impl/ai_core/tbe/kernel/ascend950/add/Add_0.o"
TILING = "op_impl/ai_core/tbe/op_tiling/liboptiling.so"


class Copy:
    """A copy of `add` under an awkward path. Only the device build reads it, so edits cost no compiling."""

    def __init__(self, built, folder):
        self.folder = folder
        self.root = folder / "算子 $(tree)"
        self.add = shutil.copytree(built.folder, self.root / "my ops" / "add")
        self._original = built
        self.folders = [self.add]

    @property
    def built(self):
        return [self._as_built(folder) for folder in self.folders]

    def _as_built(self, folder):
        operator, plans = OperatorFolder(folder, ("Add",)), self.folder / "plans"
        wirings = Wirings(discover(self.root), SOC, plans)
        return msgspec.structs.replace(
            self._original,
            folder=folder,
            rules_file=self.add / "capacity.toml",
            host_sources=HostPlanner(Toolchain(plans), wirings, plans).plan(operator)[1],
            kernel_sources=kernel_sources(self._original.definition, wirings.of(operator), self.root),
        )

    def append(self, name, text):
        with (self.add / name).open("a") as file:
            file.write(text)

    def project(self):
        return Project(discover(self.root), self.built, SOC, "acme", self.folder / "rules")

    def build(self, build_dir="build"):
        with BuildFolder(self.folder / build_dir) as folder:
            return device.build(find_cann(), folder, discover(self.root), self.built, SOC, "acme", 1)


@pytest.fixture
def copy(build_ops, cann, tmp_path):
    return Copy(build_ops(["add"])[0], tmp_path)


@pytest.fixture
def main_job(repository, build_dir, tmp_path, run_opkiln):
    def run(*arguments):
        common = ["--soc=ascend950", "--build-dir", build_dir, "--vendor_name=Acme_1"]
        return run_opkiln(*common, "--ops-root", repository / "ops", *arguments, cwd=tmp_path)

    return run


def test_the_main_job_yields_an_installer_and_a_wheel(cann, main_job, build_dir, tmp_path):
    shutil.rmtree(build_dir / "ascend950/device-Acme_1", ignore_errors=True)
    config = cann / "opp/built-in/op_impl/ai_core/tbe/config/ascend950/aic-ascend950-ops-info-math.json"
    config.parent.mkdir(parents=True)
    config.write_text(json.dumps({"HansEncode": {}, "Abs": {}}))
    run = main_job("--pkg")
    assert (run.returncode, re.findall("warning: (.*?)\\)", run.stdout)) == (
        0,
        [f"HansEncode is also a built-in op type of CANN ({config}"],
    )
    assert "device binaries from CANN 0.0-stand-in (just built; not run)." in run.stdout
    (wheel,), (installer,) = (list(tmp_path.glob(f"dist/acme_1_ops_ascend950-*.{kind}")) for kind in ("whl", "run"))
    assert os.access(installer, os.X_OK)

    manifest, files = open_package(wheel)
    assert manifest.device.aclnn_library == "vendors/Acme_1/op_api/lib/libcust_opapi.so"
    assert manifest.rebuild_command.endswith("--target npu")
    unpacked = files[manifest.device.aclnn_library].parents[4]
    assert unpacked.is_relative_to(tmp_path / "cache")
    with tarfile.open(installer) as archive:
        members = {m.name.removeprefix("packages/"): archive.extractfile(m).read() for m in archive if not m.isdir()}
    assert {name: (unpacked / name).read_bytes() for name in manifest.files if name.startswith("vendors/")} == members
    kernels = {name.rpartition("/")[2] for name in members if name.endswith(".o")}
    assert kernels >= {"Add_0.o", "HansDecode_0.o", "HansEncode_0.o"}
    assert opkiln.load(wheel).add(*np.ones((2, 3), np.int32)).tolist() == [2, 2, 2]

    run = main_job("--pkg", "--target=sim", "--ops=add")
    assert "It has simulator kernels and no device binaries: the target is sim." in run.stdout
    (wheel,) = (tmp_path / "dist").iterdir()
    assert opkiln.load(wheel).manifest.device is None


def test_without_cann(main_job, monkeypatch, tmp_path):
    hint = "Install the CANN toolkit (9.1, with its ASC CMake package) and source its set_env.sh."
    monkeypatch.delenv("ASCEND_HOME_PATH", raising=False)
    run = main_job("--target=npu")
    assert (run.returncode, run.stderr) == (
        1,
        f"error: --target npu needs CANN, and ASCEND_HOME_PATH is not set. {hint}\n",
    )
    assert choose_cann(None) == (None, "ASCEND_HOME_PATH is not set")
    run = main_job("--target=npu", "-u")
    assert (run.returncode, "these flags write none; add --pkg" in run.stderr) == (2, True)
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path))
    assert choose_cann(None) == (
        None,
        f"ASCEND_HOME_PATH is {tmp_path}, which has no lib64/cmake/asc-config.cmake",
    )


def test_it_is_redone_only_when_an_input_changes(copy, cann):
    def rebuilt():
        package = copy.build()
        return package.rebuilt and (package.read_files()[KERNEL], package.read_files()[TILING])

    kernel, tiling = rebuilt()
    wheel = write_wheel(copy.built, SOC, "acme", copy.folder / "dist", copy.root, copy.build()).read_bytes()
    for unread in ("README.md", "tests/test_add_kernel.py", "op_kernel/unused.h"):
        copy.append(unread, "more")
    (copy.add / "op_kernel/add.cpp").touch()
    assert not rebuilt()
    (copy.build().vendor_folder / KERNEL).unlink()
    assert rebuilt() == (kernel, tiling)
    assert write_wheel(copy.built, SOC, "acme", copy.folder / "dist", copy.root, copy.build()).read_bytes() == wheel

    copy.append("op_kernel/add.cpp", "int more;\n")
    edited, same_tiling = rebuilt()
    assert (edited != kernel, same_tiling) == (True, tiling)
    rules = copy.add / "capacity.toml"
    rules.write_text(rules.read_text().replace("[values]\n", "[values]\nmore = 7\n"))
    assert rebuilt()[1] != tiling
    (cann / "compiler/version.info").write_text("Version=0.1\n")
    assert rebuilt()


def test_an_error_names_the_users_file_and_is_not_remembered_as_success(copy):
    copy.build()
    header = copy.add / "op_kernel/add_tiling_data.h"
    line = len(header.read_text().splitlines()) + 1
    copy.append("op_kernel/add_tiling_data.h", "#ifdef __NPU_ARCH__\n#error not on a device\n#endif\n")
    for _ in range(2):
        with pytest.raises(opkiln.BuildError) as failure:
            copy.build()
        first, second, *_, last = str(failure.value).splitlines()
        assert first == "the device build failed while compiling the kernels:"
        assert second.startswith(f"{header}:{line + 1}:2: error: ")
        assert last == f"The whole output is in {copy.folder}/build/ascend950/device-acme/build.log"


def test_a_kernel_that_is_silently_lost(copy, monkeypatch):
    monkeypatch.setenv("STAND_IN_LOSES", "Add")
    with pytest.raises(opkiln.BuildError, match=r"reported no error, but left no .*/ascend950/\*/Add_\*\.o; see "):
        copy.build()


def test_a_build_folder_that_a_shell_would_split(copy):
    with pytest.raises(opkiln.UsageError, match=r"my build/.*, because it contains ' '; name another with --build-dir"):
        copy.build("my build")


def test_includes_are_found_as_the_simulator_finds_them(copy):
    (copy.folder / "outside.h").write_text("int outside;\n")
    (copy.root / "common/inc").mkdir(parents=True)
    (copy.root / "common/inc/a b.h").write_text('#pragma once\n#include "a b.h"\n#include "../../../outside.h"\n')
    (copy.add / "op_kernel/link.h").symlink_to(copy.folder / "outside.h")
    copy.append("op_kernel/add.cpp", '#include <a b.h>\n#  include "link.h" // ours\n#include <vector>\n')
    files = {str(place): text.decode() for place, text in copy.project().files.items()}
    assert files["kernel/my_ops/add/op_kernel/add.cpp"].splitlines()[-3:] == [
        '#include "../../../common/inc/a_b.h"',
        '#include "link.h" // ours',
        "#include <vector>",
    ]
    assert files["kernel/_/outside.h"] == files["kernel/my_ops/add/op_kernel/link.h"] == "int outside;\n"
    assert copy.build().rebuilt

    (copy.root / "common/inc/a_b.h").touch()
    copy.append("op_kernel/add.cpp", '#include "a_b.h"\n')
    with pytest.raises(opkiln.BuildError, match=r"would copy both .* to kernel/common/inc/a_b\.h; rename one"):
        copy.project()


def test_a_shared_header_that_means_two_things(copy):
    (copy.root / "shared.h").write_text('#include "add_tiling_data.h"\n')
    copy.append("op_kernel/add.cpp", '#include "shared.h"\n')
    copy.folders.append(shutil.copytree(copy.add, copy.root / "twin"))
    with pytest.raises(opkiln.BuildError, match=r"an #include in .*shared\.h finds different files for different"):
        copy.project()


def test_a_changed_device_file_is_refused(copy, tmp_path):
    wheel = write_wheel(copy.built, SOC, "acme", tmp_path / "dist", copy.root, copy.build())
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    (tmp_path / "site/acme_ops_ascend950/vendors/acme" / KERNEL).write_text("0" * 64)
    with pytest.raises(opkiln.PackageError, match=r"Add_0\.o has SHA-256 \w+, but its manifest says \w+\. Rebuild"):
        opkiln.load(tmp_path / "site/acme_ops_ascend950")


MISTAKES = {
    "the compute unit is 'Ascend950'": ("UNIT ascend950", "UNIT Ascend950"),
    "npu_op_package lacks TYPE": ("TYPE RUN", ""),
    "npu_op_code_gen lacks OUT_DIR": ("OUT_DIR ${ASCEND_AUTOGEN_PATH}", ""),
    "the library type is API": ("op_api ACLNN", "op_api API"),
    "op_apis is not a library": ("op_tiling op_api op_proto", "op_tiling op_apis op_proto"),
    "other is not the package": ("add(operators LIBRARY op_tiling", "add(other LIBRARY op_tiling"),
    "npu_op_kernel_sources lacks KERNEL_FILE": ("KERNEL_FILE add.cpp", ""),
    "KERNEL_DIR leaves SRC_BASE": ("KERNEL_DIR ", "KERNEL_DIR ../kernel/"),
    "npu_op_kernel_library lacks TILING_LIBRARY": ("TILING_LIBRARY op_tiling", ""),
}


@pytest.mark.parametrize("refusal", MISTAKES)
def test_the_stand_in_refuses_a_wrong_project(copy, tmp_path, cann, refusal):
    for place, text in copy.project().files.items():
        (tmp_path / "project" / place).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "project" / place).write_bytes(text.replace(*map(str.encode, MISTAKES[refusal])))
    command = [find_program("cmake"), "-Sproject", "-Bout", "-GUnix Makefiles", f"-DASC_DIR={cann}/lib64/cmake"]
    # Naming the compilers' results saves CMake from trying them.
    command += ["-DCMAKE_C_COMPILER_FORCED=ON", "-DCMAKE_CXX_COMPILER_FORCED=ON"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, f"refused: {refusal}" in run.stderr) == (1, True), run.stderr


def test_kernel_options_reach_cann(copy):
    copy.append("CMakeLists.txt", "add_kernel_sources(AUTO_SYNC false OPTIONS -DDEPTH=2)")
    copy.build()
    (notes,) = copy.folder.glob("build/**/notes")
    assert "options:op_kernels:Add --cce-auto-sync=off -DDEPTH=2" in notes.read_text().splitlines()


def test_an_option_that_a_shell_would_read_is_refused(copy):
    copy.append("CMakeLists.txt", 'add_ops_compile_options(ALL OPTIONS "-DNAME=`id`")')
    with pytest.raises(opkiln.BuildError, match="the option '-DNAME=`id`' of add contains '`', which CANN's build"):
        copy.project()


def test_host_definitions_stay_with_their_operator(copy):
    copy.folders.append(shutil.copytree(copy.add, copy.root / "twin"))
    copy.append("CMakeLists.txt", "target_compile_definitions(${OPHOST_NAME}_tiling_obj PRIVATE DEPTH=2 FAST)")
    texts = {place.parts[-3]: text for place, text in copy.project().files.items() if place.name == "add_tiling.cpp"}
    assert texts["add"].startswith(b"#define DEPTH 2\n#define FAST 1\n#line 1\n")
    assert b"DEPTH" not in texts["twin"]
