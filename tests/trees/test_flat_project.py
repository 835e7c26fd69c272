"""A project as msopgen lays it out, from its sources to launches."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import opkiln

FLAT = Path(__file__).with_name("flat")
X = np.arange(64, dtype=np.int32)


@pytest.fixture(scope="module")
def load(command, tmp_path_factory):
    def build(*arguments):
        tmp_path = tmp_path_factory.mktemp("dist")
        done = command(FLAT, "--pkg", "--dist-dir", tmp_path, *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return opkiln.load(next(tmp_path.glob("*.whl")))

    return build


@pytest.fixture(scope="module")
def ops(load):
    return load()


def assert_races(operator):
    with pytest.raises(opkiln.KernelError, match=r"shift_and_scale.h:16: error: race: Muls on pipe V"):
        operator(X)


def test_cmake_turns_auto_sync_off_for_one_operator(ops):
    np.testing.assert_array_equal(ops.aided(X), (X + 1) * 3)
    assert_races(ops.by_hand)


def test_the_command_line_turns_auto_sync_off(load):
    assert_races(load("--ops=aided", "--bisheng_flags=ccec_g,--cce-auto-sync=off").aided)


def test_cmake_frees_the_reserved_part_of_ub(command, tmp_path):
    root = shutil.copytree(FLAT, tmp_path / "flat")
    for file, old, new in (
        ("op_host/one_tile.h", "ascend910b", "ascend950"),
        ("op_kernel/shift_and_scale.h", "VECCALC, 0,", "VECCALC, 254 * 1024 - 256,"),
        ("op_kernel/CMakeLists.txt", "--cce-auto-sync=off", "--cce-disable-vf-stack-reserved-ubuf"),
    ):
        (root / file).write_text((root / file).read_text().replace(old, new))
    done = command(root, "--ops=aided,by_hand", "--pkg", "--dist-dir", tmp_path, soc="ascend950")
    assert done.returncode == 0, done.stdout + done.stderr
    ops = opkiln.load(next(tmp_path.glob("*.whl")))
    np.testing.assert_array_equal(ops.by_hand(X), (X + 1) * 3)
    with pytest.raises(opkiln.KernelError, match=f"capacity: .* does not fit in UB, which has {248 << 10} bytes"):
        ops.aided(X)


@pytest.mark.parametrize(("dtype", "shift"), [("int32", 4), ("int32", 5), ("float32", 5), ("float32", -10)])
def test_each_template_key_has_its_instance(ops, dtype, shift):
    np.testing.assert_array_equal(ops.keyed(X.astype(dtype), shift=shift), (X + shift) * 3)


@pytest.mark.parametrize(("dtype", "shift"), [("int32", 10), ("float32", 6), ("float32", -4)])
def test_a_key_that_is_declared_but_not_selected_is_a_finding(ops, dtype, shift):
    with pytest.raises(opkiln.KernelError, match=r"keyed_arguments.h:\d+: error: tiling-key: tiling chose key "):
        ops.keyed(X.astype(dtype), shift=shift)


@pytest.mark.parametrize(("dtype", "key", "shift"), [("int32", 16, 100), ("float32", 16, 100), ("float32", 2, 2)])
def test_a_kernel_that_asks_for_its_key_is_compiled_for_each(ops, dtype, key, shift):
    np.testing.assert_array_equal(ops.per_key(X.astype(dtype), key=key), (X + shift) * 3)


@pytest.mark.parametrize(("dtype", "key"), [("int32", 2), ("float32", 3)])
def test_a_key_without_a_build_is_a_finding(ops, dtype, key):
    with pytest.raises(opkiln.KernelError, match=rf"per_key.cpp:1: error: tiling-key: tiling chose key {key}\b"):
        ops.per_key(X.astype(dtype), key=key)
