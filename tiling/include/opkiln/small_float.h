// Floating-point formats narrower than float, as the scalar unit handles them.
#pragma once

#include <cstdint>
#include <type_traits>

namespace opkiln::sim {

// Only HiFloat8 has Hybrid.
enum class Rounding : uint8_t { NearestEven, Floor, Ceil, NearestAway, Trunc, Odd, Hybrid };

// Whether a magnitude that was cut to `kept` moves up by one. `rest` is what was cut, and `tie` is half a unit.
constexpr bool RoundsUp(Rounding rounding, bool negative, uint64_t kept, uint64_t rest, uint64_t tie) {
    switch (rounding) {
        case Rounding::NearestEven:
            return rest + (kept & 1) > tie;  // without a branch, which real data would take at random
        case Rounding::Floor:
            return rest != 0 && negative;
        case Rounding::Ceil:
            return rest != 0 && !negative;
        case Rounding::NearestAway:
        case Rounding::Hybrid:
            return rest >= tie;
        case Rounding::Odd:
            return rest != 0 && (kept & 1) == 0;
        case Rounding::Trunc:
            break;
    }
    return false;
}

// An IEEE 754 style format with infinities, in the low bits of a word.
template <int kExponentBits, int kFractionBits>
struct FloatFormat {
    static constexpr int kBias = (1 << (kExponentBits - 1)) - 1;
    static constexpr uint32_t kSign = 1u << (kExponentBits + kFractionBits);
    static constexpr uint32_t kInfinity = ((1u << kExponentBits) - 1) << kFractionBits;

    static constexpr uint32_t Encode(double value, Rounding rounding = Rounding::NearestEven) {
        constexpr uint64_t kImplicitOne = uint64_t{1} << 52;
        const auto bits = __builtin_bit_cast(uint64_t, value);
        const bool negative = (bits >> 63) != 0;
        const uint32_t sign = negative ? kSign : 0;
        const int exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023;
        const uint64_t fraction = bits & (kImplicitOne - 1);
        if (exponent == 1024) return sign | kInfinity | (fraction != 0 ? 1u << (kFractionBits - 1) : 0);
        // Half a unit and more above the largest finite value, so that every mode decides as IEEE 754 does.
        if (exponent > kBias) return sign | (kInfinity - 1 + RoundsUp(rounding, negative, 1, 1, 1));

        const bool subnormal = exponent + kBias < 1;
        const int wanted = 52 - kFractionBits + (subnormal ? 1 - exponent - kBias : 0);
        const int shift = wanted < 63 ? wanted : 63;
        const uint64_t significand = exponent == -1023 ? fraction : fraction | kImplicitOne;
        // The implicit one adds the last step of the exponent, and rounding up carries into it.
        const uint64_t kept =
            (significand >> shift) + (subnormal ? 0 : uint64_t(exponent + kBias - 1) << kFractionBits);
        const uint64_t rest = significand & ((uint64_t{1} << shift) - 1);
        return sign |
               static_cast<uint32_t>(kept + RoundsUp(rounding, negative, kept, rest, uint64_t{1} << (shift - 1)));
    }

    static constexpr float Decode(uint32_t bits) {
        const uint32_t sign = (bits & kSign) != 0 ? 0x80000000u : 0;
        const uint32_t magnitude = (bits & (kSign - 1)) << (23 - kFractionBits);
        if ((bits & kInfinity) == kInfinity) return __builtin_bit_cast(float, sign | 0x7F800000u | magnitude);
        // Scaling moves the exponent to float's bias, and normalises subnormals.
        const float scale = __builtin_bit_cast(float, static_cast<uint32_t>(254 - kBias) << 23);
        return __builtin_bit_cast(float, sign | magnitude) * scale;
    }
};

// A 16-bit float. Arithmetic goes through float, and rounds when it is stored back.
template <int kExponentBits>
class Float16 {
public:
    using Format = FloatFormat<kExponentBits, 15 - kExponentBits>;

    Float16() = default;

    template <typename T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
    constexpr Float16(T value) : bits_(static_cast<uint16_t>(Format::Encode(static_cast<double>(value)))) {}

    template <int kOther>
    explicit constexpr Float16(Float16<kOther> other) : Float16(static_cast<float>(other)) {}

    constexpr operator float() const { return Format::Decode(bits_); }

    constexpr Float16 operator-() const { return -static_cast<float>(*this); }
    constexpr Float16& operator+=(float other) { return *this = *this + other; }
    constexpr Float16& operator-=(float other) { return *this = *this - other; }
    constexpr Float16& operator*=(float other) { return *this = *this * other; }
    constexpr Float16& operator/=(float other) { return *this = *this / other; }

// Two of a kind give that kind, as on the device. These are templates so that no operand converts to reach them.
#define OPKILN_SAME_KIND(op)                                                     \
    template <typename T, std::enable_if_t<std::is_same_v<T, Float16>, int> = 0> \
    constexpr Float16 operator op(T other) const {                               \
        return static_cast<float>(*this) op static_cast<float>(other);           \
    }
    OPKILN_SAME_KIND(+)
    OPKILN_SAME_KIND(-)
    OPKILN_SAME_KIND(*)
    OPKILN_SAME_KIND(/)
#undef OPKILN_SAME_KIND

private:
    uint16_t bits_;
};

using Half = Float16<5>;
using BFloat16 = Float16<8>;

}  // namespace opkiln::sim
