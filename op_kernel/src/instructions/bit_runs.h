// Runs of bits in an array of words, as masks have them.
#pragma once

#include <algorithm>
#include <cstdint>

namespace opkiln::sim {

// The first bit from `first` on that is `set`, or else `end`.
inline uint32_t FindBit(const uint64_t* words, bool set, uint32_t first, uint32_t end) {
    for (; first < end; first = (first | 63) + 1) {
        const uint64_t rest = (set ? words[first / 64] : ~words[first / 64]) >> first % 64;
        if (rest != 0) return std::min(first + static_cast<uint32_t>(__builtin_ctzll(rest)), end);
    }
    return end;
}

// Calls `visit(begin, end)` for each run of set bits.
template <typename Visitor>
__attribute__((always_inline)) inline void ForEachRunOfBits(const uint64_t* words, uint32_t first, uint32_t end,
                                                            Visitor visit) {
    for (uint32_t past; (first = FindBit(words, true, first, end)) < end; first = past)
        visit(first, past = FindBit(words, false, first, end));
}

}  // namespace opkiln::sim
