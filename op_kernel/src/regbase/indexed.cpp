// Loads and stores that take each lane's address from a register.
#include "regbase/elements.h"

namespace opkiln::sim::reg {
namespace {

// The lanes that a mask selects, with their places in memory.
class Indices {
public:
    Indices(Ref index, const Predicate& lanes, const void* base, uint32_t unitBytes)
        : lanes_(lanes), values_(Value::Of(index)), bytes_(index.LaneBytes()), base_(base), unitBytes_(unitBytes) {}

    bool Selects(uint32_t lane) const { return IsSet(lanes_.bits, lane); }
    // Of the lane's bit of the mask, or of its index if that is used.
    Doubt DoubtOf(uint32_t lane, bool checks) const {
        if (checks && IsSet(lanes_.undefined, lane)) return lanes_.doubt;
        return Selects(lane) && !values_.IsDefined(lane * bytes_, bytes_) ? values_.doubt : kNoDoubt;
    }
    bool AreDefined() const { return lanes_.doubt == kNoDoubt && values_.doubt == kNoDoubt; }
    uint64_t operator[](uint32_t lane) const { return values_.Lane(lane, bytes_); }
    uint64_t OffsetOf(uint32_t lane) const { return (*this)[lane] * unitBytes_; }
    void* AddressOf(uint32_t lane) const {
        return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(base_) + OffsetOf(lane));
    }

private:
    const Predicate lanes_;
    const Value values_;
    const uint32_t bytes_;
    const void* const base_;
    const uint32_t unitBytes_;
};

// Moves the selected elements between memory and the lanes, unless one of them needs a closer look.
Unit::Admission MoveAtOnce(Unit& unit, const Transfer& transfer, const Indices& indices, Value& value,
                           uint32_t laneBytes, uint32_t elementBytes, bool storing) {
    if (!indices.AreDefined() || value.doubt != kNoDoubt) return Unit::Admission::Refused;
    Elements elements;
    for (uint32_t lane = 0; lane * laneBytes < value.bytes; ++lane)
        elements.AddIf(indices.Selects(lane), indices.OffsetOf(lane), lane * laneBytes);
    return elements.Move(unit, transfer, value, elementBytes, storing);
}

void CollectOneByOne(Unit& unit, const Transfer& transfer, const Indices& indices, Value& value, uint32_t laneBytes,
                     uint32_t elementBytes) {
    for (uint32_t lane = 0; lane * laneBytes < value.bytes; ++lane) {
        const Doubt doubt = indices.DoubtOf(lane, unit.checks);
        if (doubt != kNoDoubt) value.Spoil(doubt, lane * laneBytes, laneBytes);
        if (indices.Selects(lane) && unit.Certain(doubt) == kNoDoubt) {
            unit.RequireAligned(transfer.call, indices.AddressOf(lane), elementBytes);
            unit.Read(transfer, indices.AddressOf(lane), value, lane * laneBytes, elementBytes);
        }
    }
}

void Collect(Ref dst, const void* base, const Indices& indices, uint32_t laneBytes, uint32_t elementBytes,
             const Call& call) {
    Unit& unit = *dst.parts->unit;
    const Transfer transfer{call, dst.parts, base};
    Value value = Value::Zeros(dst.Bytes());
    if (MoveAtOnce(unit, transfer, indices, value, laneBytes, elementBytes, false) == Unit::Admission::Refused)
        CollectOneByOne(unit, transfer, indices, value, laneBytes, elementBytes);
    ++unit.loads;
    Assign(dst, value);
}

}  // namespace

void GatherElements(Ref dst, const void* base, uint32_t elementBytes, Ref index, const Predicate& mask,
                    const Call& call) {
    // A register of bytes takes them in every other lane.
    const uint32_t laneBytes = std::max(dst.LaneBytes(), 2u);
    Collect(dst, base, {index, Thinned(mask, laneBytes / dst.count), base, elementBytes}, laneBytes, elementBytes,
            call);
}

void GatherBlocks(Ref dst, const void* base, Ref offsets, const Predicate& mask, const Call& call) {
    dst.parts->unit->RequireAligned(call, base, kBlockBytes);
    // A block is read if the mask selects any of it, and the mask then goes by lanes.
    Predicate blocks = Predicate::Repeating(0);
    for (uint32_t block = 0; block < kBlocksPerRepeat; ++block)
        blocks.bits[0] |= uint64_t{reinterpret_cast<const uint32_t*>(mask.bits)[block] != 0} << block;
    Collect(dst, base, {offsets, blocks, base, 1}, kBlockBytes, kBlockBytes, call);
    Commit(dst, Value::Of(dst), mask);
}

void ScatterElements(void* base, Ref src, Ref index, const Predicate& mask, const Call& call) {
    Unit& unit = *src.parts->unit;
    const uint32_t elementBytes = src.LaneBytes(), laneBytes = std::max(elementBytes, 2u);
    const Indices indices(index, Thinned(mask, laneBytes / src.count), base, elementBytes);
    Value value = Value::Of(src);
    const Transfer transfer{call, src.parts, base};
    unit.RequireAligned(call, base, elementBytes);
    ++unit.stores;
    const Unit::Admission admission = MoveAtOnce(unit, transfer, indices, value, laneBytes, elementBytes, true);
    const bool isDone = admission != Unit::Admission::Refused;
    if (isDone && (admission == Unit::Admission::Fresh || !unit.checks)) return;
    std::pair<uint64_t, uint32_t> stored[kRegisterBytes / 2];
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < src.Bytes() / laneBytes; ++lane) {
        const Doubt doubt = indices.DoubtOf(lane, unit.checks);
        if (doubt != kNoDoubt) unit.RequireDefined(call, "index or mask", doubt);
        if (indices.Selects(lane) && unit.Certain(doubt) == kNoDoubt) {
            if (!isDone) unit.Write(transfer, indices.AddressOf(lane), value, lane * laneBytes, elementBytes);
            stored[count++] = {indices[lane], lane};
        }
    }
    if (!unit.checks) return;
    std::sort(stored, stored + count);
    const auto* clash = std::adjacent_find(stored, stored + count, [&](const auto& a, const auto& b) {
        return a.first == b.first &&
               std::memcmp(value.data + a.second * laneBytes, value.data + b.second * laneBytes, elementBytes) != 0;
    });
    if (clash != stored + count) {
        unit.core.Report(rules::kRepeatedOffset, call.site, "%s's lanes %u and %u have different values for index %lu",
                         call.name, clash[0].second, clash[1].second, clash->first);
    }
}

}  // namespace opkiln::sim::reg
