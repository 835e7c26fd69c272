"""A graph's tasks as text for drawing tools."""

from collections.abc import Callable, Sequence

from opkiln.graph.tasks import Task


def dot(tasks: Sequence[Task]) -> str:
    nodes = [f'  t{task.number} [label="{_caption(task, _dot_letter)}"];' for task in tasks]
    edges = [f"  t{earlier} -> t{task.number};" for task in tasks for earlier in task.after]
    return "\n".join(["digraph tasks {", "  node [shape=box];", *nodes, *edges, "}", ""])


def mermaid(tasks: Sequence[Task]) -> str:
    nodes = [f'  t{task.number}["{_caption(task, _mermaid_letter)}"]' for task in tasks]
    edges = [f"  t{earlier} --> t{task.number}" for task in tasks for earlier in task.after]
    return "\n".join(["flowchart TD", *nodes, *edges, ""])


def _caption(task: Task, escape: Callable[[str], str]) -> str:
    name = "".join(escape(letter) if letter.isprintable() else " " for letter in task.name)
    return f"{task.number}: {name}" + (f" ({task.state})" if task.state in ("failed", "skipped") else "")


def _dot_letter(letter: str) -> str:
    return {"\\": "\\\\", '"': '\\"', "&": "&amp;"}.get(letter, letter)


def _mermaid_letter(letter: str) -> str:
    return letter if letter.isalnum() or letter in " _.,-" else f"#{ord(letter)};"
