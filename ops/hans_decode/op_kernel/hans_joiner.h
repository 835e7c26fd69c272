// Puts symbols back above their mantissa bytes, tile by tile, and writes the output.
#ifndef HANS_DECODE_HANS_JOINER_H
#define HANS_DECODE_HANS_JOINER_H

#include "../../hans_common/hans_ranking.h"

namespace hans {

class Joiner {
public:
    __aicore__ inline Joiner(GM_ADDR mantissa, GM_ADDR output, int32_t elementBytes)
        : mantissa_(mantissa), output_(output), elementBytes_(elementBytes) {}

    __aicore__ inline void Init(TPipe& pipe, Scratch& scratch) {
        reader_.Init(pipe, elementBytes_ - 1);
        outlet_.Init(pipe, kTileElements * elementBytes_);
        topOfRank_ = scratch.Take<uint32_t>(kSymbols);
        if (elementBytes_ == 4) {
            wordOffsets_ = scratch.Take<uint32_t>(kTileWords);
            ListWordOffsets(scratch);
        }
    }

    __aicore__ inline void RankSymbols(GM_ADDR pdf, Inlet& inlet, Scratch scratch) {
        OrderSymbols(topOfRank_, pdf, inlet, scratch);
        ShiftLeft(topOfRank_, topOfRank_, 3 * kByteBits - kEntryShift, kSymbols);
    }

    __aicore__ inline void Open(int64_t first, int64_t count, Direction direction) {
        reader_.Open(mantissa_, first, count, direction);
    }

    __aicore__ inline bool Done() const { return reader_.Done(); }
    __aicore__ inline int32_t NextCount() const { return reader_.NextCount(); }

    // Writes the next tile, given its ranks, which are destroyed.
    __aicore__ inline void JoinRanks(const LocalTensor<uint32_t>& ranks, Scratch scratch) {
        const auto tile = outlet_.Acquire();
        ShiftLeft(ranks, ranks, kEntryShift, NextCount());
        if (elementBytes_ == 2) {
            constexpr uint32_t kHighHalfOffset = 2;
            Gather(As<uint16_t>(tile), As<uint16_t>(topOfRank_), ranks, kHighHalfOffset, NextCount());
        } else {
            Gather(As<uint32_t>(tile), topOfRank_, ranks, 0, NextCount());
        }
        Complete(tile, scratch);
    }

    // Writes the next tile, given its symbols.
    __aicore__ inline void JoinSymbols(const LocalTensor<uint8_t>& symbols, Scratch scratch) {
        const auto tile = outlet_.Acquire();
        if (elementBytes_ == 2) {
            WidenBytes(As<int16_t>(tile), symbols, NextCount(), scratch);
            ShiftLeft(As<uint16_t>(tile), As<uint16_t>(tile), uint16_t{kByteBits}, NextCount());
        } else {
            WidenBytes(As<int32_t>(tile), symbols, NextCount(), scratch);
            ShiftLeft(As<uint32_t>(tile), As<uint32_t>(tile), 3 * kByteBits, NextCount());
        }
        Complete(tile, scratch);
    }

private:
    static constexpr uint32_t kByteBits = 8;
    static constexpr int32_t kTileWords = 2 * kTileElements;  // 16-bit words in a tile of 4-byte elements

    // By way of half, the one type to which the 910B converts bytes.
    template <typename T>
    __aicore__ inline static void WidenBytes(const LocalTensor<T>& wide, const LocalTensor<uint8_t>& bytes,
                                             int32_t count, Scratch scratch) {
        const auto halves = scratch.Take<half>(count);
        Cast(halves, bytes, RoundMode::CAST_NONE, count);
        Cast(wide, halves, RoundMode::CAST_RINT, count);
    }

    // Two 3-byte mantissas are three words, and the middle one is needed by both elements. So words 0 1 2 3 4 5 ... are
    // gathered as 0 1 1 2 3 4 4 5 ...: lane i takes word i - (i + 2) / 4.
    __aicore__ inline void ListWordOffsets(Scratch scratch) {
        const auto words = As<int32_t>(wordOffsets_);
        const auto repeated = scratch.Take<int32_t>(kTileWords);
        CreateVecIndex(words, 0, kTileWords);
        Adds(repeated, words, 2, kTileWords);
        ShiftRight(repeated, repeated, 2, kTileWords);
        Sub(words, words, repeated, kTileWords);
        Muls(words, words, int32_t{sizeof(uint16_t)}, kTileWords);
    }

    // After the gather, even elements have a neighbour's byte on top and odd ones have it at the bottom.
    __aicore__ inline void WidenTriples(const LocalTensor<uint32_t>& wide, const LocalTensor<uint8_t>& triples,
                                        int32_t count) {
        uint64_t evenLanes[] = {0x5555555555555555, 0};
        Gather(As<uint16_t>(wide), As<uint16_t>(triples), wordOffsets_, 0, 2 * count);
        ShiftLeft(wide, wide, uint32_t{kByteBits}, evenLanes, static_cast<uint8_t>(count / kGroupElements),
                  UnaryRepeatParams(1, 1, kRepeatBlocks, kRepeatBlocks));
        ShiftRight(wide, wide, uint32_t{kByteBits}, count);
    }

    // `tile` holds elements with their symbols on top and zeros below.
    __aicore__ inline void Complete(const LocalTensor<uint8_t>& tile, Scratch scratch) {
        const int64_t position = reader_.NextPosition();
        const int32_t count = reader_.NextCount();
        const int32_t words = count * elementBytes_ / 2;
        const auto low = scratch.Take<uint16_t>(words);
        const auto mantissa = reader_.Take();
        if (elementBytes_ == 2) {
            WidenBytes(As<int16_t>(low), mantissa, count, scratch);
        } else {
            WidenTriples(As<uint32_t>(low), mantissa, count);
        }
        reader_.Release(mantissa);
        Or(As<uint16_t>(tile), As<uint16_t>(tile), low, words);
        outlet_.Send(output_ + position * elementBytes_, tile, count * elementBytes_);
    }

    GM_ADDR mantissa_;
    GM_ADDR output_;
    int32_t elementBytes_;
    TileReader reader_;
    Outlet outlet_;
    LocalTensor<uint32_t> topOfRank_;    // each rank's symbol, in the top byte
    LocalTensor<uint32_t> wordOffsets_;  // for 4-byte elements only
};

}  // namespace hans

#endif  // HANS_DECODE_HANS_JOINER_H
