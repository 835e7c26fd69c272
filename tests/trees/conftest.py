import pytest

from opkiln.discovery import discover
from opkiln.soc import resolve
from opkiln.wiring import Wirings


class Files:
    """A tree that a test writes."""

    def __init__(self, root, build_dir):
        self.root = root
        self.build_dir = build_dir

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def wiring(self, name, soc="ascend910b", options=(), experimental=False):
        tree = discover(self.root, experimental=experimental)
        (operator,) = tree.select([name], soc, suites=True)
        return Wirings(tree, resolve(soc), self.build_dir, options).of(operator)

    def names(self, files):
        return [str(file.relative_to(self.root)) for file in files]


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path / "my tree [1]", tmp_path / "build")


@pytest.fixture(scope="session")
def command(build_dir, run_opkiln):
    """Runs the main job on a tree."""

    def run(root, *arguments, soc="ascend910b"):
        return run_opkiln(f"--soc={soc}", "--ops-root", root, "--build-dir", build_dir / "trees", *arguments)

    return run
