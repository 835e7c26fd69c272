#include "instructions/overlap.h"

namespace opkiln::sim {
namespace {

// A footprint in its place.
struct PlacedRows {
    PlacedRows(const uint8_t* address, const Footprint& footprint)
        : shape(footprint),
          start(reinterpret_cast<uintptr_t>(address)),
          count(footprint.RowCount()),
          extent(footprint.RowExtent(std::min(footprint.bytes, footprint.rowBytes))) {}

    uint64_t Start(uint64_t row) const { return start + row * shape.rowStride; }
    // Of an unbroken row.
    uint64_t End(uint64_t row) const {
        return Start(row) + std::min(shape.rowBytes, shape.bytes - row * shape.rowBytes);
    }

    // They follow each other, or all have their first pieces before any has its second.
    bool AreApart() const {
        return count == 1 || shape.rowStride >= extent ||
               (shape.rowStride >= shape.pieceBytes &&
                (count - 1) * shape.rowStride + shape.pieceBytes <= shape.pieceStride);
    }

    const Footprint& shape;
    const uint64_t start;
    const uint64_t count;
    const uint64_t extent;  // of the first
};

// Whether each lies in the gaps of the other, as two ranges of the columns of one matrix do.
bool Alternate(const PlacedRows& dst, const PlacedRows& src) {
    const uint64_t period = dst.shape.rowStride;
    if (period == 0 || period != src.shape.rowStride) return false;
    const uint64_t phase = (dst.start % period + period - src.start % period) % period;
    return phase >= src.extent && phase + dst.extent <= period;
}

// Whether each row of `dst` ends before the next of `src` starts. Both move evenly, so the first and the last decide.
bool Trails(const PlacedRows& dst, const PlacedRows& src) {
    const auto clears = [&](uint64_t row) { return dst.Start(row - 1) + dst.extent <= src.Start(row); };
    return src.count == 1 || (clears(1) && clears(src.count - 1));
}

bool IsInPlace(const PlacedRows& dst, const PlacedRows& src, uint64_t row) {
    return dst.Start(row) == src.Start(row) && dst.shape.pieceBytes == src.shape.pieceBytes &&
           dst.shape.pieceStride == src.shape.pieceStride;
}

Hazard FollowEachRun(const PlacedRows& dst, const PlacedRows& src) {
    // For each byte, one more than the first row that wrote it.
    IntervalMap<uint64_t> written;
    Hazard hazard = Hazard::None;
    for (uint64_t row = 0; row < src.count && hazard != Hazard::LaterRepeat; ++row) {
        dst.shape.ForEachRunOfRows(row, row + 1, [&](uint64_t, uint64_t offset, uint64_t bytes) {
            written.Update(dst.start + offset, dst.start + offset + bytes,
                           [&](uint64_t& first, uint64_t, uint64_t) { first = first != 0 ? first : row + 1; });
        });
        const Hazard within = IsInPlace(dst, src, row) ? Hazard::None : Hazard::SameRepeat;
        src.shape.ForEachRunOfRows(row, row + 1, [&](uint64_t, uint64_t offset, uint64_t bytes) {
            written.Visit(src.start + offset, src.start + offset + bytes, [&](uint64_t first, uint64_t, uint64_t) {
                hazard = std::max(hazard, first <= row ? Hazard::LaterRepeat : within);
            });
        });
    }
    return hazard;
}

}  // namespace

OPKILN_SIDE_PATH Hazard FindHazard(const uint8_t* dstAddress, const Footprint& dstShape, const uint8_t* srcAddress,
                                   const Footprint& srcShape) {
    const bool same = dstAddress == srcAddress && dstShape.SameAs(srcShape);
    if (same && dstShape.contiguous) return Hazard::None;
    if (dstAddress >= srcAddress + srcShape.Extent() || srcAddress >= dstAddress + dstShape.Extent())
        return Hazard::None;
    const PlacedRows dst(dstAddress, dstShape), src(srcAddress, srcShape);
    if (src.count == 0 || (same && dst.AreApart()) || Alternate(dst, src)) return Hazard::None;
    if (!dstShape.HasUnbrokenRows() || !srcShape.HasUnbrokenRows() || !Trails(dst, src)) return FollowEachRun(dst, src);
    for (uint64_t row = 0; row < std::min(dst.count, src.count); ++row) {
        if (dst.Start(row) < src.End(row) && src.Start(row) < dst.End(row) && !IsInPlace(dst, src, row))
            return Hazard::SameRepeat;
    }
    return Hazard::None;
}

void RequireApart(const Instruction& instruction, const Operand& first, const Operand& second) {
    const uint8_t* begin = std::max(first.address, second.address);
    const uint8_t* end = std::min(first.address + first.extent, second.address + second.extent);
    if (!instruction.core.checks || begin >= end) return;
    if (Finding* finding = instruction.Note(rules::kOverlap, second, begin - second.address, end - second.address))
        finding->message = Format("%s's %s shares memory with %s", instruction.name, second.role, first.role);
}

}  // namespace opkiln::sim
