// Counts symbols faster than one increment each allows.
//
// A row is eight neighbouring symbols, and real tensors keep to a few rows. For such a busy row, each symbol becomes a
// byte with one bit set, or none if it is of another row, and a tree of bitwise adders counts all eight bits of a whole
// vector at once. Symbols outside the busy rows are counted singly. The counts of one stretch of the input choose the
// busy rows of the next; the choice affects only the speed.
#ifndef HANS_ENCODE_HANS_CPU_HISTOGRAM_H
#define HANS_ENCODE_HANS_CPU_HISTOGRAM_H

#include "../../hans_common/hans_cpu.h"

namespace hans {
namespace {

constexpr int32_t kRowSymbols = 8;
constexpr int32_t kRows = kSymbols / kRowSymbols;

struct Counts {
    uint32_t of[kSymbols];
};

class RowCounter {
public:
    static constexpr int32_t kDepth = 4;
    static constexpr int32_t kRoundElements = kLanes << kDepth;
    static constexpr int32_t kMostRounds = 255;  // after which a lane of `carries_` could overflow

    void Start(uint8_t row) {
        *this = {};
        row_ = row;
    }

    // `rows` and `bits` hold each symbol's row, and its bit within that. `count` is a multiple of kRoundElements.
    void Add(const uint8_t* rows, const uint8_t* bits, int32_t count) {
        RowCounter local = *this;  // in registers
        for (int32_t first = 0; first < count; first += kRoundElements) {
            const auto carry = As<Shorts>(local.Carry<kDepth>(rows + first, bits + first, Bytes{} + row_));
#pragma GCC unroll 8
            for (int32_t bit = 0; bit < kRowSymbols; ++bit) local.carries_[bit] += carry >> bit & kLowBits;
        }
        *this = local;
    }

    void AddTo(Counts& counts) const {
        for (int32_t bit = 0; bit < kRowSymbols; ++bit) {
            Shorts rest = {};
            for (int32_t depth = 0; depth < kDepth; ++depth)
                rest += (As<Shorts>(sums_[depth]) >> bit & kLowBits) << depth;
            const Shorts pairs = (SumOfBytes(carries_[bit]) << kDepth) + SumOfBytes(rest);
            const Words fours = (As<Words>(pairs) & 0xFFFF) + (As<Words>(pairs) >> 16);
            uint32_t total = 0;
            for (size_t lane = 0; lane < kFloatLanes; ++lane) total += fours[lane];
            counts.of[row_ * kRowSymbols + bit] += total;
        }
    }

private:
    static constexpr uint16_t kLowBits = 0x0101;

    OPKILN_INLINE static Shorts SumOfBytes(Shorts lanes) { return (lanes & 0xFF) + (lanes >> 8); }

    // Adds 2^kPower vectors to the sums, and returns the carry, each bit of which stands for 2^kPower symbols.
    template <int kPower>
    OPKILN_INLINE Bytes Carry(const uint8_t* rows, const uint8_t* bits, Bytes row) {
        if constexpr (kPower == 0) {
            return Load<Bytes>(rows) == row ? Load<Bytes>(bits) : Bytes{};
        } else {
            constexpr int32_t kHalf = kLanes << (kPower - 1);
            const Bytes first = Carry<kPower - 1>(rows, bits, row);
            const Bytes second = Carry<kPower - 1>(rows + kHalf, bits + kHalf, row);
            return AddBits(sums_[kPower - 1], first, second);
        }
    }

    Bytes sums_[kDepth];           // of ones, twos, fours and eights
    Shorts carries_[kRowSymbols];  // of sixteens, a byte for each lane
    uint8_t row_;
};

// Four tables, because an increment waits for the last one to the same place.
template <int kWidth>
void CountSingly(Counts& counts, const uint8_t* elements, int64_t count) {
    constexpr int32_t kTables = 4;
    Counts tables[kTables] = {};
    for (int64_t first = 0; first < count; first += kTables) {
#pragma GCC unroll 4
        for (int32_t table = 0; table < kTables; ++table)
            ++tables[table].of[elements[kWidth * (first + table + 1) - 1]];
    }
    for (const Counts& table : tables) {
        for (int32_t symbol = 0; symbol < kSymbols; ++symbol) counts.of[symbol] += table.of[symbol];
    }
}

// Returns false, having counted nothing, if too many rows are busy in `earlier` for this to pay.
template <int kWidth>
bool CountByRows(Counts& counts, const uint8_t* elements, int64_t count, const Counts& earlier, int64_t earlierCount) {
    constexpr int32_t kMostBusyRows = kLanes / 2;
    constexpr int32_t kBatchElements = 2048;
    constexpr uint8_t kIdle = 0x80;
    // A symbol that is counted singly costs about as much as eight vectors do for one row.
    const int64_t leastBusy = earlierCount / (8 * kLanes);
    RowCounter counters[kMostBusyRows];
    int32_t busy = 0;
    uint8_t marks[kRows];
    for (uint8_t row = 0; row < kRows; ++row) {
        int64_t seen = 0;
        for (int32_t bit = 0; bit < kRowSymbols; ++bit) seen += earlier.of[row * kRowSymbols + bit];
        marks[row] = seen >= leastBusy ? row : kIdle;
        if (marks[row] == kIdle) continue;
        if (busy == kMostBusyRows) return false;
        counters[busy++].Start(row);
    }

    constexpr uint8_t kBits[16] = {1, 2, 4, 8, 16, 32, 64, 128};
    const ByteTable<16> bitOfSymbol(kBits);
    const ByteTable<kRows> markOfRow(marks);
    const int64_t fetchBytes = kLineBytes * CountPieces(kWidth * kBatchElements / kLineBytes, busy);
    alignas(kLineBytes) uint8_t rows[kBatchElements], bits[kBatchElements];
    for (int64_t done = 0; done < count; done += kBatchElements) {
        const auto batch = static_cast<int32_t>(Smaller(kBatchElements, count - done));
        for (int32_t at = 0; at < batch; at += kLanes) {
            const uint8_t* const vector = elements + kWidth * (done + at);
            const Bytes symbols = LoadTopBytes<kWidth>(vector);
            const Bytes marked = markOfRow.LookUp(As<Bytes>(As<Shorts>(symbols) >> 3) & uint8_t{kRows - 1});
            Store(rows + at, marked);
            Store(bits + at, bitOfSymbol.LookUp(symbols & uint8_t{kRowSymbols - 1}));
            ForEachBit(TopBits(marked), [&](int32_t lane) { ++counts.of[vector[kWidth * (lane + 1) - 1]]; });
        }
        // Counting reads nothing new, so it is when the batch after next is fetched.
        for (int32_t index = 0; index < busy; ++index) {
            Prefetch(elements, kWidth * (done + 2 * kBatchElements) + index * fetchBytes, fetchBytes);
            counters[index].Add(rows, bits, batch);
        }
    }
    for (int32_t index = 0; index < busy; ++index) counters[index].AddTo(counts);
    return true;
}

template <int kWidth>
Counts CountSymbols(const uint8_t* elements, int64_t count) {
    constexpr int64_t kRound = RowCounter::kRoundElements;
    Counts total = {}, earlier = {};
    // The first stretch is a sample, and leaves only whole rounds.
    int64_t earlierCount = kPermutesBytes ? Smaller(count, kRound + count % kRound) : count;
    CountSingly<kWidth>(earlier, elements, earlierCount);
    for (int64_t done = earlierCount;; done += earlierCount) {
        for (int32_t symbol = 0; symbol < kSymbols; ++symbol) total.of[symbol] += earlier.of[symbol];
        if (!kPermutesBytes || done == count) return total;
        const int64_t stretch = Smaller(RowCounter::kMostRounds * kRound, count - done);
        Counts counts = {};
        if (!CountByRows<kWidth>(counts, elements + kWidth * done, stretch, earlier, earlierCount)) {
            CountSingly<kWidth>(counts, elements + kWidth * done, stretch);
        }
        earlier = counts;
        earlierCount = stretch;
    }
}

}  // namespace
}  // namespace hans

#endif  // HANS_ENCODE_HANS_CPU_HISTOGRAM_H
