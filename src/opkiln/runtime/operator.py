"""One callable operator."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from opkiln import _native
from opkiln.definition import Definition
from opkiln.errors import ResourceError, UsageError
from opkiln.runtime.failures import translate
from opkiln.runtime.settings import SIMD_LEVELS, Changes, Settings
from opkiln.runtime.signatures import docstring
from opkiln.runtime.specs import TensorSpec
from opkiln.soc import Soc

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Libraries(msgspec.Struct, frozen=True):
    """An operator's code, and the SoC that its definition and kernels are for."""

    definition: Definition
    soc: Soc
    host: Path
    kernel: Path | None
    sources: Path | None
    cpu: dict[str, Path] = {}
    """The host kernel, by SIMD level."""
    aclnn: Path | None = None
    """For the simulator's ACL."""
    device_aclnn: Path | None = None

    def cpu_level(self, settings: Settings) -> str | None:
        """The level of the host kernel that runs under these settings, if one does."""
        allowed = SIMD_LEVELS[: SIMD_LEVELS.index(settings.simd) + 1] if settings.simd else SIMD_LEVELS
        levels = [level for level in allowed if level in self.cpu]
        return levels[-1] if levels and settings.platform == "cpu" else None


class Tiling(msgspec.Struct, frozen=True):
    """What an operator's host code decided for a call."""

    key: int
    blocks: int
    workspace_bytes: int
    """The system's share included."""
    schedule_mode: int
    local_memory_bytes: int
    """0 unless tiling narrows the unified buffer."""
    fields: dict[str, Any]
    """The tiling data by field name. Empty if the operator wrote raw bytes of no known type."""
    data: bytes
    outputs: tuple[Any, ...]
    """For each output of the OpDef a TensorSpec, a list of them if it is dynamic, or None if it is absent."""


class Operator:
    """Inputs are positional, in the OpDef's order, and attributes are keywords. Threads may share an operator."""

    def __init__(self, libraries: Libraries, settings: Settings) -> None:
        self._libraries = libraries
        self._settings = settings
        self.name = libraries.definition.name
        self.soc = settings.soc
        self.platform = settings.platform
        self.simd = libraries.cpu_level(settings)
        """The level of the host kernel that calls run, or None if they run none."""
        self.__doc__ = docstring(libraries.definition)

    @property
    def definition(self) -> Definition:
        """The OpDef as it applies to the SoC that the operator was built for."""
        return self._libraries.definition

    def __call__(self, /, *inputs: object, out: object = None, **attrs: Any) -> Any:
        """Runs the operator. Returns its output, or a tuple of all of them."""
        try:
            return self._callee.call(inputs, out, attrs)
        except _native.Failure as failure:
            raise translate(failure, self.name, self._libraries.sources) from None
        except MemoryError as error:
            raise ResourceError(f"{self.name}: out of memory for an output or a contiguous copy: {error}") from None

    def tiling(self, /, *inputs: object, out: object = None, **attrs: Any) -> Tiling:
        """Runs only the host code. A tensor may be a `TensorSpec`, or `ABSENT`."""
        try:
            found = self._host.tile(inputs, out, attrs)
        except _native.Failure as failure:
            raise translate(failure, self.name, self._libraries.sources) from None
        layout = self.definition.layouts.get(found.pop("data_type"))
        found["outputs"] = tuple(map(_as_specs, found["outputs"]))
        return Tiling(**found, fields=layout.decode(found["data"]) if layout else {})

    def using(self, **changes: "Unpack[Changes]") -> "Operator":
        """A copy with other options."""
        return Operator(self._libraries, self._settings.changed(**changes))

    def __repr__(self) -> str:
        return f"<opkiln operator {self.name} for {self.soc.name} on {self.platform}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Operator, (self._libraries, self._settings)

    @cached_property
    def _callee(self) -> _native.Callee:
        return _native.Callee(self._host, self._kernels, self.name, os.fsencode(self._libraries.sources or ""))

    @cached_property
    def _host(self) -> _native.Operator:
        # The checks are the simulator's, and poisoning memory for them would take longer than a host kernel does.
        settings = self._settings.changed(check=False) if self.simd else self._settings
        return _native.Operator(os.fsencode(self._libraries.host), self.soc, settings.native())

    @cached_property
    def _kernels(self) -> _native.Host:
        self.soc.require_kernels()
        built_for = self._libraries.soc.name
        if self._libraries.kernel is None:
            raise UsageError(f"{self.name}: only its host code was built, so it has tiling() but cannot be called")
        if self.soc.name != built_for:
            raise UsageError(
                f"{self.name}: its kernel was built for {built_for}, so on {self.soc.name} it has only tiling(); "
                f"build it with --soc {self.soc.name}"
            )
        if self.platform == "npu":
            from opkiln.runtime.npu import open_host

            try:
                return open_host(self._libraries, self._settings.device)
            except _native.Failure as failure:
                raise translate(failure, self.name) from None
        library = self._libraries.cpu[self.simd] if self.simd else self._libraries.kernel
        return _native.LocalHost(_native.KernelLibrary(os.fsencode(library), self.soc), not self.simd)


def _as_specs(shapes: Any) -> Any:
    if isinstance(shapes, list):
        return [TensorSpec(*shape) for shape in shapes]
    return shapes and TensorSpec(*shapes)
