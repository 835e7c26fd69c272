// Floats of 8 and 4 bits.
#pragma once

#include <cstdint>
#include <type_traits>

namespace opkiln::sim {

enum class Minifloat : uint8_t { E4M3, E5M2, E8M0, HiF8, E2M1, E1M2 };

// Of a 4-bit format, these work on the low half of the byte.
float DecodeNarrow(Minifloat format, uint8_t bits);
uint8_t EncodeNarrow(Minifloat format, float value);

template <Minifloat kFormat>
struct NarrowFloat {
    NarrowFloat() = default;

    template <typename T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
    NarrowFloat(T value) : bits(EncodeNarrow(kFormat, static_cast<float>(value))) {}

    operator float() const { return DecodeNarrow(kFormat, bits); }

    uint8_t bits;
};

template <typename T>
inline constexpr bool kIsNarrowFloat = false;
template <Minifloat kFormat>
inline constexpr bool kIsNarrowFloat<NarrowFloat<kFormat>> = true;

}  // namespace opkiln::sim
