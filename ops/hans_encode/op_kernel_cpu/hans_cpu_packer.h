// Writes one core's payload: a record for each tile that fits its slot, then the tail.
#ifndef HANS_ENCODE_HANS_CPU_PACKER_H
#define HANS_ENCODE_HANS_CPU_PACKER_H

#include "../../hans_common/hans_cpu.h"

namespace hans {
namespace {

class Packer {
public:
    // A tile is packed if its record and the tail end within `roomBytes`.
    Packer(uint8_t* slot, int64_t roomBytes, bool streams) : payload_(slot, streams), roomBytes_(roomBytes) {}

    // Takes a whole tile's room for `ranks`. Returns false, having written nothing, if the record does not fit.
    bool Pack(const uint8_t* ranks, int32_t groups) {
        alignas(kLineBytes) uint8_t widths[kTileGroups];
        MeasureWidths(widths, ranks, groups);
        const auto filled = [&](int32_t first) { return Load<Bytes>(fills_ + first) + Load<Bytes>(widths + first); };
        const uint64_t spilling = GroupsWhere([&](int32_t first) { return filled(first) > kWordBits; });
        const int32_t recordBytes = kSpillBytes * __builtin_popcountll(spilling) + kWidthsBytes;
        if (usedBytes_ + recordBytes + kTailBytes > roomBytes_) return false;

        // A state has up to 24 bits before it spills. The low 16 leave at once, so no lane needs more.
        uint8_t* record = payload_.Room();
        ForEachBit(spilling, [&](int32_t group) {
            Shift<true>(group, widths[group], ranks, record);
            record += kSpillBytes;
        });
        ForEachBit(FirstGroups(groups) & ~spilling,
                   [&](int32_t group) { Shift<false>(group, widths[group], ranks, nullptr); });
        for (int32_t first = 0; first < kTileGroups; first += kShortLanes)
            Store(record + 2 * first, LoadAsShorts(widths + first));
        for (int32_t first = 0; first < kTileGroups; first += kLanes) {
            const Bytes fills = filled(first);
            Store(fills_ + first, fills > kWordBits ? fills - kWordBits : fills);
        }
        Append(recordBytes);
        return true;
    }

    // Writes the tail, and returns the payload's size.
    int64_t Finish() {
        uint8_t* const tail = payload_.Room();
        __builtin_memcpy(tail, states_, kTailStatesBytes);
        for (int32_t group = 0; group < kTileGroups; ++group) {
            Store(tail + kTailStatesBytes + group * sizeof(int32_t), int32_t{fills_[group]});
        }
        Append(kTailBytes);
        return usedBytes_;
    }

private:
    // Each lane is the OR of a run of kRun bytes. Merging neighbours halves the data at each step, which costs a
    // fraction of reducing every group across its own vector.
    template <int kRun>
    OPKILN_INLINE static Bytes Merge(const Bytes* vectors) {
        if constexpr (kRun == 1) {
            return *vectors;
        } else {
            const Bytes a = Merge<kRun / 2>(vectors), b = Merge<kRun / 2>(vectors + kRun / 2);
            return Alternate<0>(a, b) | Alternate<1>(a, b);
        }
    }

    static void MeasureWidths(uint8_t* widths, const uint8_t* ranks, int32_t groups) {
        constexpr int32_t kFirstRun = 8;
        Bytes merged[kTileGroups / kFirstRun];
        for (int32_t first = 0; first < kTileGroups; first += kFirstRun) {
            Bytes perGroup[kFirstRun];
#pragma GCC unroll 8
            for (int32_t index = 0; index < kFirstRun; ++index) {
                Bytes bits = {};
                if (first + index < groups) {
                    bits += 1;  // a width is at least 1
#pragma GCC unroll 4
                    for (int32_t lane = 0; lane < kGroupElements; lane += kLanes) {
                        bits |= Load<Bytes>(ranks + (first + index) * kGroupElements + lane);
                    }
                }
                perGroup[index] = bits;
            }
            merged[first / kFirstRun] = Merge<kFirstRun>(perGroup);
        }
        for (int32_t first = 0; first < kTileGroups; first += kLanes) {
            const Bytes bits = Merge<kLanes / kFirstRun>(merged + first / kFirstRun);
            Bytes lengths = {};
#pragma GCC unroll 8
            for (uint8_t least = 1; least != 0; least *= 2) lengths -= As<Bytes>(bits >= least);
            Store(widths + first, lengths);
        }
    }

    template <bool kSpills>
    OPKILN_INLINE void Shift(int32_t group, int32_t width, const uint8_t* ranks, uint8_t* words) {
#pragma GCC unroll 8
        for (int32_t lane = 0; lane < kGroupElements; lane += kShortLanes) {
            uint16_t* const place = states_ + group * kGroupElements + lane;
            const auto states = Load<Shorts>(place);
            const Shorts low = states << width | LoadAsShorts(ranks + group * kGroupElements + lane);
            if (kSpills) Store(words + 2 * lane, low);
            Store(place, kSpills ? states >> (kWordBits - width) : low);
        }
    }

    void Append(int32_t bytes) {
        payload_.Advance(bytes);
        usedBytes_ += bytes;
    }

    Writer<kTailBytes> payload_;  // no record is longer than the tail
    const int64_t roomBytes_;
    int64_t usedBytes_ = 0;
    alignas(kLineBytes) uint16_t states_[kTileElements] = {};
    alignas(kLineBytes) uint8_t fills_[kTileGroups] = {};
};

}  // namespace
}  // namespace hans

#endif  // HANS_ENCODE_HANS_CPU_PACKER_H
