// Ascend950's choice of algorithm for division, roots, exponentials and logarithms.
#pragma once

#include "opkiln/ascendc/language.h"

#if __NPU_ARCH__ == 3510

namespace AscendC {

// Of an algorithm, only its treatment of subnormals is modelled. Those from `keeping` on keep them.
#define OPKILN_PRECISION(name, NAME, keeping, ...)                                           \
    enum class name##Algo{INTRINSIC, __VA_ARGS__, PRECISION_1ULP_FTZ_FALSE};                 \
    struct name##Config {                                                                    \
        constexpr bool OpkilnKeepsSubnormals() const { return algo >= name##Algo::keeping; } \
        name##Algo algo = name##Algo::INTRINSIC;                                             \
    };                                                                                       \
    inline constexpr name##Config DEFAULT_##NAME##_CONFIG = {};
OPKILN_PRECISION(Div, DIV, PRECISION_0ULP_FTZ_FALSE, DIFF_COMPENSATION, PRECISION_1ULP_FTZ_TRUE,
                 PRECISION_0ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE)
OPKILN_PRECISION(Sqrt, SQRT, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, FAST_INVERSE, PRECISION_0ULP_FTZ_FALSE)
OPKILN_PRECISION(Rsqrt, RSQRT, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, FAST_INVERSE, PRECISION_0ULP_FTZ_FALSE)
OPKILN_PRECISION(Reciprocal, RECIPROCAL, PRECISION_1ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_TRUE)
OPKILN_PRECISION(Exp, EXP, PRECISION_1ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_TRUE)
OPKILN_PRECISION(Ln, LN, PRECISION_1ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_TRUE)
#undef OPKILN_PRECISION

}  // namespace AscendC

namespace opkiln::sim {

// The least normal T, or zero.
template <typename T, typename Config>
constexpr Scalar FlushThreshold(const Config& config) {
    return {config.OpkilnKeepsSubnormals() ? 0u : std::is_same_v<T, Half> ? 0x0400u : 0x00800000u};
}

}  // namespace opkiln::sim

#endif
