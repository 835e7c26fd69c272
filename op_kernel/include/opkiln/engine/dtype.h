// The element types of the engine.
#pragma once

#include <cstdint>
#include <type_traits>

#include "opkiln/small_float.h"

namespace opkiln::sim {

// Two 4-bit integers share a byte, the first in the low half.
struct Int4 {
    uint8_t pair;
};

template <typename T>
struct Complex {
    T real;
    T imag;
};

// Enumerator, C++ type, bits, and the name that kernels know it by.
#define OPKILN_DTYPES(X)                   \
    X(Bool, bool, 8, "bool")               \
    X(I4, Int4, 4, "int4b_t")              \
    X(I8, int8_t, 8, "int8_t")             \
    X(U8, uint8_t, 8, "uint8_t")           \
    X(I16, int16_t, 16, "int16_t")         \
    X(U16, uint16_t, 16, "uint16_t")       \
    X(I32, int32_t, 32, "int32_t")         \
    X(U32, uint32_t, 32, "uint32_t")       \
    X(I64, int64_t, 64, "int64_t")         \
    X(U64, uint64_t, 64, "uint64_t")       \
    X(F16, Half, 16, "half")               \
    X(BF16, BFloat16, 16, "bfloat16_t")    \
    X(F32, float, 32, "float")             \
    X(F64, double, 64, "double")           \
    X(C32, Complex<Half>, 32, "complex32") \
    X(C64, Complex<float>, 64, "complex64")

enum class DType : uint8_t {
#define OPKILN_ROW(name, type, bits, text) name,
    OPKILN_DTYPES(OPKILN_ROW)
#undef OPKILN_ROW
        Other
};

template <typename T>
inline constexpr DType kDTypeOf = DType::Other;
#define OPKILN_ROW(name, type, bits, text) \
    template <>                            \
    inline constexpr DType kDTypeOf<type> = DType::name;
OPKILN_DTYPES(OPKILN_ROW)
#undef OPKILN_ROW

template <typename T>
inline constexpr uint32_t kBitsOf = std::is_same_v<T, Int4> ? 4 : 8 * sizeof(T);

#define OPKILN_ROW(name, type, bits, text) bits,
inline constexpr uint8_t kDTypeBits[] = {OPKILN_DTYPES(OPKILN_ROW) 8};
#undef OPKILN_ROW

constexpr uint32_t BitsOf(DType dtype) { return kDTypeBits[static_cast<int>(dtype)]; }

constexpr const char* NameOf(DType dtype) {
#define OPKILN_ROW(name, type, bits, text) text,
    constexpr const char* kNames[] = {OPKILN_DTYPES(OPKILN_ROW) "this element type"};
#undef OPKILN_ROW
    return kNames[static_cast<int>(dtype)];
}

// The type of a complex number's parts, and otherwise the type itself.
constexpr DType PartOf(DType dtype) {
    return dtype == DType::C32 ? DType::F16 : dtype == DType::C64 ? DType::F32 : dtype;
}

// A value of any element type, in the low bytes.
struct Scalar {
    template <typename T>
    static Scalar Of(const T& value) {
        static_assert(sizeof(T) <= sizeof(uint64_t), "a scalar operand is at most 64 bits wide");
        Scalar scalar;
        __builtin_memcpy(&scalar.bits, &value, sizeof(T));
        return scalar;
    }

    template <typename T>
    T As() const {
        T value;
        __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
        return value;
    }

    uint64_t bits = 0;
};

}  // namespace opkiln::sim
