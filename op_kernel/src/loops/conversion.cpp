// Every type of up to 32 bits is widened to int32_t or float without loss, and rounded once on the way out.
#include "loops/conversion.h"

#include "loops/lane_traits.h"
#include "opkiln/simd/resize.h"

namespace opkiln::sim {
namespace {

template <typename T>
constexpr bool kIsInteger = std::is_integral_v<T> || std::is_same_v<T, Int4>;
template <typename T>
constexpr bool kIsSigned = !std::is_unsigned_v<T>;
// The range of T, as far as int32_t reaches.
template <typename T>
constexpr int32_t kHighest = kBitsOf<T> == 32 ? INT32_MAX : (int64_t{1} << (kBitsOf<T> - kIsSigned<T>)) - 1;
template <typename T>
constexpr int32_t kLowest = kIsSigned<T> ? -kHighest<T> - 1 : 0;

constexpr uint32_t kSignBit = 0x80000000;

OPKILN_INLINE Floats Magnitude(Floats x) { return As<Floats>(As<Words>(x) & ~kSignBit); }
// Negates the lanes of `x` where `sign` is negative.
OPKILN_INLINE Floats Signed(Floats x, Floats sign) { return As<Floats>(As<Words>(x) ^ (As<Words>(sign) & kSignBit)); }

// The step, -1, 0 or 1, from a magnitude that was rounded to nearest even to the one that `rounding` asks for.
// `shortfall` is the exact magnitude less the rounded one, and `gap` is the distance to the next one up.
OPKILN_INLINE Ints Correction(Rounding rounding, Floats sign, Floats shortfall, Floats gap) {
    const Ints down = shortfall < 0.0f, up = shortfall > 0.0f, negative = As<Ints>(sign) >> 31;
    switch (rounding) {
        case Rounding::Floor:
            return (down & ~negative) - (up & negative);
        case Rounding::Ceil:
            return (down & negative) - (up & ~negative);
        case Rounding::NearestAway:
            return -(up & (shortfall + shortfall == gap));
        default:
            return down;
    }
}

OPKILN_INLINE Floats RoundToWhole(Floats x, Rounding rounding) {
    const Floats magnitude = Magnitude(x);
    Floats whole = magnitude < 0x1p23f ? magnitude + 0x1p23f - 0x1p23f : magnitude;
    if (rounding != Rounding::NearestEven) {
        whole += Convert<Floats>(Correction(rounding, x, magnitude - whole, Floats{} + 1.0f));
    }
    return Signed(whole, x);
}

OPKILN_INLINE Floats RoundToFloat(Ints x, Rounding rounding) {
    const Floats nearest = Convert<Floats>(x);
    if (rounding == Rounding::NearestEven) return nearest;
    // Each part has at most 24 bits, so the error is exact.
    const Floats error = Convert<Floats>(x & ~0xFF) - nearest + Convert<Floats>(x & 0xFF);
    const Floats gap = Magnitude(As<Floats>(As<Ints>(nearest) + 1) - nearest);
    return As<Floats>(As<Ints>(nearest) + Correction(rounding, nearest, Signed(error, nearest), gap));
}

template <typename T>
OPKILN_INLINE ShortFloats RoundToShort(Floats x, Rounding rounding) {
    constexpr auto Decode = std::is_same_v<T, Half> ? HalfToFloat : BFloatToFloat;
    const ShortFloats nearest = std::is_same_v<T, Half> ? FloatToHalf(x) : FloatToBFloat(x);
    if (rounding == Rounding::NearestEven) return nearest;
    const Floats kept = Magnitude(Decode(nearest));
    const Floats shortfall = Magnitude(x) - kept;
    const Ints bits =
        As<Ints>(Widen(nearest)) + Correction(rounding, x, shortfall, Magnitude(Decode(nearest + 1)) - kept);
    return Narrow(As<Words>(rounding == Rounding::Odd ? bits | ((Magnitude(shortfall) > 0.0f) & 1) : bits));
}

template <typename T>
OPKILN_INLINE auto Get(const uint8_t* from) {
    if constexpr (std::is_same_v<T, Int4>) {
        uint8_t spread[kFloatLanes];
        for (size_t i = 0; i < kFloatLanes / 2; ++i) spread[2 * i] = from[i] << 4, spread[2 * i + 1] = from[i];
        return LoadWidened<int8_t>(spread) >> 4;
    } else if constexpr (std::is_same_v<T, uint32_t>) {
        // It only ever narrows, so all that is past int32_t's range saturates alike.
        const Ints lanes = LoadWidened<T>(from);
        return lanes < 0 ? Ints{} + INT32_MAX : lanes;
    } else if constexpr (kIsInteger<T>) {
        return LoadWidened<T>(from);
    } else {
        return LanesOf<T>::Get(from);
    }
}

template <typename T>
OPKILN_INLINE void PutInteger(uint8_t* to, Ints x) {
    const Ints floored = x < kLowest<T> ? Ints{} + kLowest<T> : x;
    const Ints lanes = floored > kHighest<T> ? Ints{} + kHighest<T> : floored;
    if constexpr (std::is_same_v<T, Int4>) {
        uint8_t spread[kFloatLanes];
        StoreNarrowed<uint8_t>(spread, lanes & 0xF);
        for (size_t i = 0; i < kFloatLanes / 2; ++i) to[i] = spread[2 * i] | spread[2 * i + 1] << 4;
    } else {
        StoreNarrowed<T>(to, lanes);
    }
}

template <typename From, typename To>
OPKILN_INLINE void Step(uint8_t* to, const uint8_t* from, Conversion conversion) {
    const auto x = Get<From>(from);
    const Rounding rounding = conversion.rounding;
    if constexpr (kIsInteger<From> && kIsInteger<To>) {
        PutInteger<To>(to, x);
    } else if constexpr (kIsInteger<To>) {
        const Floats whole = RoundToWhole(x, rounding);
        const Ints fits = Magnitude(whole) < 0x1p31f;
        const Ints limit = ((As<Ints>(x) >> 31) ^ INT32_MAX) & (x == x);
        PutInteger<To>(to, Convert<Ints>(As<Floats>(As<Ints>(whole) & fits)) | (limit & ~fits));
    } else if constexpr (std::is_same_v<From, int32_t> && std::is_same_v<To, Half>) {
        Store(to, FloatToHalf(WithOneNan(Convert<Floats>(x) * conversion.scale)));
    } else if constexpr (std::is_same_v<From, int32_t>) {
        Store(to, RoundToFloat(x, rounding));
    } else if constexpr (std::is_same_v<From, float> && std::is_same_v<To, float>) {
        Store(to, WithOneNan(RoundToWhole(x, rounding) + conversion.zero));
    } else if constexpr (std::is_same_v<To, float> || kBitsOf<From> <= 8) {
        LanesOf<To>::Put(to, Convert<Floats>(x));
    } else {
        Store(to, RoundToShort<To>(Convert<Floats>(x), rounding));
    }
}

template <typename From, typename To>
void Loop(uint8_t* dst, const uint8_t* src, size_t bytes, Conversion conversion) {
    constexpr size_t kFromBytes = kFloatLanes * kBitsOf<From> / 8, kToBytes = kFloatLanes * kBitsOf<To> / 8;
    ForEachStep<kToBytes>(dst, bytes, [=](uint8_t* to, size_t at) __attribute__((always_inline)) {
        Step<From, To>(to, src + at / kToBytes * kFromBytes, conversion);
    });
}

}  // namespace

template <>
ConversionLoop FindConversionLoop<kLevel>(DType from, DType to) {
#define OPKILN_ROW(source, result, ...) \
    if (from == DType::source && to == DType::result) return Loop<elements::source, elements::result>;
    OPKILN_VECTOR_CASTS(OPKILN_ROW)
#undef OPKILN_ROW
    return nullptr;
}

template <>
size_t RoundToFloat8<kLevel>(uint8_t* dst, const uint8_t* src, size_t lanes, Float8 format) {
    const int cut = 23 - format.fractionBits, leastNormal = (128 - format.bias) << 23;
    // Adding this leaves exactly the precision of a subnormal, so the addition does the rounding.
    const Ints rounder = Ints{} + (leastNormal + (cut << 23));
    size_t lane = 0;
    for (; lane + kFloatLanes <= lanes; lane += kFloatLanes) {
        const Floats x = Load<Floats>(src + lane * sizeof(float));
        const Ints bits = As<Ints>(Magnitude(x));
        const Ints normal = (bits - leastNormal + (1 << 23) + (1 << (cut - 1)) - 1 + (bits >> cut & 1)) >> cut;
        const Ints code = bits < leastNormal ? As<Ints>(Magnitude(x) + As<Floats>(rounder)) - rounder : normal;
        const Ints signedCode = (code > format.most ? Ints{} + format.most : code) | (As<Ints>(x) >> 24 & 0x80);
        StoreNarrowed<uint8_t>(dst + lane, x != x ? Ints{} + format.nan : signedCode);
    }
    return lane;
}

}  // namespace opkiln::sim
