"""A pytest session that the user started. Operators are built when a test first needs them. PYTEST_DONT_REWRITE"""

import sys
from collections.abc import Sequence
from pathlib import Path

import pytest

from opkiln.building import build_operators
from opkiln.building.folder import job_count
from opkiln.definition import BuiltOperator
from opkiln.discovery import OperatorFolder
from opkiln.errors import Error, UsageError
from opkiln.imports import import_paths
from opkiln.runtime import Package, load, open_operators
from opkiln.runtime.settings import Changes, Settings
from opkiln.soc import Soc, default_soc, resolve
from opkiln.testing import fixtures
from opkiln.testing.items import FIND_SUBJECT, MARKERS, is_for_soc
from opkiln.testing.plan import TIME_LIMIT_SECONDS, Plan, Subject

_NAME = "opkiln-plain-run"


class PlainRun:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._folders: dict[Path, Sequence[OperatorFolder]] = {}
        self._current: Path | None = None  # the operator folder of what is being collected or run
        self._builds: dict[tuple[Path | None, tuple[str, ...] | None], list[BuiltOperator] | Error] = {}
        self._remarks: dict[str, None] = {}
        config.stash[FIND_SUBJECT] = self._subject

    @classmethod
    def of(cls, config: pytest.Config) -> "PlainRun":
        if not (run := config.pluginmanager.get_plugin(_NAME)):
            config.pluginmanager.register(fixtures)
            config.pluginmanager.register(sys.modules[__name__])
            config.pluginmanager.register(run := cls(config), _NAME)
        assert isinstance(run, cls)
        return run

    def add_folder(self, folder: Path, operators: Sequence[OperatorFolder]) -> None:
        self._folders[folder.resolve()] = operators
        sys.path += [str(path) for path in import_paths(folder) if str(path) not in sys.path]

    def check_options(self) -> None:
        try:
            soc, changes = self._soc(None), self._changes()
            # Which SoC a device must be is known only later, unless the options say.
            if self._option("soc") or changes["platform"] != "npu":
                Settings(soc).changed(**changes)
        except Error as error:
            raise pytest.UsageError(f"opkiln: {error}") from None

    def pytest_configure(self, config: pytest.Config) -> None:
        for marker in MARKERS:
            config.addinivalue_line("markers", marker)

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        folder = self._folder_of(collection_path)
        if not folder or any(op.may_support(self._soc(folder).name) for op in self._folders[folder]):
            return None
        self._remarks[f"{folder.name} is left out, as it does not support {self._soc(folder).name}"] = None
        return True

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        self._current = self._folder_of(collector.path)

    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str, obj: object) -> pytest.Class | None:
        if self._current and name.endswith("Test") and isinstance(obj, type):
            return pytest.Class.from_parent(collector, name=name, obj=obj)
        return None

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if "_opkiln_folder" in metafunc.fixturenames:
            metafunc.parametrize("_opkiln_folder", [self._current], indirect=True, ids=[pytest.HIDDEN_PARAM])

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        try:
            marked = [item for item in items if item.get_closest_marker("soc")]
            others = {item for item in marked if not is_for_soc(item, self._soc(self._folder_of(item.path)))}
        except Error as error:
            raise pytest.UsageError(f"opkiln: bad marker: {error}") from None
        if others:
            self._config.hook.pytest_deselected(items=list(others))
            items[:] = [item for item in items if item not in others]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._current = self._folder_of(item.path)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for remark in self._remarks:
            terminalreporter.write_line(f"opkiln: {remark}")

    @property
    def soc(self) -> Soc:
        return self._soc(self._current)

    def package(self, session: pytest.Session) -> Package:
        changes: Changes = self._changes() | {"time_limit": self._plan(self.soc, []).launch_time_limit}
        if wheel := self._option("package"):
            package = load(self._config.invocation_params.dir / wheel, **changes | {"soc": self._option("soc")})
        else:
            package = open_operators(self._build(self._needed(session)), self.soc).using(**changes)
        self._remarks[f"kernels ran for {package.soc.name} ({package.soc.part}), {self._where(package)}"] = None
        return package

    def _needed(self, session: pytest.Session) -> tuple[str, ...] | None:
        """The folder's operator and those that `needs` markers name. Outside a folder, a test with none needs all."""
        users = (item for item in session.items if "ops" in getattr(item, "fixturenames", ()))
        here = [item for item in users if self._folder_of(item.path) == self._current]
        needs = [[name for marker in item.iter_markers("needs") for name in marker.args] for item in here]
        if self._current:
            needs.insert(0, [op.name for op in self._folders[self._current]])
        elif not (needs and all(needs)):
            return None
        return tuple(dict.fromkeys(name for names in needs for name in names))

    def _where(self, package: Package) -> str:
        if package.platform == "npu":
            from opkiln.validation.devices import describe_devices, find_devices

            return "on " + describe_devices(find_devices(package.soc, [int(self._option("device") or 0)]))
        return "as host kernels where there are any, else " * (package.platform == "cpu") + "on the CPU simulator"

    def _subject(self) -> Subject:
        if not (folder := self._current):
            raise UsageError("this test is in no operator folder's tests/, so it has only `ops`, `soc` and `rng`")
        if len(operators := self._folders[folder]) > 1:
            raise UsageError(f"{folder} holds {len(operators)} operators; take the one that you mean from `ops`")
        (built,) = self._build((operators[0].name,))
        plan, scratch = self._plan(self._soc(folder), [built]), self._directories()[1] / "tests"
        return Subject(plan, built, import_paths(folder), plan.jobs, scratch, scratch / "bytecode")

    def _plan(self, soc: Soc, built: Sequence[BuiltOperator]) -> Plan:
        return Plan(tuple(built), soc, ("host", "kernel"), None, job_count(), True, TIME_LIMIT_SECONDS)

    def _build(self, names: tuple[str, ...] | None) -> list[BuiltOperator]:
        """A failure is kept too, or every test would compile the broken source again."""
        key, soc = (self._current, names), self.soc
        if key not in self._builds:
            root, build_dir = self._directories()
            try:
                result = build_operators(soc, names, ops_root=root, build_dir=build_dir, kernels=soc.runs_kernels)
                self._builds[key] = result.require_success()
            except Error as error:
                self._builds[key] = error
        if isinstance(outcome := self._builds[key], Error):
            pytest.fail(str(outcome), pytrace=False)
        return outcome

    def _directories(self) -> tuple[Path, Path]:
        """The tree and the build folder: those of the main job, started here or else above the operator folder."""
        here = home = self._config.invocation_params.dir.resolve()
        if (folder := self._current) and here not in folder.parents:
            home = next((parent.parent for parent in folder.parents if parent.name == "ops"), folder.parent)
        root = home / "ops" if (home / "ops" in folder.parents if folder else (home / "ops").is_dir()) else home
        return here / (self._option("ops-root") or root), here / (self._option("build-dir") or home / "build")

    def _folder_of(self, path: Path) -> Path | None:
        tests = (place.parent for place in (path, *path.parents) if place.name == "tests")
        return next((folder for folder in map(Path.resolve, tests) if folder in self._folders), None)

    def _soc(self, folder: Path | None) -> Soc:
        if name := self._option("soc"):
            return resolve(name)
        return default_soc(self._folders[folder][0].socs if folder else None)

    def _changes(self) -> Changes:
        device = self._option("device")
        if device is not None and not device.isdecimal():
            raise UsageError(f"--device is {device!r}, but it must be one device's number, such as 0")
        return {"platform": self._option("platform"), "device": None if device is None else int(device)}

    def _option(self, name: str) -> str | None:
        value: str | None = self._config.getoption(f"--opkiln-{name}")
        return value


# These replace the fixtures of the same names, so that tests outside operator folders have them too.
@pytest.fixture(scope="session")
def soc(_opkiln_folder: None, pytestconfig: pytest.Config) -> Soc:
    return PlainRun.of(pytestconfig).soc


@pytest.fixture(scope="session")
def ops(_opkiln_folder: None, request: pytest.FixtureRequest) -> Package:
    return PlainRun.of(request.config).package(request.session)
