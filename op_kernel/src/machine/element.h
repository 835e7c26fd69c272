// Single elements, whose size is known only at run time.
#pragma once

#include <cstdint>
#include <cstring>

namespace opkiln::sim {

// The bits that an element at `offset` has in the aligned 64-bit word that holds all of it.
inline uint64_t ElementMask(uint64_t offset, uint32_t bytes) {
    return ~uint64_t{0} >> (64 - 8 * bytes) << offset % 8 * 8;
}

// A call of the C library costs more than the few bytes that an element has.
inline void CopyElement(uint8_t* to, const uint8_t* from, uint64_t bytes) {
    if (bytes == 4) return void(std::memcpy(to, from, 4));
    if (bytes == 8) return void(std::memcpy(to, from, 8));
    if (bytes == 2) return void(std::memcpy(to, from, 2));
    if (bytes == 1) return void(*to = *from);
    std::memcpy(to, from, bytes);
}

inline bool SameElement(const uint8_t* one, const uint8_t* other, uint64_t bytes) {
    if (bytes == 4) return std::memcmp(one, other, 4) == 0;
    if (bytes == 8) return std::memcmp(one, other, 8) == 0;
    if (bytes == 2) return std::memcmp(one, other, 2) == 0;
    return bytes == 1 ? *one == *other : std::memcmp(one, other, bytes) == 0;
}

}  // namespace opkiln::sim
