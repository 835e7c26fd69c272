import os
import shutil
from functools import partial

import pytest
from click.testing import CliRunner

from opkiln import UsageError
from opkiln.cli import program


@pytest.fixture
def opkiln(tmp_path, monkeypatch):
    """Runs the command line in an empty folder, in this process. Returns what it printed, or its UsageError."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        result = CliRunner().invoke(program, list(map(str, arguments)))
        if isinstance(result.exception, UsageError):
            return f"error: {result.exception}"
        assert result.exit_code == 0, result.exception or result.output
        return result.output

    return run


@pytest.fixture(scope="session")
def tree(build_dir):
    """An empty tree whose path is the same in every run, so that ccache knows what is made in it."""

    def empty(name):
        root = build_dir / "scaffold" / name
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir(parents=True)
        return root

    return empty


@pytest.fixture(scope="session")
def run_opkiln(run_opkiln):
    """Generated code must compile without a warning."""
    return partial(run_opkiln, env=os.environ | {"CXXFLAGS": "-Wall -Wextra -Werror"})
