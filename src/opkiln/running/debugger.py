"""Runs a process under gdb, which stops in the user's code at the first finding."""

import os
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from opkiln.errors import UsageError

_SCRIPT = Path(__file__).with_name("first_finding.gdb")


def require_gdb() -> str:
    if not (found := shutil.which("gdb")):
        raise UsageError("--gdb needs gdb, which is not on PATH; install it, such as with `apt install gdb`")
    return found


def run_under_gdb(
    command: Sequence[str | Path], environment: Mapping[str, str] = os.environ, folder: Path | None = None
) -> int:
    """Returns 0 only if the process ran to its end and passed."""
    # A preloaded sanitizer is for the process, and gdb would fail with it.
    own = {name: value for name, value in environment.items() if name != "LD_PRELOAD"}
    preload = ["-ex", f"set environment LD_PRELOAD {environment['LD_PRELOAD']}"] if "LD_PRELOAD" in environment else []
    gdb = [require_gdb(), "-q", "-return-child-result", *preload, "-x", _SCRIPT, "--args", *command]
    # Ctrl-C is gdb's. A handler, unlike SIG_IGN, is not inherited.
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return 1 if subprocess.call(gdb, cwd=folder, env={**own, "OPKILN_GDB": "1"}) else 0
    finally:
        signal.signal(signal.SIGINT, previous)
