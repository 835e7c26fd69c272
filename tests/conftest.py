"""Fixtures for every area. They build into one folder that outlives the run, so nothing is compiled twice."""

import os
from pathlib import Path

import pytest

from opkiln.building import build_kernels, build_operators
from opkiln.soc import resolve

REPOSITORY = Path(__file__).resolve().parents[1]

# A real CANN would take part in every wheel.
os.environ.pop("ASCEND_HOME_PATH", None)


@pytest.fixture(scope="session")
def repository():
    return REPOSITORY


@pytest.fixture(scope="session")
def build_dir():
    return REPOSITORY / "build" / "tests"


@pytest.fixture(scope="session")
def build_ops(build_dir):
    """Builds operators of ops/, or of another tree, and returns the BuiltOperator of each."""

    def build(names=None, soc="ascend950", root=REPOSITORY / "ops", kernels=True):
        soc = resolve(soc) if isinstance(soc, str) else soc
        return build_operators(soc, names, ops_root=root, build_dir=build_dir, kernels=kernels).require_success()

    return build


@pytest.fixture(scope="session")
def build_source(build_dir):
    """Builds the named kernel functions of one source file, and returns the library's path."""

    def build(source, entries, soc="ascend950"):
        return build_kernels(source, entries, resolve(soc) if isinstance(soc, str) else soc, build_dir)

    return build
