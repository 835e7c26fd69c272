// Orders the symbols by falling count, the smaller symbol first among equals.
#ifndef HANS_COMMON_HANS_RANKING_H
#define HANS_COMMON_HANS_RANKING_H

#include "hans_copies.h"

namespace hans {

// Tables have 32-bit entries and Gather addresses them in bytes, so an index is shifted by this much.
constexpr uint32_t kEntryShift = 2;

// Sorts 256 values of 32 bits, in place, by falling key. The keys must be exact as floats.
__aicore__ inline void SortByKey(const LocalTensor<uint32_t>& values, const LocalTensor<int32_t>& keys,
                                 Scratch scratch) {
    constexpr uint16_t kShortRun = 32;
    constexpr uint16_t kLongRun = 4 * kShortRun;
    constexpr uint16_t kAllFourRuns = 0xF;
    constexpr uint16_t kFirstTwoRuns = 0x3;
    constexpr int32_t kPair = 2;  // the sort instructions work on (key, value) pairs
    const auto scores = scratch.Take<float>(kSymbols);
    const auto pairs = scratch.Take<float>(kPair * kSymbols);
    const auto merged = scratch.Take<float>(kPair * kSymbols);
    const uint16_t shortRuns[] = {kShortRun, kShortRun, kShortRun, kShortRun};
    const uint16_t longRuns[] = {kLongRun, kLongRun, 0, 0};

    Cast(scores, keys, RoundMode::CAST_RINT, kSymbols);
    Sort32(pairs, scores, values, kSymbols / kShortRun);
    MrgSort(merged,
            MrgSortSrcList<float>(pairs, pairs[kPair * kShortRun], pairs[2 * kPair * kShortRun],
                                  pairs[3 * kPair * kShortRun]),
            MrgSort4Info(shortRuns, false, kAllFourRuns, kSymbols / kLongRun));
    MrgSort(pairs, MrgSortSrcList<float>(merged, merged[kPair * kLongRun], merged, merged),
            MrgSort4Info(longRuns, false, kFirstTwoRuns, 1));
    PickLanes(values, As<uint32_t>(pairs), kOddLanes, kPair * kSymbols);
}

// One pass of a radix sort: reorders `order` by each symbol's falling 16-bit digit, and keeps equals as they are.
// The position becomes the key's low byte, so no two keys tie, and 24 bits are still exact as a float.
__aicore__ inline void SortByDigit(const LocalTensor<uint32_t>& order, const LocalTensor<int32_t>& digits,
                                   Scratch scratch) {
    const auto keys = scratch.Take<int32_t>(kSymbols);
    const auto positions = scratch.Take<int32_t>(kSymbols);
    CreateVecIndex(positions, 0, kSymbols);
    Gather(keys, digits, order, 0, kSymbols);
    Muls(keys, keys, kSymbols, kSymbols);
    Sub(keys, keys, positions, kSymbols);
    SortByKey(order, keys, scratch);
}

// Sets order[rank] to that rank's symbol, shifted by kEntryShift. The chips sort only floats, which cannot hold every
// int32 count, so the counts are sorted by their low half and then by their signed high half.
__aicore__ inline void OrderSymbols(const LocalTensor<uint32_t>& order, GM_ADDR pdf, Inlet& inlet, Scratch scratch) {
    constexpr uint32_t kDigitBits = 16;
    const auto low = scratch.Take<uint32_t>(kSymbols);
    const auto high = scratch.Take<int32_t>(kSymbols);
    const auto counts = inlet.Fetch(pdf, kPdfBytes);
    ShiftLeft(low, As<uint32_t>(counts), kDigitBits, kSymbols);
    ShiftRight(low, low, kDigitBits, kSymbols);
    ShiftRight(high, As<int32_t>(counts), int32_t{kDigitBits}, kSymbols);
    inlet.Release(counts);

    CreateVecIndex(As<int32_t>(order), 0, kSymbols);
    ShiftLeft(order, order, kEntryShift, kSymbols);
    SortByDigit(order, As<int32_t>(low), scratch);
    SortByDigit(order, high, scratch);
}

}  // namespace hans

#endif  // HANS_COMMON_HANS_RANKING_H
