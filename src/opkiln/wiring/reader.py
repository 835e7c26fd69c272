"""Reads the wiring of a tree's folders, each once and only when it is asked for."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from opkiln.codegen import digest
from opkiln.discovery import OperatorFolder, Tree
from opkiln.errors import BuildError
from opkiln.soc import Soc
from opkiln.wiring.evaluate import Records, evaluate, has_cmake_files, recall
from opkiln.wiring.model import AUTO_SYNC_OFF, Wiring

SETTINGS_FILE = "scripts/kernel/binary_config/ascendc_config.json"


class _KernelSettings(msgspec.Struct):
    name: str
    compute_units: list[str] | None = None
    auto_sync: bool | dict[str, bool] = True
    compile_options: list[str] | dict[str, list[str]] = []

    def options(self, soc_name: str) -> list[str]:
        if self.compute_units is not None and soc_name not in self.compute_units:
            return []
        auto_sync = self.auto_sync.get(soc_name, True) if isinstance(self.auto_sync, dict) else self.auto_sync
        options = self.compile_options
        options = options.get(soc_name, []) if isinstance(options, dict) else options
        return options if auto_sync else [AUTO_SYNC_OFF, *options]


class Wirings:
    def __init__(self, tree: Tree, soc: Soc, build_dir: Path, kernel_options: Sequence[str] = ()) -> None:
        self.tree = tree
        self.soc = soc
        self._out = build_dir / soc.name / "cmake"
        self._kernel_options = kernel_options
        self._records: dict[Path, Records | BuildError | None] = {}

    def read_ahead(self, operators: Iterable[OperatorFolder], jobs: int) -> None:
        """What is wrong with a folder is raised only by `of`."""
        stale = []
        for folder in dict.fromkeys(operator.path for operator in operators if operator.path not in self._records):
            has_cmake = has_cmake_files(folder)
            self._records[folder] = recall(self.tree.root, self._binary_folder(folder)) if has_cmake else None
            if has_cmake and self._records[folder] is None:
                stale.append(folder)
        if stale:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(jobs) as pool:
                self._records.update(zip(stale, pool.map(self._evaluate, stale), strict=True))

    def of(self, operator: OperatorFolder) -> Wiring:
        self.read_ahead([operator], 1)
        if isinstance(records := self._records[operator.path], BuildError):
            raise records
        own = [entry for op_type in operator.types for entry in self._settings.get(op_type, ())]
        options = [*(option for entry in own for option in entry.options(self.soc.name)), *self._kernel_options]
        out = self._binary_folder(operator.path)
        return Wiring(operator, self.soc, records or {}, records is not None, out, options)

    def _binary_folder(self, folder: Path) -> Path:
        return self._out / digest(folder)[:10]

    def _evaluate(self, folder: Path) -> Records | BuildError:
        try:
            return evaluate(self.tree.root, folder, self.soc.name, self._binary_folder(folder))
        except BuildError as error:
            return error

    @cached_property
    def _settings(self) -> dict[str, list[_KernelSettings]]:
        """By op type."""
        file = self.tree.root / SETTINGS_FILE
        try:
            text = file.read_bytes().decode("utf-8-sig", "replace") if file.is_file() else "[]"
            entries = msgspec.json.decode(text, type=list[_KernelSettings])
        except msgspec.DecodeError as error:
            raise BuildError(f"{file} is not a list of kernel settings: {error}") from None
        by_type = defaultdict(list)
        for entry in entries:
            by_type[entry.name].append(entry)
        return by_type
