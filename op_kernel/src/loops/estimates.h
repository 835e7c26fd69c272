// Quick estimates of the C library's functions, for arguments that fit a float. Each is within kEstimateMargin of its
// function, or outside the range of floats on the same side, or else NaN. Where that leaves the rounded result open,
// the caller asks the C library, so the results are the library's on every level.
#pragma once

#include "loops/reals.h"

namespace opkiln::sim {

// clang-format off
// The call, its estimate, and the function.
#define OPKILN_UNARY_ESTIMATES(X)                                         \
    X(Acos, ArcCosine(x), acos(x))                                        \
    X(Acosh, AreaCosine(x), acosh(x))                                     \
    X(Asin, ArcSine(x), asin(x))                                          \
    X(Asinh, AreaSine(x), asinh(x))                                       \
    X(Atan, Signed(Angle(Magnitude(x), All(1)), x), atan(x))              \
    X(Atanh, AreaTangent(x), atanh(x))                                    \
    X(Cos, Sine<true>(x), cos(x))                                         \
    X(Cosh, HyperbolicCosine(x), cosh(x))                                 \
    X(Erf, ErrorFunction(x), erf(x))                                      \
    X(Erfc, ErrorComplement(x), erfc(x))                                  \
    X(Log, Logarithm(x), log(x))                                          \
    X(Log10, Logarithm(x) * 0.4342944819032518, log10(x))                 \
    X(Log2, Logarithm(x) * kLog2OfE, log2(x))                             \
    X(Sin, Sine<false>(x), sin(x))                                        \
    X(Sinh, HyperbolicSine(x), sinh(x))                                   \
    X(Tan, Tangent(x), tan(x))                                            \
    X(Tanh, HyperbolicTangent(x), tanh(x))
#define OPKILN_ESTIMATES(X)                                               \
    OPKILN_UNARY_ESTIMATES(X)                                             \
    X(Hypot, Sqrt(x * x + y * y), hypot(x, y))                            \
    X(Power, Raised(x, y), pow(x, y))
// clang-format on

struct EstimateLoops {
#define OPKILN_ROW(name, ...) FormulaLoop name;
    OPKILN_ESTIMATES(OPKILN_ROW)
#undef OPKILN_ROW
};

template <simd::Level>
const EstimateLoops& FindEstimateLoops();

}  // namespace opkiln::sim
