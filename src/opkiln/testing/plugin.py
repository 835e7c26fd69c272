"""The pytest plugin that collects and selects one operator's tests. PYTEST_DONT_REWRITE"""

import os
import sys
from collections.abc import Generator
from pathlib import Path

import pytest

from opkiln.errors import Error
from opkiln.imports import keep_bytecode_in
from opkiln.testing.items import FIND_SUBJECT, MARKERS, is_for_soc, name_of
from opkiln.testing.journal import Journal, Selected
from opkiln.testing.plan import Subject
from opkiln.testing.recorder import LABEL, TIME_LIMIT, Recorder
from opkiln.testing.results import TestResult
from opkiln.testing.workers import Workers

SUBJECT = pytest.StashKey[Subject]()
_MARKER_ERROR = pytest.StashKey[str]()

_BOUNDARY_TESTS = Path(__file__).with_name("boundary_tests.py")
_BOUNDARY_ID = "capacity.toml"
_UNUSED_PLUGINS = ("cacheprovider", "doctest", "faulthandler", "pastebin", "stepwise")
_SETTINGS = """\
[pytest]
python_files = test_*.py
python_classes = Test* *Test
python_functions = test_*
norecursedirs = .* ut st
xfail_strict = true
filterwarnings = error::pytest.PytestCollectionWarning
markers =
""" + "".join(f"    {marker}\n" for marker in MARKERS)


def run_session(subject: Subject, *plugins: object) -> int:
    """A session that sees the folder's tests/ and nothing around it: no settings, conftest.py or installed plugin."""
    settings = subject.scratch / "pytest.ini"
    settings.write_text(_SETTINGS)
    tests = subject.import_paths[0]
    if not tests.is_dir():
        tests = subject.scratch / "work"
    # pytest reads `[` and `::` in an argument as part of a test's name, so the folder is given as the current one.
    os.chdir(tests)
    # Not --basetemp, which each worker would empty.
    os.environ["PYTEST_DEBUG_TEMPROOT"] = str(subject.scratch)
    arguments = [
        *(f"-pno:{name}" for name in _UNUSED_PLUGINS),
        *("-p", __name__, "-p", "opkiln.testing.fixtures"),
        *(f"--config-file={settings}", "--rootdir=.", "--confcutdir=."),
        *("--import-mode=importlib", "--strict-markers", "--continue-on-collection-errors"),
        *("--capture=no", "--tb=native", "-qq", "--no-summary", "--color=no", "."),
    ]
    return pytest.main(arguments, [_Start(subject), Workers(subject.workers, Journal(subject.scratch)), *plugins])


def source_paths(subject: Subject) -> list[Path]:
    return [*subject.import_paths, _BOUNDARY_TESTS]


class _Start:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> None:
        subject = early_config.stash[SUBJECT] = self._subject
        early_config.stash[FIND_SUBJECT] = lambda: subject
        keep_bytecode_in(subject.bytecode)
        sys.path[:0] = map(str, subject.import_paths)
        helpers = {file.stem for path in subject.import_paths for file in path.glob("*.py")}
        pytest.register_assert_rewrite(*helpers - sys.modules.keys())


def pytest_configure(config: pytest.Config) -> None:
    subject = config.stash[SUBJECT]
    config.pluginmanager.register(Recorder(subject, source_paths(subject)))


def pytest_collection(session: pytest.Session) -> None:
    os.chdir(session.config.stash[SUBJECT].scratch / "work")


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    return os.path.relpath(collection_path, config.rootpath) in config.stash[SUBJECT].done or None


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> Generator[None]:
    subject = session.config.stash[SUBJECT]
    if subject.built.rules_file and "host" in subject.plan.stages and _BOUNDARY_ID not in subject.done:
        items += session.genitems(pytest.Module.from_parent(session, path=_BOUNDARY_TESTS, nodeid=_BOUNDARY_ID))
    collected = len(items)
    yield
    for item in items:
        item.stash[LABEL] = _label(item, subject)
    built = {operator.definition.name for operator in subject.plan.built}
    items[:] = [item for item in items if _is_selected(item, subject, built)]
    Journal(subject.scratch).append(Selected(len(items), collected - len(items)))
    items[:] = [item for item in items if item.nodeid not in subject.done]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if _MARKER_ERROR in item.stash:
        pytest.fail(item.stash[_MARKER_ERROR])


def _label(item: pytest.Item, subject: Subject) -> TestResult:
    definition = subject.built.definition
    name = definition.type * (item.path == _BOUNDARY_TESTS) + name_of(item)
    uses_kernel = {"op", "ops"}.intersection(getattr(item, "fixturenames", ()))
    return TestResult(definition.name, item.nodeid, name, "kernel" if uses_kernel else "host")


def _is_selected(item: pytest.Item, subject: Subject, built: set[str]) -> bool:
    label = item.stash[LABEL]
    if not subject.plan.selects(label.name, label.stage):
        return False
    item.stash[TIME_LIMIT] = subject.plan.time_limit
    try:
        if marker := item.get_closest_marker("time_limit"):
            item.stash[TIME_LIMIT] = _seconds(marker)
        has_operators = all(built.issuperset(marker.args) for marker in item.iter_markers("needs"))
        return has_operators and is_for_soc(item, subject.soc)
    except Error as error:
        # A misspelt SoC would leave the test out for ever, unnoticed.
        item.stash[_MARKER_ERROR] = f"bad marker: {error}"
        return True


def _seconds(marker: pytest.Mark) -> float:
    match marker.args:
        case [int(seconds) | float(seconds)] if seconds > 0:
            return float(min(seconds, sys.float_info.max))  # the journal is JSON, which has no infinity
    raise Error(f"time_limit has the arguments {marker.args}; it needs one positive number of seconds")
