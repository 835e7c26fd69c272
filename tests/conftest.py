"""Fixtures for every area. They build into one folder that outlives the run, so nothing is compiled twice."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from emulation import Emulator

from opkiln.building import build_kernels, build_operators
from opkiln.cli import main
from opkiln.runtime import open_operators
from opkiln.soc import resolve

REPOSITORY = Path(__file__).resolve().parents[1]

# A real CANN would take part in every wheel.
os.environ.pop("ASCEND_HOME_PATH", None)
# A job in the background starts with Ctrl-C ignored, and the tests that send it would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--aarch64", action="store_true", help="cross-compile the simulator, and run it under qemu-user")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Wheels that tests load are not unpacked into the developer's cache."""
    os.environ["OPKILN_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def repository():
    return REPOSITORY


@pytest.fixture(scope="session")
def build_dir():
    return REPOSITORY / "build" / "tests"


@pytest.fixture(scope="session")
def emulator(build_dir, pytestconfig):
    return Emulator(build_dir / "aarch64", engine=pytestconfig.getoption("aarch64"))


@pytest.fixture(scope="session")
def build_native_ops(build_dir):
    """Builds operators of ops/, or of another tree, and returns the BuiltOperator of each."""

    def build(names=None, soc="ascend950", root=REPOSITORY / "ops", kernels=True):
        soc = resolve(soc) if isinstance(soc, str) else soc
        return build_operators(soc, names, ops_root=root, build_dir=build_dir, kernels=kernels).require_success()

    return build


@pytest.fixture(scope="session")
def build_ops(build_native_ops, request):
    """Like `build_native_ops`, but with --aarch64 the kernels are emulated."""

    def build(names=None, soc="ascend950", root=REPOSITORY / "ops", kernels=True):
        built = build_native_ops(names, soc, root, kernels)
        if kernels and request.config.getoption("aarch64"):
            soc = resolve(soc) if isinstance(soc, str) else soc
            return [request.getfixturevalue("emulator").rebuild(op, soc, root) for op in built]
        return built

    return build


@pytest.fixture(scope="session")
def add(build_ops):
    return open_operators(build_ops(["add"]), "ascend950").add


@pytest.fixture(scope="session")
def build_source(build_dir, request):
    """Builds the named kernel functions of one source file, and returns the library's path."""

    def build(source, entries, soc="ascend950"):
        soc = resolve(soc) if isinstance(soc, str) else soc
        if request.config.getoption("aarch64"):
            return request.getfixturevalue("emulator").build_source(source, entries, soc)
        return build_kernels(source, entries, soc, build_dir)

    return build


@pytest.fixture(scope="session")
def run_opkiln():
    """Runs the command line. Whether it had to wait for another test's build is chance, so that line is left out."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "opkiln", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
        lines = done.stderr.splitlines(keepends=True)
        done.stderr = "".join(line for line in lines if not line.startswith("Waiting for another build in "))
        return done

    return run


@pytest.fixture
def run_main(monkeypatch, capsys):
    """Runs the command line in this process, and gives its status and what it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["opkiln", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, capsys.readouterr()

    return run
