import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from opkiln.cli.request import Stages, select_stages

NO_COMPILER = (
    "error: the C++ compiler 'absent++' was not found. "
    "Install GCC 11 or Clang 15 or later (such as `apt install g++`), or name one in CXX.\n"
)


@pytest.fixture
def call(monkeypatch, run_main, repository, tmp_path):
    """Runs the program in an empty folder with the project's operators, and gives its status and error output."""
    (tmp_path / "ops").symlink_to(repository / "ops")
    monkeypatch.chdir(tmp_path)

    def run(arguments):
        status, printed = run_main(*arguments.split())
        return status, printed.err

    return run


@pytest.mark.parametrize(
    ("flags", "selected"),
    [
        ("", "kernels host_tests kernel_tests wheel"),
        ("test pkg", "kernels host_tests kernel_tests wheel"),
        ("test", "kernels host_tests kernel_tests"),
        ("test ophost opkernel", "kernels host_tests kernel_tests"),
        ("test ophost", "host_tests"),
        ("test opkernel", "kernels kernel_tests"),
        ("ophost", ""),
        ("opkernel", "kernels"),
        ("pkg", "kernels wheel"),
    ],
)
def test_stages(flags, selected):
    stages = select_stages(**{flag: flag in flags.split() for flag in ("ophost", "opkernel", "test", "pkg")})
    assert [stage for stage in Stages._fields if getattr(stages, stage)] == selected.split()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--ops=add", "error: --soc is required, such as --soc ascend950; `opkiln soc` lists the names"),
        ("--soc=ascend95", "ascend950"),
        ("--soc=ascend310p", "kernels cannot be built or run for ascend310p"),
        ("--soc=ascend950 --ops=ad", "did you mean add?"),
        ("--soc=ascend950 --ops=,", "it names no operator"),
        ("--soc=ascend950 --ops-root=absent", "'absent' does not exist"),
        ("--soc=ascend950 --build-dir=ops/add/README.md/x", "name another with --build-dir"),
        ("--soc=ascend950 -j0", "0 is not in the range"),
        ("--soc=ascend950 --pkg --ophost", "error: --pkg cannot be used with --ophost: a wheel holds kernels too"),
        (
            "--soc=ascend950 --pkg --gtest_filter=*",
            "error: --gtest_filter selects tests, and these flags run none; add -u",
        ),
        ("--soc=ascend950 --watch --pkg", "error: --watch runs tests, so it does not go with --pkg"),
        ("--soc=ascend950 validate", "--soc comes before 'validate'; put it after."),
        ("valdate", "No such command 'valdate'. The commands are "),
    ],
)
def test_wrong_calls(call, arguments, message):
    status, errors = call(arguments)
    assert status == 2
    assert message in errors


def test_help_loads_every_subcommand(call):
    assert call("--help") == (0, "")


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("cap", "capacity"),
        ("--wat", "--watch"),
        ("--soc ascend910", "ascend910b"),
        ("--soc ascend950 --ops add,hans_d", "add,hans_decode"),
        ("capacity hans_e", "hans_encode"),
        ("validate --ops hans_e", "hans_encode"),
    ],
)
def test_completion_in_bash(repository, line, offered):
    script = f"""eval "$(opkiln completion bash)"; COMP_WORDS=(opkiln {line}); COMP_CWORD={len(line.split())}
        _opkiln_completion opkiln; echo "${{COMPREPLY[@]}}" """
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert (
        offered in subprocess.check_output(["bash", "-c", script], cwd=repository, env=environment, text=True).split()
    )


def test_a_missing_compiler_is_named(call, monkeypatch):
    monkeypatch.setenv("CXX", "absent++")
    assert call("--soc=ascend950 --opkernel") == (1, NO_COMPILER)


def test_build_py_names_a_missing_compiler_before_it_sets_anything_up(repository, tmp_path):
    for name in ("build.py", "pyproject.toml", "CMakeLists.txt"):
        shutil.copy(repository / name, tmp_path)
    # With -S, the interpreter has no opkiln.
    command = [sys.executable, "-S", tmp_path / "build.py", "--soc=ascend950"]
    done = subprocess.run(command, env={**os.environ, "CXX": "absent++"}, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (1, NO_COMPILER)
    assert not (tmp_path / ".venv").exists()


@pytest.mark.parametrize("stages", ["", "-u", "--pkg", "--ophost", "--noexec"])
def test_a_tree_with_no_operator_for_the_soc_is_no_success(call, tmp_path, stages):
    (tmp_path / "tree/new/op_host").mkdir(parents=True)
    (tmp_path / "tree/new/op_host/new.cpp").write_text('AddConfig("ascend950"); OP_ADD(New);')
    message = f"error: no operator under {tmp_path}/tree supports ascend910b\n"
    assert call(f"--soc=ascend910b --ops-root=tree {stages}") == (2, message)


def test_a_failure_of_the_file_system_is_a_message(call):
    status, errors = call("--soc=ascend950 --pkg --dist-dir=ops/add/README.md/x")
    assert status == 1
    assert errors.startswith("error: [Errno 20] Not a directory: 'ops/add/README.md/x/")


def test_a_path_that_is_not_text_is_refused(call, tmp_path):
    status, errors = call("--soc=ascend950 --build-dir=" + os.fsdecode("中".encode("gbk")))
    assert (status, errors) == (2, f"error: the path b'{tmp_path}/\\xd6\\xd0' is not utf-8 text; rename it\n")


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("CXX", "c++ 'a", 'CXX is "c++ \'a", which a shell could not read: No closing quotation'),
        ("CXXFLAGS", "-DA='", 'CXXFLAGS is "-DA=\'", which a shell could not read: No closing quotation'),
        ("CXXFLAGS", "-DA='\n'", "an option for precompiling the op_host headers holds a line break"),
    ],
)
def test_flags_that_cannot_be_passed_on(call, monkeypatch, variable, value, message):
    monkeypatch.setenv(variable, value)
    status, errors = call("--soc=ascend950 --ops=add --ophost")
    assert status == 2
    assert message in errors
