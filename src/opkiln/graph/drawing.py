"""A graph's tasks as text for drawing tools."""

from collections.abc import Sequence

from opkiln.graph.tasks import Task


def dot(tasks: Sequence[Task]) -> str:
    nodes = [f'  t{task.number} [label="{_caption(task, "&#")}"];' for task in tasks]
    edges = [f"  t{earlier} -> t{task.number};" for task in tasks for earlier in task.after]
    return "\n".join(["digraph tasks {", "  node [shape=box];", *nodes, *edges, "}", ""])


def mermaid(tasks: Sequence[Task]) -> str:
    nodes = [f'  t{task.number}["{_caption(task, "#")}"]' for task in tasks]
    edges = [f"  t{earlier} --> t{task.number}" for task in tasks for earlier in task.after]
    return "\n".join(["flowchart TD", *nodes, *edges, ""])


def _caption(task: Task, entity: str) -> str:
    """Both languages take characters by number, which keeps any name plain text."""
    printable = (letter if letter.isprintable() else " " for letter in task.name)
    name = "".join(
        letter if letter.isalnum() or letter in " _.,-" else f"{entity}{ord(letter)};" for letter in printable
    )
    return f"{task.number}: {name}" + (f" ({task.state})" if task.state in ("failed", "skipped") else "")
