"""The layout that a suite expects around it, in a scratch folder."""

import os
import shlex
import shutil
import stat
import sys
from pathlib import Path

from opkiln.suites.model import WORK_FOLDER, Suite

_COPIED = ("tests", "op_host", "op_kernel")


def lay_out(suite: Suite, root: Path, scratch: Path) -> Path:
    """Returns the folder to run in. The operator's code and tests are copies, and the rest of the tree is links."""
    top = scratch / "tree"
    work = top / WORK_FOLDER.format(stage=suite.stage)
    work.mkdir(parents=True)
    prepared = suite.binary_folder / work.relative_to(top / "build")
    if prepared.is_dir():
        _copy(prepared, work)
    parts = suite.operator.path.relative_to(root).parts
    for name in _COPIED:
        if (suite.operator.path / name).is_dir():
            _copy(suite.operator.path / name, top.joinpath(*parts, name))
    for depth in range(len(parts) + 1):
        for entry in root.joinpath(*parts[:depth]).iterdir():
            if not os.path.lexists(link := top.joinpath(*parts[:depth], entry.name)):
                link.symlink_to(entry)
    return work


def environment(scratch: Path) -> dict[str, str]:
    """Scripts run in opkiln's own Python, which has NumPy and ml_dtypes."""
    programs = scratch / "bin"
    programs.mkdir()
    for name in ("python", "python3"):
        (programs / name).write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
        (programs / name).chmod(stat.S_IRWXU)
    # PYTHONOPTIMIZE would drop a script's assertions.
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("GTEST_", "PYTHONOPTIMIZE"))}
    path = f"{programs}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    return {"OPENBLAS_NUM_THREADS": "1", **kept, "PATH": path, "PYTHONDONTWRITEBYTECODE": "1"}


def _copy(source: Path, target: Path) -> None:
    shutil.copytree(source, target, dirs_exist_ok=True, ignore_dangling_symlinks=True)
    for parent, _, names in os.walk(target):
        for path in (Path(parent), *(Path(parent, name) for name in names)):
            path.chmod(path.stat().st_mode | stat.S_IWUSR)
