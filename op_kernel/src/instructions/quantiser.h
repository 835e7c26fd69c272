// The fields of a quantiser: the word that tells CastDequant and Fixpipe how to scale a value.
#pragma once

#include <algorithm>
#include <cstdint>

namespace opkiln::sim {

struct QuantiserWord {
    // The hardware keeps ten bits of its fraction.
    float Scale() const { return __builtin_bit_cast(float, static_cast<uint32_t>(bits) & 0xFFFFE000); }
    int Shift() const { return (bits >> 36 & 1) != 0 ? static_cast<int>(bits >> 32 & 0xF) + 1 : 0; }
    int Offset() const { return static_cast<int>(static_cast<int64_t>(bits << 18) >> 55); }
    bool IsSigned() const { return (bits >> 46 & 1) != 0; }

    uint8_t Saturated(int value) const {
        const int least = IsSigned() ? INT8_MIN : 0;
        return static_cast<uint8_t>(std::clamp(value, least, least + UINT8_MAX));
    }

    uint64_t bits;
};

}  // namespace opkiln::sim
