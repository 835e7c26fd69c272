#include "opkiln/engine/sort.h"

#include <cstring>

#include "instructions/lanes.h"
#include "instructions/support.h"
#include "loops/selection.h"

namespace opkiln::sim {
namespace {

constexpr uint32_t kRunLength = kRankedKeys;
constexpr uint32_t kRecordBytes = 8;
constexpr uint32_t kIndexBytes = 4;
constexpr int64_t kMaxListLength = 4095;

uint32_t ScoreAt(const uint8_t* from, uint32_t scoreBytes) {
    uint32_t word;
    std::memcpy(&word, from, sizeof(word));
    return scoreBytes == 2 ? word & 0xFFFF : word;
}

// Rises as the score falls, and is the same for both zeros. A NaN lies beyond the infinity of its sign.
int32_t KeyAt(const uint8_t* from, uint32_t scoreBytes) {
    const auto bits = static_cast<int32_t>(ScoreAt(from, scoreBytes) << (32 - 8 * scoreBytes));
    const int32_t negative = bits >> 31;
    return negative - ((bits & INT32_MAX) ^ negative);
}

void StoreRecord(uint8_t* to, const uint8_t* score, uint32_t scoreBytes, const uint8_t* index) {
    const uint32_t word = ScoreAt(score, scoreBytes);
    std::memcpy(to, &word, sizeof(word));
    std::memcpy(to + sizeof(word), index, kIndexBytes);
}

// An undefined score leaves the whole order in doubt. Other undefined bits travel with their records.
bool AnyScoreUndefined(const uint8_t* undefined, uint64_t count, uint32_t stride, uint32_t scoreBytes) {
    for (uint64_t i = 0; i < count; ++i) {
        if (ScoreAt(undefined + i * stride, scoreBytes) != 0) return true;
    }
    return false;
}

// Whether the lists are as a merge needs them to repeat: four of one length, back to back, and merged to their ends.
bool CanRepeat(const Merge& merge) {
    bool can = merge.validBits == 0b1111 && !merge.stopsWhenOneEnds;
    for (int list = 1; list < kMergeLists; ++list) {
        can &= merge.lengths[list] == merge.lengths[0] &&
               merge.lists[list]->data == merge.lists[list - 1]->data + merge.lengths[0] * kRecordBytes;
    }
    return can;
}

// Merges the lists of one repeat, and returns how many records that gives. Equal scores come from the earlier list.
uint64_t MergeOnce(const Merge& merge, int lists, const Operand* const* sources, uint64_t repeat, uint32_t scoreBytes,
                   uint8_t* data, uint8_t* undefined, uint16_t* taken) {
    constexpr int64_t kEnded = INT64_MAX;
    const auto offset = [&](int list) { return (repeat * merge.lengths[list] + taken[list]) * kRecordBytes; };
    const auto head = [&](int list) {
        return taken[list] == merge.lengths[list]
                   ? kEnded
                   : int64_t{KeyAt(sources[list]->data + offset(list), scoreBytes)} * kMergeLists + list;
    };
    int64_t heads[kMergeLists] = {kEnded, kEnded, kEnded, kEnded};
    bool doubtful = false, oneEnded = false;
    std::fill_n(taken, kMergeLists, 0);
    for (int list = 0; list < lists; ++list) {
        oneEnded |= (heads[list] = head(list)) == kEnded;
        doubtful |= undefined != nullptr && AnyScoreUndefined(sources[list]->undefined + offset(list),
                                                              merge.lengths[list], kRecordBytes, scoreBytes);
    }
    uint64_t count = 0;
    for (; !(oneEnded && merge.stopsWhenOneEnds); ++count) {
        const int64_t first = std::min(std::min(heads[0], heads[1]), std::min(heads[2], heads[3]));
        if (first == kEnded) break;
        const auto list = static_cast<int>(static_cast<uint64_t>(first) % kMergeLists);
        std::memcpy(data + count * kRecordBytes, sources[list]->data + offset(list), kRecordBytes);
        if (undefined != nullptr)
            std::memcpy(undefined + count * kRecordBytes, sources[list]->undefined + offset(list), kRecordBytes);
        ++taken[list];
        oneEnded |= (heads[list] = head(list)) == kEnded;
    }
    if (doubtful) std::memset(undefined, 0xFF, count * kRecordBytes);
    return count;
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
        int32_t keys[kRunLength], ranks[kRunLength];
        for (uint32_t i = 0; i < kRunLength; ++i) keys[i] = KeyAt(score.data + (first + i) * scoreBytes, scoreBytes);
        OPKILN_BEST_LEVEL(RankKeys)(keys, ranks);
        const auto arrange = [&](uint8_t* records, const uint8_t* runScores, const uint8_t* runIndices) {
            for (uint32_t i = 0; i < kRunLength; ++i) {
                StoreRecord(records + (first + static_cast<uint64_t>(ranks[i])) * kRecordBytes,
                            runScores + (first + i) * scoreBytes, scoreBytes, runIndices + (first + i) * kIndexBytes);
            }
        };
        arrange(result.data, score.data, index.data);
        if (result.undefined == nullptr) continue;
        arrange(result.undefined, sort.UndefinedBits(score), sort.UndefinedBits(index));
        if (AnyScoreUndefined(score.undefined + first * scoreBytes, kRunLength, scoreBytes, scoreBytes))
            std::memset(result.undefined + first * kRecordBytes, 0xFF, kRunLength * kRecordBytes);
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
    for (int list = 0; anyUndefined && list < lists; ++list) sort.UndefinedBits(*sources[list]);

    // Only merging tells how much is written.
    uint8_t* data = core.Scratch(mostBytes);
    uint8_t* undefined = anyUndefined ? core.Scratch(mostBytes) : nullptr;
    uint64_t bytes = 0;
    for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
        bytes += kRecordBytes * MergeOnce(merge, lists, sources, repeat, BitsOf(dst.dtype) / 8, data + bytes,
                                          anyUndefined ? undefined + bytes : nullptr, core.registers.mergedCounts);
    }
    core.registers.hasMergedCounts = merge.stopsWhenOneEnds;
    Operand& result = sort.Write("dst", dst, Footprint::Contiguous(bytes), Overlap::Never);
    result.data = data;
    result.undefined = undefined;
    sort.Retire();
}

const uint16_t* MergedCounts(Site site) {
    Core& core = Core::Enter(site);
    if (!core.registers.hasMergedCounts)
        core.Fail(rules::kEmptyRegister, site, "GetMrgSortResult must follow a MrgSort with ifExhaustedSuspension");
    return core.registers.mergedCounts;
}

}  // namespace opkiln::sim
