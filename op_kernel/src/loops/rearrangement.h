#pragma once

#include <cstddef>
#include <cstdint>

#include "opkiln/simd/level.h"

namespace opkiln::sim {

struct OffsetSummary {
    uint32_t least;
    uint32_t most;
    uint32_t anyBits;
};

template <simd::Level>
OffsetSummary SummariseOffsets(const uint8_t* offsets, size_t count);

// Loops that only move elements, and so serve undefined bits as well as data.
struct MoveLoops {
    // `table` starts at offset `origin`. `dst` may be `offsets`, if their elements are as wide.
    void (*gather)(uint8_t* dst, const uint8_t* table, const uint8_t* offsets, uint32_t origin, size_t count);
    void (*fillBlocks)(uint8_t* dst, const uint8_t* src, size_t count);
    void (*zip)(uint8_t* dst, const uint8_t* even, const uint8_t* odd, size_t pairs);
    void (*unzip)(uint8_t* even, uint8_t* odd, const uint8_t* src, size_t pairs);
};

// For elements of 1, 2, 4 or 8 bytes. Those of 32 have only `gather`.
template <simd::Level>
const MoveLoops& FindMoveLoops(uint32_t elementBytes);

// Copies the 256 bytes of one repeat.
template <simd::Level>
void CopyRepeat(uint8_t* dst, const uint8_t* src);

// instructions/rows.h describes these two.
template <simd::Level>
void CopyRowsLoop(uint8_t* dst, size_t dstStride, const uint8_t* src, size_t srcStride, size_t rows, size_t rowBytes);

using TransposeLoop = void (*)(uint8_t* dst, size_t dstStride, const uint8_t* src, size_t srcStride, size_t rows,
                               size_t columns);
template <simd::Level>
TransposeLoop FindTransposeLoop(uint32_t elementBits);

}  // namespace opkiln::sim
