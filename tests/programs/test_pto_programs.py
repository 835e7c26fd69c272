"""PTO programs that call their kernels as plain functions."""

import json

import numpy as np
import pytest

FLAGS = ["-D__CPU_SIM", "-D__PTO_AUTO__", "-DOPKILN_PTO_ANY_SIZE"]
X = np.arange(256).reshape(16, 16) % 7


def printed(done):
    assert (done.returncode, done.stderr) == (0, "")
    return np.array(done.stdout.split(), float).reshape(16, 16)


@pytest.fixture(scope="module")
def program(build_program):
    return build_program("pto_direct.cpp", flags=FLAGS, optimisation="0")


@pytest.mark.parametrize(
    ("kernel", "expected"), [("square", -X @ X), ("relay", -2 * X), ("hand on", X + 20), ("views", 2 * X + 1)]
)
def test_tiles_are_placed_and_ordered(program, kernel, expected):
    np.testing.assert_array_equal(printed(program(kernel)), expected)


def test_only_the_tiles_that_hold_values_at_once_must_fit(program, place):
    alone, together = program("too large"), program("reread")
    assert (alone.returncode, together.returncode) == (1, 1)
    assert "capacity: this Acc tile has 524288 bytes, and its memory has 262144" in alone.stderr
    assert (
        f"{place('all three')}: error: capacity: TSUB reads a Vec tile that has held its value beside others, "
        "307200 bytes in all; their memory has 253952"
    ) in together.stderr


def test_a_profile_shows_the_one_core_with_all_its_pipes_and_memories(opkiln_command, sources, tmp_path):
    done = opkiln_command(
        "run", "--profile", "--report", tmp_path, "-O0", *FLAGS, sources / "pto_direct.cpp", "--", "square"
    )
    assert done.returncode == 0, done.stderr
    (launch,) = json.loads((tmp_path / "profile.json").read_text())["launches"]
    assert {("combined", "M"), ("combined", "V")} <= {(use["core"], use["pipe"]) for use in launch["pipes"]}
    assert {use["memory"]: use["peak_bytes"] for use in launch["memories"]} == dict.fromkeys(
        ["UB", "L1", "L0A", "L0B", "L0C"], 1024
    )


def test_without_checks_the_limits_of_a_device_are_lifted(build_program):
    program = build_program("pto_direct.cpp", flags=FLAGS, optimisation="0", check=False)
    np.testing.assert_array_equal(printed(program("too large")), X)
