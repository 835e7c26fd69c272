#pragma once

#include "opkiln/small_float.h"

namespace Ops {
namespace Base {

// The host's bfloat16. It rounds to the nearest even number, and arithmetic goes through float.
struct bfloat16 {
    struct from_bits_t {};
    static constexpr from_bits_t from_bits() { return {}; }

    uint16_t value = 0;

    bfloat16() = default;
    constexpr bfloat16(uint16_t bits, from_bits_t) : value(bits) {}
    template <typename Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
    constexpr bfloat16(Number number) : value(static_cast<uint16_t>(Format::Encode(static_cast<float>(number)))) {}

    constexpr operator float() const { return Format::Decode(value); }

private:
    using Format = opkiln::sim::BFloat16::Format;
};

}  // namespace Base
}  // namespace Ops
