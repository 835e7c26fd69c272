"""op_kernel_cpu/ as a feature of any operator folder."""

import json
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest
from pytest_runs import run_tests
from toolbox import line_of

import opkiln
from opkiln.building import build_operators
from opkiln.packaging import write_wheel
from opkiln.runtime import SIMD_LEVELS, open_operators
from opkiln.soc import resolve

PROBE = Path(__file__).with_name("probe.cpp")
SOC = resolve("ascend950")
REPORT, FAIL_TASKS, CRASH_TASK, THROW, SPIN_IN_TASKS, ENDLESS_TASKS, MEET, MISSPELL = range(8)


class Tree:
    """A copy of add with probe.cpp for its host kernel."""

    def __init__(self, repository, build_dir):
        self.build_dir = build_dir
        self.root = build_dir / "host kernel tree"
        self.folder = self.root / "add"
        self.source = self.folder / "op_kernel_cpu" / "add.cpp"
        shutil.copytree(repository / "ops" / "add", self.folder, dirs_exist_ok=True)
        shutil.copy2(PROBE, self.source)

    def build(self):
        return build_operators(SOC, ops_root=self.root, build_dir=self.build_dir)


@pytest.fixture
def tree(repository, build_dir):
    return Tree(repository, build_dir)


@pytest.fixture
def probe(tree):
    return open_operators(tree.build().require_success(), SOC, platform="cpu", time_limit=20).add


def run(op, *words, dtype=np.int32, elements=8):
    x = np.resize(np.array(words, np.int32), elements).view(dtype)
    return op(x, x).view(np.int32).tolist()


def finding_of(op, *words):
    with pytest.raises(opkiln.KernelError) as failure:
        run(op, *words)
    (finding,) = failure.value.findings
    return finding


def test_the_kernel_sees_its_call(probe):
    assert run(probe.using(aiv_cores=5), REPORT, elements=10_000)[:4] == [1, 5, 3, 10_000]
    assert run(probe, REPORT, dtype=np.float32)[0] == 2


def test_each_level_runs_its_own_code(probe):
    assert [run(probe.using(simd=level), REPORT)[4] for level in SIMD_LEVELS] == list(range(len(SIMD_LEVELS)))
    assert probe.simd == SIMD_LEVELS[run(probe, REPORT)[4]] == SIMD_LEVELS[-1]


def test_an_unknown_level_is_refused(probe):
    with pytest.raises(opkiln.UsageError) as failure:
        probe.using(simd="sse9")
    assert str(failure.value) == f"simd is 'sse9', but this process can use only {', '.join(SIMD_LEVELS)}"


def test_the_simulator_runs_unless_both_platform_and_kernel_are_there(tree, probe):
    without = msgspec.structs.replace(tree.build().built[0], cpu_libraries={})
    for op in (probe.using(platform="sim"), open_operators([without], SOC, platform="cpu").add):
        assert (op.simd, run(op, THROW)) == (None, [2 * THROW] * 8)


def test_tasks_run_side_by_side(probe):
    assert run(probe.using(threads=3), MEET, 3)[:3] == [0, 1, 2]


@pytest.mark.parametrize("threads", [1, 3])
def test_the_lowest_failing_task_is_reported(tree, probe, threads):
    finding = finding_of(probe.using(threads=threads), FAIL_TASKS, threads)
    assert (finding.kind, finding.message) == ("trap", "task 7 has -1099511627776, 100% of 200")
    assert (finding.file, finding.line) == (str(tree.source), line_of(PROBE, "OPKILN_REQUIRE"))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("mode", "kind", "message"),
    [
        (CRASH_TASK, "crash", "the host kernel touched address 0x10, which is not mapped for that"),
        (THROW, "crash", "the host kernel threw an exception: no luck"),
        (MISSPELL, "unsupported", "the OpDef has no input or output named 'w'"),
        (ENDLESS_TASKS, "timeout", "the host kernel ran past the time limit"),
        (SPIN_IN_TASKS, "timeout", "the host kernel ran past the time limit"),
    ],
)
def test_a_faulty_kernel_fails_only_its_call(probe, threads, mode, kind, message):
    finding = finding_of(probe.using(threads=threads, time_limit=0.05 if kind == "timeout" else None), mode)
    assert (finding.kind, finding.message) == (kind, message)
    assert run(probe.using(threads=2), MEET, 2)[:2] == [0, 1]


def test_graphs_run_host_kernels(probe):
    x = np.full(8, REPORT, np.int32)
    with opkiln.Graph() as graph:
        reported = graph.submit(probe, x, x)
        doubled = graph.submit(probe.using(platform="sim"), reported, reported)
    assert doubled[:4].tolist() == [2, 2 * SOC.aiv_cores, 2, 16]


def test_an_edit_recompiles_only_its_own_kernel(tree):
    tree.build()
    for part in ("op_kernel", "op_kernel_cpu"):
        with (tree.folder / part / "add.cpp").open("a") as source:
            source.write("// edited\n")
        purposes = [result.step.purpose for result in tree.build().ran]
        assert {"cpu" in purpose for purpose in purposes} == {part == "op_kernel_cpu"}


def test_a_misnamed_source_fails_the_build(tree):
    tree.source.unlink()
    (failure,) = tree.build().failures
    assert failure.message == f"the host kernel of Add belongs in {tree.source}, which does not exist"


def test_a_wrong_signature_is_explained(tree):
    tree.source.write_text("void add(const int* x) { (void)x; }\n")
    (failure,) = tree.build().failures
    assert "a host kernel returns void, and takes a `const opkiln::cpu::Launch&` and pointers" in failure.message


def test_too_few_pointers_fail_the_call(tree):
    tree.source.write_text("void add(const opkiln::cpu::Launch&, int*) {}\n")
    finding = finding_of(open_operators(tree.build().require_success(), SOC, platform="cpu").add, 0)
    assert finding.message.startswith("the host kernel takes 1 pointers and is given 5: ")


def test_operator_tests_catch_a_wrong_or_missing_host_kernel(tree, tmp_path):
    (wrong,) = tree.build().require_success()
    for built, text in (
        (wrong, "Arrays are not equal"),
        (msgspec.structs.replace(wrong, cpu_libraries={}), "has no op_kernel_cpu/"),
    ):
        results = run_tests([built], SOC, build_dir=tmp_path, gtest_filter="AddHostKernelTest.*int32*", jobs=1).results
        assert [(result.status, text in result.message) for result in results] == [("failed", True)] * len(SIMD_LEVELS)


def test_asan_covers_the_host_kernel(tree, run_opkiln):
    parameters = "const opkiln::cpu::Launch&, int*, int*, int* z, void*, const AddTilingData* tiling"
    tree.source.write_text(f'#include "add_tiling_data.h"\nvoid add({parameters}) {{ z[tiling->elements] = 0; }}\n')
    places = (f"--ops-root={tree.root}", f"--build-dir={tree.build_dir}")
    done = run_opkiln("--soc=ascend950", "--asan", "--gtest_filter=AddHost*baseline_int32", *places)
    assert done.returncode == 1
    assert "add.cpp:2: error: out-of-bounds: this writes 4 bytes outside a tensor, variable or array" in done.stdout


def test_a_wheel_carries_every_level_and_validates_on_them(build_ops, repository, tmp_path, monkeypatch, run_opkiln):
    wheel = write_wheel(build_ops(["add"]), SOC, "custom", tmp_path, repository)
    for level in SIMD_LEVELS:
        op = opkiln.load(wheel, platform="cpu", simd=level).add
        assert (op.simd, run(op, 21)) == (level, [42] * 8)

    options = ["--soc=ascend950", "--ops=add", "--platform=cpu", f"--package={wheel}", f"--report={tmp_path}"]
    monkeypatch.setenv("OPKILN_SIMD", "baseline")
    assert run_opkiln("validate", *options, cwd=repository).returncode == 0
    report = json.loads((tmp_path / "validation.json").read_bytes())
    assert (report["platform"], report["counts"]["passed"]) == ("cpu", 9)
    assert report["ran_on"] == "the baseline host kernel of add, not on a device"
