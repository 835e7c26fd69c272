// Arithmetic that formulas and estimates share. Every polynomial interpolates its function at the Chebyshev points of
// its range.
#pragma once

#include "opkiln/simd/doubles.h"

namespace opkiln::sim {
namespace {

using namespace simd;
using DoubleBits = Vector<uint64_t>;

constexpr double kInfinity = __builtin_inf(), kLn2 = 0.6931471805599453, kLog2OfE = 1.4426950408889634;
constexpr uint64_t kDoubleSign = uint64_t{1} << 63;
// Adding it leaves the nearest integer in the low bits.
constexpr double kShifter = 0x1.8p52;
// Its exponential is far beyond the range of any element.
constexpr double kLargestExponent = 700;

OPKILN_INLINE Doubles All(double x) { return x - Doubles{}; }
OPKILN_INLINE Doubles Magnitude(Doubles x) { return As<Doubles>(As<DoubleBits>(x) & ~kDoubleSign); }
// Negates the lanes of `x` where `sign` is negative.
OPKILN_INLINE Doubles Signed(Doubles x, Doubles sign) {
    return As<Doubles>(As<DoubleBits>(x) ^ (As<DoubleBits>(sign) & kDoubleSign));
}
// A NaN in `x` stays.
OPKILN_INLINE Doubles AtMost(Doubles x, Doubles most) { return x > most ? most : x; }
OPKILN_INLINE Doubles AtLeast(Doubles x, Doubles least) { return x < least ? least : x; }

OPKILN_INLINE Doubles Nearest(Doubles x) {
    const Doubles magnitude = Magnitude(x);
    return Signed(magnitude < 0x1p52 ? magnitude + 0x1p52 - 0x1p52 : magnitude, x);
}

// The constant comes first. Even and odd powers are summed apart, which halves the wait for the result.
template <size_t kCount>
OPKILN_INLINE Doubles Polynomial(Doubles x, const double (&coefficients)[kCount]) {
    const Doubles square = x * x;
    Doubles sums[2] = {};
#pragma GCC unroll 16
    for (size_t left = kCount; left > 0; --left) {
        Doubles& sum = sums[(left - 1) % 2];
        sum = left + 2 > kCount ? All(coefficients[left - 1]) : sum * square + coefficients[left - 1];
    }
    return sums[0] + x * sums[1];
}

// e^x = scale * (1 + excess), for |x| up to kLargestExponent. An estimate is good to 41 bits.
template <bool kEstimates>
struct PowerOfE {
    OPKILN_INLINE explicit PowerOfE(Doubles x) {
        // (e^r - 1 - r) / r^2, for |r| up to ln(2) / 2.
        constexpr double kShort[] = {0.4999999999995507,     0.1666666666666254,    0.04166666678634126,
                                     0.008333333344244371,   0.0013888839089613223, 0.0001984122451163578,
                                     2.4867884138199808e-05, 2.761761574500143e-06};
        constexpr double kLong[] = {0.5000000000000001,     0.16666666666666669,    0.04166666666662413,
                                    0.008333333333330042,   0.001388888891721459,   0.0001984126986312294,
                                    2.4801521294598158e-05, 2.7557268371879477e-06, 2.7620089090497736e-07,
                                    2.510042223075492e-08};
        const Doubles shifted = x * kLog2OfE + (kShifter + 1023), whole = shifted - (kShifter + 1023);
        const Doubles r =
            kEstimates ? x - whole * kLn2 : x - whole * 0x1.62e42fee00000p-1 - whole * 0x1.a39ef35793c76p-33;
        scale = As<Doubles>(As<DoubleBits>(shifted) << 52);
        excess = r + r * r * (kEstimates ? Polynomial(r, kShort) : Polynomial(r, kLong));
    }

    Doubles scale, excess;
};

template <bool kEstimates = false>
OPKILN_INLINE Doubles Exponential(Doubles x) {
    const PowerOfE<kEstimates> power(x);
    const Doubles within = power.scale * power.excess + power.scale;
    return x > kLargestExponent ? All(kInfinity) : x < -kLargestExponent ? All(0) : within;
}

// Defines the FormulaLoop <name>Loop.
#define OPKILN_FORMULA_LOOP(name, formula)                                                             \
    void name##Loop(double* dst, const double* xs, const double* ys, const double* zs, size_t count) { \
        for (size_t i = 0; i < count; i += kDoubleLanes) {                                             \
            [[maybe_unused]] const auto x = Load<Doubles>(xs + i), y = Load<Doubles>(ys + i),          \
                                        z = Load<Doubles>(zs + i);                                     \
            Store(dst + i, formula);                                                                   \
        }                                                                                              \
    }

}  // namespace
}  // namespace opkiln::sim
