"""The schema of socs.toml."""

from functools import cache
from pathlib import Path

import msgspec


class Architecture(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    compiler_targets: dict[str, str]
    kib: dict[str, int]
    paths: dict[str, str]
    cce_aicore: int = 0
    core_macros: dict[str, str] = {}
    ub_banks: tuple[int, int] = (0, 0)  # banks, and groups of them
    l2_rate: int = 0


class PartRow(msgspec.Struct, frozen=True, array_like=True):
    suffixes: str
    aic_cores: int
    aiv_cores: int
    ai_cpus: int
    clock_mhz: int
    memory_mib: float
    l2_mib: int
    ddr_rate: int


class Family(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    arch: int
    parts: list[PartRow]
    runs_kernels: bool = False


class Table(msgspec.Struct, frozen=True):
    architectures: dict[int, Architecture]
    families: dict[str, Family]


@cache
def table() -> Table:
    return msgspec.toml.decode(Path(__file__).with_name("socs.toml").read_bytes(), type=Table)
