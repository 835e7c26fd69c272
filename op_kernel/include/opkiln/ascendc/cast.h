// Casts of tensors and of scalars.
#pragma once

#include "opkiln/ascendc/vector_params.h"
#include "opkiln/engine/cast.h"

namespace AscendC {

using opkiln::sim::RoundMode;

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, int64_t count, OPKILN_SITE) {
    opkiln::sim::Cast(OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, {&src.OpkilnRef()}, mode, site);
}

template <typename T, typename U, bool kSetsMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, OPKILN_REPEAT_PARAMETERS,
          const UnaryRepeatParams& params, OPKILN_SITE) {
    opkiln::sim::Cast(OPKILN_REPEAT_LANES(kSetsMask), OPKILN_STRIDED(dst), OPKILN_STRIDED(src), mode, site);
}

inline void SetDeqScale(half scale, OPKILN_SITE) { opkiln::sim::SetDequantScale(scale, site); }

template <typename From, typename To, RoundMode kMode>
To Cast(From value) {
    constexpr bool kToHalf = std::is_same_v<To, half> && kMode == RoundMode::CAST_ODD;
    constexpr bool kToInteger =
        std::is_same_v<To, int32_t> && kMode >= RoundMode::CAST_RINT && kMode <= RoundMode::CAST_ROUND;
    static_assert(std::is_same_v<From, float> && (kToHalf || kToInteger),
                  "a scalar cast takes float to half with CAST_ODD, or to int32_t with CAST_RINT, CAST_FLOOR, "
                  "CAST_CEIL or CAST_ROUND; use static_cast for the rest");
    if constexpr (kToHalf) {
        return __builtin_bit_cast(half, static_cast<uint16_t>(half::Format::Encode(value, opkiln::sim::Rounding::Odd)));
    } else {
        return opkiln::sim::RoundToInt32(value, opkiln::sim::RoundingOf(kMode));
    }
}

template <typename From, typename To, RoundMode kMode>
To ScalarCast(From value) {
    return Cast<From, To, kMode>(value);
}

constexpr bfloat16_t ToBfloat16(float value) { return value; }
constexpr bfloat16_t Cast(float value) { return value; }

template <typename T>
constexpr float ToFloat(const T& value) {
    static_assert(std::is_same_v<T, bfloat16_t> || opkiln::sim::kIsNarrowFloat<T>,
                  "ToFloat takes bfloat16_t and the floats of 8 and 4 bits; use static_cast for other types");
    return value;
}

template <typename T, typename U = float,
          std::enable_if_t<std::is_same_v<T, bfloat16_t> || opkiln::sim::kIsNarrowFloat<T>, int> = 0>
constexpr U Cast(T value) {
    return value;
}

}  // namespace AscendC
