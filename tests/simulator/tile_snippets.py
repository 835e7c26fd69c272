"""Snippets in PTO. Their arrays are matrices, whose shapes are the first of the integer parameters."""

import textwrap

import numpy as np
from snippets import Snippets

PRELUDE = """
#include <pto/pto-inst.hpp>
using namespace pto;

template <typename T>
using Vec = Tile<TileType::Vec, T, 16, 256, BLayout::RowMajor, DYNAMIC, DYNAMIC>;
template <typename T>
using Column = Tile<TileType::Vec, T, 32, 1, BLayout::ColMajor, DYNAMIC, DYNAMIC>;
template <typename T, TileType kPlace = TileType::Mat, int kRows = 64, int kCols = 64>
using Nz = Tile<kPlace, T, kRows, kCols, BLayout::ColMajor, DYNAMIC, DYNAMIC, SLayout::RowMajor>;

template <typename T, pto::Layout kLayout = pto::Layout::ND>
auto Dense(GM_ADDR address, int64_t rows, int64_t columns) {
    using Tensor = pto::GlobalTensor<T, TileShape2D<T, -1, -1, kLayout>, BaseShape2D<T, -1, -1, kLayout>, kLayout>;
    return Tensor(reinterpret_cast<T*>(address), {rows, columns}, {rows, columns});
}

template <typename TileData>
TileData At(uint64_t address, int64_t rows, int64_t columns) {
    TileData tile(rows, columns);
    TASSIGN(tile, address);
    return tile;
}

inline void Settle() { pipe_barrier(PIPE_ALL); }

template <typename TileData>
TileData In(GM_ADDR from, uint64_t address, const int64_t* shape) {
    auto tile = At<TileData>(address, shape[0], shape[1]);
    TLOAD(tile, Dense<typename TileData::DType>(from, shape[0], shape[1]));
    Settle();
    return tile;
}

template <typename TileData>
void Out(GM_ADDR to, const TileData& tile) {
    Settle();
    TSTORE(Dense<typename TileData::DType>(to, tile.GetValidRow(), tile.GetValidCol()), tile);
}
"""


class TileSnippets(Snippets):
    def __init__(self, name, prelude=""):
        super().__init__(name, PRELUDE + textwrap.dedent(prelude))

    def vector(self, body, **tensors):
        """A kernel whose arrays are tiles, named in capitals. `q` holds the parameters, and `TMP` is spare.

        An array whose name ends in "s" is a column. Those whose names start with "z" are stored afterwards.
        """
        lines = [f"[[maybe_unused]] const int64_t* q = p + {2 * len(tensors)};"]
        lines.append("[[maybe_unused]] auto TMP = At<Vec<float>>(160 << 10, 16, 256);")
        for index, (name, element) in enumerate(tensors.items()):
            kind = f"{'Column' if name.endswith('s') else 'Vec'}<{element}>"
            address = f"{index << 14} * (sizeof({element}) / 8 + 1)"
            lines.append(f"auto {name.upper()} = In<{kind}>({name}Address, {address}, p + {2 * index});")
        stores = [f"Out({name}Address, {name.upper()});" for name in tensors if name.startswith("z")]
        return self.kernel(" ".join(lines) + "\n" + textwrap.dedent(body).strip() + "\n" + " ".join(stores), **tensors)


def shaped(snippet, q=(), **given):
    """The keywords of `run` or `findings` for a snippet's arrays. What it stores must be defined."""
    shapes = [extent for name in snippet.tensors for extent in given[name].shape]
    return {"p": [*shapes, *q], "results": [name for name in snippet.tensors if name.startswith("z")], **given}


def numbers(rng, shape, dtype, low=-9, high=10):
    """Small whole numbers, so that sums and products are exact in any order."""
    return rng.integers(0 if np.dtype(dtype).kind == "u" and low < 0 else low, high, shape).astype(dtype)
