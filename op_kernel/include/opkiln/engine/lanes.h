// Which lanes a vector instruction works on, and where its operands keep them.
#pragma once

#include <cstdint>
#include <type_traits>

#include "opkiln/engine/memory.h"

namespace opkiln::sim {

// The mask parameter of a repeat form: so many leading lanes, or one bit per lane.
struct MaskArgument {
    template <typename T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
    constexpr MaskArgument(T lanes) : low(static_cast<uint64_t>(lanes)) {}
    constexpr MaskArgument(const uint64_t* bits) : low(bits[0]), high(bits[1]), bitwise(true) {}
    constexpr MaskArgument(uint64_t lowBits, uint64_t highBits) : low(lowBits), high(highBits), bitwise(true) {}

    uint64_t low;
    uint64_t high = 0;
    bool bitwise = false;
};

// The lanes that a call asks for. Counts are wider than the vendor's, so that one which would wrap there is seen.
struct LaneRequest {
    // The first `count` elements of every operand.
    static constexpr LaneRequest First(int64_t count, bool setsMask = true) { return {count, 1, true, setsMask}; }

    // Unless `setsMask`, the mask register decides and `mask` is a placeholder.
    static constexpr LaneRequest Repeats(MaskArgument mask, int64_t repeats, bool setsMask = true) {
        return {mask, repeats, false, setsMask};
    }

    MaskArgument mask;
    int64_t repeats;
    bool countForm;
    bool setsMask;
};

// An operand of a vector instruction. Strides are in 32-byte blocks, and the count form ignores them.
struct VectorRef {
    const LocalRef* tensor = nullptr;
    int64_t blockStride = 1;
    int64_t repeatStride = kBlocksPerRepeat;
};

void SetMaskCounter(bool counter, Site site);
// In normal mode, a `mask` that is not bitwise selects leading lanes of `laneBits` each.
void SetMask(MaskArgument mask, uint32_t laneBits, Site site);

}  // namespace opkiln::sim
