"""`opkiln new` with a name: what it makes works, and what it refuses leaves nothing behind."""

import errno
import json
import os
import subprocess
from pathlib import Path

import pytest
from toolbox import CXX

from opkiln.scaffold.model import TEMPLATES
from opkiln.sdk import find_sdk


def listing(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


@pytest.fixture(scope="module")
def templates(tree, run_opkiln):
    root = tree("templates")
    for template in TEMPLATES:
        assert run_opkiln("new", f"my_{template}", "--template", template, cwd=root).returncode == 0
    return root


def operators_that_match_numpy(root, run_opkiln, *arguments):
    done = run_opkiln(*arguments, cwd=root)
    assert done.returncode == 0, done.stdout
    tests = json.loads((root / "build/tests/results.json").read_text())["tests"]
    assert {test["status"] for test in tests} == {"passed"}
    return {test["operator"] for test in tests if "matches_numpy" in test["name"]}


def test_every_template_passes_the_main_job_and_validation(templates, run_opkiln):
    names = {f"my_{template}" for template in TEMPLATES}
    assert operators_that_match_numpy(templates, run_opkiln, "--soc=ascend950") == names
    done = run_opkiln("validate", "--soc=ascend950", "--package", *templates.glob("dist/*.whl"), cwd=templates)
    assert done.returncode == 0, done.stdout
    cases = json.loads((templates / "build/validation/validation.json").read_text())["cases"]
    assert {case["operators"][0] for case in cases if case["result"] == "passed"} == names


def test_three_are_for_the_older_architecture_too(templates, run_opkiln):
    arguments = ("-u", "--soc=ascend910b", "--gtest_filter=*/float16*")
    assert operators_that_match_numpy(templates, run_opkiln, *arguments) == {"my_vector", "my_cube", "my_pto"}


def test_host_code_is_cpp11(templates, run_opkiln):
    assert run_opkiln("--ophost", "--soc=ascend950", cwd=templates).returncode == 0
    sources = [file for name in ("my_vector", "my_cube") for file in (templates / name / "op_host").iterdir()]
    # The SDK's own headers may need C++17, so only what is said about these sources counts.
    search = [f"-isystem{find_sdk() / part / 'include'}" for part in ("op_host", "tiling")]
    search += [f"-I{rules}" for rules in templates.glob("build/host/*/rules")]
    unity = "".join(f'#include "{source}"\n' for source in sources)
    command = [*CXX, "-std=c++11", "-pedantic-errors", "-fsyntax-only", *search, "-xc++", "-"]
    done = subprocess.run(command, input=unity, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_files_and_the_next_command(opkiln, tmp_path):
    assert opkiln("new", "LayerScale") == (
        "Created layer_scale\nTo build and test it, and write a wheel:\n  opkiln --soc ascend950 --ops layer_scale\n"
    )
    assert [name.removeprefix("layer_scale/") for name in listing(tmp_path) if "." in name] == [
        "README.md",
        "capacity.toml",
        "op_host/layer_scale_def.cpp",
        "op_host/layer_scale_infershape.cpp",
        "op_host/layer_scale_tiling.cpp",
        "op_kernel/layer_scale.cpp",
        "op_kernel/layer_scale_tiling_data.h",
        "tests/test_layer_scale.py",
        "tests/validation.py",
    ]


def test_genop_categories_and_soc(opkiln, tmp_path):
    (tmp_path / "ops").mkdir()
    assert opkiln("--genop=数学/basic/twice", "--soc=Ascend910B3").endswith("  opkiln --soc ascend910b --ops twice\n")
    definition = (tmp_path / "ops/数学/basic/twice/op_host/twice_def.cpp").read_text()
    assert [line.strip() for line in definition.splitlines() if "AddConfig" in line] == [
        'AICore().AddConfig("ascend910b");'
    ]
    assert opkiln("--genop", "experimental/math/twice").endswith("--ops twice --experimental\n")
    (tmp_path / "my tree").mkdir()
    assert opkiln("new", "twice", "--ops-root", "my tree").endswith("--ops twice --ops-root 'my tree'\n")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "name the operator, as in `opkiln new my_op`"),
        (["my-op"], "'my-op' cannot name an operator; use up to 64 ASCII letters, digits and single inner"),
        (["算子"], "'算子' cannot name an operator"),
        (["a\n"], "'a\\n' cannot name an operator"),
        (["{{ op }}"], "cannot name an operator"),
        (["x" * 65], "cannot name an operator"),
        (["conv_2d"], "conv_2d would be the op type Conv2d, whose kernel CANN looks for as conv2d; name it conv2d"),
        (["While"], "while cannot name an operator, because C++ or Python uses that name; try while_custom"),
        (["lambda"], "because C++ or Python uses that name"),
        (["exp"], "because the C library uses that name; try exp_custom"),
        (["select"], "because the C library uses that name"),
        (["max"], "because the kernel API uses that name"),
        (["half"], "because the kernel API uses that name"),
        (["input"], "because the host API uses that name"),
        (["platform"], "because a loaded package uses that name"),
        (["build"], "because the search for operators uses that name"),
        (["../up"], "'..' in '../up' cannot be a category"),
        (["/tmp/up"], "'' in '/tmp/up' cannot be a category"),
        (["tests/mine"], "tests cannot be a category, because operators in such a folder are not found"),
        (["op.json"], "op.json is not a name; for msopgen's description, write --from op.json"),
        (["a1", "--template=simt", "--soc=ascend910b"], "this kind of kernel is for ascend950, not ascend910b"),
    ],
)
def test_refusals(opkiln, tmp_path, arguments, words):
    assert words in opkiln("new", *arguments)
    assert listing(tmp_path) == []


def test_nothing_is_overwritten_or_hidden(opkiln, tmp_path):
    opkiln("new", "math/mine")
    (tmp_path / "empty").mkdir()
    (tmp_path / "link").symlink_to("nowhere")
    (tmp_path / "file").write_text("kept")
    before = listing(tmp_path)
    for name in ("math/mine", "empty", "file"):
        assert opkiln("new", name) == f"error: {name} exists already, and is left as it is; choose another name"
    assert f"has an operator mine already, in {tmp_path / 'math/mine'}" in opkiln("new", "other/Mine")
    assert "has an op_host/, so an operator inside it would not be found" in opkiln("new", "math/mine/inner")
    for category in ("file", "link"):
        assert opkiln("new", f"{category}/inner") == f"error: cannot create {category}/inner: File exists"
    assert listing(tmp_path) == before


def test_a_failure_half_way_leaves_nothing(opkiln, tmp_path, monkeypatch):
    rename = Path.rename

    def fail_for_the_last(source, target):
        if source.name == "make_ones":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", fail_for_the_last)
    description = Path(__file__).with_name("everything.json")
    assert opkiln("new", "--from", description).endswith("No space left on device")
    assert opkiln("new", "a/b/make_ones").endswith("No space left on device")
    assert listing(tmp_path) == []
