#include "instructions/footprint.h"

#include <cstring>

#include "opkiln/engine/memory.h"

namespace opkiln::sim {
namespace {

// A call to memcpy costs more than the few bytes that most runs have.
inline void CopyRun(uint8_t* to, const uint8_t* from, uint64_t bytes) {
    switch (bytes) {
        case 2:
            return void(std::memcpy(to, from, 2));
        case 4:
            return void(std::memcpy(to, from, 4));
        case kBlockBytes:
            return void(std::memcpy(to, from, kBlockBytes));
        default:
            return void(std::memcpy(to, from, bytes));
    }
}

}  // namespace

bool Footprint::SameAs(const Footprint& other) const {
    if (bytes != other.bytes || contiguous != other.contiguous) return false;
    return contiguous ||
           (rowBytes == other.rowBytes && rowStride == other.rowStride && pieceBytes == other.pieceBytes &&
            pieceStride == other.pieceStride && laneBits == other.laneBits && mask == other.mask);
}

Footprint::Run* Footprint::RowRuns(Run* runs) const {
    const auto add = [&](uint64_t begin, uint64_t end) {
        for (uint64_t piece = begin / pieceBytes; begin < end; ++piece) {
            const uint64_t next = std::min(end, (piece + 1) * pieceBytes);
            *runs++ = {begin, piece * pieceStride + begin - piece * pieceBytes, next - begin};
            begin = next;
        }
    };
    if (laneBits == 0) {
        add(0, rowBytes);
        return runs;
    }
    const auto selected = [&](uint64_t lane) { return (mask[lane / 64 % 2] >> lane % 64 & 1) != 0; };
    const uint64_t lanes = std::min<uint64_t>(rowBytes * 8 / laneBits, 128);
    for (uint64_t first = 0, end; first < lanes; first = end + 1) {
        for (end = first; end < lanes && selected(end);) ++end;
        if (end > first) add(first * laneBits / 8, (end * laneBits + 7) / 8);
    }
    return runs;
}

uint64_t Footprint::StridedExtent() const {
    // Strides are never negative, so only the last row, and the last whole one, can reach furthest.
    const uint64_t rows = RowCount();
    uint64_t extent = 0;
    ForEachRunOfRows(rows < 2 ? 0 : rows - 2, rows,
                     [&](uint64_t, uint64_t offset, uint64_t run) { extent = std::max(extent, offset + run); });
    return extent;
}

void Footprint::Pack(const uint8_t* memory, uint8_t* packed) const {
    if (laneBits != 0) std::memset(packed, 0, bytes);
    ForEachRun([=](uint64_t at, uint64_t offset, uint64_t run) { CopyRun(packed + at, memory + offset, run); });
}

void Footprint::Unpack(const uint8_t* packed, uint8_t* memory) const {
    ForEachRun([=](uint64_t at, uint64_t offset, uint64_t run) { CopyRun(memory + offset, packed + at, run); });
}

}  // namespace opkiln::sim
