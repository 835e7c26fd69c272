#include "opkiln/engine/reduce.h"

#include <cstring>

#include "instructions/reduction_tree.h"
#include "instructions/support.h"

namespace opkiln::sim {
namespace {

constexpr uint32_t kIndexBytes = 4;  // of an index that stands alone

void RequireResultType(const Instruction& reduce, ReduceType type, DType from, DType to) {
    const bool sums = type == ReduceType::SUM;
    const DType needed = sums && from == DType::I16 ? DType::I32 : sums && from == DType::U16 ? DType::U32 : from;
    if (to != needed) {
        reduce.core.Fail(rules::kUnsupported, reduce.site, "%s's dst is %s; for a src of %s it must be %s", reduce.name,
                         NameOf(to), NameOf(from), NameOf(needed));
    }
}

// The bytes of one result.
uint32_t RecordBytes(ReduceOrder order, uint32_t valueBytes) {
    return order == ReduceOrder::ORDER_ONLY_VALUE   ? valueBytes
           : order == ReduceOrder::ORDER_ONLY_INDEX ? kIndexBytes
                                                    : 2 * valueBytes;
}

void StoreRecord(uint8_t* to, ReduceOrder order, uint32_t valueBytes, Scalar value, uint64_t index) {
    if (order == ReduceOrder::ORDER_ONLY_INDEX) return void(std::memcpy(to, &index, kIndexBytes));
    const bool indexFirst = order == ReduceOrder::ORDER_INDEX_VALUE;
    std::memcpy(to + (indexFirst ? valueBytes : 0), &value.bits, valueBytes);
    if (order != ReduceOrder::ORDER_ONLY_VALUE) std::memcpy(to + (indexFirst ? 0 : valueBytes), &index, valueBytes);
}

// Arch 2201 leaves alone a result that no selected lane feeds. Arch 3510 writes the neutral value there.
Footprint OnlyFedResults(const Footprint& all, const Lanes& lanes, uint32_t span, uint32_t recordBytes) {
    if (lanes.perRepeat == lanes.width && !lanes.masked) {
        return Footprint::Pieces(CeilDivide(lanes.count, span) * recordBytes, all.rowBytes, all.rowStride, all.rowBytes,
                                 all.rowBytes);
    }
    uint64_t fed = 0;
    for (uint32_t lane = 0; lane < lanes.perRepeat; ++lane) fed |= uint64_t{lanes.Selects(lane)} << lane / span;
    return all.Masked(8 * recordBytes, {fed, 0});
}

// The register of extremes is documented only for a dense source in the mask's normal mode.
bool LeavesExtreme(const Core& core, const VectorRef& src) {
    return core.arch == 2201 && src.blockStride == 1 && src.repeatStride == kBlocksPerRepeat &&
           !core.registers.maskCounts;
}

// Calls that give one result take more repeats than one instruction does.
Lanes ResolveAll(Instruction& reduce, LaneRequest request, uint32_t bits) {
    // Only a stride of 0 keeps more than this inside any unified buffer.
    constexpr int64_t kMostRepeats = 16384;
    const int64_t repeats = request.repeats;
    reduce.RequireRange("repeat count", repeats, 0, kMostRepeats);
    request.repeats = 1;
    Lanes lanes = Lanes::Resolve(reduce, request, bits);
    if (!reduce.core.registers.maskCounts) lanes.count *= static_cast<uint64_t>(repeats);
    return lanes;
}

// Each round of an extreme leaves a value and an index for each repeat. Indices need the rounds side by side.
uint64_t ExtremeWorkBytes(uint64_t repeats, uint32_t valueBytes, bool indexed) {
    uint64_t total = 0;
    for (int round = 0; round == 0 || (indexed && (round == 1 || repeats > 1)); ++round) {
        if (round > 0) repeats = CeilDivide(2 * valueBytes * repeats, kRepeatBytes);
        total += WholeBlocks(2 * valueBytes * repeats);
    }
    return total;
}

Reduced ReadRegister(Instruction& getter, const Reduced& held, DType dtype, const Support& accepted, const char* from) {
    RequireType(getter, dtype, accepted);
    if (held.dtype != dtype) {
        getter.core.Fail(rules::kEmptyRegister, getter.site, "%s<%s> must follow %s of that type", getter.name,
                         NameOf(dtype), from);
    }
    if (held.undefined) {
        getter.core.Report(rules::kUndefinedUse, getter.site, "%s reads the result of undefined lanes", getter.name);
    }
    return held;
}

}  // namespace

void ReduceEach(const Reduction& call, ReduceSpan kind, const LaneRequest& request, const LocalRef& dst,
                int64_t dstStride, const VectorRef& src, Site site) {
    Instruction reduce(call.name, Pipe::V, site);
    Core& core = reduce.core;
    const DType from = src.tensor->dtype;
    const bool wholeRepeats = kind == ReduceSpan::Repeat, findsExtreme = wholeRepeats && call.type != ReduceType::SUM;
    RequireType(reduce, from, wholeRepeats ? support::kReduceRepeat : support::kReduceParts);
    RequireResultType(reduce, call.type, from, dst.dtype);
    reduce.RequireRange("dstRepStride", dstStride, 0, kMaxStride);
    const Lanes lanes = Lanes::Resolve(reduce, request, BitsOf(from));
    if (lanes.count == 0) return;

    const ReduceOrder order = findsExtreme ? call.order : ReduceOrder::ORDER_ONLY_VALUE;
    const uint32_t span = wholeRepeats ? lanes.width : kind == ReduceSpan::Block ? lanes.width / kBlocksPerRepeat : 2;
    const uint32_t valueBytes = BitsOf(dst.dtype) / 8, recordBytes = RecordBytes(order, valueBytes);
    const uint32_t rowBytes = lanes.width / span * recordBytes;
    const uint64_t repeats = lanes.Repeats();
    const ReductionTree tree(reduce, call.type, lanes, src, dst.dtype);
    uint8_t* values = tree.Fold(span);
    uint8_t* records = values;
    if (order != ReduceOrder::ORDER_ONLY_VALUE) {
        records = core.Scratch(repeats * recordBytes);
        for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
            const Scalar value = tree.At(values, repeat);
            StoreRecord(records + repeat * recordBytes, order, valueBytes, value, tree.LaneOf(value, repeat));
        }
    }
    if (findsExtreme) core.registers.extreme = {};
    if (findsExtreme && LeavesExtreme(core, src)) {
        const Scalar value = tree.FinishAsTree(values);
        const uint64_t repeat = tree.RepeatOf(value, values);
        core.registers.extreme = {
            value, {repeat * lanes.width + tree.LaneOf(value, repeat)}, from, tree.AnyUndefined()};
    }

    const Footprint all = Footprint::Rows(repeats, rowBytes, static_cast<uint64_t>(dstStride) * rowBytes);
    const bool skips = core.arch == 2201 && !wholeRepeats;
    Operand& result = reduce.Write("dst", dst, skips ? OnlyFedResults(all, lanes, span, recordBytes) : all,
                                   Overlap::Forward, std::min(rowBytes, kBlockBytes));
    result.data = records;
    if (tree.AnyUndefined()) {
        result.undefined = static_cast<uint8_t*>(std::memset(core.Scratch(all.bytes), 0, all.bytes));
        tree.Flow(result.undefined, 8 * recordBytes, span);
    }
    reduce.Retire();
}

void ReduceAll(const Reduction& call, const LaneRequest& request, const LocalRef& dst, const VectorRef& src,
               const LocalRef& work, Site site) {
    Instruction reduce(call.name, Pipe::V, site);
    Core& core = reduce.core;
    const DType dtype = dst.dtype;
    const bool sums = call.type == ReduceType::SUM, indexed = call.order != ReduceOrder::ORDER_ONLY_VALUE;
    RequireType(reduce, dtype, sums ? support::kReduceSum : support::kReduceExtreme, request.countForm);
    const Lanes lanes = ResolveAll(reduce, request, BitsOf(dtype));
    if (lanes.count == 0) return;

    constexpr uint64_t kMostRepeatsAddedAcross = 4;
    const uint32_t valueBytes = BitsOf(dtype) / 8, recordBytes = RecordBytes(call.order, valueBytes);
    const uint64_t repeats = lanes.Repeats();
    const bool on2201 = core.arch == 2201, counted = request.countForm || core.registers.maskCounts;
    const ReductionTree tree(reduce, call.type, lanes, src, dtype);
    const uint8_t* perRepeat = tree.Fold(lanes.width);
    Reduced total{{}, {}, dtype, tree.AnyUndefined()};
    if (sums && on2201 && request.countForm) {
        total.value = tree.FinishInOrder(perRepeat);
    } else if (sums && !on2201 && counted && repeats > 1 && repeats <= kMostRepeatsAddedAcross) {
        total.value = tree.FoldAcrossRepeats();
    } else {
        total.value = tree.FinishAsTree(perRepeat);
        // Integer sums wrap alike in any order, and use no buffer.
        if (sums ? valueBytes < 8 && (on2201 || repeats > 1) : on2201) {
            const uint64_t used = sums ? repeats * valueBytes : ExtremeWorkBytes(repeats, valueBytes, indexed);
            reduce.Spoil("sharedTmpBuffer", work, Footprint::Contiguous(used), Overlap::Checked);
        }
    }

    uint64_t index = 0;
    if (indexed) {
        const uint64_t repeat = tree.RepeatOf(total.value, perRepeat);
        index = repeat * static_cast<uint64_t>(src.repeatStride) * kBlockBytes / valueBytes +
                tree.LaneOf(total.value, repeat);
        if (valueBytes == 2) reduce.RequireRange("16-bit index", static_cast<int64_t>(index), 0, UINT16_MAX);
    }
    // The register's index is documented as wrong after these calls, so no kernel may come to rely on it.
    std::memset(&total.index.bits, OPKILN_POISON_BYTE, sizeof(total.index.bits));
    const bool readable = sums ? request.countForm : LeavesExtreme(core, src);
    (sums ? core.registers.sum : core.registers.extreme) = readable ? total : Reduced{};

    // Staged, because it may lie in the buffer that was just spoilt.
    Operand& result = reduce.Write("dst", dst, Footprint::Contiguous(recordBytes), Overlap::Checked, recordBytes);
    StoreRecord(result.data = core.Scratch(recordBytes), call.order, valueBytes, total.value, index);
    if (total.undefined) std::memset(reduce.UndefinedBits(result), 0xFF, recordBytes);
    reduce.Retire();
}

Reduced LastSum(const char* name, DType dtype, Site site) {
    Instruction getter(name, Pipe::S, site);
    return ReadRegister(getter, getter.core.registers.sum, dtype, support::kSumRegister, "the count form of ReduceSum");
}

Reduced LastExtreme(const char* name, DType dtype, Site site) {
    Instruction getter(name, Pipe::S, site);
    return ReadRegister(getter, getter.core.registers.extreme, dtype, support::kExtremeRegister,
                        "a maximum or minimum, outside counter mode, of dense repeats");
}

}  // namespace opkiln::sim
