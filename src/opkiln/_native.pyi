"""The C++ runtime (framework_runtime/python/module.cpp)."""

from typing import Any

from opkiln.soc import Soc

ABI_VERSION: int
BUFFER_UNDEFINED: int
BUFFER_RESULT: int
BUFFER_WHOLE: int

class Failure(Exception):
    args: tuple[str, str, dict[str, Any]]
    """The kind, the message and the details."""

def describe(host_library: bytes, soc: Soc, /) -> dict[str, Any]: ...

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
    def call(self, host: Host, inputs: tuple[object, ...], out: object, attrs: dict[str, Any], /) -> Any: ...
    def tile(self, inputs: tuple[object, ...], out: object, attrs: dict[str, Any], /) -> dict[str, Any]: ...
