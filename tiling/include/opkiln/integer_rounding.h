// Integer rounding for hosts and kernels. As in CANN, dividing by 0 gives the dividend, and aligning to 0 gives 0.
#pragma once

#include <limits>
#include <type_traits>

namespace Ops {
namespace Base {

template <typename T>
using Integer = typename std::enable_if<std::is_integral<T>::value, T>::type;

// Rounds towards zero, despite its name.
template <typename T>
Integer<T> FloorDiv(T x, T y) {
    return y == 0 ? x : x / y;
}

template <typename T>
Integer<T> FloorAlign(T x, T align) {
    return align == 0 ? 0 : x - x % align;
}

template <typename T>
Integer<T> CeilDiv(T x, T y) {
    if (y == 0) return x;
    const bool roundedDown = x % y != 0 && (x > 0) == (y > 0);
    return x / y + roundedDown;
}

// A result that does not fit gives the type's largest value.
template <typename T>
Integer<T> CeilAlign(T x, T align) {
    T aligned = 0;
    return __builtin_mul_overflow(CeilDiv(x, align), align, &aligned) ? std::numeric_limits<T>::max() : aligned;
}

}  // namespace Base
}  // namespace Ops
