// Conversions from or to floats of 8 and 4 bits. Most go lane by lane, through a table of each format's values.
#pragma once

#include "opkiln/engine/dtype.h"

namespace opkiln::sim {

struct Registers;

// As OPKILN_VECTOR_CASTS.
#define OPKILN_NARROW_CASTS(X)          \
    X(E2M1, BF16, kNever, kPlain)       \
    X(E1M2, BF16, kNever, kPlain)       \
    X(HiF8, F16, kNever, kPlain)        \
    X(HiF8, F32, kNever, kPlain)        \
    X(E5M2, F32, kNever, kPlain)        \
    X(E4M3, F32, kNever, kPlain)        \
    X(F16, HiF8, kNever, kAwayOrHybrid) \
    X(BF16, E2M1, kNever, kRounded)     \
    X(BF16, E1M2, kNever, kRounded)     \
    X(F32, HiF8, kNever, kAwayOrHybrid) \
    X(F32, E5M2, kNever, kNearest)      \
    X(F32, E4M3, kNever, kNearest)

constexpr Minifloat MinifloatOf(DType dtype) {
    return static_cast<Minifloat>(static_cast<int>(dtype) - static_cast<int>(DType::E4M3));
}

void WidenNarrow(DType from, const uint8_t* src, uint64_t lanes, float* results);
// EncodeNarrow for many, each into a byte.
void EncodeNarrowLanes(DType to, uint8_t* dst, const float* values, uint64_t lanes);
// One of the two types is narrow, and the other is float, half or bfloat16_t.
void ConvertNarrow(const Registers& modes, DType from, DType to, uint8_t* dst, const uint8_t* src, uint64_t lanes,
                   Rounding rounding);

// Lanes must come in order.
inline void StoreNibble(uint8_t* data, uint64_t lane, uint8_t value) {
    data[lane / 2] = static_cast<uint8_t>(lane % 2 == 0 ? value & 0xF : data[lane / 2] | value << 4);
}

}  // namespace opkiln::sim
