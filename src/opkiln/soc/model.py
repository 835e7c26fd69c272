"""One chip's resources, and the questions asked of them."""

from collections import deque

import msgspec

from opkiln.errors import UsageError
from opkiln.soc.table import Architecture, table

# The first eight are in the order of OpkilnMemory.
MEMORIES = ("GM", "UB", "L1", "L0A", "L0B", "L0C", "BT", "FB", "L0A_MX", "L0B_MX")


class Soc(msgspec.Struct, frozen=True):
    """Sizes are in bytes and rates in bytes per cycle. A figure that the vendor leaves blank is 0."""

    name: str  # the compute unit, such as "ascend950"
    arch: int
    family: str
    part: str
    aic_cores: int
    aiv_cores: int
    ub_bytes: int
    l1_bytes: int
    l0a_bytes: int
    l0b_bytes: int
    l0c_bytes: int
    bias_table_bytes: int
    fixpipe_bytes: int
    l2_bytes: int
    memory_bytes: int
    system_workspace_bytes: int
    ddr_rate: int
    l2_rate: int
    direct_paths: int  # as in OpkilnSoc
    ai_cpus: int
    clock_mhz: int

    @property
    def architecture(self) -> Architecture:
        return table().architectures[self.arch]

    @property
    def npu_arch(self) -> str:
        """The value of the device compiler's `--npu-arch`."""
        return f"dav-{self.arch}"

    @property
    def compiler_targets(self) -> dict[str, str]:
        """The value of `--cce-aicore-arch` for the "cube" and "vector" cores."""
        return dict(self.architecture.compiler_targets)

    @property
    def macros(self) -> dict[str, str]:
        """What the device compiler defines for a vector core."""
        return self.core_macros("vector")

    def core_macros(self, core: str) -> dict[str, str]:
        """What the device compiler defines for a "cube" or "vector" core."""
        macros = {"__NPU_ARCH__": str(self.arch)}
        if self.architecture.cce_aicore:
            macros["__CCE_AICORE__"] = str(self.architecture.cce_aicore)
        if self.architecture.core_macros:
            macros.update(dict.fromkeys(self.architecture.core_macros[core].split(), "1"))
        return macros

    @property
    def runs_kernels(self) -> bool:
        return table().families[self.family].runs_kernels

    def require_kernels(self) -> None:
        """Raises unless the simulator runs this SoC's kernels."""
        if not self.runs_kernels:
            able = ", ".join(name.lower() for name, family in table().families.items() if family.runs_kernels)
            raise UsageError(
                f"kernels cannot be built or run for {self.name} ({self.part}), only for {able}; "
                "host code and tiling tests (--ophost) work for every SoC"
            )

    def destinations(self, source: str) -> tuple[str, ...]:
        """The memories that one instruction can copy to from `source`."""
        return tuple(self.architecture.paths.get(_memory(source), "").split())

    def has_direct_path(self, source: str, destination: str) -> bool:
        return _memory(destination) in self.destinations(source)

    def shortest_path(self, source: str, destination: str) -> tuple[str, ...] | None:
        """The memories on a route of the fewest copies (at least one), ends included; None if there is no route."""
        goal = _memory(destination)
        routes: deque[tuple[str, ...]] = deque([(_memory(source),)])
        seen = set()
        while routes:
            route = routes.popleft()
            for memory in self.destinations(route[-1]):
                if memory == goal:
                    return (*route, memory)
                if memory not in seen:
                    seen.add(memory)
                    routes.append((*route, memory))
        return None


def _memory(name: str) -> str:
    if name.upper() not in MEMORIES:
        raise UsageError(f"unknown memory {name!r}; the memories are {', '.join(MEMORIES)}")
    return name.upper()
