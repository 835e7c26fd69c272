// How much temporary space each high-level call takes. The size queries report it and the simulator holds kernels to
// it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "opkiln/high_level/options.h"
#include "opkiln/high_level/pointwise_calls.h"

namespace opkiln {
namespace temporary {

// A call needs `least` bytes, and uses up to `most` if it has them.
struct Size {
    uint64_t least;
    uint64_t most;
};

constexpr uint64_t kBlock = 32;
constexpr uint64_t kRepeat = 256;

constexpr uint64_t RoundUp(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }
constexpr Size Exactly(uint64_t bytes) { return {bytes, bytes}; }

// So many copies of the source, or of a slice of it, and some bytes more.
struct Recipe {
    Size For(uint64_t sourceBytes) const {
        const uint64_t whole = copies * std::max(sourceBytes, smallestSlice) + extra;
        return {smallestSlice == 0 ? whole : copies * smallestSlice + extra, whole};
    }

    uint32_t copies;
    uint32_t extra;
    uint64_t smallestSlice;  // 0 for a call that does not work in slices
};

enum class Pointwise {
#define OPKILN_ROW(name, ...) name,
    OPKILN_POINTWISE_CALLS(OPKILN_ROW)
#undef OPKILN_ROW
};

// What a pointwise call's space depends on.
struct Use {
    uint32_t arch;
    uint32_t typeSize;
    bool reusesSource;
    bool integers;
    bool scalarOperand;
    bool wholeRange;  // of Sin and Cos
};

inline uint32_t CopiesOf(Pointwise call, uint32_t typeSize, bool reusesSource) {
#define OPKILN_ROW(name, form, query, half, single, reusing, ...) {half, single, reusing},
    static const uint8_t kCopies[][3] = {OPKILN_POINTWISE_CALLS(OPKILN_ROW)};
#undef OPKILN_ROW
    return kCopies[static_cast<int>(call)][typeSize == 2 ? 0 : reusesSource ? 2 : 1];
}

inline Recipe RecipeOf(Pointwise call, const Use& use) {
    const uint32_t copies = CopiesOf(call, use.typeSize, use.reusesSource);
    const uint32_t asFloats = use.typeSize == 2 ? 2 : 1;
    if (use.arch == 3510 && (call == Pointwise::Sin || call == Pointwise::Cos))
        return use.wholeRange ? Recipe{2 * asFloats, kBlock, 0} : Recipe{0, 0, 0};
    if (call != Pointwise::Power) return {copies, 0, kRepeat};
    if (use.arch == 3510) return {use.integers ? 0 : 3 * asFloats, 0, 0};
    if (use.integers) return {6u + use.scalarOperand, 0, kRepeat};
    return {copies + (use.scalarOperand && asFloats == 1), kRepeat, kRepeat / asFloats};
}

// For a call that goes through its source a repeat at a time, as floats.
inline Size ByRepeats(uint64_t count) { return Recipe{1, 0, kRepeat}.For(count * sizeof(float)); }

// For one that takes whole rows. Arch 3510 keeps a row in registers.
inline Size ByRows(uint32_t arch, uint64_t rows, uint64_t columns) {
    const uint64_t row = RoundUp(columns * sizeof(float), kBlock);
    return {arch == 3510 ? kBlock : row, std::max(rows * row, kBlock)};
}

// One partial sum for each repeat of a row.
inline Size RowSum(uint64_t columns, uint64_t typeSize) {
    return Exactly(RoundUp(RoundUp(columns * typeSize, kRepeat) / kRepeat * typeSize, kBlock));
}

// Reducing starts by folding the part beyond a power of two onto the rest.
inline uint64_t FoldedLength(uint64_t length) {
    uint64_t folded = 1;
    while (2 * folded < length) folded *= 2;
    return folded;
}

inline Size Reduce(AxisReduction kind, AscendC::ReducePattern pattern, uint64_t rows, uint64_t columns,
                   uint64_t typeSize, bool reusesSource) {
    const uint64_t rowBytes = columns * typeSize;
    if (reusesSource) return Exactly(0);
    if (pattern == AscendC::ReducePattern::RA) return Exactly(FoldedLength(rows) * RoundUp(rowBytes, kBlock));
    if (kind == AxisReduction::Prod)
        return Exactly(RoundUp(FoldedLength(columns) * typeSize, kBlock) + rows * kBlock + kRepeat);
    if (kind == AxisReduction::Sum || kind == AxisReduction::Mean)
        return Exactly(columns * sizeof(float) <= kRepeat ? 0 : rows * FoldedLength(columns) * sizeof(float));
    return Exactly(rowBytes <= kBlock ? 0 : rows * (rowBytes < kRepeat ? kBlock : kRepeat));
}

// A score and an index for each element.
constexpr Size Records(uint64_t count) { return Exactly(8 * count); }

// `indexSize` is 0 without a result index.
inline Size Sort(AscendC::SortType type, uint64_t count, uint64_t valueSize, uint64_t indexSize, bool hasSrcIndex,
                 bool reusesSource) {
    if (type == AscendC::SortType::MERGE_SORT) return Records(count);
    constexpr uint64_t kHistogramBytes = 512, kBookkeepingBytes = 7;
    const bool makesIndex = indexSize != 0 && !hasSrcIndex;
    // Keys of one byte are sorted in a single pass. Wider ones alternate between two copies.
    const uint64_t secondCopy = !reusesSource ? valueSize + indexSize : makesIndex ? indexSize : 0;
    const uint64_t perElement = valueSize > 1 ? kBookkeepingBytes + secondCopy : kBookkeepingBytes - 2 * makesIndex;
    return Exactly(RoundUp(count, 32) * perElement + kHistogramBytes);
}

inline Size TopK(AscendC::TopKMode mode, uint64_t rows, uint64_t columns) {
    return Records(mode == AscendC::TopKMode::TOPK_NSMALL ? rows * columns : columns);
}

// Arch 2201 spreads each element of a column over a block first.
inline Size Broadcast(uint32_t arch, bool alongRows, uint64_t sourceCount) {
    return arch == 2201 && alongRows ? Recipe{1, 0, kRepeat}.For(sourceCount * kBlock) : Exactly(0);
}

// Half needs no wider type.
inline Size AntiQuant(uint64_t count, bool toHalf) { return toHalf ? Exactly(0) : ByRepeats(count); }

}  // namespace temporary
}  // namespace opkiln
