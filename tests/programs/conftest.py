"""Programs are built once, and each test runs one scenario of one."""

import os
import subprocess
from pathlib import Path

import pytest

from opkiln.building import Builder, BuildFolder, Instruments, Program
from opkiln.soc import resolve

SOURCES = Path(__file__).parent / "sources"
collect_ignore = ["ops"]


@pytest.fixture(scope="session")
def sources():
    return SOURCES


@pytest.fixture(scope="session")
def build_program(build_dir):
    """Returns a function that runs the program with some arguments and environment variables."""

    def build(*names, asan=False, **settings):
        with BuildFolder(build_dir) as folder:
            builder = Builder(folder, resolve("ascend950"), instruments=Instruments(asan=asan))
            executable, _ = builder.build_program(Program([SOURCES / name for name in names], **settings))
        return lambda *arguments, **environment: subprocess.run(
            [executable, *arguments], env={**os.environ, **environment}, capture_output=True, text=True, check=False
        )

    return build


@pytest.fixture(scope="session")
def opkiln_command(build_dir, run_opkiln):
    def run(command, *arguments, typed="", **options):
        common = ("--soc=ascend950", "--build-dir", build_dir)
        return run_opkiln(*command.split(), *common, *arguments, input=typed, **options)

    return run


@pytest.fixture(scope="session")
def place():
    """`FILE:LINE` of the one line in the tests' sources that ends with a comment."""

    def find(comment):
        [found] = [
            f"{file}:{number}"
            for file in SOURCES.parent.rglob("*")
            if file.suffix in (".asc", ".h", ".cpp")
            for number, line in enumerate(file.read_text().splitlines(), 1)
            if line.endswith(f"// {comment}")
        ]
        return found

    return find


@pytest.fixture(scope="session")
def echo(build_ops):
    """An operator with one of each kind of argument."""
    return build_ops(["echo"], root=SOURCES.parent / "ops")
