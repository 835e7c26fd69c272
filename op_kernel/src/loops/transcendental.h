// Exponential and logarithm within one unit in the last place. They use no fused multiply-add, so every level agrees.
#pragma once

#include "opkiln/simd/vector.h"

namespace opkiln::sim {
namespace {

using namespace simd;

// ln 2 in two parts. The first has so few bits that its product with any exponent is exact.
constexpr float kLn2High = 0x1.62e4p-1f;
constexpr float kLn2Low = 0x1.7f7d1cp-20f;

OPKILN_INLINE Floats PowerOfTwo(Ints exponent) { return As<Floats>((exponent + 127) << 23); }

OPKILN_INLINE Floats Exponential(Floats x) {
    // Beyond these, the result is infinity or zero anyway.
    const Floats bounded = x > 89.0f ? Floats{} + 89.0f : x < -104.0f ? Floats{} - 104.0f : x;
    const Floats whole = bounded * 0x1.715476p0f + 0x1.8p23f - 0x1.8p23f;
    const Floats high = bounded - whole * kLn2High;
    const Floats low = whole * kLn2Low;
    const Floats r = high - low;
    const Floats series =
        0.5f + r * (1.0f / 6 + r * (1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040)))));
    const Floats reduced = 1.0f + (high + (r * r * series - low));
    // Two factors, since 2^128 and subnormal powers have no normal form.
    const Ints exponent = Convert<Ints>(whole);
    return x != x ? x : reduced * PowerOfTwo(exponent >> 1) * PowerOfTwo(exponent - (exponent >> 1));
}

OPKILN_INLINE Floats Logarithm(Floats x) {
    constexpr int32_t kRootOfHalf = 0x3F3504F3;
    const Ints subnormal = x < 0x1p-126f;
    // x = 2^exponent * (1 + f), with 1 + f between the roots of one half and of two.
    const Ints shifted = As<Ints>(As<Words>(subnormal ? x * 0x1p24f : x) - kRootOfHalf);
    const Floats exponent = Convert<Floats>((shifted >> 23) - (subnormal & 24));
    const Floats f = As<Floats>((shifted & 0x7FFFFF) + kRootOfHalf) - 1.0f;
    // ln(1 + f) = 2 atanh(s), rearranged so that the exact f is the leading term.
    const Floats s = f / (2.0f + f);
    const Floats z = s * s;
    const Floats series = z * (2.0f / 3 + z * (2.0f / 5 + z * (2.0f / 7 + z * (2.0f / 9))));
    const Floats correction = s * (f - series) - exponent * kLn2Low;
    const Floats finite = exponent * kLn2High + (f - correction);
    const Floats infinity = Floats{} + __builtin_inff();
    return x < 0.0f ? Floats{} + __builtin_nanf("") : x == 0.0f ? -infinity : x < infinity ? finite : x;
}

}  // namespace
}  // namespace opkiln::sim
