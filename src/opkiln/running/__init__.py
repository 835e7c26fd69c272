"""Runs what has been built as a process of its own, or under gdb."""

from opkiln.running.debugger import require_gdb, run_under_gdb
from opkiln.running.process import run_program

__all__ = ["require_gdb", "run_program", "run_under_gdb"]
