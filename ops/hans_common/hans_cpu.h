// What both host kernels build on.
#ifndef HANS_COMMON_HANS_CPU_H
#define HANS_COMMON_HANS_CPU_H

#include "opkiln/cpu_kernel.h"
#include "opkiln/simd/streaming.h"
#include "opkiln/simd/top_bytes.h"

#define HANS_REQUIRE OPKILN_REQUIRE
#define HANS_FUNCTION inline

#include "hans_shares.h"

namespace hans {
namespace {

using namespace opkiln::simd;
using opkiln::cpu::Launch;

constexpr int32_t kLanes = kVectorBytes;
constexpr int32_t kShortLanes = kLanes / 2;

// A tensor of this many bytes and its stream would push each other out of the caches, so results go past them.
constexpr int64_t kStreamingBytes = 8 << 20;
// Streamed bytes leave in pieces of this size, so that the writes overlap the reads.
constexpr int32_t kPieceBytes = 1024;

inline Dialect DialectOf(const Launch& launch) { return launch.Soc().arch == 2201 ? kDialect910B : kDialect950; }

struct Header {
    int32_t GetValue(int64_t word) const { return words[word]; }
    void SetValue(int64_t word, int64_t value) { words[word] = static_cast<int32_t>(value); }

    int32_t words[kHeaderWords];
};

// A symbol's rank is the number of symbols with a higher count, or an equal count and a smaller value. Comparing every
// pair in vectors is quicker than a sort, whose branches cannot be predicted.
inline void RankSymbols(uint8_t* ranks, const uint8_t* pdf) {
    constexpr int32_t kInts = kFloatLanes;
    const auto countOf = [&](int32_t symbol) { return Load<int32_t>(pdf + symbol * sizeof(int32_t)); };
    Ints lanes = {};
    for (int32_t lane = 0; lane < kInts; ++lane) lanes[lane] = lane;
    for (int32_t first = 0; first < kSymbols; first += kInts) {
        const auto own = Load<Ints>(pdf + first * sizeof(int32_t));
        Ints ahead = {};  // a comparison that holds gives -1
        int32_t other = 0;
        for (; other < first; ++other) ahead -= own <= countOf(other);
        for (; other < first + kInts; ++other)
            ahead -= lanes > other - first ? own <= countOf(other) : own < countOf(other);
        for (; other < kSymbols; ++other) ahead -= own < countOf(other);
        for (int32_t lane = 0; lane < kInts; ++lane) ranks[first + lane] = static_cast<uint8_t>(ahead[lane]);
    }
}

// One bit for each group of a tile. `test(first)` gives the top bits for a vector of groups from `first` on.
template <typename Test>
OPKILN_INLINE uint64_t GroupsWhere(const Test& test) {
    uint64_t groups = 0;
    for (int32_t first = 0; first < kTileGroups; first += kLanes) groups |= TopBits(As<Bytes>(test(first))) << first;
    return groups;
}

inline uint64_t FirstGroups(int32_t count) { return ~uint64_t{0} >> (kTileGroups - count); }

// Spilling and other groups get a loop each, since a branch between the two could not be predicted.
template <typename Visit>
OPKILN_INLINE void ForEachBit(uint64_t bits, const Visit& visit) {
    for (; bits != 0; bits &= bits - 1) visit(__builtin_ctzll(bits));
}

}  // namespace
}  // namespace hans

#endif  // HANS_COMMON_HANS_CPU_H
