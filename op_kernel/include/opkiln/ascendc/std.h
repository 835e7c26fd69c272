// AscendC::Std, and the scalar functions that the device compiler builds in.
#pragma once

#include <tuple>
#include <utility>

#include "opkiln/ascendc/language.h"

namespace AscendC::Std {

#define OPKILN_TEST_TRAIT(name) using std::name, std::name##_v;
#define OPKILN_TYPE_TRAIT(name) using std::name, std::name##_t;
OPKILN_TEST_TRAIT(is_array)
OPKILN_TEST_TRAIT(is_base_of)
OPKILN_TEST_TRAIT(is_class)
OPKILN_TEST_TRAIT(is_const)
OPKILN_TEST_TRAIT(is_convertible)
OPKILN_TEST_TRAIT(is_integral)
OPKILN_TEST_TRAIT(is_pointer)
OPKILN_TEST_TRAIT(is_reference)
OPKILN_TEST_TRAIT(is_same)
OPKILN_TEST_TRAIT(is_void)
OPKILN_TEST_TRAIT(tuple_size)
OPKILN_TYPE_TRAIT(add_const)
OPKILN_TYPE_TRAIT(add_cv)
OPKILN_TYPE_TRAIT(add_lvalue_reference)
OPKILN_TYPE_TRAIT(add_pointer)
OPKILN_TYPE_TRAIT(add_rvalue_reference)
OPKILN_TYPE_TRAIT(add_volatile)
OPKILN_TYPE_TRAIT(conditional)
OPKILN_TYPE_TRAIT(decay)
OPKILN_TYPE_TRAIT(enable_if)
OPKILN_TYPE_TRAIT(remove_const)
OPKILN_TYPE_TRAIT(remove_cv)
OPKILN_TYPE_TRAIT(remove_pointer)
OPKILN_TYPE_TRAIT(remove_reference)
OPKILN_TYPE_TRAIT(remove_volatile)
OPKILN_TYPE_TRAIT(tuple_element)
#undef OPKILN_TEST_TRAIT
#undef OPKILN_TYPE_TRAIT

using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::declval, std::forward, std::move;
using std::get, std::ignore, std::make_tuple, std::tie, std::tuple;
using std::index_sequence, std::make_index_sequence;

template <size_t kValue>
using Int = integral_constant<size_t, kValue>;

template <typename T>
using remove_cvref_t = remove_cv_t<remove_reference_t<T>>;

template <typename T, typename... Others>
inline constexpr bool is_one_of_v = SupportType<T, Others...>();

template <typename T>
inline constexpr bool is_floating_point_v = std::is_floating_point_v<T> || is_same_v<remove_cv_t<T>, half>;
template <typename T>
struct is_floating_point : bool_constant<is_floating_point_v<T>> {};

template <typename T>
struct is_tuple : false_type {};
template <typename... Elements>
struct is_tuple<tuple<Elements...>> : true_type {};
template <typename T>
inline constexpr bool is_tuple_v = is_tuple<remove_cvref_t<T>>::value;

template <typename T, typename U>
constexpr auto min(const T& a, const U& b) {
    return b < a ? b : a;
}

template <typename T, typename U>
constexpr auto max(const T& a, const U& b) {
    return a < b ? b : a;
}

template <typename T>
constexpr T abs(T value) {
    if constexpr (is_same_v<T, float>) {
        return __builtin_fabsf(value);
    } else {
        return value < 0 ? static_cast<T>(0 - static_cast<uint64_t>(value)) : value;
    }
}

// A long double holds every int64_t, and its root is never rounded up to a whole number.
template <typename T>
T sqrt(T value) {
    static_assert(is_one_of_v<T, float, int64_t>, "sqrt takes float or int64_t");
    return static_cast<T>(is_same_v<T, float> ? __builtin_sqrtf(value) : __builtin_sqrtl(value));
}

template <typename T, typename U>
constexpr auto ceil_division(const T& value, const U& divisor) {
    return (value + divisor - 1) / divisor;
}

template <typename T, typename U>
constexpr auto ceil_align(const T& value, const U& unit) {
    return ceil_division(value, unit) * unit;
}

}  // namespace AscendC::Std

// The empty pack ranks these below the standard library's functions, and below any of the user's own.
#define OPKILN_BUILT_IN(condition) typename... None, std::enable_if_t<sizeof...(None) == 0 && (condition), int> = 0

template <typename T, typename U, OPKILN_BUILT_IN(std::is_arithmetic_v<T>&& std::is_arithmetic_v<U>)>
constexpr auto min(const T& a, const U& b, None...) {
    return AscendC::Std::min<std::common_type_t<T, U>, std::common_type_t<T, U>>(a, b);
}

template <typename T, typename U, OPKILN_BUILT_IN(std::is_arithmetic_v<T>&& std::is_arithmetic_v<U>)>
constexpr auto max(const T& a, const U& b, None...) {
    return AscendC::Std::max<std::common_type_t<T, U>, std::common_type_t<T, U>>(a, b);
}

template <typename T, OPKILN_BUILT_IN((AscendC::SupportType<T, int32_t, int64_t, float>()))>
constexpr T abs(T value, None...) {
    return AscendC::Std::abs(value);
}

template <typename T, OPKILN_BUILT_IN((std::is_same_v<T, float>))>
T sqrt(T value, None...) {
    return AscendC::Std::sqrt(value);
}

#undef OPKILN_BUILT_IN
