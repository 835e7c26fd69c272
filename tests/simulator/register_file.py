"""Runs one statement of RegBase on given registers, and gives back what they then hold, undefined bits and all."""

from dataclasses import dataclass

import numpy as np
from numerics import DTYPES
from snippets import Snippets

REGISTER_BYTES = 256
VECTORS, MASKS = "deab", "kjmn"
# The bits, then the undefined bits. Registers come in pairs, for RegTraitNumTwo.
RECORD = np.dtype(
    [(name, "u1", (2, 2, REGISTER_BYTES)) for name in VECTORS] + [(name, "u1", (2, 32)) for name in MASKS]
)

PRELUDE = """
using namespace AscendC::Reg;
constexpr auto MERGING = MaskMergeMode::MERGING;
constexpr auto HIGHEST = HighLowPart::HIGHEST;
template <typename T>
using One = RegTensor<T>;
template <typename T>
using Two = RegTensor<T, RegTraitNumTwo>;

struct File {
    Two<uint64_t> vectors[4];
    MaskReg k, j, m, n;
};

template <size_t kBytes>
void Exchange(bool in, uint8_t* record, size_t toUndefined, void* bits, void* undefined, uint64_t& doubt) {
    if (in) {
        __builtin_memcpy(bits, record, kBytes);
        __builtin_memcpy(undefined, record + toUndefined, kBytes);
        doubt = 0;
        for (size_t i = 0; i < kBytes; ++i) doubt |= record[toUndefined + i] != 0;
    } else {
        __builtin_memcpy(record, bits, kBytes);
        for (size_t i = 0; i < kBytes; ++i) record[toUndefined + i] = doubt ? static_cast<uint8_t*>(undefined)[i] : 0;
    }
}

void Exchange(bool in, uint8_t* record, File& file) {
    for (auto& pair : file.vectors) {
        for (auto& each : pair.reg) {
            Exchange<256>(in, record, 512, each.data, each.undefined, each.doubt);
            record += 256;
        }
        record += 512;
    }
    for (MaskReg* each : {&file.k, &file.j, &file.m, &file.n}) {
        Exchange<32>(in, record, 32, each->bits, each->undefined, each->doubt);
        record += 64;
    }
}
"""


@dataclass(frozen=True)
class Kind:
    """A type of register. `dtype` is what its lanes are given and taken as."""

    element: str
    dtype: np.dtype
    count: int = 1

    def __str__(self):
        return f"{'One' if self.count == 1 else 'Two'}<{self.element}>"

    @property
    def lanes(self):
        return self.count * REGISTER_BYTES // self.dtype.itemsize

    @property
    def stride(self):
        return self.dtype.itemsize // self.count

    def split(self, rows):
        """The bytes of each register: with two, the first has the low half of every lane."""
        halves = np.ascontiguousarray(rows).view(np.uint8).reshape(len(rows), self.lanes, self.count, self.stride)
        return halves.transpose(0, 2, 1, 3).reshape(len(rows), self.count, REGISTER_BYTES)

    def join(self, registers):
        halves = registers[:, : self.count].reshape(-1, self.count, self.lanes, self.stride).transpose(0, 2, 1, 3)
        return np.ascontiguousarray(halves).reshape(len(registers), -1).view(self.dtype)

    def rows(self, values):
        """As whole registers, filled up by going round again."""
        return np.resize(values, (-(-len(values) // self.lanes), self.lanes))

    def mask(self, selected):
        """The bits of a mask. Those that are not the lowest of a lane are noise."""
        bits = np.random.default_rng(1).random((len(selected), REGISTER_BYTES)) < 0.5
        bits[:, :: self.stride] = selected
        return bits

    def some_lanes(self, rows):
        """All in the first half of the rows, then none, then a random choice."""
        selected = np.random.default_rng(2).random((rows, self.lanes)) < 0.6
        selected[: rows // 2], selected[rows // 2 : rows // 2 + 1] = True, False
        return selected


@dataclass(frozen=True)
class Statement:
    """C++ on the registers d and e, of one kind; a and b, of another; and the masks k, j, m and n."""

    file: "RegisterFile"
    index: int
    code: str
    result: Kind
    source: Kind

    def __str__(self):
        return f"{self.code} {self.result} {self.source}".replace(" ", "")

    def kind(self, name):
        return self.result if name in "de" else self.source

    def function(self):
        names = "".join(f"auto& {name} = ({self.kind(name)}&)f.vectors[{at}]; " for at, name in enumerate(VECTORS))
        names += "".join(f"auto& {name} = f.{name}; " for name in MASKS)
        return f"void Statement{self.index}(File& f) {{ {names}{self.code}; }}\n"

    def records(self, **given):
        records = np.zeros(len(next(iter(given.values()))), RECORD)
        records["d"][:, 0] = records["e"][:, 0] = 0x55
        for name, rows in given.items():
            if name in MASKS:
                records[name][:, 0] = np.packbits(rows, axis=1, bitorder="little")
            else:
                records[name][:, 0, : self.kind(name).count] = self.kind(name).split(rows)
        return records

    def launch(self, run, records, control=(1, 1, 0)):
        """`control` is bits 60, 48 and 59 of the control register."""
        run(self.file.kernel, [self.index, len(records), *control], records=records.view(np.uint8))
        return records

    def __call__(self, run, *, control=(1, 1, 0), **given):
        """Takes and returns rows of lanes, and for masks rows of 256 booleans."""
        records = self.launch(run, self.records(**given), control)
        assert not any(records[name][:, 1].any() for name in VECTORS + MASKS)
        masks = {name: np.unpackbits(records[name][:, 0], axis=1, bitorder="little").astype(bool) for name in MASKS}
        return masks | {name: self.kind(name).join(records[name][:, 0]) for name in VECTORS}

    def assert_doubts_cover_differences(self, run):
        """Whatever an undefined bit can change must be undefined itself."""
        rng = np.random.default_rng(3)
        first = np.frombuffer(rng.bytes(24 * RECORD.itemsize), RECORD).copy()
        second = first.copy()
        for at, name in enumerate(VECTORS + MASKS):
            undefined = first[name][:, 1]
            undefined *= rng.random(undefined.shape) < (0.01 if name in VECTORS else 0.05)
            undefined[np.arange(len(first)) % 8 != at] = 0
            second[name][:, 0] ^= undefined
            second[name][:, 1] = undefined
        before = first.tobytes()
        self.launch(run, first), self.launch(run, second)
        assert first.tobytes() != before, str(self)
        for name in VECTORS + MASKS:
            assert not ((first[name][:, 0] ^ second[name][:, 0]) & ~first[name][:, 1]).any(), (str(self), name)


class RegisterFile:
    """The statements of one test module. Call `finish` after the last."""

    def __init__(self, name, prelude=""):
        self.snippets = Snippets(name, PRELUDE + prelude)
        self.all = []

    def add(self, code, result, source=None):
        self.all.append(Statement(self, len(self.all), code, result, source or result))
        return self.all[-1]

    def finish(self):
        table = ", ".join(f"Statement{each.index}" for each in self.all)
        self.snippets.prelude += "".join(each.function() for each in self.all)
        self.kernel = self.snippets.kernel(
            f"""
            static constexpr void (*kStatements[])(File&) = {{{table}}};
            SetCtrlSpr<60, 60>(p[2]), SetCtrlSpr<48, 48>(p[3]), SetCtrlSpr<59, 59>(p[4]);
            __VEC_SCOPE__ {{
                File file;
                for (int64_t row = 0; row < p[1]; ++row) {{
                    Exchange(true, records.GetPhyAddr(row * {RECORD.itemsize}), file);
                    kStatements[p[0]](file);
                    Exchange(false, records.GetPhyAddr(row * {RECORD.itemsize}), file);
                }}
            }}
            """,
            records="uint8_t",
        )


def kinds(names, pairs=True):
    """A kind for each C++ type named, and a second for those of 64 bits."""
    found = [Kind(name, DTYPES[name]) for name in names.split()]
    return found + [Kind(each.element, each.dtype, 2) for each in found if pairs and each.dtype.itemsize == 8]


def one(name):
    return Kind(name, DTYPES[name])
