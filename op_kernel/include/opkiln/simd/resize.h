// Moves 8- and 16-bit integers to and from 32-bit lanes. Compilers make poor code of the portable spelling.
#pragma once

#include <type_traits>

#include "opkiln/simd/vector.h"

namespace opkiln::simd {
namespace {

// Reads kFloatLanes values of T.
template <typename T>
OPKILN_INLINE Ints LoadWidened(const uint8_t* from) {
    Words wide;
    if constexpr (sizeof(T) == 4) {
        wide = Load<Words>(from);
    } else if constexpr (sizeof(T) == 2) {
        wide = Widen(Load<ShortFloats>(from));
    } else {
#if defined(__AVX512VBMI2__)
        wide = As<Words>(_mm512_maskz_cvtepu8_epi32(0xFFFF, Load<__m128i>(from)));
#elif defined(__AVX2__)
        wide = As<Words>(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(Load<int64_t>(from))));
#elif defined(__x86_64__)
        const __m128i zero = _mm_setzero_si128();
        wide = As<Words>(_mm_unpacklo_epi16(_mm_unpacklo_epi8(_mm_cvtsi32_si128(Load<int32_t>(from)), zero), zero));
#else
        wide = Convert<Words>(Load<Vector<uint8_t, kFloatLanes> >(from));
#endif
    }
    constexpr int kSpare = std::is_signed_v<T> ? 32 - 8 * sizeof(T) : 0;
    return As<Ints>(wide << kSpare) >> kSpare;
}

// Writes the low bits of each lane.
template <typename T>
OPKILN_INLINE void StoreNarrowed(uint8_t* to, Ints lanes) {
    if constexpr (sizeof(T) == 4) {
        Store(to, lanes);
    } else if constexpr (sizeof(T) == 2) {
        Store(to, Narrow(As<Words>(lanes)));
    } else {
#if defined(__AVX512VBMI2__)
        Store(to, _mm512_maskz_cvtepi32_epi8(0xFFFF, As<__m512i>(lanes)));
#elif defined(__AVX2__)
        const auto low = As<__m256i>(lanes & 0xFF);
        const __m128i shorts = _mm_packs_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1));
        Store(to, _mm_cvtsi128_si64(_mm_packus_epi16(shorts, shorts)));
#elif defined(__x86_64__)
        const __m128i shorts = _mm_packs_epi32(As<__m128i>(lanes & 0xFF), _mm_setzero_si128());
        Store(to, _mm_cvtsi128_si32(_mm_packus_epi16(shorts, shorts)));
#else
        Store(to, Convert<Vector<uint8_t, kFloatLanes> >(lanes));
#endif
    }
}

}  // namespace
}  // namespace opkiln::simd
