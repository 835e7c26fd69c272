// The bytes that an operand covers, and how they pack together.
#pragma once

#include <algorithm>
#include <array>

#include "instructions/whole_units.h"

namespace opkiln::sim {

// Rows of equal pieces. Packed, the pieces of all rows lie back to back, and the last row may be cut short.
struct Footprint {
    static Footprint Contiguous(uint64_t bytes) { return Rows(1, bytes, bytes); }

    static Footprint Rows(uint64_t rows, uint64_t rowBytes, uint64_t rowStride) {
        return Pieces(rows * rowBytes, rowBytes, rowStride, rowBytes, rowBytes);
    }

    static Footprint Pieces(uint64_t bytes, uint64_t rowBytes, uint64_t rowStride, uint64_t pieceBytes,
                            uint64_t pieceStride) {
        const bool wholeRows = std::min(bytes, rowBytes) <= pieceBytes || pieceStride == pieceBytes;
        return {bytes,
                rowBytes,
                rowStride,
                wholeRows ? rowBytes : pieceBytes,
                wholeRows ? rowBytes : pieceStride,
                0,
                {},
                wholeRows && (bytes <= rowBytes || rowStride == rowBytes)};
    }

    // Leaves out the lanes of each row whose bit is clear. They still take room when packed.
    Footprint Masked(uint32_t bitsPerLane, const std::array<uint64_t, 2>& lanes) const {
        return {bytes, rowBytes, rowStride, pieceBytes, pieceStride, bitsPerLane, lanes, false};
    }

    // Field by field: a wide copy of fields that were only just stored stalls the processor.
    void Assign(const Footprint& other) {
        bytes = other.bytes;
        rowBytes = other.rowBytes;
        rowStride = other.rowStride;
        pieceBytes = other.pieceBytes;
        pieceStride = other.pieceStride;
        laneBits = other.laneBits;
        mask[0] = other.mask[0];
        mask[1] = other.mask[1];
        contiguous = other.contiguous;
    }

    uint64_t RowCount() const { return bytes == 0 ? 0 : CeilDivide(bytes, rowBytes); }
    bool SameAs(const Footprint& other) const;
    // The end of the last byte covered.
    uint64_t Extent() const { return contiguous ? bytes : StridedExtent(); }
    // The same within a row, of its first `packed` bytes.
    uint64_t RowExtent(uint64_t packed) const;
    bool HasUnbrokenRows() const { return laneBits == 0 && pieceBytes == rowBytes; }

    // Calls `visit(packed, offset, bytes)` for each run of neighbouring bytes, row after row.
    template <typename Visitor>
    void ForEachRun(Visitor visit) const {
        if (contiguous) return bytes != 0 ? visit(uint64_t{0}, uint64_t{0}, bytes) : void();
        ForEachRunOfRows(0, RowCount(), visit);
    }

    template <typename Visitor>
    void ForEachRunOfRows(uint64_t firstRow, uint64_t endRow, Visitor visit) const {
        Run runs[kMaxRuns];
        const Run* end = laneBits != 0 ? MaskedRuns(runs) : runs;
        for (uint64_t row = firstRow; row < endRow && row * rowBytes < bytes; ++row) {
            const uint64_t packed = row * rowBytes, offset = row * rowStride,
                           length = std::min(rowBytes, bytes - packed);
            for (uint64_t at = 0, piece = offset; laneBits == 0 && at < length; at += pieceBytes, piece += pieceStride)
                visit(packed + at, piece, std::min(pieceBytes, length - at));
            for (const Run* run = runs; run != end && run->packed < length; ++run)
                visit(packed + run->packed, offset + run->offset, std::min(run->bytes, length - run->packed));
        }
    }

    // Calls `visit(begin, end)` with offsets. Runs that touch or repeat, as those of a broadcast do, are one range.
    template <typename Visitor>
    void ForEachRange(Visitor visit) const {
        uint64_t begin = 0, end = 0;
        ForEachRun([&](uint64_t, uint64_t offset, uint64_t run) {
            if (offset < begin || offset > end) {
                if (end > begin) visit(begin, end);
                begin = end = offset;
            }
            end = std::max(end, offset + run);
        });
        if (end > begin) visit(begin, end);
    }

    // Lanes that a mask leaves out are packed as zeros. Where rows or pieces overlap, the last is what stays unpacked.
    void Pack(const uint8_t* memory, uint8_t* packed) const;
    void Unpack(const uint8_t* packed, uint8_t* memory) const;

    uint64_t bytes;  // when packed
    uint64_t rowBytes;
    uint64_t rowStride;
    uint64_t pieceBytes;
    uint64_t pieceStride;
    uint32_t laneBits;  // 0 unless masked
    std::array<uint64_t, 2> mask;
    bool contiguous;

private:
    struct Run {
        uint64_t packed;
        uint64_t offset;
        uint64_t bytes;
    };
    // A mask has 128 lanes, and none lies in two pieces.
    static constexpr int kMaxRuns = 128;

    // Those of one row. Returns the end of what it wrote.
    Run* MaskedRuns(Run* runs) const;
    // Calls `visit(packed, packedStride, offset, stride, count, bytes)` for series of evenly spaced runs. If `ordered`,
    // runs that overlap come in the order of their rows.
    template <typename Visitor>
    void ForEachSeries(bool ordered, Visitor visit) const;
    uint64_t StridedExtent() const;
};

}  // namespace opkiln::sim
