// Writes one core's payload: a record for each tile that fits its slot, then the tail.
#ifndef HANS_ENCODE_HANS_PACKER_H
#define HANS_ENCODE_HANS_PACKER_H

#include "../../hans_common/hans_ranking.h"

namespace hans {

// States are floats. They never pass 24 bits, so they are exact, and a multiplication shifts each group by its own
// amount in either direction, which no integer instruction of the 910B does.
class Packer {
public:
    // `outlet` needs buffers of kTailBytes; no record is longer.
    __aicore__ inline Packer(Outlet& outlet, GM_ADDR slot, int64_t slotBytes, int32_t marginBytes, Scratch& scratch)
        : outlet_(outlet), slot_(slot), slotBytes_(slotBytes), marginBytes_(marginBytes) {
        rankOfSymbol_ = scratch.Take<float>(kSymbols);
        states_ = scratch.Take<float>(kTileElements);
        fills_ = scratch.Take<int32_t>(kTileGroups);
        Duplicate(states_, 0.0f, kTileElements);
        Duplicate(fills_, 0, kTileGroups);
    }

    __aicore__ inline void RankSymbols(GM_ADDR pdf, Inlet& inlet, Scratch scratch) {
        const auto order = scratch.Take<int32_t>(kSymbols);
        OrderSymbols(As<uint32_t>(order), pdf, inlet, scratch);
        // The 910B has no scatter, so the order is inverted by sorting the ranks by rising symbol.
        Muls(order, order, -1, kSymbols);
        CreateVecIndex(rankOfSymbol_, 0.0f, kSymbols);
        SortByKey(As<uint32_t>(rankOfSymbol_), order, scratch);
    }

    // Returns false, having changed nothing, if the tile's record would leave too little room for the tail.
    __aicore__ inline bool Pack(const LocalTensor<half>& symbols, int32_t count, Scratch scratch) {
        const int32_t groups = count / kGroupElements;
        const auto ranks = scratch.Take<float>(count);
        const auto widths = scratch.Take<int32_t>(kTileGroups);
        const auto spills = scratch.Take<int32_t>(kTileGroups);
        LookUpRanks(ranks, symbols, count, scratch);
        MeasureWidths(widths, ranks, groups, scratch);

        // A group spills if fill + width > 16. That sum is at most 24, so one bit of it, less one, tells.
        constexpr int32_t kLog2WordBits = 4;
        Add(spills, fills_, widths, kTileGroups);
        Adds(spills, spills, -1, kTileGroups);
        ShiftRight(spills, spills, kLog2WordBits, kTileGroups);
        const int32_t wordsBytes = kSpillBytes * GetBitCount<1>(GroupsWhere(spills, CMPMODE::EQ, 1, scratch));
        const int32_t recordBytes = wordsBytes + kWidthsBytes;
        if (usedBytes_ + recordBytes + kTailBytes + marginBytes_ > slotBytes_) return false;

        ShiftStates(widths, groups, scratch);
        Add(states_, states_, ranks, count);
        const auto record = outlet_.Acquire();
        if (wordsBytes > 0) Spill(As<uint16_t>(record), spills, groups, scratch);
        Cast(As<int16_t>(record[wordsBytes]), widths, RoundMode::CAST_NONE, kTileGroups);
        Append(record, recordBytes);
        return true;
    }

    // Writes the tail if the slot can hold one, and returns the payload's size.
    __aicore__ inline int64_t Finish(Scratch scratch) {
        if (slotBytes_ < kTailBytes) return 0;
        const auto tail = outlet_.Acquire();
        PickLanes(As<uint16_t>(tail), StateWords(kTileElements, scratch), kEvenLanes, 2 * kTileElements);
        Adds(As<int32_t>(tail[kTailStatesBytes]), fills_, 0, kTileGroups);
        Append(tail, kTailBytes);
        return usedBytes_;
    }

private:
    static constexpr int32_t kFractionBits = 23;  // of a float
    static constexpr int32_t kExponentBias = 127;

    __aicore__ inline void LookUpRanks(const LocalTensor<float>& ranks, const LocalTensor<half>& symbols, int32_t count,
                                       Scratch scratch) {
        const auto offsets = scratch.Take<uint32_t>(count);
        Cast(As<int32_t>(offsets), symbols, RoundMode::CAST_RINT, count);
        ShiftLeft(offsets, offsets, kEntryShift, count);
        Gather(ranks, rankOfSymbol_, offsets, 0, count);
    }

    // A number's bit length is its exponent as a float, plus one. Missing groups get 0.5, which makes that 0.
    __aicore__ inline void MeasureWidths(const LocalTensor<int32_t>& widths, const LocalTensor<float>& ranks,
                                         int32_t groups, Scratch scratch) {
        const auto largest = scratch.Take<float>(kTileGroups);
        if (groups < kTileGroups) Duplicate(largest, 0.5f, kTileGroups);
        ReduceRepeat<ReduceType::MAX>(largest, ranks, kGroupElements, groups, 1, 1, kRepeatBlocks,
                                      ReduceOrder::ORDER_ONLY_VALUE);
        Maxs(largest, largest, 1.0f, groups);
        ShiftRight(widths, As<int32_t>(largest), int32_t{kFractionBits}, kTileGroups);
        Adds(widths, widths, 1 - kExponentBias, kTileGroups);
    }

    // Shifts each group's states left by its entry of `bits`, or right if that is negative, and moves its fill along.
    __aicore__ inline void ShiftStates(const LocalTensor<int32_t>& bits, int32_t groups, Scratch scratch) {
        const auto powers = scratch.Take<int32_t>(kTileGroups);
        Adds(powers, bits, int32_t{kExponentBias}, kTileGroups);
        ShiftLeft(powers, powers, int32_t{kFractionBits}, kTileGroups);
        MultiplyGroups(states_, As<float>(powers), groups, scratch);
        Add(fills_, fills_, bits, groups);
    }

    // The states as integers, each a low and a high 16-bit word.
    __aicore__ inline LocalTensor<uint16_t> StateWords(int32_t count, Scratch& scratch) {
        const auto integers = scratch.Take<int32_t>(count);
        Cast(integers, states_, RoundMode::CAST_RINT, count);
        return As<uint16_t>(integers);
    }

    // Moves the low words of the groups whose entry of `spills` is 1 into `words`, with no gaps.
    __aicore__ inline void Spill(const LocalTensor<uint16_t>& words, const LocalTensor<int32_t>& spills, int32_t groups,
                                 Scratch scratch) {
        constexpr int32_t kLowWordsPattern = 0x55555555;
        const int32_t count = groups * kGroupElements;
        const auto perGroup = scratch.Take<int32_t>(kTileGroups);
        Muls(perGroup, spills, kLowWordsPattern, kTileGroups);
        const auto patterns = As<uint16_t>(Spread(perGroup, scratch));
        PickLanes(words, StateWords(count, scratch), patterns, 2 * count, 1);

        Muls(perGroup, spills, -kWordBits, kTileGroups);
        ShiftStates(perGroup, groups, scratch);
        Cast(states_, states_, RoundMode::CAST_FLOOR, count);
    }

    __aicore__ inline void Append(const LocalTensor<uint8_t>& buffer, int32_t bytes) {
        outlet_.Send(slot_ + usedBytes_, buffer, bytes);
        usedBytes_ += bytes;
    }

    Outlet& outlet_;
    GM_ADDR slot_;
    int64_t slotBytes_;
    int32_t marginBytes_;
    int64_t usedBytes_ = 0;
    LocalTensor<float> rankOfSymbol_;
    LocalTensor<float> states_;
    LocalTensor<int32_t> fills_;
};

}  // namespace hans

#endif  // HANS_ENCODE_HANS_PACKER_H
