"""Kernels that have one fault, and lose it when `repaired` is true. `// here` marks the line to blame."""

import textwrap
from dataclasses import dataclass

import numpy as np
import pytest
from snippets import Snippet, Snippets

import opkiln

ELEMENTS = 256
POISON = np.frombuffer(b"\xfb" * 4, np.int32)[0]
UNORDERED = ", and nothing orders the two"

PRELUDE = """
using Tile = LocalTensor<int32_t>;

// The tile of 64 elements at this place of the unified buffer.
inline Tile At(uint32_t place) { return Tile(TPosition::VECCALC, place * 256, 64); }

template <HardEvent kEvent>
void Order() {
    SetFlag<kEvent>(EVENT_ID0);
    WaitFlag<kEvent>(EVENT_ID0);
}

inline void Drain() { PipeBarrier<PIPE_ALL>(); }

inline Tile Filled(uint32_t place, int32_t value) {
    Duplicate(At(place), value, 64);
    Drain();
    return At(place);
}

inline void Flush(const GlobalTensor<int32_t>& line) {
    DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(line);
}
"""


@dataclass(frozen=True)
class Twin:
    name: str
    kind: str
    message: str
    snippet: Snippet
    options: dict

    def launch(self, run, repaired, **options):
        """`x` is an input, `z` a new output and `w` a workspace."""
        x = np.arange(ELEMENTS, dtype=np.int32)
        x.flags.writeable = False
        z, w = (np.full(ELEMENTS, POISON) for _ in range(2))
        flags = {"results": ["z"], "undefined": ["z", "w"]}
        run(self.snippet, p=[repaired], x=x, z=z, w=w, **(flags | self.options | options))
        return z

    def findings(self, run, **options):
        with pytest.raises(opkiln.KernelError) as failure:
            self.launch(run, False, **options)
        return failure.value.findings

    def verify(self, run):
        """The fault is the only finding, and the repair leaves none."""
        (found,) = self.findings(run)
        blamed = (self.kind, self.snippet.name, self.snippet.line_of("// here"))
        assert (found.kind, found.file, found.line) == blamed, found
        assert found.message == self.message
        self.launch(run, True, time_limit=None)


class Twins:
    def __init__(self, name, prelude=""):
        self.snippets = Snippets(name, PRELUDE + textwrap.dedent(prelude))
        self.all = []

    def add(self, name, kind, message, body, **options):
        body = "[[maybe_unused]] const bool repaired = p[0] != 0;\n" + textwrap.dedent(body).strip()
        snippet = self.snippets.kernel(body, x="int32_t", z="int32_t", w="int32_t")
        self.all.append(Twin(name, kind, message, snippet, options))
        return self.all[-1]

    def each(self):
        return pytest.mark.parametrize("twin", self.all, ids=[twin.name.replace(" ", "_") for twin in self.all])
