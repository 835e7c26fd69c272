"""The whole command on a small tree whose path has every awkward character that is allowed."""

import json
import os
import re
import select
import shutil
import subprocess
import sys
from itertools import takewhile

import pytest

from opkiln.building import BuildFolder, build_operators
from opkiln.soc import resolve

DEFINITION = """#include "register/op_def_registry.h"
struct Idle : ops::OpDef {
    explicit Idle(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT, ge::DT_INT8}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("y").DataType({ge::DT_FLOAT, ge::DT_INT8}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        AICore().AddConfig("ascend950");
    }
};
namespace ops {
OP_ADD(Idle);
}
"""
KERNEL = """#include "idle.h"
extern "C" __global__ __aicore__ void idle(GM_ADDR, GM_ADDR, GM_ADDR, GM_ADDR) {}
"""


class Project:
    def __init__(self, root):
        self.root = root
        self.originals = {}

    def write(self, name, text):
        """Writes a file of the tree, or deletes it for None, until `restore`."""
        path = self.root / "ops" / name
        if name not in self.originals:
            self.originals[name] = path.read_text() if path.exists() else None
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True) if text is None else path.write_text(text)
        return path

    def read(self, name):
        return (self.root / "ops" / name).read_text()

    def restore(self):
        for name, text in self.originals.items():
            self.write(name, text)
        self.originals.clear()

    def steps(self, names=("idle",)):
        result = build_operators(resolve("ascend950"), names, ops_root=self.root / "ops", build_dir=self.root / "build")
        result.require_success()
        return sorted(ran.step.purpose for ran in result.ran)

    def run(self, *arguments, **environment):
        command = [sys.executable, "-m", "opkiln", "--soc=ascend950", *arguments]
        environment = {**os.environ, **environment}
        return subprocess.run(command, cwd=self.root, env=environment, capture_output=True, text=True, check=False)

    def exports(self, library):
        (path,) = self.root.glob(f"build/*/*/{library}")
        return subprocess.check_output(["nm", "-D", "--defined-only", path], text=True).split()[2::3]

    def wheels(self):
        return list(self.root.glob("dist/*"))


@pytest.fixture(scope="module")
def built_project(tmp_path_factory, repository):
    project = Project(tmp_path_factory.mktemp("project") / "my 算子 $HOME: #1 (it's a&b=c?)")
    shutil.copytree(repository / "ops/add", project.root / "ops/math/add")
    project.write("idle/op_host/idle_def.cpp", DEFINITION)
    project.write("idle/op_kernel/idle.cpp", KERNEL)
    project.write("idle/op_kernel/idle.h", "")
    project.originals.clear()
    project.steps(None)
    return project


@pytest.fixture
def project(built_project):
    yield built_project
    built_project.restore()


@pytest.fixture
def settled(project):
    project.steps(None)
    return project


def test_the_main_job_writes_a_wheel_and_leaves_the_sources_alone(project):
    sources = {path: path.stat().st_mtime_ns for path in (project.root / "ops").rglob("*")}
    done = project.run("--ops", "add", "-j1", PYTHONDONTWRITEBYTECODE="")
    assert done.returncode == 0, done.stdout + done.stderr
    (wheel,) = project.wheels()
    assert wheel.name in done.stdout
    assert "It has simulator kernels and no device binaries: ASCEND_HOME_PATH is not set." in done.stdout
    assert "\033" not in done.stdout + done.stderr
    assert {path: path.stat().st_mtime_ns for path in (project.root / "ops").rglob("*")} == sources


def test_nothing_changed_compiles_and_imports_little(settled):
    done = settled.run("--opkernel", PYTHONPROFILEIMPORTTIME="1")
    assert done.stdout.endswith("s (nothing to compile)\n")
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "opkiln.building" in imported
    assert not imported & {"numpy", "jinja2", "watchfiles", "pytest", "elftools"}


def test_an_edit_rebuilds_only_what_includes_it(settled):
    settled.write("idle/op_kernel/idle.h", "// edited\n")
    assert settled.steps(None) == ["compiling idle.cpp", "linking idle_kernel.so"]


def test_explain_names_the_edited_file(settled):
    os.utime(settled.write("idle/op_kernel/idle.h", "// restored from a backup\n"), (1, 1))
    compiling, linking = settled.run("--opkernel", "--explain").stdout.splitlines()[:2]
    assert compiling == "compiling idle.cpp: ops/idle/op_kernel/idle.h changed"
    assert re.fullmatch(r"linking idle_kernel.so: build/ascend950/idle-\w+/variant0.o changed", linking)


def test_watch_tests_only_the_edited_operator_again(settled):
    test = "class IdleTest:\n    def test_sum(self):\n        assert 1 + 1 == {}\n"
    settled.write("idle/tests/test_idle.py", test.format(2))
    command = [sys.executable, "-m", "opkiln", "--soc=ascend950", "--watch", "--gtest_filter=IdleTest.*"]
    with subprocess.Popen(
        command, cwd=settled.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as watch:

        def next_run():
            lines = takewhile(lambda line: not line.startswith("Watching ops for edits"), watch.stdout)
            return [line.split()[0] for line in lines if line.startswith(("  add ", "  idle ", "OK", "FAILED in"))]

        try:
            assert sorted(next_run()) == ["OK", "add", "idle"]
            settled.write("idle/tests/test_idle.py", test.format(33))
            assert next_run() == ["idle", "FAILED"]
        finally:
            watch.terminate()
            watch.communicate()
    assert watch.returncode == 130


def test_a_file_replaced_by_an_older_one_is_noticed(settled):
    os.utime(settled.write("idle/op_kernel/idle.h", "// restored from a backup\n"), (1, 1))
    assert "compiling idle.cpp" in settled.steps()


def test_a_kernel_is_compiled_per_dtype_only_if_it_can_tell(project):
    project.write("idle/op_kernel/idle.h", "using Element = DTYPE_X;\n")
    compiled = [purpose for purpose in project.steps() if "idle.cpp" in purpose]
    assert compiled == ["compiling idle.cpp for float32,float32", "compiling idle.cpp for int8,int8"]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("op_host/extra.cpp", 'extern "C" __attribute__((visibility("default"))) void opkiln_extra() {}\n'),
        ("capacity.toml", 'format = 1\n[operator]\ninputs = ["x"]\noutputs = ["y"]\n'),
    ],
)
def test_adding_and_removing_a_file_is_noticed(project, file, text):
    for content, count in ((text, 3), (None, 2)):
        project.write(f"idle/{file}", content)
        project.steps()
        assert len(project.exports("idle_host.so")) == count


def test_sources_of_a_shared_folder_are_linked_in(project):
    project.write("util/op_host/util.h", "int Answer();\n")
    project.write("util/op_host/util.cpp", "int Answer() { return 1; }\n")
    project.write("idle/op_host/user.cpp", '#include "../../util/op_host/util.h"\nint answer = Answer();\n')
    assert "compiling util/op_host/util.cpp" in project.steps()


def test_a_changed_compiler_is_noticed(project, tmp_path, monkeypatch):
    compiler = tmp_path / "compiler"
    compiler.write_text(f'#!/bin/sh\nexec {os.environ.get("CXX", "c++")} "$@"\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("CXX", str(compiler))
    arguments = ("--ophost", "--ops=idle", f"--build-dir={tmp_path}/build")
    assert project.run(*arguments).returncode == 0
    compiler.write_text('#!/bin/sh\necho "#define __GNUC__ 9"\n')
    assert project.run(*arguments).stderr.startswith(f"error: {compiler} is GCC 9, which is too old.")
    compiler.write_text('#!/bin/sh\necho "#define __GNUC__ 99"; test "$1" = -x\n')
    assert "error: precompiling the op_host headers failed" in project.run(*arguments).stderr


def test_a_broken_operator_stops_no_other_and_leaves_no_wheel(project):
    assert project.run("--pkg", "--ops=add").returncode == 0
    assert project.wheels()
    header = project.write("idle/op_kernel/idle.h", "\nint broken = missing;\n")
    done = project.run("--gtest_filter=AddTilingTest.*")
    assert done.returncode == 1
    assert done.stdout.startswith(f"{header}:2:14: error: ")
    rows = [line.split(None, 1) for line in done.stdout.splitlines()[-4:]]
    assert rows[0][0] == "add"
    assert "host tests: 8 passed" in rows[0][1]
    assert rows[1:3] == [["idle", "did not compile"], ["wheel", "not written"]]
    assert not project.wheels()


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("__builtin_abort()", "error: reading the OpDef of idle: the process was killed by signal 6 (Aborted)"),
        ("__builtin_exit(0)", "error: reading the OpDef of idle: the process exited with status 0"),
        (
            '(__builtin_printf("given up"), __builtin_exit(0))',
            "given up\nerror: reading the OpDef of idle: the process exited with status 0",
        ),
    ],
)
def test_a_library_that_ends_its_reader_stops_no_other(project, statement, message):
    project.write("idle/op_host/fatal.cpp", f"int fatal = ({statement}, 0);\n")
    for _ in range(2):
        result = build_operators(
            resolve("ascend950"), None, ops_root=project.root / "ops", build_dir=project.root / "build"
        )
        assert [built.definition.name for built in result.built] == ["add"]
        assert [(failure.name, failure.message) for failure in result.failures] == [("idle", message)]


def test_a_definition_is_read_again_when_it_is_lost_or_its_library_changes(settled):
    next(settled.root.glob("build/ascend950/idle-*/definition.json")).unlink()
    assert settled.steps(None) == ["reading the OpDef of idle"]
    settled.write("idle/op_host/idle_def.cpp", DEFINITION + "// edited\n")
    assert settled.steps(None) == [
        "compiling idle/op_host/idle_def.cpp",
        "linking idle_host.so",
        "reading the OpDef of idle",
    ]


@pytest.mark.parametrize("stage", ["compiling", "reading"])
def test_sigterm_leaves_nothing_running(project, tmp_path, stage):
    """Whatever reads the pipe waits there, and holds the build folder's lock while it lives."""
    os.mkfifo(pipe := tmp_path / "pipe")
    waits = {
        "compiling": f'#include "{pipe}"\n',
        "reading": f'#include <cstdio>\nint c = getc(fopen("{pipe}", "r"));\n',
    }
    project.write("idle/op_host/waits.cpp", waits[stage])
    command = [sys.executable, "-m", "opkiln", "--soc=ascend950", "--ophost", "--ops=idle"]
    with subprocess.Popen(command, cwd=project.root, stderr=subprocess.PIPE, text=True) as build, pipe.open("w"):
        build.terminate()
        assert (build.stderr.read().splitlines()[-1], build.wait()) == ("Interrupted", 130)
        with BuildFolder(project.root / "build"):  # waits for every holder of the lock
            pass


def test_an_opdef_that_hangs_ends_with_a_killed_command(project, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    project.write("idle/op_host/waits.cpp", f'#include <cstdio>\nint c = getc(fopen("{pipe}", "r"));\n')
    command = [sys.executable, "-m", "opkiln", "--soc=ascend950", "--ophost", "--ops=idle"]
    with subprocess.Popen(command, cwd=project.root) as build, pipe.open("w") as writer:
        build.kill()
        reader_gone = select.poll()
        reader_gone.register(writer, select.POLLERR)
        assert reader_gone.poll(20_000)


def test_a_failed_test_or_none_selected_leaves_no_wheel(project):
    project.write(
        "math/add/tests/test_wrong.py", "class WrongTest:\n    def test_sum(self):\n        assert 1 + 1 == 3\n"
    )
    for pattern in ("WrongTest.sum", "Absent.*"):
        assert project.run("--ops=add", "--gtest_filter", pattern).returncode == 1
        assert not project.wheels()


def test_an_error_inside_the_sdk_starts_at_the_users_line(project):
    header = project.write(
        "idle/op_kernel/idle.h", "\ninline void Use(AscendC::LocalTensor<void> t) { t.GetValue(0); }\n"
    )
    assert project.run("--opkernel", "--ops=idle").stdout.startswith(f"{header}:2:")


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("op_kernel/idle.cpp", None, "the kernel of Idle belongs in {file}, which does not exist\n"),
        ("op_kernel/idle.cpp", "", "the kernel file must define `__global__ __aicore__ void idle(...)`\n"),
        (
            "op_kernel/idle.h",
            '#include "atvoss/util/dag.h"',
            "{file}:1: error: this operator is built on ATVOSS, which opkiln does not support yet\n",
        ),
        (
            "op_kernel/idle.cpp",
            "TILING_KEY_IS(kFirst); TILING_KEY_VAR",
            "{file}: error: TILING_KEY_IS is given `kFirst`; with TILING_KEY_VAR it needs a number",
        ),
        (
            "op_kernel/idle.cpp",
            "ASCENDC_TPL_ARGS_DECL(Idle)\n#if TILING_KEY_VAR\ntemplate <int> void idle();",
            "{file}:2: error: a kernel with template keys has no TILING_KEY_VAR here",
        ),
        ("op_kernel/idle.cpp", "not C++\n", "{file}:1:1: error: "),
        ("capacity.toml", "format = ", "{file}:1: 'format = ' is not valid TOML"),
    ],
)
def test_bad_folders(project, file, text, message):
    path = project.write(f"idle/{file}", text)
    done = project.run("--opkernel", "--ops=idle")
    assert done.returncode == 1
    assert message.format(file=path) in done.stdout
    assert len(done.stdout.splitlines()) < 10


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_sources_as_windows_saves_them(project, repository, encoding):
    for part in ("op_host", "op_kernel"):
        for file in (repository / "ops/add" / part).iterdir():
            text = f"// 加法算子\n{file.read_text()}/* 结束 */"
            project.write(f"math/add/{part}/{file.name}", "").write_text(text, encoding, newline="\r\n")
    done = project.run("-u", "--ops=add")
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("file", ["op_host/idle_def.cpp", "op_kernel/idle.h"])
def test_a_source_in_utf16_is_named(project, file):
    text = project.read(f"idle/{file}")
    path = project.write(f"idle/{file}", "")
    path.write_text(text, "utf-16")
    done = project.run("--opkernel", "--ops=idle")
    assert done.stdout.startswith(
        f"{path}:1: error: the file is UTF-16, which compilers do not read; save it as UTF-8\n"
    )


def test_an_operator_named_for_a_soc_that_it_lacks(project):
    done = project.run("--ophost", "--soc=ascend910b", "--ops=idle")
    assert done.returncode == 2
    assert done.stderr.endswith(
        f"error: idle does not support ascend910b; the OpDef in {project.root}/ops/idle lists ascend950\n"
    )


def test_compile_commands_work_as_they_stand(settled):
    entries = json.loads((settled.root / "build/compile_commands.json").read_text())
    for name in ("op_kernel/add.cpp", "op_host/add_tiling.cpp"):
        (entry,) = (entry for entry in entries if entry["file"].endswith(name))
        subprocess.run([*entry["arguments"], "-fsyntax-only"], cwd=entry["directory"], check=True)


def test_clangd_reads_a_shared_header_as_its_includer_is_compiled(project):
    header = project.write("shared/tile.h", "\ninline __aicore__ void Use(AscendC::LocalTensor<float>) {}\n")
    project.write("idle/op_kernel/idle.h", '#include "../../shared/tile.h"\n')
    project.steps(None)
    for file in (header, project.root / "ops/math/add/op_host/add_tiling.cpp"):
        # On the lines that it is given, clangd tries its own refactorings too, and some of those always fail.
        done = subprocess.run(["clangd-15", f"--check={file}", "--check-lines=1"], capture_output=True, text=True)
        assert "Compile command from CDB" in done.stderr
        assert done.returncode == 0, done.stderr


def test_libraries_export_only_the_c_interface(settled):
    assert settled.exports("add_host.so") == ["opkiln_host", "opkiln_op_impls", "opkiln_rules"]
    assert settled.exports("add_kernel.so") == ["opkiln_kernels"]


def test_a_kernel_includes_its_neighbours_as_they_lie_in_a_package(project):
    inner = project.write("shared/inner/op_kernel/arch35/inner.h", "#pragma once\nconstexpr int kInner = 1;\n")
    project.write("outer/op_kernel/outer.h", '#include "../../inner/arch35/inner.h"\n')
    project.write("idle/op_kernel/idle.h", '#include "../outer/outer.h"\nstatic_assert(kInner == 1);\n')
    project.steps()
    project.write("shared/inner/op_kernel/arch35/inner.h", "not C++\n")
    assert f"{inner}:1:1: error: " in project.run("--opkernel", "--ops=idle").stdout
