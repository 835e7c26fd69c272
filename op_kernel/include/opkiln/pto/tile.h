// Tiles, and how they get their memory.
#pragma once

#include "opkiln/pto/events.h"

namespace opkiln::sim::tiles {

constexpr int64_t CapacityOf(pto::TileType place) {
    // In KiB, in the order of TileType.
    constexpr int64_t kCapacities[][9] = {{192, 512, 64, 64, 128, 1, 2, 0, 0}, {256, 512, 64, 64, 256, 4, 4, 4, 4}};
    return 1024 * kCapacities[__NPU_ARCH__ != 2201][static_cast<int>(place)];
}

#ifdef OPKILN_PTO_ANY_SIZE
inline constexpr bool kAnySize = true;
#else
inline constexpr bool kAnySize = false;
#endif

// In automatic mode a tile's memory lasts for as long as it, a copy or a view of it lives.
template <typename Ref, bool kHolds = kAutomatic>
struct Holder : Ref {
    Holder(const Ref& ref, Site) : Ref(ref) {}
};

template <typename Ref>
struct Holder<Ref, true> : Ref {
    Holder(const Ref& ref, Site site) : Ref(ref) { Allocate(*this, site); }
    Holder(const Holder& other) : Ref(other) { CountHolder(*this, 1); }
    Holder& operator=(const Holder&) = delete;
    ~Holder() { CountHolder(*this, -1); }
};

// What Tile and ConvTile share, for each element type.
template <typename T, typename Ref>
struct Elements : Holder<Ref> {
    static_assert(kDTypeOf<T> != DType::Other,
                  "a tile's elements must be integers or floats of a type that the ISA has");
    using TileDType = T*;

    T*& data() {
        ExposeTile(*this);
        return reinterpret_cast<T*&>(this->address);
    }

    T* data() const {
        ExposeTile(*this);
        return static_cast<T*>(this->address);
    }

    T GetValue(int64_t offset, OPKILN_SITE) const {
        Await({}, site);
        return *static_cast<const T*>(AccessElement(*this, offset, ScalarAccess::Load, site));
    }

    void SetValue(int64_t offset, T value, OPKILN_SITE) {
        Await({}, site);
        *static_cast<T*>(AccessElement(*this, offset, ScalarAccess::Store, site)) = value;
    }

protected:
    Elements(const Ref& ref, Site site) : Holder<Ref>(ref, site) {}
};

}  // namespace opkiln::sim::tiles

namespace pto {

template <TileType kPlace, typename T, int kRows, int kCols, BLayout kOrder = BLayout::RowMajor, int kValidRows = kRows,
          int kValidCols = kCols, SLayout kInnerOrder = SLayout::NoneBox, int kFractalBytes = TileConfig::fractalABSize,
          auto kPad = PadValue::Null, CompactMode kCompact = CompactMode::Null>
struct Tile : opkiln_tiles::Elements<T, opkiln_tiles::TileRef> {
    using DType = T;
    static constexpr TileType Loc = kPlace;
    static constexpr int Rows = kRows, Cols = kCols, Numel = kRows * kCols, ValidRow = kValidRows,
                         ValidCol = kValidCols;
    static constexpr BLayout BFractal = kOrder;
    static constexpr SLayout SFractal = kInnerOrder;
    static constexpr int SFractalSize = kFractalBytes;
    static constexpr auto PadVal = kPad;
    static constexpr CompactMode Compact = kCompact;
    static constexpr bool isRowMajor = kOrder == BLayout::RowMajor, isBoxedLayout = kInnerOrder != SLayout::NoneBox;
    static constexpr bool isInnerRowMajor = kInnerOrder == SLayout::RowMajor;
    static constexpr bool isInnerColMajor = kInnerOrder == SLayout::ColMajor;
    static constexpr int RowStride = isRowMajor ? kCols : 1, ColStride = isRowMajor ? 1 : kRows;

private:
    // A fractal is 16 runs of this many neighbours.
    static constexpr int kRun = kFractalBytes == TileConfig::fractalCSize    ? 16
                                : kFractalBytes == TileConfig::fractalMxSize ? 2
                                                                             : 256 / opkiln::sim::kBitsOf<T>;
    static constexpr bool kPlain = !isBoxedLayout || kRows == 1, kRunsAlong = isRowMajor == isInnerRowMajor;

public:
    static constexpr int InnerRows = !isBoxedLayout ? 1 : isInnerRowMajor ? 16 : kRun;
    static constexpr int InnerCols = !isBoxedLayout ? 1 : isInnerRowMajor ? kRun : 16;
    static constexpr int InnerNumel = InnerRows * InnerCols;
    static constexpr opkiln_tiles::TileFormat kOpkilnFormat{kPlace,
                                                            opkiln::sim::kDTypeOf<T>,
                                                            kRows,
                                                            kCols,
                                                            isRowMajor || (isBoxedLayout && kPlain),
                                                            kPlain       ? 1
                                                            : kRunsAlong ? 16
                                                                         : kRun,
                                                            !kPlain && kRunsAlong ? kRun : 1,
                                                            static_cast<PadValue>(kPad)};

    static_assert(kRows > 0 && kCols > 0,
                  "a tile needs at least one row and one column; only its valid region can be DYNAMIC");
    static_assert(kValidRows >= DYNAMIC && kValidRows <= kRows && kValidCols >= DYNAMIC && kValidCols <= kCols,
                  "a tile's valid region must lie within its Rows and Cols, or be DYNAMIC");
    static_assert(kFractalBytes == 512 || kFractalBytes == 1024 || kFractalBytes == 32,
                  "a fractal has 512 bytes, 1024 in an accumulator, or 32 in a tile of scales");
    static_assert(
        isBoxedLayout || !isRowMajor || kCols * sizeof(T) % 32 == 0,
        "each row of a row-major tile must be a multiple of 32 bytes; round Cols up, and give the true width as "
        "its valid columns");
    static_assert(isBoxedLayout || isRowMajor || kRows * sizeof(T) % 32 == 0,
                  "each column of a column-major tile must be a multiple of 32 bytes; round Rows up, and give the true "
                  "height as its valid rows");
    static_assert(
        kCols % InnerCols == 0 && (kRows % InnerRows == 0 || kRows == 1 || kPlace == TileType::Vec ||
                                   kFractalBytes == TileConfig::fractalMxSize),
        "a boxed tile must be whole fractals, each 16 by 32 bytes, or 16 by 16 in an accumulator; round Rows and "
        "Cols up, and give the true size as its valid region");
    static_assert(opkiln_tiles::kAnySize || kOpkilnFormat.bytes <= opkiln_tiles::CapacityOf(kPlace),
                  "a tile must fit in the memory that its TileType names on this SoC; use a smaller tile, or define "
                  "OPKILN_PTO_ANY_SIZE to leave this to the run");

    Tile(OPKILN_SITE) : Tile(site, kValidRows == DYNAMIC ? 0 : kValidRows, kValidCols == DYNAMIC ? 0 : kValidCols) {}

    Tile(int64_t extent, OPKILN_SITE)
        : Tile(site, kValidRows == DYNAMIC ? extent : kValidRows, kValidCols == DYNAMIC ? extent : kValidCols) {
        static_assert((kValidRows == DYNAMIC) != (kValidCols == DYNAMIC),
                      "a tile's constructor takes one value for each of its valid rows and columns that is DYNAMIC");
    }

    Tile(int64_t rows, int64_t columns, OPKILN_SITE) : Tile(site, rows, columns) {
        static_assert(kValidRows == DYNAMIC && kValidCols == DYNAMIC,
                      "a tile's constructor takes one value for each of its valid rows and columns that is DYNAMIC");
    }

    template <int kFixed = kValidRows>
    static constexpr std::enable_if_t<kFixed != DYNAMIC, unsigned> GetValidRow() {
        return kFixed;
    }
    template <int kFixed = kValidRows>
    std::enable_if_t<kFixed == DYNAMIC, unsigned> GetValidRow() const {
        return static_cast<unsigned>(this->validRows);
    }
    template <int kFixed = kValidCols>
    static constexpr std::enable_if_t<kFixed != DYNAMIC, unsigned> GetValidCol() {
        return kFixed;
    }
    template <int kFixed = kValidCols>
    std::enable_if_t<kFixed == DYNAMIC, unsigned> GetValidCol() const {
        return static_cast<unsigned>(this->validColumns);
    }

    void SetValidRow(int64_t rows) {
        static_assert(kValidRows == DYNAMIC, "only a tile whose valid rows are DYNAMIC can change them");
        this->validRows = rows;
    }

    void SetValidCol(int64_t columns) {
        static_assert(kValidCols == DYNAMIC, "only a tile whose valid columns are DYNAMIC can change them");
        this->validColumns = columns;
    }

    void SetValidShape(int64_t rows, int64_t columns) {
        SetValidRow(rows);
        SetValidCol(columns);
    }

    static constexpr size_t GetSizeInBytes() { return kOpkilnFormat.bytes; }

    // It changes how a device pads K, and no result.
    void SetKAligned(bool aligned) { kAligned_ = aligned; }
    bool GetKAligned() const { return kAligned_; }

private:
    bool kAligned_ = false;

    Tile(opkiln::sim::Site site, int64_t rows, int64_t columns)
        : Tile::Elements({nullptr, &kOpkilnFormat, rows, columns}, site) {}
};

#define OPKILN_ROW(name, place, order, innerOrder, fractal)                                                          \
    template <typename T, int kRows, int kCols, int kValidRows = kRows, int kValidCols = kCols>                      \
    using name = Tile<TileType::place, T, kRows, kCols, order, kValidRows, kValidCols, SLayout::innerOrder,          \
                      TileConfig::fractal>;                                                                          \
    template <typename T, int kRows, int kCols, int kValidRows = kRows, int kValidCols = kCols>                      \
    using name##Compact = Tile<TileType::place, T, kRows, kCols, order, kValidRows, kValidCols, SLayout::innerOrder, \
                               TileConfig::fractal, PadValue::Null, CompactMode::Normal>;
OPKILN_ROW(TileLeft, Left, __NPU_ARCH__ == 2201 ? BLayout::RowMajor : BLayout::ColMajor, RowMajor, fractalABSize)
OPKILN_ROW(TileRight, Right, BLayout::RowMajor, ColMajor, fractalABSize)
OPKILN_ROW(TileAcc, Acc, BLayout::ColMajor, RowMajor, fractalCSize)
OPKILN_ROW(TileLeftScale, ScaleLeft, BLayout::RowMajor, RowMajor, fractalMxSize)
OPKILN_ROW(TileRightScale, ScaleRight, BLayout::ColMajor, ColMajor, fractalMxSize)
#undef OPKILN_ROW

template <typename T>
inline constexpr bool is_tile_data_v =
    std::is_base_of_v<opkiln_tiles::TileRef, T> && !std::is_base_of_v<opkiln_tiles::ImageRef, T>;

template <typename TileData>
constexpr size_t GetTileElementOffset(size_t row, size_t column) {
    return static_cast<size_t>(
        TileData::kOpkilnFormat.OffsetOf(static_cast<int64_t>(row), static_cast<int64_t>(column)));
}

template <typename...>
void TASSIGN(opkiln_tiles::TileRef& tile, uint64_t address, OPKILN_SITE) {
    if (!opkiln_tiles::kAutomatic) opkiln_tiles::Assign(tile, address, site);
}

template <size_t kAddress, typename TileData>
void TASSIGN(TileData& tile, OPKILN_SITE) {
    static_assert(kAddress % 32 == 0, "a tile's address must be a multiple of 32");
    static_assert(opkiln_tiles::kAnySize ||
                      int64_t{kAddress} + TileData::kOpkilnFormat.bytes <= opkiln_tiles::CapacityOf(TileData::Loc),
                  "at this address the tile passes the end of the memory that its TileType names on this SoC");
    TASSIGN(tile, kAddress, site);
}

inline uint64_t GetScaleAddr(const void* matrix) { return opkiln_tiles::ScaleAddress(matrix); }

// clang-format off
OPKILN_INSTRUCTION(TRESHAPE, (opkiln_tiles::TileRef& dst, OPKILN_TILE src), Reshape, dst, src)
OPKILN_INSTRUCTION(TSUBVIEW, (opkiln_tiles::TileRef& dst, OPKILN_TILE src, int64_t row, int64_t column),
                   View, dst, src, row, column)
OPKILN_INSTRUCTION(TGET_SCALE_ADDR, (opkiln_tiles::TileRef& dst, OPKILN_TILE src), AssignScales, dst, src)
// clang-format on

}  // namespace pto
