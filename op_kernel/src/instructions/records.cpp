#include "instructions/records.h"

#include "loops/selection.h"

namespace opkiln::sim {
namespace {

static_assert(kRunLength == kRankedKeys);

uint32_t ScoreAt(const uint8_t* from, uint32_t scoreBytes) {
    uint32_t word;
    uint16_t half;
    if (scoreBytes == sizeof(half)) return std::memcpy(&half, from, sizeof(half)), half;
    return std::memcpy(&word, from, sizeof(word)), word;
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

bool AnyScoreUndefined(const uint8_t* undefined, uint64_t count, uint32_t stride, uint32_t scoreBytes) {
    for (uint64_t i = 0; undefined != nullptr && i < count; ++i) {
        if (ScoreAt(undefined + i * stride, scoreBytes) != 0) return true;
    }
    return false;
}

__attribute__((always_inline)) inline void SortScores(const Bytes& records, const Bytes& scores, const Bytes& indices,
                                                      uint32_t count, uint32_t scoreBytes) {
    int32_t keys[kRunLength], ranks[kRunLength];
    for (uint64_t i = 0; i < kRunLength; ++i)
        keys[i] = i < count ? KeyAt(scores.data + i * scoreBytes, scoreBytes) : INT32_MAX;
    OPKILN_BEST_LEVEL(RankKeys)(keys, ranks);
    const auto arrange = [&](uint8_t* to, const uint8_t* runScores, const uint8_t* runIndices)
                             __attribute__((always_inline)) {
#pragma GCC unroll 8
                                 for (uint64_t i = 0; i < count; ++i)
                                     StoreRecord(to + static_cast<uint64_t>(ranks[i]) * kRecordBytes,
                                                 runScores + i * scoreBytes, scoreBytes, runIndices + i * kIndexBytes);
                             };
    arrange(records.data, scores.data, indices.data);
    if (records.undefined == nullptr) return;
    static constexpr uint8_t kDefined[kRunLength * kIndexBytes] = {};
    arrange(records.undefined, kDefined, indices.undefined != nullptr ? indices.undefined : kDefined);
    if (AnyScoreUndefined(scores.undefined, count, scoreBytes, scoreBytes))
        std::memset(records.undefined, 0xFF, count * kRecordBytes);
}

}  // namespace

void SortRun(const Bytes& records, const Bytes& scores, const Bytes& indices, uint32_t count, uint32_t scoreBytes) {
    // With constant sizes, the compiler vectorises the keys.
    if (count == kRunLength && scoreBytes == 2) return SortScores(records, scores, indices, kRunLength, 2);
    if (count == kRunLength) return SortScores(records, scores, indices, kRunLength, 4);
    SortScores(records, scores, indices, count, scoreBytes);
}

uint64_t MergeRecords(const Bytes& merged, RecordList* lists, int count, bool stopsWhenOneEnds, uint32_t scoreBytes) {
    constexpr int64_t kEnded = INT64_MAX;
    const auto head = [&](int at) {
        const RecordList& list = lists[at];
        if (list.taken == list.length) return kEnded;
        return int64_t{KeyAt(list.records.data + list.taken * kRecordBytes, scoreBytes)} * kMergeLists + at;
    };
    int64_t heads[kMergeLists] = {kEnded, kEnded, kEnded, kEnded};
    bool doubtful = false, oneEnded = false;
    for (int at = 0; at < count; ++at) {
        oneEnded |= (heads[at] = head(at)) == kEnded;
        doubtful |= AnyScoreUndefined(lists[at].records.undefined, lists[at].length, kRecordBytes, scoreBytes);
    }
    uint64_t length = 0;
    for (; !(oneEnded && stopsWhenOneEnds); ++length) {
        const int64_t first = std::min(std::min(heads[0], heads[1]), std::min(heads[2], heads[3]));
        if (first == kEnded) break;
        const auto at = static_cast<int>(static_cast<uint64_t>(first) % kMergeLists);
        const Bytes to = merged + length * kRecordBytes;
        if (to.undefined != nullptr) std::memset(to.undefined, 0, kRecordBytes);
        MoveBoth(to, lists[at].records + lists[at].taken++ * kRecordBytes,
                 [](uint8_t* dst, const uint8_t* src) { std::memcpy(dst, src, kRecordBytes); });
        oneEnded |= (heads[at] = head(at)) == kEnded;
    }
    if (doubtful) std::memset(merged.undefined, 0xFF, length * kRecordBytes);
    return length;
}

uint64_t FindRise(const RecordList& list, uint32_t scoreBytes) {
    if (AnyScoreUndefined(list.records.undefined, list.length, kRecordBytes, scoreBytes)) return 0;
    const auto key = [&](uint64_t at) { return KeyAt(list.records.data + at * kRecordBytes, scoreBytes); };
    for (uint64_t at = 1; at < list.length; ++at) {
        if (key(at) < key(at - 1)) return at;
    }
    return 0;
}

}  // namespace opkiln::sim
