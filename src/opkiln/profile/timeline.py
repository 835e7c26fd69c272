"""The replayed instructions of launches, one launch after another, with a lane for each pipe of each core."""

from collections import defaultdict

from opkiln import perfetto
from opkiln.profile.analytic import timing_of
from opkiln.profile.estimates import LaunchEstimate
from opkiln.profile.stream import PIPES, Replay, Stream
from opkiln.soc import Soc

MAX_SLICES = 100_000


class Timeline:
    def __init__(self) -> None:
        self.limit = self.room = MAX_SLICES
        self.left_out = 0
        self._end = 0.0
        self._launches: list[perfetto.Slice] = []
        self._cores: defaultdict[tuple[str, int], defaultdict[str, list[perfetto.Slice]]]
        self._cores = defaultdict(lambda: defaultdict(list))

    def add(self, stream: Stream, replay: Replay, soc: Soc, estimate: LaunchEstimate) -> None:
        start, self._end = self._end, self._end + estimate.estimated_us
        left_out = replay.slice_count - len(replay.slices)
        details = {"bottleneck": estimate.bottleneck, "instructions left out": left_out}
        self._launches.append(perfetto.Slice(estimate.kernel, start, self._end, details))
        self.room -= len(replay.slices)
        self.left_out += left_out

        start += timing_of(soc).launch_us
        lines = [{"line": f"{place.file}:{place.line}"} for place in stream.places]
        for number, at, first, last in sorted(replay.slices, key=lambda each: each[2]):
            core, place = stream.cores[number], stream.places[at]
            shown = perfetto.Slice(place.name, start + first / soc.clock_mhz, start + last / soc.clock_mhz, lines[at])
            self._cores[core.kind, core.number][place.pipe].append(shown)

    def encode(self) -> bytes:
        cores = {
            f"{kind} core {number} (estimated)": {pipe: lanes[pipe] for pipe in PIPES if pipe in lanes}
            for (kind, number), lanes in sorted(self._cores.items(), key=lambda core: (core[0][0] == "cube", core[0]))
        }
        return perfetto.encode({"launches (estimated)": {"launches": self._launches}, **cores})
