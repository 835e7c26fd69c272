#include "opkiln/engine/sort.h"

#include "instructions/lanes.h"
#include "instructions/records.h"
#include "instructions/support.h"

namespace opkiln::sim {
namespace {

constexpr int64_t kMaxListLength = 4095;

Bytes BytesOf(const Operand& operand) { return {operand.data, operand.undefined}; }

// Whether the lists are as a merge needs them to repeat: four of one length, back to back, and merged to their ends.
bool CanRepeat(const Merge& merge) {
    bool can = merge.validBits == 0b1111 && !merge.stopsWhenOneEnds;
    for (int list = 1; list < kMergeLists; ++list) {
        can &= merge.lengths[list] == merge.lengths[0] &&
               merge.lists[list]->data == merge.lists[list - 1]->data + merge.lengths[0] * kRecordBytes;
    }
    return can;
}

}  // namespace

void SortRuns(const LocalRef& dst, const LocalRef& scores, const LocalRef& indices, int64_t repeats, Site site) {
    Instruction sort("Sort32", Pipe::V, site);
    RequireType(sort, dst.dtype, support::kSort);
    sort.RequireRange("repeat count", repeats, 0, kMaxRepeats);
    if (repeats == 0) return;
    const uint32_t scoreBytes = BitsOf(dst.dtype) / 8;
    const auto runs = [&](uint32_t bytes) {
        return Footprint::Rows(static_cast<uint64_t>(repeats), kRunLength * bytes, kRunLength * bytes);
    };
    const Operand& score = sort.Read("src0", scores, runs(scoreBytes));
    const Operand& index = sort.Read("src1", indices, runs(kIndexBytes));
    Operand& result = sort.Write("dst", dst, runs(kRecordBytes), Overlap::Forward);

    for (uint64_t first = 0; first < static_cast<uint64_t>(repeats) * kRunLength; first += kRunLength) {
        SortRun(BytesOf(result) + first * kRecordBytes, BytesOf(score) + first * scoreBytes,
                BytesOf(index) + first * kIndexBytes, kRunLength, scoreBytes);
    }
    sort.Retire();
}

void MergeRuns(const LocalRef& dst, const Merge& merge, Site site) {
    static constexpr const char* kRoles[] = {"src1", "src2", "src3", "src4"};
    Instruction sort("MrgSort", Pipe::V, site);
    Core& core = sort.core;
    RequireType(sort, dst.dtype, support::kSort);
    sort.RequireRange("repeat count", merge.repeats, 0, kMaxRepeats);
    if (merge.validBits != 0b11 && merge.validBits != 0b111 && merge.validBits != 0b1111)
        core.Fail(rules::kMergeShape, site, "MrgSort's validBit is %u; it must be 3, 7 or 15", merge.validBits);
    if (merge.repeats == 0) return;
    const auto repeats = static_cast<uint64_t>(CanRepeat(merge) ? merge.repeats : 1);
    if (repeats != static_cast<uint64_t>(merge.repeats))
        core.Report(rules::kMergeShape, site, "MrgSort's repeatTimes is %ld; these lists allow only 1", merge.repeats);

    const int lists = __builtin_popcount(merge.validBits);
    const Operand* sources[kMergeLists];
    uint64_t mostBytes = 0;
    bool anyUndefined = false;
    for (int list = 0; list < lists; ++list) {
        sort.RequireRange("element length", merge.lengths[list], 0, kMaxListLength);
        const uint64_t bytes = merge.lengths[list] * kRecordBytes;
        sources[list] = &sort.Read(kRoles[list], *merge.lists[list],
                                   Footprint::Rows(repeats, bytes, kMergeLists * bytes), kRecordBytes);
        mostBytes += repeats * bytes;
        anyUndefined |= sources[list]->undefined != nullptr;
    }

    // Only merging tells how much is written.
    const Bytes merged{core.Scratch(mostBytes), anyUndefined ? core.Scratch(mostBytes) : nullptr};
    uint64_t bytes = 0;
    for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
        RecordList parts[kMergeLists] = {};
        for (int list = 0; list < lists; ++list)
            parts[list] = {BytesOf(*sources[list]) + repeat * merge.lengths[list] * kRecordBytes, merge.lengths[list]};
        bytes +=
            kRecordBytes * MergeRecords(merged + bytes, parts, lists, merge.stopsWhenOneEnds, BitsOf(dst.dtype) / 8);
        for (int list = 0; list < kMergeLists; ++list)
            core.registers.mergedCounts[list] = static_cast<uint16_t>(parts[list].taken);
    }
    core.registers.hasMergedCounts = merge.stopsWhenOneEnds;
    Operand& result = sort.Write("dst", dst, Footprint::Contiguous(bytes), Overlap::Never);
    result.data = merged.data;
    result.undefined = merged.undefined;
    sort.Retire();
}

const uint16_t* MergedCounts(Site site) {
    Core& core = Core::Enter(site);
    if (!core.registers.hasMergedCounts)
        core.Fail(rules::kEmptyRegister, site, "GetMrgSortResult must follow a MrgSort with ifExhaustedSuspension");
    return core.registers.mergedCounts;
}

}  // namespace opkiln::sim
