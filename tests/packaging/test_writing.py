import ast
import base64
import csv
import hashlib
import os
import re
import shutil
import subprocess
import sys
import zipfile
from unittest import mock

import msgspec
import numpy as np
import pytest
from toolbox import git

import opkiln
from opkiln.building import build_operators
from opkiln.packaging import write_wheel


@pytest.fixture(scope="module")
def site(wheel, built, build_ops, soc, repository, tmp_path_factory):
    """A folder in which pip has installed the wheel, and another with an operator that has every kind of parameter."""
    folder = tmp_path_factory.mktemp("site")
    probes = build_ops(root=repository / "tests/runtime/ops", kernels=False)
    probes = [msgspec.structs.replace(op, kernel_library=built[0].kernel_library) for op in probes]
    with mock.patch("opkiln.packaging.audit.audit"):  # it would notice the borrowed kernel
        other = write_wheel(probes, soc, "Other", tmp_path_factory.mktemp("dist"), repository)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-deps", "--target", folder]
    subprocess.run([*pip, wheel, other], check=True, capture_output=True)
    return folder


def test_name_and_record(wheel):
    assert re.fullmatch(r"custom_ops_ascend950-1\.0\+h[0-9a-f]{10}-py3-none-linux_\w+\.whl", wheel.name)
    with zipfile.ZipFile(wheel) as archive:
        *members, record = archive.namelist()
        *rows, last = csv.reader(archive.read(record).decode().splitlines())
        assert ([row[0] for row in rows], last) == (members, [record, "", ""])
        for name, digest, size in rows:
            data = archive.read(name)
            assert base64.urlsafe_b64decode(digest.removeprefix("sha256=") + "=") == hashlib.sha256(data).digest()
            assert int(size) == len(data)


def test_installed_by_pip(site, cache):
    code = """
import numpy as np, opkiln, custom_ops_ascend950 as ops
x = np.arange(3, dtype=np.int32)
print(ops.add(x, x), opkiln.load("custom-ops-ascend950", check=False).add(x, x), ops.add.__doc__.splitlines()[0])
"""
    environment = {"PYTHONPATH": str(site), "OPKILN_CACHE_DIR": str(cache)}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[0 2 4] [0 2 4] add(x, y, *, out=None)\n", "")
    assert not cache.exists()


def test_stubs(site):
    stubs = ast.parse((site / "other_ops_ascend950/__init__.pyi").read_text())
    call = next(node for node in stubs.body if getattr(node, "name", "") == "_Operator_probe").body[0]
    assert ast.unparse(call.args).startswith(
        "_self, x: _Tensor, bias: _Tensor | None, extras: Sequence[_Tensor], limits: _Tensor | None=None, /, *, "
        "out: object=None, count: int, widen: bool=..., "
    )
    assert ast.unparse(call.returns) == "tuple[NDArray[Any], list[NDArray[Any]], NDArray[Any] | None]"
    assert ast.get_docstring(call).strip() == opkiln.load(site / "other_ops_ascend950").probe.__doc__


def test_the_same_bytes_from_another_folder(built, soc, repository, build_dir, tmp_path):
    shutil.copytree(repository / "ops/add", tmp_path / "算子 tree/add")
    again = build_operators(soc, None, ops_root=tmp_path / "算子 tree", build_dir=tmp_path / "build").require_success()
    first, second = (
        write_wheel(ops, soc, "custom", tmp_path / str(i), tmp_path) for i, ops in enumerate((built, again))
    )
    assert (first.name, first.read_bytes()) == (second.name, second.read_bytes())
    with zipfile.ZipFile(second) as archive:
        contents = b"".join(map(archive.read, archive.namelist()))
    assert [path for path in (repository, tmp_path, sys.prefix) if os.fsencode(path) in contents] == []


def test_source_commit(built, soc, tmp_path):
    def source():
        moved = [msgspec.structs.replace(built[0], folder=tmp_path / "add")]
        return opkiln.load(write_wheel(moved, soc, "custom", tmp_path / "dist", tmp_path)).manifest.source

    assert source() is None
    git(tmp_path, "init")
    git(tmp_path, "commit", "--allow-empty", "-m", "Start")
    assert msgspec.structs.astuple(source()) == (git(tmp_path, "rev-parse", "HEAD"), False)
    for new in (tmp_path / "add" / part / "new.h" for part in ("op_kernel", "op_kernel_cpu")):
        new.parent.mkdir(parents=True)
        new.touch()
        assert source().modified
        new.unlink()
    assert len(list((tmp_path / "dist").iterdir())) == 1


def test_two_packages_with_one_op_type(wheel, build_ops, repository, tmp_path):
    other = write_wheel(build_ops(["add"], "ascend910b"), opkiln.soc.resolve("ascend910b"), "b", tmp_path, repository)
    x = np.ones(400_000, np.float32)
    packages = [opkiln.load(wheel), opkiln.load(other)]
    assert [package.add.tiling(x, x).blocks for package in packages] == [package.soc.aiv_cores for package in packages]
    assert all(np.array_equal(package.add(x, x), x + x) for package in packages)


def test_a_failure_leaves_no_wheel(built, soc, repository, tmp_path):
    broken = msgspec.structs.replace(built[0], kernel_library=repository / "README.md")
    with pytest.raises(opkiln.BuildError, match=r"cannot pack .*README\.md: objcopy"):
        write_wheel([broken], soc, "custom", tmp_path, repository)
    with pytest.raises(opkiln.UsageError, match=r"the vendor name is '\.\./x', but it must be"):
        write_wheel(built, soc, "../x", tmp_path, repository)
    assert list(tmp_path.iterdir()) == []
