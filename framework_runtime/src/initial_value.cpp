#include "initial_value.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <string_view>

#include "opkiln/runtime/data_types.h"
#include "opkiln/runtime/failure.h"

namespace opkiln::runtime {
namespace {

// The bits of `value` in a 16-bit IEEE-style format.
uint16_t EncodeShortFloat(double value, int fractionBits) {
    const int infinity = 0x7FFF >> fractionBits << fractionBits;
    if (std::isnan(value)) return infinity | 1 << (fractionBits - 1);
    const int sign = std::signbit(value) ? 0x8000 : 0;
    if (std::isinf(value)) return sign | infinity;
    const int lowestExponent = 2 - (1 << (14 - fractionBits));
    const int exponent = value == 0 ? lowestExponent : std::max(std::ilogb(value), lowestExponent);
    // The leading one of a normal number, and any carry from rounding, add themselves to the exponent field.
    const int significand = static_cast<int>(std::nearbyint(std::ldexp(std::fabs(value), fractionBits - exponent)));
    return sign | std::min(((exponent - lowestExponent) << fractionBits) + significand, infinity);
}

template <typename T>
T ConvertInitialValue(double value) {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::is_integer) {
        if (value >= static_cast<double>(Limits::max())) return Limits::max();
        if (!(value > static_cast<double>(Limits::min()))) return Limits::min();
    }
    return static_cast<T>(value);
}

template <typename T>
void FillAs(void* data, size_t bytes, double value) {
    std::fill_n(static_cast<T*>(data), bytes / sizeof(T), ConvertInitialValue<T>(value));
}

template <int kFractionBits>
void FillAsShortFloat(void* data, size_t bytes, double value) {
    FillAs<uint16_t>(data, bytes, EncodeShortFloat(value, kFractionBits));
}

constexpr std::pair<std::string_view, void (*)(void*, size_t, double)> kFillers[] = {{"float32", FillAs<float>},
                                                                                     {"float16", FillAsShortFloat<10>},
                                                                                     {"bfloat16", FillAsShortFloat<7>},
                                                                                     {"float64", FillAs<double>},
                                                                                     {"bool", FillAs<bool>},
                                                                                     {"int8", FillAs<int8_t>},
                                                                                     {"uint8", FillAs<uint8_t>},
                                                                                     {"int16", FillAs<int16_t>},
                                                                                     {"uint16", FillAs<uint16_t>},
                                                                                     {"int32", FillAs<int32_t>},
                                                                                     {"uint32", FillAs<uint32_t>},
                                                                                     {"int64", FillAs<int64_t>},
                                                                                     {"uint64", FillAs<uint64_t>}};

}  // namespace

void FillWithValue(void* data, size_t bytes, int32_t dtype, double value) {
    if (value == 0 && !std::signbit(value)) return FillAs<uint8_t>(data, bytes, 0);
    const std::string name = DataTypeName(dtype);
    for (const auto& [type, fill] : kFillers) {
        if (type == name) return fill(data, bytes, value);
    }
    throw Failure(Failure::Kind::kUsage, "an initial value other than 0 is not supported for " + name);
}

}  // namespace opkiln::runtime
