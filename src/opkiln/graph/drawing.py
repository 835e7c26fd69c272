"""A graph's tasks as text for drawing tools."""

import re
from collections.abc import Callable, Sequence

from opkiln.graph.tasks import Task


def dot(tasks: Sequence[Task]) -> str:
    nodes = [f'  t{task.number} [label="{_caption(task, _escape_dot)}"];' for task in tasks]
    edges = [f"  t{earlier} -> t{task.number};" for task in tasks for earlier in task.after]
    return "\n".join(["digraph tasks {", "  node [shape=box];", *nodes, *edges, "}", ""])


def mermaid(tasks: Sequence[Task]) -> str:
    nodes = [f'  t{task.number}["{_caption(task, _escape_mermaid)}"]' for task in tasks]
    edges = [f"  t{earlier} --> t{task.number}" for task in tasks for earlier in task.after]
    return "\n".join(["flowchart TD", *nodes, *edges, ""])


def _caption(task: Task, escape: Callable[[str], str]) -> str:
    name = escape("".join(letter if letter.isprintable() else " " for letter in task.name))
    return f"{task.number}: {name}" + (f" ({task.state})" if task.state in ("failed", "skipped") else "")


def _escape_dot(text: str) -> str:
    return re.sub(r'["\\]', r"\\\g<0>", text).replace("&", "&amp;")


def _escape_mermaid(text: str) -> str:
    """Labels are Markdown and HTML. Only an underscore within a word means nothing there."""
    return re.sub(r"[^\w .,-]|(?<![^\W_])_|_(?![^\W_])", lambda found: f"#{ord(found[0])};", text)
