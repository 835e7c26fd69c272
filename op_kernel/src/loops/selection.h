#pragma once

#include "loops/arithmetic.h"
#include "opkiln/engine/selection.h"

namespace opkiln::sim {

// For taking lanes bit by bit.
constexpr DType UnsignedOf(uint32_t bytes) {
    return bytes == 1 ? DType::U8 : bytes == 2 ? DType::U16 : bytes == 4 ? DType::U32 : DType::U64;
}

// Computes `bytes` of bits, so it goes on to a multiple of eight lanes.
template <simd::Level>
void CompareLanes(DType dtype, CompareMode mode, uint8_t* bits, LoopSource a, LoopSource b, size_t bytes);

// Computes `bytes` of lanes. `dst` may be one of the sources.
template <simd::Level>
void SelectLanes(uint32_t laneBytes, uint8_t* dst, const uint8_t* bits, LoopSource set, LoopSource clear, size_t bytes);

template <simd::Level>
size_t CountSetBits(LoopSource bits, size_t lanes);

// Packs together the first `kept` lanes whose bit is set, of 1, 2 or 4 bytes each. There must be that many.
template <simd::Level>
void CompressLanes(uint32_t laneBytes, uint8_t* dst, const uint8_t* src, LoopSource bits, size_t kept);

inline constexpr size_t kRankedKeys = 32;
// The place of each key when they are sorted upwards, with equals kept in order. None may be INT32_MIN.
template <simd::Level>
void RankKeys(const int32_t* keys, int32_t* ranks);

}  // namespace opkiln::sim
