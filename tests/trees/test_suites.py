"""The GoogleTest suites of the tree in sample/, whose cases go wrong in every way."""

import json
import signal
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from opkiln.building import Builder, BuildFolder
from opkiln.discovery import discover
from opkiln.soc import resolve
from opkiln.suites.build import build_suites
from opkiln.suites.missing import install_hint
from opkiln.suites.model import Settings
from opkiln.suites.run import SuiteRunner
from opkiln.testing.plan import Plan

SAMPLE = Path(__file__).with_name("sample").resolve()
RAMP = SAMPLE / "math/ramp"


@pytest.fixture(scope="module")
def run(command, build_dir):
    def run(*arguments, **options):
        done = command(SAMPLE, *arguments, **options)
        report = build_dir / "trees/tests/results.json"
        done.report = json.loads(report.read_text()) if report.exists() else {"tests": []}
        done.tests = {test["name"]: test for test in done.report["tests"]}
        done.junit = report.with_name("junit.xml").read_text() if report.exists() else None
        return done

    return run


@pytest.fixture(scope="module")
def everything(run):
    before = sorted(SAMPLE.rglob("*"))
    done = run("-u", "--gtest_filter=-Slow.*:Memory.*")
    assert sorted(SAMPLE.rglob("*")) == before
    return done


def test_the_summary_keeps_the_outcomes_apart(everything):
    assert everything.returncode == 1
    assert everything.stdout.splitlines()[-3:-1] == [
        "  ramp     host tests: 3 passed, 6 failed, 1 in need of an API that opkiln lacks, 2 skipped; "
        "kernel tests: 5 passed, 3 failed, 2 with checker findings, 1 in need of an API that opkiln lacks",
        "  lacking  ATVOSS, TILING_KEY_VAR for any key but the first that a suite sets",
    ]
    assert everything.report["counts"]["deselected"] == 3
    totals = ElementTree.fromstring(everything.junit).attrib
    assert (totals["tests"], totals["failures"], totals["skipped"]) == ("23", "13", "2")


@pytest.mark.parametrize(
    ("name", "status", "start"),
    [
        ("Shapes.right", "passed", ""),
        ("Shapes.wrong", "failed", f"{RAMP}/tests/ut/op_host/test_ramp_infershape.cpp:16: Expected equality"),
        ("Shapes.crashes", "failed", f"the process was killed by signal {signal.SIGABRT:d} "),
        ("Shapes.exits", "failed", "the process exited with status 0"),
        ("Shapes.skips", "skipped", "not today"),
        ("Shapes.DISABLED_sleeps", "skipped", "disabled by its name"),
        ("Shapes.last", "passed", ""),
        ("Platform.is_the_selected_soc", "passed", ""),
        ("Doomed.fixture", "failed", "the process exited with status 3"),
        ("Doomed.never_starts", "failed", "it could not start: the process exited with status 3"),
        ("tiling.build", "unsupported", f"{RAMP}/op_host/arch22/ramp_tiling.cpp:4: error: this operator is built on "),
        ("Kernel.right", "passed", ""),
        ("Kernel.wrong", "failed", "a script failed with status 1: python3 compare.py ../"),
        ("Kernel.races", "finding", f"{RAMP}/op_kernel/ramp.cpp:15: error: race: Adds on pipe V "),
        ("Kernel.lacks_its_data", "failed", "a script failed with status "),
        ("Kernel.sets_another_key", "unsupported", f"{RAMP}/op_kernel/ramp.cpp:18: error: unsupported: TILING_KEY"),
        ("Kernel.gets_zeros", "passed", ""),
        ("Kernel.counts_on_a_clear_workspace", "finding", f"{RAMP}/op_kernel/ramp.cpp:17: error: uninitialized: "),
        ("Kernel.may_use_the_hosts_class", "passed", ""),
        ("Kernel.tidies_up", "passed", ""),
        ("Kernel.finds_itself", "passed", ""),
    ],
)
def test_each_case_has_its_own_verdict(everything, name, status, start):
    test = everything.tests[name]
    assert (test["status"], test["message"][: len(start) or None]) == (status, start)


def test_failures_come_with_what_helps(everything):
    tests = everything.tests
    assert tests["Shapes.wrong"]["output"] == 'about to "fail" \\xff\n'
    assert tests["Shapes.overflows"]["message"].endswith(", which is how signed overflow stops host code")
    advice = f"it needs the Python package no_such; install that for {sys.executable}"
    assert tests["Kernel.lacks_a_package"]["message"].splitlines()[1:] == [advice]
    assert [(found["kind"], found["line"]) for found in tests["Kernel.races"]["findings"]] == [("race", 15)]


def test_a_filter_and_a_stage_select_cases(run, everything):
    done = run("-u", "--opkernel", "--gtest_filter=*.right")
    assert (done.returncode, list(done.tests)) == (0, ["Kernel.right"])
    assert done.stdout.endswith("(1 build step)\n")  # the tiling that does not compile is tried again
    assert "none of 11 is for this SoC" in run("-u", "--opkernel", "--gtest_filter=None.*").stdout


def test_what_a_global_environment_does_is_reported(run, everything, monkeypatch):
    def outcomes():
        tests = run("-u", "--ophost", "--gtest_filter=Shapes.right").tests
        return {name: (test["status"], test["message"]) for name, test in tests.items() if name != "tiling.build"}

    monkeypatch.setenv("RAMP_PREPARE", "python3 absent.py")
    failed = {"infershape.fixture": ("failed", "a script failed with status 2: python3 absent.py")}
    assert outcomes() == failed | {"Shapes.right": ("passed", "")}
    monkeypatch.delenv("RAMP_PREPARE")
    monkeypatch.setenv("RAMP_SKIP", "1")
    assert outcomes() == {"Shapes.right": ("skipped", "no data")}


def test_noexec_compiles_and_runs_nothing(run, everything):
    done = run("--noexec", "--opkernel")
    assert (done.returncode, done.tests) == (0, {})
    assert "ramp  tests compiled, and not run" in done.stdout
    assert run("--noexec", "--ophost").returncode == 1


def test_a_lacking_api_is_named_and_a_typo_is_not(run):
    tests = run("-u", "--ophost", "--experimental", "--ops=draft").tests
    outcomes = {name: (test["status"], test["missing"]) for name, test in tests.items()}
    assert outcomes == {"infershape.build": ("unsupported", ["Levitate", "Teleport"]), "tiling.build": ("failed", [])}


def test_a_case_that_hangs_fails_alone(everything, build_dir, tmp_path):
    soc, tree = resolve("ascend910b"), discover(SAMPLE)
    with BuildFolder(build_dir / "trees") as folder:
        suites = build_suites(Builder(folder, soc), tree, tree.operators, ["host"], Settings()).suites
    runner = SuiteRunner(Plan((), soc, ("host",), "Slow.*", 1, True, 2.0), Settings(), SAMPLE, tmp_path)
    results, _ = runner.run(suites, lambda *progress: None)
    assert [(result.status, result.message) for result in results] == [
        ("failed", "still running after the time limit of 2 s"),
        ("passed", ""),
    ]


def test_the_sanitizer_and_coverage(run, build_dir):
    done = run("--ophost", "--asan", "--cov", "--gtest_filter=Memory.*:Shapes.right")
    assert "AddressSanitizer: heap-buffer-overflow" in done.tests["Memory.reads_past_the_end"]["message"]
    done = run("--ophost", "--asan", "--cov", "--gtest_filter=Shapes.right")
    assert done.tests["Shapes.right"]["status"] == "passed"
    records = (build_dir / "trees/tests/coverage/coverage.info").read_text().split("end_of_record")
    (record,) = [record for record in records if "ramp_infershape.cpp" in record]
    assert "\nDA:6,1" in record
    assert not any("/tests/ut/" in record for record in records)


def test_valgrind(run):
    done = run("--ophost", "--valgrind", "--gtest_filter=Memory.*")
    assert "Invalid read of size 4" in done.tests["Memory.reads_past_the_end"]["message"]


@pytest.mark.parametrize(
    "output",
    [
        "a.h:1:10: fatal error: nlohmann/json.hpp: No such file or directory",
        "fatal error: 'nlohmann/json.hpp' file not found",
    ],
)
def test_a_missing_system_package_has_its_install_line(output):
    assert (
        install_hint(output)
        == "these tests need nlohmann/json: `apt install nlohmann-json3-dev`, or `dnf install json-devel`"
    )
