"""The C++ runtime (framework_runtime/python/module.cpp)."""

from collections.abc import Callable
from typing import Any, overload

from opkiln.soc import Soc

ABI_VERSION: int
SIMD_LEVEL: int
BUFFER_UNDEFINED: int
BUFFER_RESULT: int
BUFFER_WHOLE: int
MAX_WINDOW: int
MAX_WORKERS: int

class Failure(Exception):
    args: tuple[str, str, dict[str, Any]]
    """The kind, the message and the details."""

def describe(host_library: bytes, soc: Soc, /) -> dict[str, Any]: ...
def describe_finding(fields: tuple[bytes | int, ...], /) -> str: ...
def diagnostic(file: bytes, line: int, text: bytes, /) -> str: ...

class Options:
    def __init__(self, check: bool, threads: int, time_limit: float, /) -> None: ...

class KernelLibrary:
    def __init__(self, path: bytes, soc: Soc, /) -> None: ...
    def entry_names(self) -> list[str]: ...
    def launch(
        self,
        entry: int,
        buffers: list[tuple[object, str, int]],
        workspace: int,
        blocks: int,
        tiling_key: int,
        options: Options,
        /,
    ) -> str: ...

class Host: ...

class LocalHost(Host):
    def __init__(self, kernels: KernelLibrary, simulated: bool, /) -> None: ...

class Operator:
    def __init__(self, host_library: bytes, soc: Soc, options: Options, /) -> None: ...
    def tile(self, inputs: tuple[object, ...], out: object, attrs: dict[str, Any], /) -> dict[str, Any]: ...

class Callee:
    def __init__(self, operator: Operator, host: Host, name: str, sources: bytes, /) -> None: ...
    def call(self, inputs: tuple[object, ...], out: object, attrs: dict[str, Any], /) -> Any: ...

def delegating_host(launch: Callable[..., str], workers: int, /) -> Host: ...

_Notes = tuple[list[int], bytes | None] | None

class Graph:
    @overload
    def __init__(self) -> None:
        """A recording."""
    @overload
    def __init__(self, workers: int, window: int, ring_bytes: int, traced: bool, /) -> None: ...
    def is_usable(self) -> bool: ...
    def submit_operator(
        self,
        callee: Callee,
        inputs: tuple[object, ...],
        out: object,
        attrs: dict[str, Any],
        notes: _Notes,
        from_ring: bool,
        /,
    ) -> Any: ...
    def submit_function(
        self, call: Callable[[list[object]], object], tensors: list[object], written: int, name: str, notes: _Notes, /
    ) -> None: ...
    def replay(self, recording: Graph, replacements: list[tuple[object, object]], /) -> None: ...
    def orchestrate(self, invoke: Callable[[int, list[int]], int], values: list[object], /) -> int: ...
    def wait(self, tensors: tuple[object, ...], /) -> None: ...
    def cancel(self) -> None: ...
    def count(self) -> int: ...
    def records(self) -> list[tuple[Any, ...]]: ...
