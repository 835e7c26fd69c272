"""Reads the wiring of a tree's folders, each once and only when it is asked for."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from opkiln.codegen import digest
from opkiln.discovery import OperatorFolder, Tree
from opkiln.errors import BuildError
from opkiln.soc import Soc
from opkiln.wiring.evaluate import evaluate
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
        self._read: dict[OperatorFolder, Wiring] = {}

    def of(self, operator: OperatorFolder) -> Wiring:
        if operator not in self._read:
            out = self._out / digest(operator.path)[:10]
            records = evaluate(self.tree.root, operator.path, self.soc.name, out)
            own = [entry for entry in self._settings if entry.name in operator.types]
            options = [*(option for entry in own for option in entry.options(self.soc.name)), *self._kernel_options]
            self._read[operator] = Wiring(operator, self.soc, records or {}, records is not None, out, options)
        return self._read[operator]

    @cached_property
    def _settings(self) -> list[_KernelSettings]:
        file = self.tree.root / SETTINGS_FILE
        try:
            text = file.read_bytes().decode("utf-8-sig", "replace") if file.is_file() else "[]"
            return msgspec.json.decode(text, type=list[_KernelSettings])
        except msgspec.DecodeError as error:
            raise BuildError(f"{file} is not a list of kernel settings: {error}") from None
