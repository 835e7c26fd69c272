// The transfer engines: rows of bytes between memories.
#pragma once

#include "opkiln/engine/memory.h"

namespace opkiln::sim {

// The shape of a copy, in the units of the call that it comes from. A gap lies between two rows.
struct CopyShape {
    enum class Unit : uint8_t {
        Elements,  // DataCopy's count form: one row, cut down to whole blocks
        Blocks,    // DataCopy: length and gaps in 32-byte blocks
        Bytes,     // DataCopyPad: length and the global gap in bytes; on chip, rows are padded and gaps are in blocks
        Compact,   // as Bytes, but on chip the rows lie back to back
    };

    Unit unit;
    int64_t rows;
    int64_t length;
    int64_t srcGap = 0;
    int64_t dstGap = 0;
};

// What a load puts around each row, in elements.
struct RowPadding {
    uint32_t left = 0;
    uint32_t right = 0;
    bool hasValue = false;
    Scalar value;
};

void Copy(const LocalRef& dst, const GlobalRef& src, const CopyShape& shape, const RowPadding& padding, Site site);
void Copy(const GlobalRef& dst, const LocalRef& src, const CopyShape& shape, Site site);
void Copy(const LocalRef& dst, const LocalRef& src, const CopyShape& shape, Site site);

// Ascend C's two loops around a copy. Strides are in bytes, from start to start.
struct LoopModeParams {
    LoopModeParams() {}
    LoopModeParams(uint32_t inner, uint32_t outer, uint64_t innerSrc, uint64_t innerDst, uint64_t outerSrc,
                   uint64_t outerDst)
        : loop1Size(inner),
          loop2Size(outer),
          loop1SrcStride(innerSrc),
          loop1DstStride(innerDst),
          loop2SrcStride(outerSrc),
          loop2DstStride(outerDst) {}

    uint32_t loop1Size = 0;
    uint32_t loop2Size = 0;
    uint64_t loop1SrcStride = 0;
    uint64_t loop1DstStride = 0;
    uint64_t loop2SrcStride = 0;
    uint64_t loop2DstStride = 0;
};

// Repeats every later load, or every later store, until it is called with null.
void SetCopyLoops(bool loads, const LoopModeParams* loops, Site site);

// The padding of loads that bring no value of their own.
void SetPadValue(Scalar value, Site site);

enum class Atomic : uint8_t { None, Add, Max, Min, Exchange, CompareAndSwap };

// How later copies to global memory combine with what is there.
void SetAtomicMode(Atomic mode, Site site);
void SetAtomicType(DType dtype, Site site);
uint8_t& StoreAtomicType(Site site);

// The scalar unit's read-modify-write. Returns the old value. Only CompareAndSwap uses `expected`.
Scalar ScalarAtomic(Atomic mode, DType dtype, void* address, Scalar value, Scalar expected, Site site);

}  // namespace opkiln::sim
