"""`opkiln validate` as a user calls it, on copies of `add` with cases of our own."""

import hashlib
import json
import shutil
from textwrap import dedent

import numpy as np
import pytest
from markdown_it import MarkdownIt
from safetensors.numpy import save_file
from toolbox import git

from opkiln.packaging import write_wheel
from opkiln.soc import resolve

HEAD = "import numpy as np\nfrom opkiln.validation import Case, Ineligible, Outcome\nONES = np.ones(8, 'f4')\n"
SUM = "def cases(soc): yield Case('sum', ONES, lambda ops: Outcome(ops.add(ONES, ONES), 2 * ONES))\n"


class Project:
    def __init__(self, folder, repository, run_opkiln):
        self.run = run_opkiln
        self.folder = folder
        shutil.copytree(repository / "ops" / "add", folder / "ops" / "add", ignore=shutil.ignore_patterns("__*"))

    def declare(self, text, operator="add"):
        file = self.folder / "ops" / operator / "tests" / "validation.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(HEAD + dedent(text), encoding="utf-8")
        return file

    def opkiln(self, *arguments):
        return self.run(*arguments, "--soc", "ascend950", cwd=self.folder)

    def validate(self, *arguments):
        run = self.opkiln("validate", "--report", "报告", *arguments)
        file = self.folder / "报告" / "validation.json"
        return run, json.loads(file.read_bytes()) if file.exists() else None


@pytest.fixture
def project(tmp_path, repository, run_opkiln):
    return Project(tmp_path, repository, run_opkiln)


@pytest.fixture(scope="module")
def wheel(build_ops, repository, tmp_path_factory):
    return write_wheel(build_ops(["add"]), resolve("ascend950"), "custom", tmp_path_factory.mktemp("dist"), repository)


def test_the_report_says_what_ran_and_where(project, wheel):
    run, report = project.validate("--package", wheel)
    assert (run.returncode, run.stderr) == (0, "")
    assert "Passed on the CPU simulator, not on a device: 9 passed" in run.stdout
    assert (report["ok"], report["platform"], report["check"]) == (True, "sim", True)
    assert report["package_sha256"] == hashlib.sha256(wheel.read_bytes()).hexdigest()
    assert report["command"] == f"opkiln validate --report '报告' --package {wheel} --soc ascend950"
    case = report["cases"][1]
    assert (case["dtype"], case["shape"], case["compared_bytes"]) == ("float32", [8193], 4 * 8193)
    assert not (project.folder / "build").exists()


def test_a_stale_wheel_is_never_used(project, build_dir):
    project.declare(SUM)
    for arguments in (["init"], ["add", "ops"], ["commit", "-m", "Start"], ["rev-parse", "HEAD"]):
        commit = git(project.folder, *arguments)
    assert project.opkiln("--pkg", "--build-dir", build_dir).returncode == 0
    (released,) = (project.folder / "dist").glob("*.whl")
    run, report = project.validate("--build-dir", build_dir)
    assert (run.returncode, report["package"], report["commit"]) == (0, f"dist/{released.name}", commit)

    kernel = project.folder / "ops" / "add" / "op_kernel" / "add.cpp"
    kernel.write_text(kernel.read_text().replace("Add(z,", "Sub(z,"))
    run, report = project.validate("--build-dir", build_dir)
    assert (run.returncode, report["commit"]) == (1, f"{commit} (modified)")
    assert (
        "FAILED sum\n8 of 8 elements differ; the first, at [0], is 0.0 (bytes 00 00 00 00); expected 2.0" in run.stdout
    )
    assert list((project.folder / "dist").glob("*.whl")) == [released]

    kernel.write_text("not C++")
    run, report = project.validate("--build-dir", build_dir)
    assert (run.returncode, report) == (1, None)
    assert run.stderr.startswith("error: add did not build:\n")


def test_a_failing_case_leaves_the_others_and_keeps_its_details(project, wheel):
    file = project.declare("""
        import sys, helper
        def noisy(ops):
            print("a line for the log")
            return Outcome(ops.add(ONES, ONES), helper.TWO * ONES, {"ratio": np.float32(0.5)}, ulps=2, atol=ONES / 8)
        def cases(soc):
            yield Case("refused", ONES, lambda ops: ops.add(ONES, ONES[:3]), {"mode": "short"})
            yield Case("exits", ONES, lambda ops: sys.exit(0))
            yield Case("forgets", ONES, lambda ops: None)
            yield Case("fine", ONES, noisy, {"mode": soc.name})
            raise ValueError("no more")
    """)
    file.with_name("helper.py").write_text("TWO = 2")
    run, report = project.validate("--package", wheel, "--no-check")
    assert (run.returncode, report["check"]) == (1, False)
    assert [(case["name"], case["result"], case["details"]) for case in report["cases"]] == [
        ("refused", "failed", {"mode": "short"}),
        ("exits", "failed", {}),
        ("forgets", "failed", {}),
        ("fine", "passed", {"mode": "ascend950", "ratio": 0.5, "tolerance": "ulps=2, atol up to 0.125"}),
        ("validation.py", "failed", {}),
    ]
    assert report["cases"][3]["log"] == "a line for the log\n"
    assert report["cases"][4]["message"] == f'ValueError: no more\nat {file}:14: raise ValueError("no more")'
    assert not list((project.folder / "ops").rglob("__pycache__"))


def test_ineligible_tensors_are_listed_and_names_stay_text(project, wheel):
    odd = "a|b`` <img src=x> [x](y) \\| **c**\n# d \x1b[2J"
    save_file({odd: np.ones((2, 3), "f2"), odd + "!": np.ones(4, "i8")}, project.folder / "w.safetensors")
    run, report = project.validate("--package", wheel, "--input", "w.safetensors")
    assert run.returncode == 0
    assert report["counts"] == {"passed": 1, "failed": 0, "finding": 0, "ineligible": 1}
    assert [(case["input_tensor"], case["dtype"], case["shape"], case["message"]) for case in report["cases"]] == [
        (odd, "float16", [2, 3], ""),
        (odd + "!", "int64", [4], "add takes float32, float16, int32, not int64"),
    ]
    html = MarkdownIt().enable("table").render((project.folder / "报告" / "validation.md").read_text(encoding="utf-8"))
    shown = r"a|b`` &lt;img src=x&gt; [x](y) \x5c| **c**\n# d \x1b[2J"
    assert f"<td><code>{shown}: plus its reverse</code></td>\n<td><code>float16</code></td>" in html
    assert f"<td><code>{shown}!</code></td>\n<td><code>int64</code></td>" in html


def test_validating_nothing_fails(project, wheel):
    np.save(project.folder / "w.npy", np.ones(4, "i8"))
    run, report = project.validate("--package", wheel, "--input", "w.npy")
    assert (run.returncode, report["ok"]) == (1, False)
    assert "INELIGIBLE w\nadd takes float32, float16, int32, not int64\nFailed: nothing was validated" in run.stdout

    project.declare("NEEDS = ['sub']\n" + SUM)
    run, report = project.validate("--package", wheel)
    assert run.returncode == 1
    assert report["not_validated"] == {"add": "its cases need sub, which the package does not hold"}


def test_bad_input_is_refused_before_anything_is_built(project):
    (project.folder / "w.safetensors").write_bytes(bytes(4))
    run, _ = project.validate("--input", "w.safetensors")
    assert run.returncode == 1
    assert run.stderr.startswith("error: w.safetensors (4 bytes) is not a valid .safetensors file: ")

    file = project.declare("NEEDS = 'sub'")
    assert project.validate()[0].stderr == (
        f"error: {file}:4: NEEDS is 'sub'; it must be a literal tuple of operator names, such as (\"other_op\",)\n"
    )
    assert not (project.folder / "build").exists()


def test_a_wheel_for_another_soc_is_refused(project, build_ops, repository):
    built = build_ops(["add"], "ascend910b")
    run, report = project.validate(
        "--package", write_wheel(built, resolve("ascend910b"), "x", project.folder, repository)
    )
    assert (run.returncode, report) == (1, None)
    assert "it was built for ascend910b, but ascend950 is needed" in run.stderr


def test_the_hans_matrix(project, repository, build_dir):
    run, report = project.validate("--ops-root", repository / "ops", "--ops=hans_decode", "--build-dir", build_dir)
    assert (run.returncode, report["counts"]["passed"], report["malformed_counts"]["passed"]) == (0, 57, 12)
    cells = {tuple(case["cell"]) for case in report["cases"] if case["cell"]}
    assert (len(cells), len({row for row, _ in cells})) == (48, 12)
    page = (project.folder / "报告" / "validation.html").read_text(encoding="utf-8")
    assert (page.count('class="bar"'), page.count("<td>refused</td>")) == (57, 12)
