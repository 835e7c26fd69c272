// Moves rows of bytes between two places that share no memory. Strides are in bytes, and nothing past a row is touched.
#pragma once

#include "loops/rearrangement.h"

namespace opkiln::sim {

inline void CopyRows(uint8_t* dst, uint64_t dstStride, const uint8_t* src, uint64_t srcStride, uint64_t rows,
                     uint64_t rowBytes) {
    OPKILN_BEST_LEVEL(CopyRowsLoop)(dst, dstStride, src, srcStride, rows, rowBytes);
}

// The source has `rows` x `columns` elements of `bits` each.
inline void TransposeElements(uint8_t* dst, uint64_t dstStride, const uint8_t* src, uint64_t srcStride, uint64_t rows,
                              uint64_t columns, uint32_t bits) {
    OPKILN_BEST_LEVEL(FindTransposeLoop)(bits)(dst, dstStride, src, srcStride, rows, columns);
}

}  // namespace opkiln::sim
