// An instruction on tiles. It loads its sources as matrices, names its results, fills them in and finishes:
//
//     TileCall call("TTRANS", Pipe::V, site);
//     const Matrix x = call.Load("src", src);
//     call.Result("dst", dst, {0, 0, x.columns, x.rows}).Take(x.Transposed());
//     call.Finish();
//
// The simulator can run much that a device cannot, so most of the ISA's rules are among the optional checks.
#pragma once

#include "opkiln/engine/tiles.h"
#include "tiles/formulas.h"

namespace opkiln::sim {

namespace types {
inline constexpr uint32_t kCommon = I16 | I32 | kFloats;
inline constexpr uint32_t kBits = kInt8s | kInt16s | kInt32s;
inline constexpr uint32_t kDivisible = kSummable | kInt64s;
inline constexpr uint32_t kAll = kWords | kInt8s | kInt64s;
}  // namespace types

namespace rules {
inline constexpr Rule kNoTileMemory{"out-of-bounds", "place the tile with TASSIGN first"};
inline constexpr Rule kTileBounds{"out-of-bounds",
                                  "keep the valid region, with its offset, within the tile's Rows and Cols"};
inline constexpr Rule kTileIndex{"out-of-bounds", "keep each index within what it selects from"};
inline constexpr Rule kTileAddress{"misaligned", "round the address to a multiple of 32"};
inline constexpr Rule kTilesAtOnce{"capacity", "use smaller tiles, or finish with some before you fill others"};
inline constexpr Rule kTilesInScope{"unsupported", "declare each tile in the scope that needs it"};
inline constexpr Rule kTileShape{"out-of-range", "give the operands valid regions that match"};
}  // namespace rules

namespace tiles {

struct Window {
    int64_t row;
    int64_t column;
    int64_t rows;
    int64_t columns;
};

inline bool IsPlain(const TileFormat& format) {
    return format.rowMajor && format.depth == 1 && BitsOf(format.dtype) != 4;
}
inline Window ValidOf(const TileRef& tile) { return {0, 0, tile.validRows, tile.validColumns}; }
inline Window WholeOf(const TileRef& tile) { return {0, 0, tile.format->rows, tile.format->columns}; }

const char* NameOf(pto::TileType place);
using sim::NameOf;
Position PositionOf(pto::TileType place);

// Whether it is the core of direct calls, which has every memory and pipe.
inline bool IsDirect(const Core& core) { return core.reach[static_cast<int>(Pipe::M)] == UINT8_MAX; }
inline bool IsOnChip(const Core& core, const void* address) {
    return core.memory.Locate(static_cast<const uint8_t*>(address)) < kMemoryCount * LocalMemory::kWindowBytes;
}
// The tile's memory, up to its end or the memory's. It has no position if it is not on chip.
LocalRef MemoryOf(const Core& core, const TileRef& tile);
using sim::MemoryOf;

// The same memory as a plain tile of another type and shape.
struct Alias : TileRef {
    Alias(const TileRef& tile, DType dtype, int64_t rows, int64_t columns)
        : TileRef{tile.address, &own, rows, columns}, own{tile.format->place, dtype, rows, columns} {
        own.bytes = tile.format->bytes;
    }
    Alias(const Alias&) = delete;

    // One row of all its elements, or its rows as bytes.
    static Alias Flat(const TileRef& tile) {
        return {tile, tile.format->dtype, 1, tile.format->Lines() * tile.format->Length()};
    }
    static Alias AsBytes(const TileRef& tile) {
        return {tile, DType::U8, tile.format->rows, tile.format->columns * BitsOf(tile.format->dtype) / 8};
    }

    TileFormat own;
};

// The whole boxes that hold a window. Packed, they are like a tile of `length` elements to a line.
struct Cover {
    int64_t firstLine;
    int64_t firstAlong;
    int64_t length;
    bool exact;
    LocalRef memory;
    Footprint footprint;
};

class TileCall : public Instruction {
public:
    TileCall(const char* call, Pipe unit, Site at) : TileCall(Core::Enter(at), call, unit, at) {}
    TileCall(Core& on, const char* call, Pipe unit, Site at) : Instruction(on, call, unit, at) {}

    // False on the other kind of core of a mixed kernel, which skips the call.
    bool Runs(CoreKind kind = CoreKind::Vector) const { return IsDirect(core) || IsFor(kind); }

    // Packed. It may be the tile's own memory.
    Matrix Load(const char* role, const TileRef& tile, const Window& window);
    Matrix Load(const char* role, const TileRef& tile) { return Load(role, tile, ValidOf(tile)); }
    // The start of a Vec tile whose valid region must hold that much, and whose type must be `dtype`.
    Matrix LoadAs(const char* role, const TileRef& tile, DType dtype, int64_t rows, int64_t columns);
    Matrix LoadLike(const char* role, const TileRef& tile, const TileRef& like) {
        return LoadAs(role, tile, like.format->dtype, like.validRows, like.validColumns);
    }
    // The bits as another type. Fails the launch unless it is as wide.
    Matrix LoadBits(const char* role, const TileRef& tile, const Window& window, DType dtype);
    void RequireWidth(const char* role, DType found, DType needed) const;
    // Packed, and unset. Every source must have been loaded.
    Matrix Result(const char* role, const TileRef& tile, const Window& window, Overlap overlap = Overlap::Forward);
    // A result that is `matrix`, in the tile's type.
    void Store(const char* role, const TileRef& tile, const Matrix& matrix, Overlap overlap = Overlap::Forward,
               int64_t row = 0, int64_t column = 0);
    void Finish();

    Matrix New(DType dtype, int64_t rows, int64_t columns) const {
        return NewMatrix(core, dtype, rows, columns, doubtful);
    }
    // Arch 2201 leaves a temporary tile undefined. It comes after the sources and before the results.
    void Spoil(const TileRef* tmp) const;
    Cover CoverOf(const char* role, const TileRef& tile, const Window& window) const;

    // Optional checks.
    void NoteUse(const TileRef& tile, bool reads) const {
        if (core.checks && core.registers.automaticTiles != nullptr) NoteAutomaticUse(tile, reads);
    }
    void RequireTypes(DType dtype, uint32_t on2201, uint32_t addedOn3510) const {
        if (core.checks) RequireType(*this, dtype, {on2201, on2201 | addedOn3510});
    }
    void RequireSameType(const char* role, const TileRef& tile, DType dtype) const;
    void RequirePlace(const char* role, const TileRef& tile, pto::TileType place) const;
    // A Vec tile without boxes, in rows or of one column.
    void RequireVector(const char* role, const TileRef& tile) const;
    void RequireValid(const char* role, const TileRef& tile, int64_t rows, int64_t columns) const;
    void RequireKnown(const char* role, const Matrix& matrix, const char* use) const;
    // Fails the launch unless the element is from 0 to `most`.
    int64_t IndexAt(const char* role, const Matrix& matrix, int64_t row, int64_t column, int64_t most) const;
    // The same for all of them, which it returns packed.
    const uint32_t* Indices(const char* role, const Matrix& matrix, int64_t most) const;

    // The other core of the block in which the results lie, if any.
    Core* owner = nullptr;
    bool doubtful = false;  // whether a source has undefined bits

private:
    // A result that is not in its tile's layout yet.
    struct Pending {
        TileFormat format;
        Window window;
        Cover cover;
        Bytes packed;
        Matrix matrix;
    };

    void NoteAutomaticUse(const TileRef& tile, bool reads) const;
    Matrix BoxesOf(const Cover& cover, DType dtype, const Bytes& packed) const;

    // An operand points to its tensor.
    const LocalRef& Kept(const LocalRef& tensor) { return tensors_[tensorCount_++] = tensor; }

    // In unions, so that no time goes to setting them up.
    union {
        Pending pending_[4];
    };
    union {
        LocalRef tensors_[8];
    };
    int tensorCount_ = 0;
    int pendingCount_ = 0;
};

}  // namespace tiles
}  // namespace opkiln::sim
