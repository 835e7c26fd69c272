// Philox 4x32, of Salmon and others, "Parallel random numbers: as easy as 1, 2, 3".
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace opkiln::sim {

// The four words that go with the 128-bit `counter` plus `steps`.
inline std::array<uint32_t, 4> Philox(const uint32_t* counter, uint64_t steps, const uint32_t* key, int rounds) {
    std::array<uint32_t, 4> words;
    for (size_t at = 0; at < words.size(); ++at, steps >>= 32) words[at] = static_cast<uint32_t>(steps += counter[at]);
    for (uint32_t lowKey = key[0], highKey = key[1]; rounds > 0;
         --rounds, lowKey += 0x9E3779B9, highKey += 0xBB67AE85) {
        const uint64_t first = uint64_t{0xD2511F53} * words[0], second = uint64_t{0xCD9E8D57} * words[2];
        words = {static_cast<uint32_t>(second >> 32) ^ words[1] ^ lowKey, static_cast<uint32_t>(second),
                 static_cast<uint32_t>(first >> 32) ^ words[3] ^ highKey, static_cast<uint32_t>(first)};
    }
    return words;
}

}  // namespace opkiln::sim
