// A portable SIMD layer: the compiler's vector types, and the few primitives that differ by level.
//
// Everything here has internal linkage, and a loop source must call no other inline function that could stay out of
// line: the linker would keep one copy of it, perhaps one with instructions that the processor lacks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "opkiln/simd/level.h"

#if defined(__x86_64__)
#if defined(__AVX2__)
#include <immintrin.h>
#else
#include <emmintrin.h>
#endif
#else
#include <arm_neon.h>
#endif

#define OPKILN_INLINE inline __attribute__((always_inline))

namespace opkiln::simd {
namespace {

#if defined(__AVX512VBMI2__)
constexpr Level kLevel = Level::Avx512;
constexpr size_t kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr Level kLevel = Level::Avx2;
constexpr size_t kVectorBytes = 32;
#else
constexpr Level kLevel = Level::Baseline;
constexpr size_t kVectorBytes = 16;
#endif

template <typename T, size_t kLanes>
struct VectorOf {
    typedef T Type __attribute__((vector_size(sizeof(T) * kLanes)));
};

template <typename T, size_t kLanes = kVectorBytes / sizeof(T)>
using Vector = typename VectorOf<T, kLanes>::Type;

constexpr size_t kFloatLanes = kVectorBytes / sizeof(float);
using Floats = Vector<float>;
using Words = Vector<uint32_t>;
using Ints = Vector<int32_t>;
// The bits of as many 16-bit floats as a register holds floats.
using ShortFloats = Vector<uint16_t, kFloatLanes>;

template <typename V>
OPKILN_INLINE V Load(const void* from) {
    V vector;
    __builtin_memcpy(&vector, from, sizeof(V));
    return vector;
}

template <typename V>
OPKILN_INLINE void Store(void* to, V vector) {
    __builtin_memcpy(to, &vector, sizeof(V));
}

template <typename To, typename From>
OPKILN_INLINE To As(From bits) {
    return __builtin_bit_cast(To, bits);
}

template <typename To, typename From>
OPKILN_INLINE To Convert(From lanes) {
    return __builtin_convertvector(lanes, To);
}

// GCC converts between lane widths half a register at a time, so these two name the one instruction.
OPKILN_INLINE Words Widen(ShortFloats lanes) {
#if defined(__AVX512VBMI2__)
    return As<Words>(_mm512_maskz_cvtepu16_epi32(0xFFFF, As<__m256i>(lanes)));
#elif defined(__AVX2__)
    return As<Words>(_mm256_cvtepu16_epi32(As<__m128i>(lanes)));
#else
    return Convert<Words>(lanes);
#endif
}

OPKILN_INLINE ShortFloats Narrow(Words lanes) {
#if defined(__AVX512VBMI2__)
    return As<ShortFloats>(_mm512_maskz_cvtepi32_epi16(0xFFFF, As<__m512i>(lanes)));
#else
    return Convert<ShortFloats>(lanes);
#endif
}

// Which NaN an operation gives depends on the processor and on the order of operands, so results all use this one.
OPKILN_INLINE Floats WithOneNan(Floats x) { return x != x ? As<Floats>(Words{} + 0x7FFFFFFF) : x; }

OPKILN_INLINE Floats Sqrt(Floats x) {
#if defined(__AVX512VBMI2__)
    return _mm512_maskz_sqrt_ps(0xFFFF, x);
#elif defined(__AVX2__)
    return _mm256_sqrt_ps(x);
#elif defined(__x86_64__)
    return _mm_sqrt_ps(x);
#else
    return vsqrtq_f32(x);
#endif
}

OPKILN_INLINE Floats HalfToFloat(ShortFloats bits) {
#if defined(__AVX512VBMI2__)
    return _mm512_maskz_cvtph_ps(0xFFFF, As<__m256i>(bits));
#elif defined(__AVX2__)
    return _mm256_cvtph_ps(As<__m128i>(bits));
#elif defined(__x86_64__)
    const Words wide = Widen(bits);
    const Words magnitude = (wide & 0x7FFF) << 13;
    const Words finite = As<Words>(As<Floats>(magnitude) * 0x1p112f);
    const Words special = magnitude | (magnitude > 0x0F800000 ? Words{} + 0x7FC00000 : Words{} + 0x7F800000);
    return As<Floats>((magnitude >= 0x0F800000 ? special : finite) | (wide & 0x8000) << 16);
#else
    return vcvt_f32_f16(As<float16x4_t>(bits));
#endif
}

// Rounds to nearest even.
OPKILN_INLINE ShortFloats FloatToHalf(Floats x) {
#if defined(__AVX512VBMI2__)
    return As<ShortFloats>(_mm512_maskz_cvtps_ph(0xFFFF, x, _MM_FROUND_TO_NEAREST_INT));
#elif defined(__AVX2__)
    return As<ShortFloats>(_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
#elif defined(__x86_64__)
    const Words magnitude = As<Words>(x) & 0x7FFFFFFF;
    const Words normal = (magnitude - 0x38000000 + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    // Adding one half leaves exactly the precision of a subnormal, so the addition does the rounding.
    const Words subnormal = As<Words>(As<Floats>(magnitude) + 0.5f) - 0x3F000000;
    const Words special = magnitude > 0x7F800000 ? (magnitude >> 13 & 0x3FF) | 0x7E00 : Words{} + 0x7C00;
    const Words result = magnitude >= 0x47800000 ? special : magnitude < 0x38800000 ? subnormal : normal;
    return Narrow(result | (As<Words>(x) >> 16 & 0x8000));
#else
    return As<ShortFloats>(vcvt_f16_f32(x));
#endif
}

OPKILN_INLINE Floats BFloatToFloat(ShortFloats bits) { return As<Floats>(Widen(bits) << 16); }

// Rounds to nearest even.
OPKILN_INLINE ShortFloats FloatToBFloat(Floats x) {
    const Words bits = As<Words>(x);
    return Narrow(x != x ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

}  // namespace
}  // namespace opkiln::simd
