#include "instructions/footprint.h"

#include <cstring>

#include "instructions/bit_runs.h"
#include "instructions/rows.h"

namespace opkiln::sim {

bool Footprint::SameAs(const Footprint& other) const {
    if (bytes != other.bytes || contiguous != other.contiguous) return false;
    return contiguous ||
           (rowBytes == other.rowBytes && rowStride == other.rowStride && pieceBytes == other.pieceBytes &&
            pieceStride == other.pieceStride && laneBits == other.laneBits && mask == other.mask);
}

Footprint::Run* Footprint::MaskedRuns(Run* runs) const {
    const auto lanes = static_cast<uint32_t>(std::min<uint64_t>(rowBytes * 8 / laneBits, 128));
    uint64_t piece = 0;
    ForEachRunOfBits(mask.data(), 0, lanes, [&](uint64_t first, uint64_t last) {
        for (uint64_t begin = first * laneBits / 8, end = CeilDivide(last * laneBits, 8); begin < end;) {
            while ((piece + 1) * pieceBytes <= begin) ++piece;
            const uint64_t cut = std::min(end, (piece + 1) * pieceBytes);
            *runs++ = {begin, piece * pieceStride + begin - piece * pieceBytes, cut - begin};
            begin = cut;
        }
    });
    return runs;
}

uint64_t Footprint::RowExtent(uint64_t packed) const {
    if (laneBits != 0) {
        Run runs[kMaxRuns];
        uint64_t extent = 0;
        for (const Run *run = runs, *end = MaskedRuns(runs); run != end && run->packed < packed; ++run)
            extent = std::max(extent, run->offset + std::min(run->bytes, packed - run->packed));
        return extent;
    }
    if (packed <= pieceBytes) return packed;
    // Strides are never negative, so only the last piece, and the last whole one, can reach furthest.
    const uint64_t last = (packed - 1) / pieceBytes;
    return std::max(last * pieceStride + packed - last * pieceBytes, (last - 1) * pieceStride + pieceBytes);
}

uint64_t Footprint::StridedExtent() const {
    if (bytes == 0) return 0;
    const uint64_t whole = bytes / rowBytes, rest = bytes % rowBytes;
    const auto end = [&](uint64_t row, uint64_t packed) {
        const uint64_t extent = RowExtent(packed);
        return extent != 0 ? row * rowStride + extent : 0;
    };
    return std::max(whole != 0 ? end(whole - 1, rowBytes) : 0, rest != 0 ? end(whole, rest) : 0);
}

template <typename Visitor>
void Footprint::ForEachSeries(bool ordered, Visitor visit) const {
    const auto single = [&](uint64_t packed, uint64_t offset, uint64_t run) { visit(packed, 0, offset, 0, 1, run); };
    if (contiguous || bytes == 0) return ForEachRun(single);
    const uint64_t whole = bytes / rowBytes, pieces = rowBytes / pieceBytes;
    const bool evenPieces = laneBits == 0 && pieces * pieceBytes == rowBytes;
    if (evenPieces && rowStride == pieces * pieceStride) {
        visit(0, pieceBytes, 0, pieceStride, whole * pieces, pieceBytes);
    } else if (evenPieces && pieces > whole) {
        for (uint64_t row = 0; row < whole; ++row)
            visit(row * rowBytes, pieceBytes, row * rowStride, pieceStride, pieces, pieceBytes);
    } else if (whole != 0 && (!ordered || HasUnbrokenRows() || rowStride >= RowExtent(rowBytes))) {
        ForEachRunOfRows(0, 1, [&](uint64_t packed, uint64_t offset, uint64_t run) {
            visit(packed, rowBytes, offset, rowStride, whole, run);
        });
    } else {
        ForEachRunOfRows(0, whole, single);
    }
    if (whole * rowBytes != bytes) ForEachRunOfRows(whole, whole + 1, single);
}

void Footprint::Pack(const uint8_t* memory, uint8_t* packed) const {
    if (laneBits != 0) std::memset(packed, 0, bytes);
    ForEachSeries(false, [=](uint64_t at, uint64_t step, uint64_t offset, uint64_t stride, uint64_t count,
                             uint64_t run) { CopyRows(packed + at, step, memory + offset, stride, count, run); });
}

void Footprint::Unpack(const uint8_t* packed, uint8_t* memory) const {
    ForEachSeries(true, [=](uint64_t at, uint64_t step, uint64_t offset, uint64_t stride, uint64_t count,
                            uint64_t run) { CopyRows(memory + offset, stride, packed + at, step, count, run); });
}

}  // namespace opkiln::sim
