// Integer rounding, splitting and float comparison.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "opkiln/integer_rounding.h"

namespace Ops {
namespace Base {

template <typename T>
typename std::enable_if<std::is_floating_point<T>::value, bool>::type IsFloatEqual(T a, T b) {
    return a == b || std::fabs(a - b) <= std::numeric_limits<T>::epsilon();
}

// The largest power of two that is at most `n`; 1 for 0.
inline uint64_t LastPow2(uint64_t n) { return uint64_t{1} << (63 - __builtin_clzll(n | 1)); }

// `splitCount` pieces of `splitFactor`, except that the last has `splitTailFactor`.
struct SplitResult {
    int32_t splitCount = 0;
    int64_t splitFactor = 0;
    int64_t splitTailFactor = 0;
};

// Each is false unless both numbers are positive. The first makes at most `parts` pieces. As in CANN, the second gives
// a `splitFactor` of 0 where there is only one piece.
bool SplitIntoEqualByParts(int64_t length, int32_t parts, SplitResult& result);
bool SplitIntoEqualByFactor(int64_t length, int32_t factor, SplitResult& result);

}  // namespace Base
}  // namespace Ops
