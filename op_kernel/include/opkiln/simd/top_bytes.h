// Takes the most significant byte off each of kVectorBytes elements of 2 or 4 bytes, and puts it back. The other bytes
// are packed without gaps. Nothing outside those elements and bytes is read or written.
#pragma once

#include "opkiln/simd/bytes.h"

namespace opkiln::simd {
namespace {

template <int kWidth>
OPKILN_INLINE Bytes LoadTopBytes(const uint8_t* elements) {
    const auto part = [&](int index) { return Load<Bytes>(elements + index * kVectorBytes); };
    if constexpr (kWidth == 2)
        return Alternate<1>(part(0), part(1));
    else
        return Alternate<1>(Alternate<1>(part(0), part(1)), Alternate<1>(part(2), part(3)));
}

template <int kWidth>
OPKILN_INLINE void CopyLowBytes(uint8_t* low, const uint8_t* elements) {
    const auto part = [&](int index) { return Load<Bytes>(elements + index * kVectorBytes); };
    if constexpr (kWidth == 2) {
        Store(low, Alternate<0>(part(0), part(1)));
    } else {
#if defined(__AVX512VBMI2__)
        const auto from = [](size_t first) {
            return MakeBytes([=](size_t lane) { return (first + lane) * 4 / 3 - first; });
        };
        Store(low, Pick(part(0), part(1), from(0)));
        Store(low + 64, Pick(part(1), part(2), from(64)));
        Store(low + 128, Pick(part(2), part(3), from(128)));
#elif defined(__AVX2__)
        const auto packed = [&](int index) {
            const auto threes = As<__m256i>(MakeBytes([](size_t lane) { return lane % 16 * 4 / 3; }));
            const __m256i halves = _mm256_shuffle_epi8(As<__m256i>(part(index)), threes);
            return _mm256_permutevar8x32_epi32(halves, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
        };
        Store(low, packed(0));
        Store(low + 24, packed(1));
        Store(low + 48, packed(2));
        const __m256i last = packed(3);
        Store(low + 72, _mm256_castsi256_si128(last));
        Store(low + 88, last[2]);
#elif defined(__x86_64__)
#pragma GCC unroll 15
        for (int i = 0; i < 15; ++i) Store(low + 3 * i, Load<uint32_t>(elements + 4 * i));
        __builtin_memcpy(low + 45, elements + 60, 3);
#else
        const uint8x16x4_t planes = vld4q_u8(elements);
        vst3q_u8(low, (uint8x16x3_t{{planes.val[0], planes.val[1], planes.val[2]}}));
#endif
    }
}

template <int kWidth>
OPKILN_INLINE void JoinTopBytes(uint8_t* elements, const uint8_t* low, Bytes top) {
    if constexpr (kWidth == 2) {
        const auto bottom = Load<Bytes>(low);
        Store(elements, Interleave<0>(bottom, top));
        Store(elements + kVectorBytes, Interleave<1>(bottom, top));
    } else {
#if defined(__AVX512VBMI2__)
#pragma GCC unroll 4
        for (size_t part = 0; part < 4; ++part) {
            const size_t early = part == 3 ? 16 : 0;  // the last load must end with the low bytes
            const auto places = MakeBytes(
                [=](size_t lane) { return lane % 4 == 3 ? 64 + 16 * part + lane / 4 : early + lane - lane / 4; });
            Store(elements + 64 * part, Pick(Load<Bytes>(low + 48 * part - early), top, places));
        }
#elif defined(__AVX2__)
        const auto fours =
            As<__m256i>(MakeBytes([](size_t lane) { return lane % 4 == 3 ? 0x80 : lane % 16 - lane % 16 / 4; }));
        const auto tops = As<__m256i>(MakeBytes([](size_t lane) { return lane % 4 == 3 ? lane % 16 / 4 : 0x80; }));
#pragma GCC unroll 4
        for (int part = 0; part < 4; ++part) {
            const int early = part == 3 ? 2 : 0;  // in words; the last load must end with the low bytes
            const auto words = As<__m256i>(Ints{0, 1, 2, 2, 3, 4, 5, 5} + early);
            const __m256i threes = _mm256_permutevar8x32_epi32(Load<__m256i>(low + 24 * part - 4 * early), words);
            const __m256i ones =
                _mm256_permutevar8x32_epi32(As<__m256i>(top), As<__m256i>(Ints{0, 0, 0, 0, 1, 1, 1, 1} + 2 * part));
            Store(elements + 32 * part, _mm256_shuffle_epi8(threes, fours) | _mm256_shuffle_epi8(ones, tops));
        }
#elif defined(__x86_64__)
        uint8_t tops[kVectorBytes];
        Store(tops, top);
#pragma GCC unroll 16
        for (int i = 0; i < 16; ++i) {
            const uint32_t three = i < 15 ? Load<uint32_t>(low + 3 * i) & 0xFFFFFF : Load<uint32_t>(low + 44) >> 8;
            Store(elements + 4 * i, three | uint32_t{tops[i]} << 24);
        }
#else
        const uint8x16x3_t planes = vld3q_u8(low);
        vst4q_u8(elements, (uint8x16x4_t{{planes.val[0], planes.val[1], planes.val[2], top}}));
#endif
    }
}

}  // namespace
}  // namespace opkiln::simd
