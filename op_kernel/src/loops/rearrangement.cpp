#include "loops/rearrangement.h"

#include "loops/lane_traits.h"
#include "opkiln/engine/memory.h"
#include "opkiln/simd/resize.h"

namespace opkiln::sim {
namespace {

template <size_t kBytes>
OPKILN_INLINE void Move(uint8_t* dst, size_t to, const uint8_t* src, size_t from) {
    __builtin_memcpy(dst + to * kBytes, src + from * kBytes, kBytes);
}

struct Block {
    uint8_t bytes[kBlockBytes];
};

template <typename T>
void Gather(uint8_t* dst, const uint8_t* table, const uint8_t* offsets, uint32_t origin, size_t count) {
    size_t lane = 0;
#if defined(__AVX2__)
    if constexpr (sizeof(T) <= sizeof(uint32_t)) {
        for (; lane + kFloatLanes <= count; lane += kFloatLanes) {
            const Words at = Load<Words>(offsets + lane * sizeof(uint32_t)) - origin;
#if defined(__AVX512VBMI2__)
            const auto words = _mm512_mask_i32gather_epi32(_mm512_setzero_si512(), 0xFFFF, As<__m512i>(at), table, 1);
#else
            const auto words = _mm256_i32gather_epi32(reinterpret_cast<const int*>(table), As<__m256i>(at), 1);
#endif
            StoreNarrowed<T>(dst + lane * sizeof(T), As<Ints>(words));
        }
    }
#endif
    for (; lane < count; ++lane) {
        Move<sizeof(T)>(dst, lane, table + (Load<uint32_t>(offsets + lane * sizeof(uint32_t)) - origin), 0);
    }
}

template <typename T>
void FillBlocks(uint8_t* dst, const uint8_t* src, size_t count) {
    constexpr size_t kPartBytes = kVectorBytes < kBlockBytes ? kVectorBytes : kBlockBytes;
    for (size_t block = 0; block < count; ++block) {
        const auto part = Vector<T, kPartBytes / sizeof(T)>{} + Load<T>(src + block * sizeof(T));
        for (size_t at = 0; at < kBlockBytes; at += kPartBytes) Store(dst + block * kBlockBytes + at, part);
    }
}

// The compiler vectorises these two.
template <typename T>
void Zip(uint8_t* __restrict dst, const uint8_t* __restrict even, const uint8_t* __restrict odd, size_t pairs) {
    for (size_t pair = 0; pair < pairs; ++pair) {
        Move<sizeof(T)>(dst, 2 * pair, even, pair);
        Move<sizeof(T)>(dst, 2 * pair + 1, odd, pair);
    }
}

template <typename T>
void Unzip(uint8_t* __restrict even, uint8_t* __restrict odd, const uint8_t* __restrict src, size_t pairs) {
    for (size_t pair = 0; pair < pairs; ++pair) {
        Move<sizeof(T)>(even, pair, src, 2 * pair);
        Move<sizeof(T)>(odd, pair, src, 2 * pair + 1);
    }
}

template <typename T>
constexpr MoveLoops kLoops = {Gather<T>, FillBlocks<T>, Zip<T>, Unzip<T>};
constexpr MoveLoops kBlockLoops = {Gather<Block>, nullptr, nullptr, nullptr};

// In the widest parts that fit a row. The last one ends with the row, and so may overlap the one before.
template <size_t kPartBytes>
OPKILN_INLINE void CopyInParts(uint8_t* dst, size_t dstStride, const uint8_t* src, size_t srcStride, size_t rows,
                               size_t rowBytes) {
    if constexpr (kPartBytes > 1) {
        if (rowBytes < kPartBytes) return CopyInParts<kPartBytes / 2>(dst, dstStride, src, srcStride, rows, rowBytes);
    }
    using Part = Vector<uint8_t, kPartBytes>;
    const size_t last = rowBytes - kPartBytes;
    for (; rows > 0; --rows, dst += dstStride, src += srcStride) {
        if constexpr (kPartBytes == kVectorBytes) {
            for (size_t at = 0; at < last; at += kPartBytes) Store(dst + at, Load<Part>(src + at));
        } else if (last != 0) {
            Store(dst, Load<Part>(src));
        }
        Store(dst + last, Load<Part>(src + last));
    }
}

// Every level has the shuffles for rows of this length.
constexpr size_t kTileBytes = 16;

// Interleaving the first half of the rows with the second, once for each bit of the side, transposes a square.
template <typename T, size_t kSide = kTileBytes / sizeof(T)>
OPKILN_INLINE void TransposeTile(uint8_t* dst, size_t dstStride, const uint8_t* src, size_t srcStride) {
    using Row = Vector<T, kSide>;
    Row rows[kSide], mixed[kSide];
    for (size_t row = 0; row < kSide; ++row) rows[row] = Load<Row>(src + row * srcStride);
#pragma GCC unroll 4
    for (size_t round = 1; round < kSide; round *= 2) {
        for (size_t row = 0; row < kSide / 2; ++row) {
            mixed[2 * row] = Shuffle<0, kSide, 1>(rows[row], rows[kSide / 2 + row]);
            mixed[2 * row + 1] = Shuffle<kSide / 2, kSide, 1>(rows[row], rows[kSide / 2 + row]);
        }
        for (size_t row = 0; row < kSide; ++row) rows[row] = mixed[row];
    }
    for (size_t row = 0; row < kSide; ++row) Store(dst + row * dstStride, rows[row]);
}

template <typename T>
void Transpose(uint8_t* dst, size_t dstStride, const uint8_t* src, size_t srcStride, size_t rows, size_t columns) {
    constexpr size_t kSide = kTileBytes / sizeof(T);
    const size_t tiledRows = rows / kSide * kSide, tiledColumns = columns / kSide * kSide;
    for (size_t column = 0; column < tiledColumns; column += kSide) {
        for (size_t row = 0; row < tiledRows; row += kSide) {
            TransposeTile<T>(dst + column * dstStride + row * sizeof(T), dstStride,
                             src + row * srcStride + column * sizeof(T), srcStride);
        }
    }
    for (size_t column = tiledRows == rows ? tiledColumns : 0; column < columns; ++column) {
        for (size_t row = column < tiledColumns ? tiledRows : 0; row < rows; ++row)
            Move<sizeof(T)>(dst + column * dstStride, row, src + row * srcStride, column);
    }
}

void TransposeNibbles(uint8_t* dst, size_t dstStride, const uint8_t* src, size_t srcStride, size_t rows,
                      size_t columns) {
    for (size_t column = 0; column < columns; ++column) {
        const auto nibble = [&](size_t row) { return src[row * srcStride + column / 2] >> column % 2 * 4 & 0xF; };
        for (size_t row = 0; row < rows; row += 2)
            dst[column * dstStride + row / 2] = static_cast<uint8_t>(nibble(row) | nibble(row + 1) << 4);
    }
}

}  // namespace

template <>
OffsetSummary SummariseOffsets<kLevel>(const uint8_t* offsets, size_t count) {
    uint32_t least = UINT32_MAX, most = 0, anyBits = 0;
    for (size_t lane = 0; lane < count; ++lane) {
        const auto offset = Load<uint32_t>(offsets + lane * sizeof(uint32_t));
        least = offset < least ? offset : least;
        most = offset > most ? offset : most;
        anyBits |= offset;
    }
    return {least, most, anyBits};
}

template <>
void CopyRepeat<kLevel>(uint8_t* dst, const uint8_t* src) {
    for (size_t at = 0; at < kRepeatBytes; at += kVectorBytes) Store(dst + at, Load<Words>(src + at));
}

template <>
const MoveLoops& FindMoveLoops<kLevel>(uint32_t elementBytes) {
    return elementBytes == 1   ? kLoops<uint8_t>
           : elementBytes == 2 ? kLoops<uint16_t>
           : elementBytes == 4 ? kLoops<uint32_t>
           : elementBytes == 8 ? kLoops<uint64_t>
                               : kBlockLoops;
}

template <>
void CopyRowsLoop<kLevel>(uint8_t* dst, size_t dstStride, const uint8_t* src, size_t srcStride, size_t rows,
                          size_t rowBytes) {
    // Up to here, a call to memcpy costs more than it saves.
    constexpr size_t kLongestInParts = 512;
    if (rowBytes != 0 && rowBytes <= kLongestInParts)
        return CopyInParts<kVectorBytes>(dst, dstStride, src, srcStride, rows, rowBytes);
    for (size_t row = 0; row < rows; ++row) __builtin_memcpy(dst + row * dstStride, src + row * srcStride, rowBytes);
}

template <>
TransposeLoop FindTransposeLoop<kLevel>(uint32_t elementBits) {
    return elementBits == 4    ? TransposeNibbles
           : elementBits == 8  ? Transpose<uint8_t>
           : elementBits == 16 ? Transpose<uint16_t>
           : elementBits == 32 ? Transpose<uint32_t>
                               : Transpose<uint64_t>;
}

}  // namespace opkiln::sim
