"""Operators' own kernel tests, with their host kernels on aarch64. With --aarch64 the simulator is there too."""

import pytest
from pytest_runs import run_tests

from opkiln.soc import resolve

NAMES = ["add", "hans_decode", "hans_encode"]


@pytest.mark.parametrize(("soc", "selected"), [("ascend950", "*"), ("ascend910b", "*.golden/*:AddHost*")])
def test_operators_pass(build_native_ops, emulator, repository, tmp_path, monkeypatch, soc, selected):
    built = [emulator.rebuild(op, resolve(soc), repository / "ops") for op in build_native_ops(NAMES, soc)]
    assert [list(op.cpu_libraries) for op in built] == [["baseline"]] * len(NAMES)
    monkeypatch.setenv("OPKILN_SIMD", "baseline")  # the one level that aarch64 has
    summary = run_tests(built, resolve(soc), build_dir=tmp_path, host=False, gtest_filter=selected, jobs=1)
    assert summary.ok, summary.problems_text()
    assert {result.operator for result in summary.results if result.status == "passed"} == set(NAMES)
