#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "opkiln/small_float.h"

namespace Ops {
namespace Base {

// The host's float16. As in CANN, it is made from a uint16_t as bits, and from other numbers by value. It rounds to the
// nearest even number and saturates, also when it is converted to an integer.
struct fp16_t {
    uint16_t val = 0;

    fp16_t() = default;
    fp16_t(uint16_t bits) : val(bits) {}
    template <typename Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
    fp16_t(Number number) {
        *this = number;
    }
    template <typename Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
    fp16_t& operator=(Number number) {
        val = static_cast<uint16_t>(Format::Encode(std::clamp(static_cast<double>(number), -kLargest, kLargest)));
        return *this;
    }

    // 1 for positive infinity, -1 for negative infinity, else 0.
    int IsInf() const { return (val == Format::kInfinity) - (val == (Format::kSign | Format::kInfinity)); }

#define OPKILN_CONVERSION(Type, Name)            \
    Type to##Name() const { return To<Type>(); } \
    operator Type() const { return To<Type>(); }
    OPKILN_CONVERSION(float, Float)
    OPKILN_CONVERSION(double, Double)
    OPKILN_CONVERSION(int8_t, Int8)
    OPKILN_CONVERSION(uint8_t, UInt8)
    OPKILN_CONVERSION(int16_t, Int16)
    OPKILN_CONVERSION(uint16_t, UInt16)
    OPKILN_CONVERSION(int32_t, Int32)
    OPKILN_CONVERSION(uint32_t, UInt32)
#undef OPKILN_CONVERSION

#define OPKILN_ARITHMETIC(op)                                                         \
    fp16_t operator op(fp16_t other) const { return toDouble() op other.toDouble(); } \
    fp16_t& operator op##=(fp16_t other) { return *this = *this op other; }
#define OPKILN_COMPARISON(op) \
    bool operator op(fp16_t other) const { return toFloat() op other.toFloat(); }
    OPKILN_ARITHMETIC(+)
    OPKILN_ARITHMETIC(-)
    OPKILN_ARITHMETIC(*)
    OPKILN_ARITHMETIC(/)
    OPKILN_COMPARISON(==)
    OPKILN_COMPARISON(!=)
    OPKILN_COMPARISON(<)
    OPKILN_COMPARISON(<=)
    OPKILN_COMPARISON(>)
    OPKILN_COMPARISON(>=)
#undef OPKILN_COMPARISON
#undef OPKILN_ARITHMETIC

private:
    using Format = opkiln::sim::Half::Format;
    static constexpr double kLargest = 65504;

    template <typename T>
    T To() const {
        const double value = Format::Decode(val);
        if constexpr (std::is_integral_v<T>) {
            using Limits = std::numeric_limits<T>;
            return std::isnan(value)
                       ? 0
                       : static_cast<T>(std::clamp<double>(std::nearbyint(value), Limits::min(), Limits::max()));
        }
        return static_cast<T>(value);
    }
};

}  // namespace Base
}  // namespace Ops
