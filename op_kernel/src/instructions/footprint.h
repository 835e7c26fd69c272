// The bytes that an operand covers, and how they pack together.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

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

    uint64_t RowCount() const { return bytes == 0 ? 0 : (bytes + rowBytes - 1) / rowBytes; }
    bool SameAs(const Footprint& other) const;
    // The end of the last byte covered.
    uint64_t Extent() const { return contiguous ? bytes : StridedExtent(); }

    // Calls `visit(packed, offset, bytes)` for each run of neighbouring bytes, row after row.
    template <typename Visitor>
    void ForEachRun(Visitor visit) const {
        if (contiguous) return bytes != 0 ? visit(uint64_t{0}, uint64_t{0}, bytes) : void();
        ForEachRunOfRows(0, RowCount(), visit);
    }

    template <typename Visitor>
    void ForEachRunOfRows(uint64_t firstRow, uint64_t endRow, Visitor visit) const {
        Run runs[kMaxRuns];
        const Run* end = RowRuns(runs);
        for (uint64_t row = firstRow; row < endRow; ++row) {
            for (const Run* run = runs; run != end; ++run) {
                const uint64_t packed = row * rowBytes + run->packed;
                if (packed >= bytes) return;
                visit(packed, row * rowStride + run->offset, std::min(run->bytes, bytes - packed));
            }
        }
    }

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
    // Every other one of 128 lanes, cut again by at most as many pieces.
    static constexpr int kMaxRuns = 128;

    // Returns the end of the runs that it wrote.
    Run* RowRuns(Run* runs) const;
    uint64_t StridedExtent() const;
};

}  // namespace opkiln::sim
