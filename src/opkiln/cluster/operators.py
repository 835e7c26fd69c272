"""Operators that are sized here, and tiled and launched on a worker."""

import io
import os
import traceback
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from opkiln import _native, runtime
from opkiln.cluster.shipping import Shipment, finish
from opkiln.definition import Parameter
from opkiln.errors import ArgumentError, UsageError
from opkiln.runtime import Operator, Package


class _Output(NamedTuple):
    param: int
    array: NDArray[Any]
    is_new: bool
    is_written: bool


class ClusterOperator(Operator):
    def __init__(self, local: Operator, shipment: Shipment) -> None:
        super().__init__(local._libraries, local._settings)
        self._shipment = shipment
        self.platform = shipment.options.get("platform", self.platform)

    def using(self, **changes: Any) -> "ClusterOperator":
        return ClusterOperator(super().using(**_for_sizing(changes)), self._shipment.using(changes))

    @cached_property
    def _kernels(self) -> _native.Host:
        return _native.delegating_host(
            _Launcher(self.name, self.definition.outputs, self._shipment), self._shipment.slots
        )


class ClusterPackage(Package):
    def __init__(self, local: Package, shipment: Shipment) -> None:
        super().__init__(list(local._libraries.values()), local._settings, local.manifest)
        self._local = local
        self._shipment = shipment
        self._operators = {name: ClusterOperator(local[name], shipment) for name in local}
        self.platform = shipment.options.get("platform", self.platform)

    def using(self, **changes: Any) -> "ClusterPackage":
        return ClusterPackage(self._local.using(**_for_sizing(changes)), self._shipment.using(changes))


def load(wheel: str | os.PathLike[str], *, ray_options: dict[str, Any] | None = None, **options: Any) -> Package:
    """Like `opkiln.load`, but each launch is a task of the Ray cluster that this process has joined.

    `ray_options` are those of `ray.remote`, such as `resources` and `max_retries`.
    """
    if not Path(wheel).is_file():
        raise UsageError(f"{str(wheel)!r} is not a wheel file, which is what the workers are sent")
    local = runtime.load(wheel, **_for_sizing(options))
    return ClusterPackage(local, Shipment.of(Path(wheel), ray_options or {}, options))


def _for_sizing(options: dict[str, Any]) -> dict[str, Any]:
    """Only the workers need a device."""
    return {name: value for name, value in options.items() if (name, value) != ("platform", "npu")}


@dataclass(frozen=True)
class _Launcher:
    name: str
    params: Sequence[Parameter]
    shipment: Shipment

    def __call__(self, inputs: list[Any], outputs: list[Any], attrs: Any, is_cancelled: Callable[[], bool]) -> str:
        try:
            return self._launch(inputs, outputs, attrs, is_cancelled)
        except BaseException as error:
            # The arrays do not own their memory, so a traceback must not keep them.
            traceback.clear_frames(error.__traceback__)
            inputs.clear()
            outputs.clear()
            raise

    def _launch(self, inputs: list[Any], fields: list[Any], attrs: Any, is_cancelled: Callable[[], bool]) -> str:
        outputs = [_Output(*output) for output in fields]
        written = [output for output in outputs if output.is_written]
        self._check(written)
        # What the caller supplied travels too, because a kernel may leave a part of it as it was.
        sent = [(output.param, None if output.is_new else output.array, output.is_written) for output in outputs]
        results, printed = finish(self.shipment.start(_call, self.name, inputs, sent, attrs), is_cancelled)
        for output, result in zip(written, results, strict=True):
            output.array[...] = result
        return str(printed)

    def _check(self, written: list[_Output]) -> None:
        """The worker gets copies, and so cannot tell."""
        for output in written:
            if not output.array.flags.writeable:
                name = self.params[output.param].name
                raise ArgumentError(f"{self.name}: '{name}' is written by this call, but it is read-only")
        for pair in combinations(written, 2):
            if np.shares_memory(pair[0].array, pair[1].array):
                first, second = (self.params[output.param].name for output in pair)
                raise ArgumentError(f"{self.name}: '{first}' shares memory with '{second}', and this call writes both")


def _call(package: Package, name: str, inputs: list[Any], outputs: list[Any], attrs: Any) -> tuple[list[Any], str]:
    operator = package[name]
    definition = operator.definition
    # Ray's arrays are read-only.
    copies = [
        (param, array.copy() if is_written and array is not None else array) for param, array, is_written in outputs
    ]
    out = _by_name(definition.outputs, copies)
    given = _by_name(definition.inputs, inputs)
    with redirect_stdout(io.StringIO()) as printed:
        results = operator(*(out.get(key, value) for key, value in given.items()), out=tuple(out.values()), **attrs)
    per_param = results if len(out) > 1 else [results]
    arrays = [array for result in per_param for array in (result if isinstance(result, list) else [result])]
    present = [array for array in arrays if array is not None]
    return [array for array, (_, _, is_written) in zip(present, outputs, strict=True) if is_written], printed.getvalue()


def _by_name(params: Sequence[Parameter], tensors: Iterable[tuple[int, object]]) -> dict[str, Any]:
    values: dict[str, Any] = {param.name: [] if param.kind == "dynamic" else None for param in params}
    for index, tensor in tensors:
        if params[index].kind == "dynamic":
            values[params[index].name].append(tensor)
        else:
            values[params[index].name] = tensor
    return values
