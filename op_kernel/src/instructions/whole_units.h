// Rounding up to whole bytes, blocks and other units.
#pragma once

#include "opkiln/engine/memory.h"

namespace opkiln::sim {

constexpr uint64_t CeilDivide(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit; }
constexpr uint64_t CeilTo(uint64_t value, uint64_t unit) { return CeilDivide(value, unit) * unit; }
constexpr uint64_t WholeBlocks(uint64_t bytes) { return CeilTo(bytes, kBlockBytes); }

// Pairs of 4-bit elements count as one.
constexpr uint32_t ElementBytes(const LocalRef& tensor) {
    return static_cast<uint32_t>(CeilDivide(BitsOf(tensor.dtype), 8));
}

}  // namespace opkiln::sim
