#pragma once

namespace ge {

// Each stores the result and returns whether it did not fit.
template <typename Left, typename Right, typename Result>
bool AddOverflow(Left left, Right right, Result& result) {
    return __builtin_add_overflow(left, right, &result);
}

template <typename Left, typename Right, typename Result>
bool MulOverflow(Left left, Right right, Result& result) {
    return __builtin_mul_overflow(left, right, &result);
}

}  // namespace ge
