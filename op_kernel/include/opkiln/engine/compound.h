// Vector instructions that compute and convert in one step, or have results of another shape than their sources.
#pragma once

#include "opkiln/engine/lanes.h"

namespace opkiln::sim {

#define OPKILN_RELU_CASTS(X, name) \
    X(name, F16, I8, Everywhere)   \
    X(name, I16, I8, Everywhere)   \
    X(name, F32, F16, Everywhere) X(name, I64, F32, CountOn3510) X(name, I64, I32, CountOn3510)

// The call, the types of its sources and of its result, and where it has them.
#define OPKILN_COMPOUND_CALLS(X)         \
    OPKILN_RELU_CASTS(X, AddReluCast)    \
    OPKILN_RELU_CASTS(X, SubReluCast)    \
    X(MulCast, F16, I8, Everywhere)      \
    X(MulCast, F16, U8, Everywhere)      \
    X(MulCast, I64, F32, CountOn3510)    \
    X(MulCast, I64, I32, CountOn3510)    \
    X(MulsCast, F32, F16, CountOn3510)   \
    X(AddDeqRelu, I32, F16, Everywhere)  \
    X(CastDequant, I32, F16, Everywhere) \
    X(CastDequant, I16, I8, Everywhere)  \
    X(CastDequant, I16, U8, Everywhere)  \
    X(ExpSub, F16, F16, CountOn3510)     \
    X(ExpSub, F16, F32, CountOn3510)     \
    X(ExpSub, F32, F32, CountOn3510)     \
    X(Abs, C32, F16, CountOn3510)        \
    X(Abs, C64, F32, CountOn3510)

enum class CompoundCall : uint8_t { AddReluCast, SubReluCast, MulCast, MulsCast, AddDeqRelu, CastDequant, ExpSub, Abs };

// `scalar` stands in for a source that has no tensor.
void Compound(CompoundCall call, const LaneRequest& lanes, const VectorRef& dst, const VectorRef& src0,
              const VectorRef& src1, Scalar scalar, Site site);

inline constexpr int kQuantisers = 16;

// How an int16_t becomes a byte, as one word of the scale register or of its table.
constexpr uint64_t PackQuantiser(float scale, int16_t offset, bool isSigned) {
    return __builtin_bit_cast(uint32_t, scale) | (static_cast<uint64_t>(offset) & 0x1FF) << 37 |
           uint64_t{isSigned} << 46;
}

void SetQuantiser(uint64_t quantiser, Site site);
// Writes one quantiser for each lane of a block to `table`, and points the scale register there.
void SetQuantisers(const LocalRef& table, const uint64_t (&quantisers)[kQuantisers], Site site);
// From int16_t, each block of `src` fills one half of a block of `dst`.
void CastDequant(const LaneRequest& lanes, const VectorRef& dst, const VectorRef& src, bool byTable, bool secondHalf,
                 Site site);

// Rounds floats to whole numbers.
void Truncate(int64_t count, const LocalRef& dst, const LocalRef& src, Rounding rounding, Site site);
// The low and high words of 64-bit products.
void Mull(int64_t count, const LocalRef& low, const LocalRef& high, const LocalRef& src0, const LocalRef& src1,
          Site site);

// `rows` weighted sums, each of `terms` repeats that are gathered block by block.
struct Interpolation {
    MaskArgument mask;
    int64_t terms;
    bool weightPerBlock;  // or else per repeat
    int64_t dstBlockStride;
    int64_t dstRowStride;  // in elements
    int64_t rows;
};

void Interpolate(const LocalRef& dst, const LocalRef& src, const LocalRef& offsets, const LocalRef& weights,
                 const LocalRef& scratch, const Interpolation& request, Site site);

}  // namespace opkiln::sim
