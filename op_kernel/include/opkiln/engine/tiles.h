// Instructions on tiles. A tile is described at run time, so one prebuilt function serves every shape and layout.
#pragma once

#include <initializer_list>

#include "opkiln/engine/sync.h"
#include "opkiln/engine/tile_calls.h"
#include "opkiln/engine/tile_names.h"

namespace opkiln::sim::tiles {

// What a tile's type fixes. A line is a row if `rowMajor`, and else a column. Lines come in bands of `depth`, and a
// band is a series of boxes, each of which holds `width` neighbouring elements of every line of the band.
struct TileFormat {
    constexpr int64_t Lines() const { return ((rowMajor ? rows : columns) + depth - 1) / depth * depth; }
    constexpr int64_t Length() const { return ((rowMajor ? columns : rows) + width - 1) / width * width; }
    // In elements.
    constexpr int64_t OffsetOf(int64_t row, int64_t column) const {
        const int64_t line = rowMajor ? row : column, along = rowMajor ? column : row;
        return (line / depth * Length() + along / width * width) * depth + line % depth * width + along % width;
    }

    pto::TileType place;
    DType dtype;
    int64_t rows;
    int64_t columns;
    bool rowMajor = true;
    int64_t depth = 1;
    int64_t width = 1;
    pto::PadValue pad = pto::PadValue::Null;
    int64_t bytes = (Lines() * Length() * BitsOf(dtype) + 7) / 8;
};

struct TileRef {
    void* address;
    const TileFormat* format;
    int64_t validRows;
    int64_t validColumns;
    void* held = nullptr;  // in automatic mode, the start of the memory that it keeps in use
};

// How TIMG2COL slides its filter.
struct Sliding {
    uint8_t padding[4] = {};  // left, right, top, bottom
    int64_t height = 0, width = 0;
    int64_t filterHeight = 1, filterWidth = 1;
    int64_t strideHeight = 1, strideWidth = 1;
    int64_t dilationHeight = 1, dilationWidth = 1;
    Scalar padValue;
    int64_t channels = 0, repeats = 1, repeatStride = 0, repeatMode = 0, dstStride = 0, dstRow = 0, transposes = 0;
};

// A ConvTile. As a tile, it is one row of all its elements.
struct ImageRef : TileRef {
    pto::Layout arrangement;
    int rank;
    int64_t shape[6];
    Sliding sliding;
};

// A GlobalTensor. Strides count elements.
struct TensorRef {
    void* address;
    DType dtype;
    pto::Layout arrangement;
    int64_t extents[5];
    int64_t steps[5];
};

// A tile, or one value for every element.
struct Source {
    Source(const TileRef& given) : tile(&given) {}
    Source(Scalar given) : scalar(given) {}

    const TileRef* tile = nullptr;
    Scalar scalar;
};

// `address` is an offset in the tile's memory, or a pointer into it.
void Assign(TileRef& tile, uint64_t address, Site site);
// Placement in automatic mode. The tile is the first holder of its memory, which is free once none is left.
void Allocate(TileRef& tile, Site site);
void CountHolder(const TileRef& tile, int change);
void Reshape(TileRef& dst, const TileRef& src, Site site);
void View(TileRef& dst, const TileRef& src, int64_t row, int64_t column, Site site);
// Where the scales go for the matrix at `data`.
uint64_t ScaleAddress(const void* data);
void AssignScales(TileRef& dst, const TileRef& src, Site site);
void ExposeTile(const TileRef& tile);
void* AccessElement(const TileRef& tile, int64_t offset, ScalarAccess access, Site site);
// A barrier among the first `cores` of those kinds, or among all for 0. It waits for no pipe.
void SyncCores(pto::SyncCoreType kinds, int64_t cores, const void* workspace, Site site);

// `sources` are in the order of the arithmetic. Only arch 2201 uses a `tmp`, and leaves it undefined.
void Lanewise(LanewiseCall call, const TileRef& dst, std::initializer_list<Source> sources, const TileRef* tmp,
              bool highPrecision, Site site);
void Fill(const TileRef& dst, Scalar value, Site site);
void Expand(const TileRef& dst, const TileRef& src, bool alongRows, Site site);
void Reduce(ReducingCall call, const TileRef* values, const TileRef* indices, const TileRef& src, const TileRef* tmp,
            Site site);
void SumPairs(const TileRef& dst, const TileRef& src, Site site);
// Both lists are dst, src0, src1.
void ChooseExtremes(bool largest, const TileRef* const (&values)[3], const TileRef* const (&indices)[3], Site site);
void Compare(const TileRef& dst, const TileRef& src0, Source src1, bool onlyFirst, pto::CmpMode mode, Site site);
void Select(const TileRef& dst, const TileRef& mask, const TileRef& src0, Source src1, const TileRef& tmp, Site site);

// Without a `saturation`, the pair of types decides.
void Convert(const char* call, const TileRef& dst, const TileRef& src, pto::RoundMode mode,
             const pto::SaturationMode* saturation, Site site);
// A sum or difference, scaled if there is a `scale`, rectified and narrowed.
void Rectify(const TileRef& dst, const TileRef& src0, const TileRef& src1, bool subtracts, const float* scale,
             const TileRef* tmp, Site site);
void Dequantise(const TileRef& dst, const TileRef& src, const TileRef& scale, const TileRef& offset, Site site);
void QuantiseRows(const TileRef& dst, const TileRef& src, const TileRef& scale, const TileRef* offset,
                  const TileRef* tmp, Site site);
// `results` are the exponents, the maxima and the factors.
void QuantiseGroups(pto::MxQuantAlg algorithm, int axis, const TileRef& dst, const TileRef& src,
                    const TileRef* const (&results)[3], Site site);

// What happens to accumulators on their way out.
struct Quantiser {
    Quantiser() {}
    Quantiser(uint64_t forAll) : given(true), scalar(forAll) {}
    Quantiser(const TileRef& forColumns) : given(true), tile(&forColumns) {}

    bool given = false;
    uint64_t scalar = 0;
    const TileRef* tile = nullptr;
};

struct Outflow {
    Quantiser quantiser;
    pto::ReluPreMode relu = pto::ReluPreMode::NoRelu;
    pto::STPhase phase = pto::STPhase::Unspecified;
    pto::AccToVecMode cores = pto::AccToVecMode::SingleModeVec0;
};

void Load(const char* call, const TileRef& dst, const TensorRef& src, Site site);
void LoadImage(const ImageRef& dst, const TensorRef& src, Site site);
void StoreImage(const TensorRef& dst, const ImageRef& src, Site site);
void Store(const TensorRef& dst, const TileRef& src, const Outflow& outflow, pto::AtomicType atomic, Site site);

// Copies through one tile, or through two in turn.
void Relay(const char* call, const TensorRef& dst, const TensorRef& src, const TileRef& ping, const TileRef* pong,
           pto::AtomicType atomic, Site site);

struct TileOrTensor {
    TileOrTensor(const TileRef& given) : tile(&given) {}
    TileOrTensor(const TensorRef& given) : tensor(&given) {}

    const TileRef* tile = nullptr;
    const TensorRef* tensor = nullptr;
};

// The indices are a tile for a Vec tile, and a tensor for a Mat tile.
void GatherFromTable(const TileRef& dst, const TensorRef& table, TileOrTensor indices, pto::Coalesce unit,
                     pto::GatherOOB outside, Site site);
void ScatterToTable(const TensorRef& table, const TileRef& src, const TileRef& indices, pto::Coalesce unit,
                    pto::ScatterAtomicOp atomic, pto::ScatterOOB outside, Site site);

enum class MoveCall : uint8_t { TMOV, TEXTRACT, TINSERT };
// `row` and `column` are where the smaller tile lies in the larger.
void Move(MoveCall call, const TileRef& dst, const TileRef& src, int64_t row, int64_t column, const Outflow& outflow,
          Site site);
void ExtractWeights(const TileRef& dst, const ImageRef& src, int64_t row, int64_t column, Site site);
void FillPadding(const TileRef& dst, const TileRef& src, bool expands, Site site);
void Transpose(const char* call, const TileRef& dst, const TileRef& src, const TileRef& tmp, Site site);
void Rearrange(const ImageRef& dst, const ImageRef& src, const TileRef& tmp, Site site);
void SetUpSliding(bool setsShape, Site site);
void ImageToColumns(const TileRef& dst, const ImageRef& src, int64_t row, int64_t column, bool manual, Site site);

struct Factors {
    const TileRef& left;
    const TileRef& right;
    const TileRef* leftScales = nullptr;
    const TileRef* rightScales = nullptr;
};
// `addend` is an Acc tile, a Bias tile or null.
void Multiply(const char* call, const TileRef& dst, const Factors& factors, const TileRef* addend, bool vector,
              pto::AccPhase phase, Site site);

void Gather(const TileRef& dst, const TileRef& src, const TileRef& indices, const TileRef& tmp, Site site);
void GatherBlocks(const TileRef& dst, const TileRef& src, const TileRef& offsets, Site site);
void GatherPattern(const TileRef& dst, const TileRef& src, pto::MaskPattern pattern, bool alongRows, Site site);
void Scatter(const TileRef& dst, const TileRef& src, const TileRef& indices, Site site);
void ScatterPattern(const TileRef& dst, const TileRef& src, pto::MaskPattern pattern, bool alongRows, Site site);
// `lengths` are those of dst, src0 and src1, for each row. They may be null.
void Concatenate(const TileRef& dst, const TileRef& src0, const TileRef& src1, const TileRef* const (&lengths)[3],
                 Site site);
// Without `src1`, the whole stream is in `src0`.
void Interleave(bool splits, const TileRef& dst0, const TileRef& dst1, const TileRef& src0, const TileRef* src1,
                Site site);
void SortRuns(const TileRef& dst, const TileRef& src, const TileRef& indices, const TileRef* tmp, Site site);
void MergeRuns(const TileRef& dst, const TileRef& src, int64_t runLength, Site site);
void MergeLists(const TileRef& dst, pto::MrgSortExecutedNumList& taken, const TileRef& tmp,
                std::initializer_list<const TileRef*> lists, bool stopsWhenOneEnds, Site site);

void Count(const TileRef& dst, Scalar start, bool descending, const TileRef* tmp, Site site);
void Triangle(const TileRef& dst, bool upper, int64_t diagonal, Site site);
void Random(const TileRef& dst, const uint32_t* key, const uint32_t* counter, int rounds, Site site);
void Histogram(const TileRef& dst, const TileRef& src, const TileRef& prefixes, int byte, Site site);
// To `sink`, or without one to the block's output.
void PrintTile(TileOrTensor src, pto::PrintFormat format, void (*sink)(const char*), Site site);

}  // namespace opkiln::sim::tiles
