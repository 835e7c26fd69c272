// Counts symbols without a histogram instruction, which the 910B lacks.
#ifndef HANS_ENCODE_HANS_HISTOGRAM_H
#define HANS_ENCODE_HANS_HISTOGRAM_H

#include "hans_splitter.h"

namespace hans {

// Each symbol costs a round trip to the scalar unit per batch, so a batch is as long as memory allows.
constexpr int32_t kBatchElements = 4 * kTileElements;

// Takes the first symbol left, drops every copy of it, and counts how much shorter the batch became. Absent symbols
// cost nothing, and as frequent ones tend to come up first, the later passes are short. Destroys `batch`.
__aicore__ inline void CountBatch(const LocalTensor<int32_t>& counts, LocalTensor<half> batch, int32_t count,
                                  Scratch scratch) {
    auto spare = scratch.Take<half>(kBatchElements);
    const auto others = scratch.Take<uint8_t>(kBatchElements / 8);
    while (count > 0) {
        const half symbol = batch.GetValue(0);
        // Compares takes whole repeats only. GatherMask does not look at the bits of the surplus lanes.
        Compares(others, batch, symbol, CMPMODE::NE, CountPieces(count, kRepeatHalves) * kRepeatHalves);
        uint64_t left = 0;
        GatherMask(spare, batch, As<uint16_t>(others), true, count, GatherMaskParams(1, 1, kRepeatBlocks, 0), left);

        const auto index = static_cast<int32_t>(static_cast<float>(symbol));
        counts.SetValue(index, counts.GetValue(index) + count - static_cast<int32_t>(left));
        count = static_cast<int32_t>(left);
        const auto emptied = batch;
        batch = spare;
        spare = emptied;
    }
}

// Adds to `counts` all the symbols that `splitter` has left.
__aicore__ inline void CountSymbols(const LocalTensor<int32_t>& counts, Splitter& splitter, Scratch scratch) {
    const auto batch = scratch.Take<half>(kBatchElements);
    while (!splitter.Done()) {
        int32_t count = 0;
        while (count < kBatchElements && !splitter.Done()) count += splitter.Next(batch[count], scratch);
        CountBatch(counts, batch, count, scratch);
    }
}

}  // namespace hans

#endif  // HANS_ENCODE_HANS_HISTOGRAM_H
