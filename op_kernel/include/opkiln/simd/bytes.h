// Primitives on vectors of bytes: reordering, bit logic and table look-ups.
#pragma once

#include <utility>

#include "opkiln/simd/vector.h"

namespace opkiln::simd {
namespace {

using Bytes = Vector<uint8_t>;
using Shorts = Vector<uint16_t>;

// Whether one instruction can permute bytes at will. Without one, a ByteTable is read a byte at a time.
#if defined(__x86_64__) && !defined(__AVX2__)
constexpr bool kPermutesBytes = false;
#else
constexpr bool kPermutesBytes = true;
#endif

template <typename Pattern, size_t... kLanes>
OPKILN_INLINE Bytes MakeBytes(Pattern pattern, std::index_sequence<kLanes...>) {
    return Bytes{static_cast<uint8_t>(pattern(kLanes))...};
}

// Lane i is `pattern(i)`.
template <typename Pattern>
OPKILN_INLINE Bytes MakeBytes(Pattern pattern) {
    return MakeBytes(pattern, std::make_index_sequence<kVectorBytes>());
}

#if defined(__AVX512VBMI2__)
// An index from 64 to 127 picks from `b`. Its top bit is ignored.
OPKILN_INLINE Bytes Pick(Bytes a, Bytes b, Bytes indices) {
    return As<Bytes>(_mm512_permutex2var_epi8(As<__m512i>(a), As<__m512i>(indices), As<__m512i>(b)));
}
#endif

// Every second byte of `a` and then of `b`, from byte kFirst, which is 0 or 1.
template <int kFirst>
OPKILN_INLINE Bytes Alternate(Bytes a, Bytes b) {
#if defined(__AVX512VBMI2__)
    return Pick(a, b, MakeBytes([](size_t lane) { return 2 * lane + kFirst; }));
#elif defined(__x86_64__)
    const Shorts x = kFirst == 0 ? As<Shorts>(a) & 0xFF : As<Shorts>(a) >> 8;
    const Shorts y = kFirst == 0 ? As<Shorts>(b) & 0xFF : As<Shorts>(b) >> 8;
#if defined(__AVX2__)
    return As<Bytes>(_mm256_permute4x64_epi64(_mm256_packus_epi16(As<__m256i>(x), As<__m256i>(y)), 0xD8));
#else
    return As<Bytes>(_mm_packus_epi16(As<__m128i>(x), As<__m128i>(y)));
#endif
#else
    return kFirst == 0 ? vuzp1q_u8(a, b) : vuzp2q_u8(a, b);
#endif
}

// The bytes of half kHalf (0 or 1) of `a` and `b`, in turn. The two halves undo Alternate.
template <int kHalf>
OPKILN_INLINE Bytes Interleave(Bytes a, Bytes b) {
#if defined(__AVX512VBMI2__)
    return Pick(a, b, MakeBytes([](size_t lane) { return 32 * kHalf + lane / 2 + lane % 2 * 64; }));
#elif defined(__AVX2__)
    const auto x = As<__m256i>(a), y = As<__m256i>(b);
    return As<Bytes>(
        _mm256_permute2x128_si256(_mm256_unpacklo_epi8(x, y), _mm256_unpackhi_epi8(x, y), 0x20 + 0x11 * kHalf));
#elif defined(__x86_64__)
    const auto x = As<__m128i>(a), y = As<__m128i>(b);
    return As<Bytes>(kHalf == 0 ? _mm_unpacklo_epi8(x, y) : _mm_unpackhi_epi8(x, y));
#else
    return kHalf == 0 ? vzip1q_u8(a, b) : vzip2q_u8(a, b);
#endif
}

// Reads half a vector of bytes into 16-bit lanes.
OPKILN_INLINE Shorts LoadAsShorts(const uint8_t* from) {
#if defined(__AVX512VBMI2__)
    return As<Shorts>(_mm512_cvtepu8_epi16(Load<__m256i>(from)));
#elif defined(__AVX2__)
    return As<Shorts>(_mm256_cvtepu8_epi16(Load<__m128i>(from)));
#elif defined(__x86_64__)
    return As<Shorts>(_mm_unpacklo_epi8(_mm_cvtsi64_si128(Load<int64_t>(from)), _mm_setzero_si128()));
#else
    return vmovl_u8(vld1_u8(from));
#endif
}

// Bit i is the top bit of byte i.
OPKILN_INLINE uint64_t TopBits(Bytes bytes) {
#if defined(__AVX512VBMI2__)
    return _mm512_movepi8_mask(As<__m512i>(bytes));
#elif defined(__AVX2__)
    return static_cast<uint32_t>(_mm256_movemask_epi8(As<__m256i>(bytes)));
#elif defined(__x86_64__)
    return static_cast<uint32_t>(_mm_movemask_epi8(As<__m128i>(bytes)));
#else
    // The multiplication gathers the lowest bit of each of eight bytes in the highest byte.
    const auto halves = As<Vector<uint64_t>>(Bytes(bytes >> 7));
    return (halves[0] * 0x0102040810204080 >> 56) | (halves[1] * 0x0102040810204080 >> 56) << 8;
#endif
}

// Adds three bits at each place: `sum` becomes the low bit of the result, and the carry is returned.
OPKILN_INLINE Bytes AddBits(Bytes& sum, Bytes a, Bytes b) {
#if defined(__AVX512VBMI2__)
    constexpr int kMajority = 0xE8, kParity = 0x96;
    const auto x = As<__m512i>(sum), y = As<__m512i>(a), z = As<__m512i>(b);
    sum = As<Bytes>(_mm512_ternarylogic_epi32(x, y, z, kParity));
    return As<Bytes>(_mm512_ternarylogic_epi32(y, x, z, kMajority));
#else
    const Bytes differ = a ^ b;
    const Bytes carry = (differ & sum) | (~differ & a);
    sum ^= differ;
    return carry;
#endif
}

// Maps bytes to bytes. kEntries is 16, 32, 64, 128 or 256; on some levels a look-up takes time in proportion.
template <int kEntries>
class ByteTable {
public:
    explicit ByteTable(const uint8_t* entries) {
        __builtin_memcpy(entries_, entries, kEntries);
#if defined(__AVX2__) && !defined(__AVX512VBMI2__)
        for (int i = 16; i < kEntries; ++i) entries_[i] ^= i % 128 < 16 ? 0 : entries[i - 16];
#endif
    }

    // Every index must be below kUsed, which is one of the values that kEntries can have.
    template <int kUsed = kEntries>
    OPKILN_INLINE Bytes LookUp(Bytes indices) const {
        static_assert(kUsed <= kEntries);
#if defined(__AVX512VBMI2__)
        const auto part = [this](int index) { return Load<Bytes>(entries_ + 64 * index); };
        if constexpr (kUsed <= 64) {
            return As<Bytes>(_mm512_maskz_permutexvar_epi8(~__mmask64{0}, As<__m512i>(indices), As<__m512i>(part(0))));
        } else if constexpr (kUsed == 128) {
            return Pick(part(0), part(1), indices);
        } else {
            return As<Vector<int8_t>>(indices) < 0 ? Pick(part(2), part(3), indices) : Pick(part(0), part(1), indices);
        }
#elif defined(__AVX2__)
        if constexpr (kUsed <= 128)
            return Chain<kUsed>(entries_, indices);
        else
            return Chain<128>(entries_, indices) | Chain<128>(entries_ + 128, indices ^ 0x80);
#elif defined(__x86_64__)
        uint8_t bytes[kVectorBytes];
        Store(bytes, indices);
        const auto pair = [&](int at) { return uint16_t(entries_[bytes[at]] | entries_[bytes[at + 1]] << 8); };
        return As<Bytes>(Shorts{pair(0), pair(2), pair(4), pair(6), pair(8), pair(10), pair(12), pair(14)});
#else
        if constexpr (kUsed == 16) return vqtbl1q_u8(vld1q_u8(entries_), indices);
        if constexpr (kUsed == 32) return vqtbl2q_u8(vld1q_u8_x2(entries_), indices);
        Bytes found = vqtbl4q_u8(vld1q_u8_x4(entries_), indices);
#pragma GCC unroll 4
        for (int first = 64; first < kUsed; first += 64) {
            found = vqtbx4q_u8(found, vld1q_u8_x4(entries_ + first), indices - static_cast<uint8_t>(first));
        }
        return found;
#endif
    }

private:
#if defined(__AVX2__) && !defined(__AVX512VBMI2__)
    // A shuffle reads a row of 16 entries, and gives 0 for a negative index. Each row is stored as its difference from
    // the one before, so the rows up to an index's own combine to its entry, and those after it add nothing.
    template <int kUsed>
    OPKILN_INLINE static Bytes Chain(const uint8_t* rows, Bytes indices) {
        auto left = As<__m256i>(indices);
        Bytes found = {};
#pragma GCC unroll 8
        for (int first = 0; first < kUsed; first += 16) {
            found ^= As<Bytes>(_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(Load<__m128i>(rows + first)), left));
            left = _mm256_subs_epi8(left, _mm256_set1_epi8(16));
        }
        return found;
    }
#endif

    alignas(kVectorBytes) uint8_t entries_[kEntries < 64 ? 64 : kEntries] = {};
};

}  // namespace
}  // namespace opkiln::simd
