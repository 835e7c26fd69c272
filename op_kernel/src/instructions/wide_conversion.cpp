#include "instructions/wide_conversion.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "opkiln/engine/cast.h"

namespace opkiln::sim {
namespace {

template <typename To>
To FromInteger(int64_t value, Rounding rounding) {
    using Limits = std::numeric_limits<To>;
    if constexpr (std::is_integral_v<To>) {
        return static_cast<To>(std::clamp<int64_t>(value, Limits::min(), Limits::max()));
    } else {
        const uint64_t magnitude = value < 0 ? -static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
        const int cut = 64 - __builtin_clzll(magnitude | 1) - Limits::digits;
        if (cut <= 0) return static_cast<To>(value);
        const uint64_t unit = uint64_t{1} << cut, kept = magnitude >> cut;
        const auto rounded =
            static_cast<To>((kept + RoundsUp(rounding, value < 0, kept, magnitude & (unit - 1), unit / 2)) << cut);
        return value < 0 ? -rounded : rounded;
    }
}

template <typename To>
To FromFloat(double value, Rounding rounding) {
    if constexpr (std::is_integral_v<To>) {
        using Limits = std::numeric_limits<To>;
        // The conversion below truncates.
        const double whole = rounding == Rounding::Trunc ? value : RoundToWhole<double>(value, rounding);
        if (std::fabs(whole) < -static_cast<double>(Limits::min())) return static_cast<To>(whole);
        return whole > 0 ? Limits::max() : whole < 0 ? Limits::min() : 0;
    } else if constexpr (std::is_same_v<To, float>) {
        return __builtin_bit_cast(float, FloatFormat<8, 23>::Encode(value, rounding));
    } else {
        return __builtin_bit_cast(To, static_cast<uint16_t>(To::Format::Encode(value, rounding)));
    }
}

template <typename From, typename To>
void Loop(uint8_t* dst, const uint8_t* src, size_t bytes, Conversion conversion) {
    for (size_t lane = 0; lane < bytes / sizeof(To); ++lane) {
        From value;
        std::memcpy(&value, src + lane * sizeof(From), sizeof(From));
        To result;
        if constexpr (std::is_integral_v<From>) {
            result = FromInteger<To>(value, conversion.rounding);
        } else {
            result = FromFloat<To>(value, conversion.rounding);
        }
        std::memcpy(dst + lane * sizeof(To), &result, sizeof(To));
    }
}

// The library rounds with a call for each lane, so a vector loop does that first, into the second half of the results.
template <>
void Loop<float, int64_t>(uint8_t* dst, const uint8_t* src, size_t bytes, Conversion conversion) {
    uint8_t* const whole = dst + bytes / 2;
    const Rounding rounding = conversion.rounding < Rounding::Odd ? conversion.rounding : Rounding::NearestEven;
    OPKILN_BEST_LEVEL(FindConversionLoop)(DType::F32, DType::F32)(whole, src, bytes / 2, {rounding, 1, 0});
    for (size_t lane = 0; lane < bytes / sizeof(int64_t); ++lane) {
        float value;
        std::memcpy(&value, whole + lane * sizeof(value), sizeof(value));
        const auto result = FromFloat<int64_t>(value, Rounding::Trunc);
        std::memcpy(dst + lane * sizeof(result), &result, sizeof(result));
    }
}

}  // namespace

ConversionLoop FindWideConversionLoop(DType from, DType to) {
#define OPKILN_ROW(source, result, ...) \
    if (from == DType::source && to == DType::result) return Loop<elements::source, elements::result>;
    OPKILN_WIDE_CASTS(OPKILN_ROW)
#undef OPKILN_ROW
    return nullptr;
}

int32_t RoundToInt32(float value, Rounding rounding) { return FromFloat<int32_t>(value, rounding); }

}  // namespace opkiln::sim
