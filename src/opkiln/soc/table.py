"""The schema of socs.toml."""

from functools import cache
from pathlib import Path

import msgspec


class _Strict(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class ScalarTiming(_Strict, frozen=True):
    call: float
    access: float


class VectorTiming(_Strict, frozen=True):
    issue: float
    latency: float
    register_op: float = 0
    thread_op: float = 0


class VectorRate(_Strict, frozen=True):
    calls: str
    cycles: float = 0
    elements: float = 0
    arch: int | None = None


class CubeTiming(_Strict, frozen=True):
    issue: float
    latency: float
    depth: dict[int, int]


class OnChipTiming(_Strict, frozen=True):
    issue: float
    latency: float
    rates: dict[str, float]


class GlobalTiming(_Strict, frozen=True):
    issue: float
    row: dict[str, float]
    write_rate: dict[str, float]
    hit_latency: float
    miss_latency: float
    misaligned_row_bytes: int


class Timing(_Strict, frozen=True):
    launch_us: float
    queue_depth: int
    flag_latency: float
    cross_core_latency: float
    scalar: ScalarTiming
    vector: VectorTiming
    cube: CubeTiming
    on_chip: OnChipTiming
    global_memory: GlobalTiming


class Architecture(_Strict, frozen=True):
    compiler_targets: dict[str, str]
    kib: dict[str, int]
    paths: dict[str, str]
    cce_aicore: int = 0
    core_macros: dict[str, str] = {}
    l2_rate: int = 0
    timing: Timing | None = None


class PartRow(msgspec.Struct, frozen=True, array_like=True):
    suffixes: str
    aic_cores: int
    aiv_cores: int
    ai_cpus: int
    clock_mhz: int
    memory_mib: float
    l2_mib: int
    ddr_rate: int


class Family(_Strict, frozen=True):
    arch: int
    parts: list[PartRow]
    runs_kernels: bool = False


class Table(msgspec.Struct, frozen=True):
    architectures: dict[int, Architecture]
    families: dict[str, Family]
    vector_rates: list[VectorRate]


@cache
def table() -> Table:
    return msgspec.toml.decode(Path(__file__).with_name("socs.toml").read_bytes(), type=Table)
