"""What a profile says of one launch. Times are in microseconds, and a share is a fraction of the launch's time."""

from collections import defaultdict
from collections.abc import Collection
from statistics import fmean

import msgspec

from opkiln.profile.analytic import chip_of, timing_of
from opkiln.profile.stream import COMBINED, ON_CHIP, PIPES, Act, Place, Replay, Stream
from opkiln.soc import Soc

# A pipe that moves global data is held up by what all cores share once that is busy for this much of the pipe's time.
_SATURATED = 0.85
_GLOBAL_PIPES = ("MTE2", "MTE3", "FIX")
_SIMT = "SIMT function"


class PipeUse(msgspec.Struct, frozen=True):
    core: str
    pipe: str
    busy_share: float
    """The mean over the cores of that kind."""
    highest_share: float


class SharedUse(msgspec.Struct, frozen=True):
    """Of the bandwidth of global memory or of its L2 cache."""

    name: str
    bytes: int
    busy_share: float


class MemoryUse(msgspec.Struct, frozen=True):
    core: str
    memory: str
    peak_bytes: int
    capacity_bytes: int


class Balance(msgspec.Struct, frozen=True):
    """How long the cores of one kind work, without their waits for other cores."""

    core: str
    used: int
    available: int
    least_us: float
    mean_us: float
    most_us: float
    slowest: int
    imbalance: float
    """How far the slowest is above the mean, as a fraction of the mean."""


class LineCost(msgspec.Struct, frozen=True):
    file: str
    line: int
    core: str
    pipe: str
    instruction: str
    dtype: str
    to: str
    count: int
    """On all cores."""
    mean_size: float
    estimated_us: float
    """The mean over the cores of that kind."""
    share: float
    fitted: bool


class Stall(msgspec.Struct, frozen=True):
    """Time for which the busiest pipe has nothing to do."""

    file: str
    line: int
    cause: str
    estimated_us: float
    share: float


class LaunchEstimate(msgspec.Struct, frozen=True):
    kernel: str
    op_type: str
    soc: str
    clock_mhz: int
    blocks: int
    estimated_us: float
    bottleneck: str
    busiest_pipe: PipeUse | None
    fitted_share: float
    """Of the pipes' busy time, how much is by a table of measurements."""
    pipes: list[PipeUse]
    shared: list[SharedUse]
    memories: list[MemoryUse]
    balance: list[Balance]
    lines: list[LineCost]
    """The costliest first, as are the stalls."""
    stalls: list[Stall]


class Estimator:
    def __init__(self, stream: Stream, replay: Replay, soc: Soc, fitted: Collection[Place]) -> None:
        self._stream, self._replay, self._soc, self._fitted = stream, replay, soc, fitted
        self._overhead = timing_of(soc).launch_us * soc.clock_mhz
        self._total = self._overhead + max(times.end for times in replay.cores)
        pairs = list(zip(stream.cores, replay.cores, strict=True))
        by_kind = {kind: [pair for pair in pairs if pair[0].kind == kind] for kind in stream.kinds}
        self._cores = {kind: cores for kind, cores in by_kind.items() if cores}

    def estimate(self) -> LaunchEstimate:
        stream, pipes, shared, lines = self._stream, self._pipes(), self._shared(), self._lines()
        busiest = max(pipes, key=lambda use: use.highest_share, default=None)
        busy = sum(line.estimated_us for line in lines)
        return LaunchEstimate(
            kernel=self._title(),
            op_type=stream.op_type,
            soc=self._soc.part,
            clock_mhz=self._soc.clock_mhz,
            blocks=stream.blocks,
            estimated_us=self._total / self._soc.clock_mhz,
            bottleneck=self._bottleneck(busiest, shared, lines),
            busiest_pipe=busiest,
            fitted_share=sum(line.estimated_us for line in lines if line.fitted) / busy if busy else 0.0,
            pipes=pipes,
            shared=shared,
            memories=self._memories(),
            balance=[self._balance(kind) for kind in self._cores],
            lines=lines,
            stalls=self._stalls(busiest) if busiest else [],
        )

    def _title(self) -> str:
        stream = self._stream
        if stream.op_type:
            return f"{stream.op_type} ({stream.entry})"
        # A program's kernels have no names.
        return f"the launch at {stream.file}:{stream.line}" if stream.entry == "launch" else str(stream.entry)

    def _pipes(self) -> list[PipeUse]:
        uses = []
        for kind, cores in self._cores.items():
            for number, pipe in enumerate(PIPES):
                shares = [times.busy[number] / self._total for _, times in cores]
                if any(shares):
                    uses.append(PipeUse(kind, pipe, fmean(shares), max(shares)))
        return uses

    def _shared(self) -> list[SharedUse]:
        chip, replay = chip_of(self._soc), self._replay
        traffic = ("global memory", replay.memory_bytes, chip.memory_rate), ("L2", replay.l2_bytes, chip.l2_rate)
        return [SharedUse(name, round(moved), moved / rate / self._total) for name, moved, rate in traffic]

    def _bottleneck(self, busiest: PipeUse | None, shared: list[SharedUse], lines: list[LineCost]) -> str:
        if busiest is None or self._overhead > self._total / 2:
            return "the launch itself"
        fullest = max(shared, key=lambda use: use.busy_share)
        if max(busiest.highest_share, fullest.busy_share) < (1 - self._overhead / self._total) / 2:
            return "stalls, as no pipe is busy for half of the time"
        # SIMT threads reach global memory from the vector pipe.
        costliest = next((line.instruction for line in lines if line.pipe == busiest.pipe), None)
        moves_global = busiest.pipe in _GLOBAL_PIPES or costliest == _SIMT
        if moves_global and fullest.busy_share >= _SATURATED * busiest.busy_share:
            return f"the bandwidth of {fullest.name}"
        return f"pipe {busiest.pipe} of the {busiest.core} cores"

    def _memories(self) -> list[MemoryUse]:
        uses = [
            MemoryUse(kind, memory, max(core.used[number] for core, _ in cores), cores[0][0].capacity[number])
            for kind, cores in self._cores.items()
            for number, memory in enumerate(ON_CHIP, start=1)
            # Both kinds of core run a mixed kernel's InitBuffer calls, but each has only its own memories.
            if kind == COMBINED or (memory == "UB") == (kind == "vector")
        ]
        return [use for use in uses if use.peak_bytes]

    def _balance(self, kind: str) -> Balance:
        # While one pipe waits for other cores, another may be at work.
        working = {
            core.number: max(times.end - times.awaiting, *times.busy) / self._soc.clock_mhz
            for core, times in self._cores[kind]
        }
        slowest, mean = max(working, key=working.__getitem__), fmean(working.values())
        return Balance(
            core=kind,
            used=len(working),
            available=max(len(working), {"cube": self._soc.aic_cores, "vector": self._soc.aiv_cores}.get(kind, 1)),
            least_us=min(working.values()),
            mean_us=mean,
            most_us=working[slowest],
            slowest=slowest,
            imbalance=max(working[slowest] / mean - 1, 0.0) if mean else 0.0,
        )

    def _per_core(self, kind: str, cycles: float) -> tuple[float, float]:
        """As microseconds and as a share."""
        mean = cycles / len(self._cores[kind])
        return mean / self._soc.clock_mhz, mean / self._total

    def _lines(self) -> list[LineCost]:
        lines = []
        for kind in self._cores:
            issuing: defaultdict[tuple[str, int], float] = defaultdict(float)
            for place, times in zip(self._stream.places, self._replay.places[kind], strict=True):
                issuing[place.file, place.line] += times.issuing
                if times.busy:
                    what = kind, place.pipe, place.name, place.dtype, place.destination
                    amount = times.runs, times.size / max(times.runs, 1)
                    cost = self._per_core(kind, times.busy)
                    lines.append(LineCost(place.file, place.line, *what, *amount, *cost, place in self._fitted))
            for (file, line), cycles in issuing.items():
                if cycles:
                    calls = round(cycles / chip_of(self._soc).call_cycles)
                    cost = self._per_core(kind, cycles)
                    lines.append(LineCost(file, line, kind, "S", "API calls", "", "", calls, 0.0, *cost, False))
        return sorted(lines, key=lambda line: -line.estimated_us)

    def _stalls(self, busiest: PipeUse) -> list[Stall]:
        idle: defaultdict[tuple[str, int, str], float] = defaultdict(float)
        for place, times in zip(self._stream.places, self._replay.places[busiest.core], strict=True):
            if cycles := times.idle[PIPES.index(busiest.pipe)]:
                idle[place.file, place.line, _cause(place)] += cycles
        stalls = [Stall(*where, *self._per_core(busiest.core, cycles)) for where, cycles in idle.items()]
        return sorted(stalls, key=lambda stall: -stall.estimated_us)


def _cause(place: Place) -> str:
    waits = f"{place.pipe} waits for {place.other_pipe}"
    causes = {
        Act.WAIT: waits,
        Act.TRAIL: waits,
        Act.AUTO_WAIT: f"{waits}, by auto-sync",
        Act.BARRIER: f"a barrier drains {place.pipe}",
        Act.AUTO_BARRIER: f"a barrier drains {place.pipe}, by auto-sync",
        Act.AWAIT: f"{place.pipe} waits for other cores",
    }
    return causes.get(place.act, f"S runs {place.name}" if place.pipe == "S" and place.name else "S is slow to issue")
