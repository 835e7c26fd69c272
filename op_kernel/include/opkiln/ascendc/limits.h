// NumericLimits.
#pragma once

#include "opkiln/ascendc/elementwise.h"

#if __NPU_ARCH__ == 3510

namespace AscendC {

template <typename T>
class NumericLimits {
    static_assert(std::is_integral_v<T> || SupportType<T, half, bfloat16_t, float>(),
                  "NumericLimits takes an integer type, half, bfloat16_t or float");
    using Word = std::conditional_t<
        sizeof(T) == 1, uint8_t,
        std::conditional_t<sizeof(T) == 2, uint16_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>>;

    static constexpr bool kIsFloat = !std::is_integral_v<T>;
    static constexpr uint64_t kSign = std::is_unsigned_v<T> ? 0 : uint64_t{1} << (8 * sizeof(T) - 1);
    static constexpr uint64_t kLeastNormal = 1 << (std::is_same_v<T, half> ? 10 : std::is_same_v<T, float> ? 23 : 7);
    static constexpr uint64_t kInfinity = kSign - kLeastNormal;

public:
#define OPKILN_LIMIT(name, exists, bits)                        \
    static constexpr T name() {                                 \
        static_assert(exists, "an integer type has no " #name); \
        return __builtin_bit_cast(T, static_cast<Word>(bits));  \
    }                                                           \
    static void name(const LocalTensor<T>& dst, int64_t count, OPKILN_SITE) { Duplicate(dst, name(), count, site); }
    OPKILN_LIMIT(Max, true, (kIsFloat ? kInfinity : kSign) - 1)
    OPKILN_LIMIT(Lowest, true, kIsFloat ? kSign | (kInfinity - 1) : kSign)
    OPKILN_LIMIT(Min, true, kIsFloat ? kLeastNormal : kSign)
    OPKILN_LIMIT(Infinity, kIsFloat, kInfinity)
    OPKILN_LIMIT(NegativeInfinity, kIsFloat, kSign | kInfinity)
    OPKILN_LIMIT(QuietNaN, kIsFloat, kInfinity | kLeastNormal / 2)
    OPKILN_LIMIT(SignalingNaN, kIsFloat, kInfinity | kLeastNormal / 4)
    OPKILN_LIMIT(DeNormMin, kIsFloat, 1)
#undef OPKILN_LIMIT
};

}  // namespace AscendC

#endif
