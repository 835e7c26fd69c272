// Reads one core's payload backwards, from its tail to its first record, and yields each tile's ranks.
#ifndef HANS_DECODE_HANS_CPU_UNPACKER_H
#define HANS_DECODE_HANS_CPU_UNPACKER_H

#include "../../hans_common/hans_cpu.h"
#include "../../hans_common/hans_messages.h"

namespace hans {
namespace {

// Nothing outside the payload is read. The checks come in the device kernel's order, so the first to fail is the same.
class Unpacker {
public:
    // `bytes` is at least kTailBytes.
    Unpacker(int64_t core, const uint8_t* payload, int64_t bytes, int64_t tiles)
        : core_(core), payload_(payload), cursor_(bytes - kTailBytes), tilesLeft_(tiles) {
        RequireNextWidths();
        const uint8_t* const tail = payload + cursor_;
        for (int32_t group = 0; group < kTileGroups; ++group) {
            const auto fill = Load<int32_t>(tail + kTailStatesBytes + group * sizeof(int32_t));
            HANS_REQUIRE(fill >= 0 && fill <= kWordBits, HANS_BAD_FILL, core_, group, fill);
            fills_[group] = static_cast<int8_t>(fill);
        }
        __builtin_memcpy(states_, tail, kTailStatesBytes);
    }

    // Yields the last tile that is left, and returns whether its widths are all at most `narrowWidth`.
    bool Unpack(uint8_t* ranks, int32_t groups, int8_t narrowWidth) {
        const uint64_t present = FirstGroups(groups);
        --tilesLeft_;
        ReadWidths(present);
        const auto left = [&](int32_t first) { return Load<Small>(fills_ + first) - Load<Small>(widths_ + first); };
        const uint64_t spilled =
            tilesLeft_ == 0 ? 0 : present & GroupsWhere([&](int32_t first) { return left(first) <= 0; });
        const int32_t recordBytes = kSpillBytes * __builtin_popcountll(spilled) + kWidthsBytes;
        RequireBytes(recordBytes);
        cursor_ -= recordBytes;
        RequireNextWidths();

        const uint8_t* words = payload_ + cursor_;
        Prefetch(words, -kAheadBytes - kWidthsBytes, kWidthsBytes);
        ForEachBit(spilled, [&](int32_t group) {
            Prefetch(words, -kAheadBytes, kSpillBytes);
            Shift<true>(group, ranks, words);
            words += kSpillBytes;
        });
        ForEachBit(present & ~spilled, [&](int32_t group) { Shift<false>(group, ranks, nullptr); });
        for (int32_t first = 0; first < kTileGroups; first += kLanes) {
            const Small fills = left(first);
            const Small refills = (fills <= 0) & (Load<Small>(widths_ + first) != 0) & kWordBits;
            Store(fills_ + first, tilesLeft_ == 0 ? fills : fills + refills);
        }
        return GroupsWhere([&](int32_t first) { return Load<Small>(widths_ + first) > narrowWidth; }) == 0;
    }

    // After the last call to Unpack: the payload must be used up.
    void Finish() const {
        HANS_REQUIRE(cursor_ == 0, HANS_PAYLOAD_LEFT_OVER, core_, cursor_);
        for (int32_t group = 0; group < kTileGroups; ++group) {
            HANS_REQUIRE(fills_[group] == 0, HANS_FILL_LEFT_OVER, core_, group, fills_[group]);
        }
    }

private:
    using Small = Vector<int8_t>;

    static constexpr int64_t kAheadBytes = 8192;

    void RequireBytes(int64_t bytes) const {
        HANS_REQUIRE(bytes <= cursor_, HANS_PAYLOAD_TOO_SHORT, core_, cursor_, bytes);
    }

    void RequireNextWidths() const {
        if (tilesLeft_ > 0) RequireBytes(kWidthsBytes);
    }

    void ReadWidths(uint64_t present) {
        const uint8_t* const stored = payload_ + cursor_ - kWidthsBytes;
        const uint64_t tooLarge = GroupsWhere([&](int32_t first) {
            const auto a = Load<Bytes>(stored + 2 * first), b = Load<Bytes>(stored + 2 * first + kLanes);
            const Bytes low = Alternate<0>(a, b);
            Store(widths_ + first, low);
            return (low > kMaxWidth) | (Alternate<1>(a, b) != 0);
        });
        const uint64_t used = GroupsWhere([&](int32_t first) { return Load<Small>(widths_ + first) != 0; });
        const uint64_t bad = tooLarge | (used ^ present);
        HANS_REQUIRE(bad == 0, HANS_BAD_WIDTH, core_, tilesLeft_, __builtin_ctzll(bad),
                     Load<uint16_t>(stored + 2 * __builtin_ctzll(bad)));
    }

    // A group that spilled has its rank in the word. What is left of word and state together fits 16 bits again.
    template <bool kSpilled>
    OPKILN_INLINE void Shift(int32_t group, uint8_t* ranks, const uint8_t* words) {
        const int32_t width = widths_[group];
        const auto mask = static_cast<uint8_t>((1 << width) - 1);
        const auto takeLow = [&](int32_t lane) {
            uint16_t* const place = states_ + group * kGroupElements + lane;
            const auto states = Load<Shorts>(place);
            const Shorts low = kSpilled ? Load<Shorts>(words + 2 * lane) : states;
            Store(place, kSpilled ? states << (kWordBits - width) | low >> width : low >> width);
            return As<Bytes>(low);
        };
#pragma GCC unroll 4
        for (int32_t lane = 0; lane < kGroupElements; lane += kLanes) {
            Store(ranks + group * kGroupElements + lane,
                  Alternate<0>(takeLow(lane), takeLow(lane + kShortLanes)) & mask);
        }
    }

    const int64_t core_;
    const uint8_t* const payload_;
    int64_t cursor_;  // the records before it are still to be read
    int64_t tilesLeft_;
    alignas(kLineBytes) uint16_t states_[kTileElements];
    alignas(kLineBytes) int8_t fills_[kTileGroups];
    alignas(kLineBytes) int8_t widths_[kTileGroups];
};

}  // namespace
}  // namespace hans

#endif  // HANS_DECODE_HANS_CPU_UNPACKER_H
