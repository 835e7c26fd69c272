"""A project as msopgen lays it out, from its sources to launches."""

from pathlib import Path

import numpy as np
import pytest

import opkiln

FLAT = Path(__file__).with_name("flat")
X = np.arange(64, dtype=np.int32)


@pytest.fixture
def load(command, tmp_path):
    def build(*arguments):
        done = command(FLAT, "--pkg", "--dist-dir", tmp_path, *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return opkiln.load(next(tmp_path.glob("*.whl")))

    return build


def assert_races(operator):
    with pytest.raises(opkiln.KernelError, match=r"shift_and_scale.h:16: error: race: Muls on pipe V"):
        operator(X)


def test_cmake_turns_auto_sync_off_for_one_operator(load):
    ops = load()
    np.testing.assert_array_equal(ops.aided(X), (X + 1) * 3)
    assert_races(ops.by_hand)


def test_the_command_line_turns_auto_sync_off(load):
    assert_races(load("--ops=aided", "--bisheng_flags=ccec_g,--cce-auto-sync=off").aided)
