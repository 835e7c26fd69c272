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

// The padding of loads that bring no value of their own.
void SetPadValue(Scalar value, Site site);

enum class Atomic : uint8_t { None, Add, Max, Min, Exchange, CompareAndSwap };

// How later copies to global memory combine with what is there.
void SetAtomicMode(Atomic mode, Site site);
void SetAtomicType(DType dtype, Site site);

// The scalar unit's read-modify-write. Returns the old value. Only CompareAndSwap uses `expected`.
Scalar ScalarAtomic(Atomic mode, DType dtype, void* address, Scalar value, Scalar expected, Site site);

}  // namespace opkiln::sim
