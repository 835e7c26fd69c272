"""The built-in SoCs, by name."""

from collections.abc import Collection
from functools import cache

from opkiln.errors import UsageError
from opkiln.soc.model import MEMORIES, Soc
from opkiln.soc.table import table
from opkiln.wording import did_you_mean

_KIB = 1 << 10
_MIB = 1 << 20
_LONGEST_NAME_SHOWN = 64


@cache
def parts() -> tuple[Soc, ...]:
    """Every part, family by family."""
    return tuple(
        Soc(
            name=name.lower(),
            arch=family.arch,
            family=name,
            part=name + suffix,
            aic_cores=row.aic_cores,
            aiv_cores=row.aiv_cores,
            l2_bytes=row.l2_mib * _MIB,
            memory_bytes=int(row.memory_mib * _MIB),
            ddr_rate=row.ddr_rate,
            l2_rate=table().architectures[family.arch].l2_rate,
            direct_paths=_direct_paths(family.arch),
            ai_cpus=row.ai_cpus,
            clock_mhz=row.clock_mhz,
            **{f"{memory}_bytes": kib * _KIB for memory, kib in table().architectures[family.arch].kib.items()},
        )
        for name, family in table().families.items()
        for row in family.parts
        for suffix in row.suffixes.split(" ")
    )


@cache
def _direct_paths(arch: int) -> int:
    numbers = {memory: number for number, memory in enumerate(MEMORIES[:8])}
    return sum(
        1 << 8 * numbers[source] + numbers[destination]
        for source, destinations in table().architectures[arch].paths.items()
        for destination in numbers.keys() & destinations.split()
    )


def families() -> dict[str, Soc]:
    """The part that each family's name stands for, by compute unit."""
    first: dict[str, Soc] = {}
    for soc in parts():
        first.setdefault(soc.name, soc)
    return first


def default_soc(supported: Collection[str] | None = None) -> Soc:
    """Of these families, or of all, the first in the table that runs kernels; failing that, the first."""
    known = [soc for name, soc in families().items() if name in (supported or ())] or list(families().values())
    return next((soc for soc in known if soc.runs_kernels), known[0])


def find(name: str) -> Soc:
    # Families come last so that they win: the part called Ascend910B belongs to the family Ascend910.
    known = {soc.part.lower(): soc for soc in parts()} | families()
    if soc := known.get(name.strip().lower()):
        return soc
    spellings = [key if key == soc.name else soc.part for key, soc in known.items()]
    raise UsageError(
        f"unknown SoC {name[:_LONGEST_NAME_SHOWN]!r}{near_matches(name, spellings)} "
        f"The families are {', '.join(families())}; `opkiln soc` lists their parts."
    )


def near_matches(word: str, spellings: Collection[str]) -> str:
    """The end of a sentence about an unknown word."""
    return f"; {question}" if (question := did_you_mean(word.strip(), spellings, "ascend")) else "."
