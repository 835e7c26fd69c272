// Between lanes and one bit per lane, the first lane in the lowest bit.
#pragma once

#include "opkiln/simd/bytes.h"

namespace opkiln::simd {
namespace {

// The result of a comparison of whole registers, as bits.
template <typename V>
OPKILN_INLINE uint64_t BitsOfLanes(V truth) {
    constexpr size_t kBytes = sizeof(truth[0]);
    if constexpr (kBytes == 1) return TopBits(As<Bytes>(truth));
#if defined(__AVX512VBMI2__)
    const auto lanes = As<__m512i>(truth);
    if constexpr (kBytes == 2) return _mm512_movepi16_mask(lanes);
    if constexpr (kBytes == 4) return _mm512_movepi32_mask(lanes);
    return _mm512_movepi64_mask(lanes);
#elif defined(__AVX2__)
    if constexpr (kBytes == 8) return static_cast<uint32_t>(_mm256_movemask_pd(As<__m256d>(truth)));
    if constexpr (kBytes == 4) return static_cast<uint32_t>(_mm256_movemask_ps(As<__m256>(truth)));
    return _pext_u32(static_cast<uint32_t>(TopBits(As<Bytes>(truth))), 0x55555555);
#elif defined(__x86_64__)
    if constexpr (kBytes == 8) return static_cast<uint32_t>(_mm_movemask_pd(As<__m128d>(truth)));
    if constexpr (kBytes == 4) return static_cast<uint32_t>(_mm_movemask_ps(As<__m128>(truth)));
    return TopBits(As<Bytes>(_mm_packs_epi16(As<__m128i>(truth), _mm_setzero_si128())));
#else
    uint64_t bits = 0;
    for (size_t lane = 0; lane < kVectorBytes / kBytes; ++lane) bits |= static_cast<uint64_t>(truth[lane] & 1) << lane;
    return bits;
#endif
}

// Lanes of `set` where the bit is 1, and of `clear` elsewhere. T is unsigned.
template <typename T, typename V = Vector<T>>
OPKILN_INLINE V Blend(uint64_t bits, V set, V clear) {
#if defined(__AVX512VBMI2__)
    const auto a = As<__m512i>(clear), b = As<__m512i>(set);
    if constexpr (sizeof(T) == 1) return As<V>(_mm512_mask_blend_epi8(bits, a, b));
    if constexpr (sizeof(T) == 2) return As<V>(_mm512_mask_blend_epi16(static_cast<__mmask32>(bits), a, b));
    if constexpr (sizeof(T) == 4) return As<V>(_mm512_mask_blend_epi32(static_cast<__mmask16>(bits), a, b));
    return As<V>(_mm512_mask_blend_epi64(static_cast<__mmask8>(bits), a, b));
#else
    if constexpr (sizeof(T) == 1) {
        Vector<uint64_t> spread{};
        for (size_t word = 0; word < kVectorBytes / 8; ++word)
            spread[word] = (bits >> 8 * word & 0xFF) * 0x0101010101010101;
        return As<V>(spread & 0x8040201008040201) != 0 ? set : clear;
    } else {
        V weights{};
        for (size_t lane = 0; lane < kVectorBytes / sizeof(T); ++lane) weights[lane] = static_cast<T>(T{1} << lane);
        return (weights & static_cast<T>(bits)) != 0 ? set : clear;
    }
#endif
}

#if defined(__AVX2__) && !defined(__AVX512VBMI2__)
// For each byte, the positions of its set bits, a byte each.
struct SetBitPositions {
    constexpr SetBitPositions() {
        for (int bits = 0; bits < 256; ++bits) {
            for (int bit = 7; bit >= 0; --bit) {
                if ((bits >> bit & 1) != 0) of[bits] = of[bits] << 8 | bit;
            }
        }
    }

    int64_t of[256] = {};
};
constexpr SetBitPositions kSetBitPositions;
#endif

template <typename T>
constexpr size_t kCompressLanes = kLevel == Level::Avx512 ? kVectorBytes / sizeof(T) : 8;

// Of kCompressLanes lanes, moves those whose bit is set to the front, and returns how many. It may store them all.
template <typename T>
OPKILN_INLINE size_t Compress(uint8_t* to, const uint8_t* from, uint64_t bits) {
    static_assert(sizeof(T) <= 4, "Compress takes lanes of up to 32 bits");
#if defined(__AVX512VBMI2__)
    const auto lanes = Load<__m512i>(from);
    if constexpr (sizeof(T) == 1) Store(to, _mm512_maskz_compress_epi8(bits, lanes));
    if constexpr (sizeof(T) == 2) Store(to, _mm512_maskz_compress_epi16(static_cast<__mmask32>(bits), lanes));
    if constexpr (sizeof(T) == 4) Store(to, _mm512_maskz_compress_epi32(static_cast<__mmask16>(bits), lanes));
    return static_cast<size_t>(__builtin_popcountll(bits));
#elif defined(__AVX2__)
    const __m128i order = _mm_cvtsi64_si128(kSetBitPositions.of[bits]);
    if constexpr (sizeof(T) == 1) {
        Store(to, _mm_cvtsi128_si64(_mm_shuffle_epi8(_mm_cvtsi64_si128(Load<int64_t>(from)), order)));
    } else if constexpr (sizeof(T) == 2) {
        const auto bytePairs = As<ShortFloats>(_mm_cvtepu8_epi16(order)) * 0x0202 + 0x0100;
        Store(to, _mm_shuffle_epi8(Load<__m128i>(from), As<__m128i>(bytePairs)));
    } else {
        Store(to, _mm256_permutevar8x32_epi32(Load<__m256i>(from), _mm256_cvtepu8_epi32(order)));
    }
    return static_cast<size_t>(__builtin_popcountll(bits));
#else
    size_t kept = 0;
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kCompressLanes<T>; ++lane) {
        Store(to + kept * sizeof(T), Load<T>(from + lane * sizeof(T)));
        kept += bits >> lane & 1;
    }
    return kept;
#endif
}

}  // namespace
}  // namespace opkiln::simd
