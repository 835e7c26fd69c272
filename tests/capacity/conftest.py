from pathlib import Path

import pytest

from opkiln.capacity import load_rules
from opkiln.codegen import write_if_changed

HEAD = 'format = 1\noperator = { inputs = ["x", "bias"], outputs = ["y", "z"], attrs = ["wide: bool", "mode"] }\n'
PROBE_HEAD = """format = 1
[operator]
inputs = ["x", "bias"]
outputs = ["y", "z", "inferred"]
attrs = ["mode", "wide: bool = False", "pick: int = 0", "a: int = 0", "b: int = 0", "c: int = 0"]
"""


@pytest.fixture
def load(tmp_path):
    """Loads the text as a rules file. Unless it has its own start, two lines that declare an operator come first."""

    def call(text, head=HEAD):
        path = tmp_path / "op" / "capacity.toml"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else (head + text).encode())
        return load_rules(path)

    return call


@pytest.fixture(scope="session")
def build_probe(build_dir, build_ops):
    """Builds the operator in probe/ with the given rules, in a tree of the given name."""

    def call(name, rules, head=PROBE_HEAD):
        folder = build_dir.resolve() / "capacity_trees" / name / "probe"
        write_if_changed(folder / "op_host/probe.cpp", (Path(__file__).parent / "probe/op_host/probe.cpp").read_bytes())
        write_if_changed(folder / "capacity.toml", head + rules)
        (built,) = build_ops(root=folder.parent, kernels=False)
        return built

    return call
