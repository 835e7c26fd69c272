// Here alone a multiply-add may be fused, since no result depends on the last bits of an estimate.
#include "loops/estimates.h"

#include "loops/real_lanes.h"

namespace opkiln::sim {
namespace {

constexpr double kPi = 3.141592653589793;

OPKILN_INLINE Doubles Unknown() { return All(__builtin_nan("")); }

// For x from 0. It stays finite.
OPKILN_INLINE Doubles ExponentialLessOne(Doubles x) {
    const PowerOfE<true> power(AtMost(x, All(kLargestExponent)));
    return power.scale * power.excess + (power.scale - 1);
}

OPKILN_INLINE Doubles HyperbolicSine(Doubles x) {
    const Doubles grown = ExponentialLessOne(Magnitude(x));
    return Signed(0.5 * (grown + grown / (grown + 1)), x);
}

OPKILN_INLINE Doubles HyperbolicCosine(Doubles x) {
    const Doubles power = Exponential<true>(x);
    return 0.5 * (power + 1 / power);
}

OPKILN_INLINE Doubles HyperbolicTangent(Doubles x) {
    const Doubles grown = ExponentialLessOne(2 * Magnitude(x));
    return Signed(grown / (grown + 2), x);
}

// `lessOne` is x - 1, which the caller may know better than it knows x.
OPKILN_INLINE Doubles Logarithm(Doubles x, Doubles lessOne) {
    // 2 atanh(s) / s by s^2, for |s| up to 3 - 2 sqrt(2).
    constexpr double kSeries[] = {2.0000000000000004,  0.6666666666655285,  0.40000000061773056, 0.2857141601597565,
                                  0.22223434921408206, 0.18121922003893642, 0.16837813568898644};
    constexpr uint64_t kOne = 0x3FF0000000000000, kRootOfHalf = 0x3FE6A09E667F3BCD, kFraction = 0xFFFFFFFFFFFFF;
    // x = 2^exponent * (1 + f), with 1 + f between the roots of one half and of two.
    const DoubleBits shifted = As<DoubleBits>(x) + (kOne - kRootOfHalf);
    const Doubles exponent = As<Doubles>(shifted >> 52 | As<uint64_t>(kShifter)) - (kShifter + 1023);
    const Doubles f = exponent == 0 ? lessOne : As<Doubles>((shifted & kFraction) + kRootOfHalf) - 1;
    const Doubles s = f / (2 + f);
    const Doubles within = exponent * kLn2 + s * Polynomial(s * s, kSeries);
    // Zero, negative numbers and infinity have no such exponent.
    return Magnitude(exponent) < 1000 ? within : Unknown();
}

OPKILN_INLINE Doubles Logarithm(Doubles x) { return Logarithm(x, x - 1); }
OPKILN_INLINE Doubles LogarithmOfOnePlus(Doubles x) { return Logarithm(1 + x, x); }

OPKILN_INLINE Doubles AreaSine(Doubles x) {
    return Signed(LogarithmOfOnePlus(Magnitude(x) + x * x / (1 + Sqrt(1 + x * x))), x);
}

OPKILN_INLINE Doubles AreaCosine(Doubles x) { return x < 1 ? Unknown() : LogarithmOfOnePlus(x - 1 + Sqrt(x * x - 1)); }

OPKILN_INLINE Doubles AreaTangent(Doubles x) {
    return Signed(0.5 * LogarithmOfOnePlus(2 * Magnitude(x) / (1 - Magnitude(x))), x);
}

OPKILN_INLINE Doubles Raised(Doubles base, Doubles exponent) {
    const Doubles power = Exponential<true>(exponent * Logarithm(Magnitude(base)));
    const Doubles odd = Magnitude(exponent - 2 * Nearest(0.5 * exponent));
    const Doubles sign = odd == 0 ? All(1) : odd == 1 ? All(-1) : Unknown();
    return base < 0 ? sign * power : power;
}

// x - turns * pi. The first two parts of pi have 26 bits each, so their products are exact for as far as this goes.
OPKILN_INLINE Doubles Remainder(Doubles x, Doubles turns) {
    const Doubles r = x - turns * 0x1.921fb5p1 - turns * 0x1.110b46p-25 - turns * 0x1.1a62633145c07p-53;
    return Magnitude(x) < 0x1p26 ? r : Unknown();
}

// The sine of x, or with kAhead its cosine.
template <bool kAhead>
OPKILN_INLINE Doubles Sine(Doubles x) {
    // sin(r) / r by r^2, for |r| up to pi / 2.
    constexpr double kSeries[] = {0.9999999999999496,      -0.16666666666466431,   0.008333333320345448,
                                  -0.00019841266680622403, 2.7556952695110885e-06, -2.5030259562979548e-08,
                                  1.5411092661219133e-10};
    const Doubles shifted = (kAhead ? x * (1 / kPi) + 0.5 : x * (1 / kPi)) + kShifter;
    const Doubles r = Remainder(x, kAhead ? shifted - kShifter - 0.5 : shifted - kShifter);
    return Signed(r * Polynomial(r * r, kSeries), As<Doubles>(As<DoubleBits>(shifted) << 63));
}

// Seven steps of Lambert's continued fraction, from the nearest multiple of pi / 2.
OPKILN_INLINE Doubles Tangent(Doubles x) {
    const Doubles shifted = x * (2 / kPi) + kShifter, r = Remainder(x, 0.5 * (shifted - kShifter));
    const Doubles up = r * Polynomial(r * r, {135135, -17325, 378, -1}),
                  along = Polynomial(r * r, {135135, -62370, 3150, -28});
    const Doubles parity = Signed(All(1), As<Doubles>(As<DoubleBits>(shifted) << 63));
    return (parity < 0 ? -along : up) / (parity < 0 ? up : along);
}

// The angle of a point that has no negative coordinate, measured from the nearest of 0, pi / 4 and pi / 2.
OPKILN_INLINE Doubles Angle(Doubles up, Doubles along) {
    // atan(t) / t by t^2, for |t| up to tan(pi / 8).
    constexpr double kSeries[] = {0.9999999999992442,  -0.3333333327688608,  0.19999993049762435, -0.1428538640718612,
                                  0.11103454236491274, -0.08992528079362637, 0.06974084047595203, -0.03765307369056794};
    constexpr double kTangentOfEighth = 0.41421356237309503;
    const Doubles low = along * kTangentOfEighth, high = along * (1 / kTangentOfEighth);
    const auto choose = [=](Doubles flat, Doubles diagonal, Doubles steep) __attribute__((always_inline)) {
        return up > high ? steep : up > low ? diagonal : flat;
    };
    const Doubles t = choose(up, up - along, -along) / choose(along, up + along, up);
    return choose(All(0), All(kPi / 4), All(kPi / 2)) + t * Polynomial(t * t, kSeries);
}

OPKILN_INLINE Doubles ArcSine(Doubles x) { return Signed(Angle(Magnitude(x), Sqrt(1 - x * x)), x); }

OPKILN_INLINE Doubles ArcCosine(Doubles x) {
    const Doubles angle = Angle(Sqrt(1 - x * x), Magnitude(x));
    return x < 0 ? kPi - angle : angle;
}

// 1 - erf(|x|)
OPKILN_INLINE Doubles ErrorTail(Doubles x) {
    // erfc(a) e^(a^2) (a + 3) by (a - 3) / (a + 3), for a from 0 to 10.5. From there on the tail is below every float.
    constexpr double kSeries[] = {1.074006907089363,       -0.8833944531966701,    0.5902283569623898,
                                  -0.3104672601776792,     0.11952776492526965,    -0.02682726573996994,
                                  -0.0012124600770711124,  0.003034304165136596,   -0.0005480025547119915,
                                  -0.00027769735429333917, 0.00010627755651322546, 3.1995724329102625e-05,
                                  -1.4594315003471127e-05, -5.373837943749355e-06};
    const Doubles a = AtMost(Magnitude(x), All(10.5)), share = 1 / (a + 3);
    return Exponential<true>(-a * a) * share * Polynomial((a - 3) * share, kSeries);
}

OPKILN_INLINE Doubles ErrorFunction(Doubles x) {
    // erf(x) / x by x^2, for |x| up to one half.
    constexpr double kSeries[] = {1.1283791670954115,    -0.37612638899222695, 0.11283791417078554,
                                  -0.02686610953797284,  0.005223275687173556, -0.0008506764816853653,
                                  0.00010822775559285537};
    const Doubles near = x * Polynomial(x * x, kSeries), far = Signed(1 - ErrorTail(x), x);
    return Magnitude(x) < 0.5 ? near : far;
}

OPKILN_INLINE Doubles ErrorComplement(Doubles x) {
    const Doubles tail = ErrorTail(x);
    return x < 0 ? 2 - tail : tail;
}

#define OPKILN_ROW(name, estimate, exact) OPKILN_FORMULA_LOOP(name, estimate)
OPKILN_ESTIMATES(OPKILN_ROW)
#undef OPKILN_ROW

}  // namespace

template <>
const EstimateLoops& FindEstimateLoops<kLevel>() {
#define OPKILN_ROW(name, ...) name##Loop,
    static constexpr EstimateLoops kLoops = {OPKILN_ESTIMATES(OPKILN_ROW)};
#undef OPKILN_ROW
    return kLoops;
}

}  // namespace opkiln::sim
