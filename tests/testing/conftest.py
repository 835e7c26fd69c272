from textwrap import dedent

import pytest
from msgspec.structs import replace
from pytest_runs import run_tests

from opkiln.soc import resolve


class Bench:
    """Runs test files of our choosing against `add`, moved to a tree with an awkward path."""

    def __init__(self, add, folder):
        self.add = add
        self.root = folder / "算子 tree [1]"
        self.build_dir = folder / "build dir"

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(dedent(text).lstrip("\n"), encoding="utf-8")
        return file

    def operator(self, name="add", **changes):
        changes = {"rules_file": None, "folder": self.root / name} | changes
        return replace(self.add, definition=replace(self.add.definition, name=name), **changes)

    def run(self, built=None, **options):
        return run_tests(built or [self.operator()], resolve("ascend950"), build_dir=self.build_dir, **options)

    def results(self, built=None, **options):
        return {result.name: result for result in self.run(built, **options).results}

    def statuses(self, built=None, **options):
        return {name: result.status for name, result in self.results(built, **options).items()}


@pytest.fixture(scope="session")
def built_add(build_ops):
    return build_ops(["add"])[0]


@pytest.fixture(scope="session")
def bytecode(tmp_path_factory):
    """Shared, or every test's build folder would compile pytest's plugins and opkiln again."""
    return tmp_path_factory.mktemp("bytecode")


@pytest.fixture
def bench(built_add, tmp_path, bytecode):
    bench = Bench(built_add, tmp_path)
    (bench.build_dir / "tests").mkdir(parents=True)
    (bench.build_dir / "tests" / "bytecode").symlink_to(bytecode)
    return bench
