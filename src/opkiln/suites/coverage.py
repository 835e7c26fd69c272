"""Line coverage of the tree's host code and kernels, by gcovr."""

import subprocess
from pathlib import Path

from opkiln.building.steps import python_command
from opkiln.building.toolchain import Toolchain
from opkiln.errors import Error


def forget_counts(folder: Path) -> None:
    for file in folder.rglob("*.gcda"):
        file.unlink()


def write_report(toolchain: Toolchain, root: Path, objects: Path, out: Path) -> str:
    """Writes HTML and LCOV into `out`, and returns a line for the summary."""
    out.mkdir(parents=True, exist_ok=True)
    command = python_command("gcovr", "--root", root, *objects.rglob("*.gcda"), "--exclude", r"(.*/)?tests/")
    command += ["--gcov-executable", toolchain.gcov(), "--print-summary"]
    command += ["--merge-mode-functions=separate", f"--html-details={out}/index.html", f"--lcov={out}/coverage.info"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise Error(f"gcovr failed with status {done.returncode}:\n{done.stderr.strip()}")
    return f"{done.stdout.splitlines()[0]}, in {out / 'index.html'}"
