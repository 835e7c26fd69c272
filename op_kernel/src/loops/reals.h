// The loops of the high-level calls, which compute on doubles and round once. They may read and write up to
// kSlackBytes past the end of doubles, and write exactly `count` elements.
#pragma once

#include <cstddef>
#include <cstdint>

#include "opkiln/engine/dtype.h"
#include "opkiln/simd/level.h"

namespace opkiln::sim {

// clang-format off
// Formulas of up to three lanes, named for the call that they serve.
#define OPKILN_FORMULAS(X)                                                \
    X(Ceil, -Floor(-x))                                                   \
    X(ClampMax, AtMost(x, y))                                             \
    X(ClampMin, AtLeast(x, y))                                            \
    X(Exp, TaylorExponential(x, y))                                       \
    X(FasterGelu, x * Logistic(1.702 * x))                                \
    X(FasterGeluV2, ParabolicGelu(x))                                     \
    X(Floor, Floor(x))                                                    \
    X(Fma, x * y + z)                                                     \
    X(Frac, x - Truncated(x))                                             \
    X(GeGLU, x * GeluOf(y))                                               \
    X(Gelu, GeluOf(x))                                                    \
    X(IsFinite, OPKILN_TRUTH(Magnitude(x) < kInfinity))                   \
    X(IsInf, OPKILN_TRUTH(Magnitude(x) == kInfinity))                     \
    X(IsNan, OPKILN_TRUTH(x != x))                                        \
    X(LogicalAnd, OPKILN_TRUTH(x != 0) * OPKILN_TRUTH(y != 0))            \
    X(LogicalNot, OPKILN_TRUTH(x == 0))                                   \
    X(LogicalOr, OPKILN_TRUTH(Magnitude(x) + Magnitude(y) != 0))          \
    X(LogicalXor, Magnitude(OPKILN_TRUTH(x != 0) - OPKILN_TRUTH(y != 0))) \
    X(ReGlu, x * AtLeast(y, All(0)))                                      \
    X(Rint, Nearest(x))                                                   \
    X(Sigmoid, Logistic(x))                                               \
    X(Sign, OPKILN_TRUTH(x > 0) - OPKILN_TRUTH(x < 0))                    \
    X(Silu, x * Logistic(x))                                              \
    X(SwiGLU, x * y * Logistic(z * y))                                    \
    X(Swish, x * Logistic(y * x))                                         \
    X(Trunc, Truncated(x))
// clang-format on

// `dst` may be one of the sources.
using FormulaLoop = void (*)(double* dst, const double* x, const double* y, const double* z, size_t count);

struct FormulaLoops {
#define OPKILN_ROW(name, ...) FormulaLoop name;
    OPKILN_FORMULAS(OPKILN_ROW)
#undef OPKILN_ROW
    FormulaLoop Clamp;  // of floats only
};

template <simd::Level>
const FormulaLoops& FindFormulaLoops();

// How far an estimate may be from the truth, relatively.
inline constexpr double kEstimateMargin = 0x1p-37;

// Between doubles and elements of one type.
struct ElementLoops {
    void (*widen)(double* dst, const uint8_t* src, size_t count);
    void (*narrow)(uint8_t* dst, const double* src, size_t count);
    // Narrows estimates, lists the lanes whose results they leave open, and returns how many those are.
    size_t (*settle)(uint8_t* dst, const double* estimates, size_t count, uint32_t* open);
};

// For half, bfloat16_t and float, and to narrow 0 and 1 to bool. Null for other types.
template <simd::Level>
const ElementLoops* FindElementLoops(DType dtype);

// A way to make one value of many. NaN wins. Every level takes the lanes in the same order.
struct GatheringLoops {
    double (*along)(const double* row, size_t count);
    void (*across)(double* totals, const double* row, size_t count);
};

struct RowLoops {
    GatheringLoops sum, product, largest, smallest;
    double (*dot)(const double* x, const double* y, size_t count);
    // e^(x - offset)
    void (*exponentiate)(double* dst, const double* x, double offset, size_t count);
    // (x - offset) * factor
    void (*standardize)(double* dst, const double* x, double offset, double factor, size_t count);
};

template <simd::Level>
const RowLoops& FindRowLoops();

}  // namespace opkiln::sim
