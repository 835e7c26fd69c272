"""Graphs of operator calls and functions, ordered by the memory that they touch."""

from opkiln.graph.compiling import compiler_flags
from opkiln.graph.running import Graph, Recording
from opkiln.graph.tasks import Task

__all__ = ["Graph", "Recording", "Task", "compiler_flags"]
