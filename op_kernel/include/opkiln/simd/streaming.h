// For loops that run at the speed of memory: prefetching, and writing past the caches.
#pragma once

#include "opkiln/simd/vector.h"

namespace opkiln::simd {
namespace {

constexpr size_t kLineBytes = 64;

// Asks for the lines of these bytes. Any address will do, mapped or not.
OPKILN_INLINE void Prefetch(const void* base, int64_t offset, size_t bytes) {
    const uintptr_t first = reinterpret_cast<uintptr_t>(base) + static_cast<uintptr_t>(offset);
#pragma GCC unroll 4
    for (size_t at = 0; at < bytes; at += kLineBytes) __builtin_prefetch(reinterpret_cast<const void*>(first + at));
}

// Writes the line at `to` without first reading it into the caches. Arm's cores do so for any run of whole lines.
OPKILN_INLINE void StreamLine(uint8_t* to, const uint8_t* from) {
#pragma GCC unroll 4
    for (size_t at = 0; at < kLineBytes; at += kVectorBytes) {
#if defined(__AVX512VBMI2__)
        _mm512_stream_si512(reinterpret_cast<__m512i*>(to + at), Load<__m512i>(from + at));
#elif defined(__AVX2__)
        _mm256_stream_si256(reinterpret_cast<__m256i*>(to + at), Load<__m256i>(from + at));
#elif defined(__x86_64__)
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + at), Load<__m128i>(from + at));
#else
        Store(to + at, Load<Vector<uint8_t> >(from + at));
#endif
    }
}

// Writes consecutive bytes to any address, up to kMostBytes at a time. If it streams, they pass through a buffer and
// leave in whole lines, which spares reading the destination; that pays for an output that the caches cannot hold.
template <size_t kMostBytes>
class Writer {
public:
    Writer(uint8_t* to, bool streams) : to_(to), streams_(streams) {}
    Writer(const Writer&) = delete;

    ~Writer() {
        if (!streams_) return;
        MoveTo(to_);
#if defined(__x86_64__)
        _mm_sfence();
#endif
    }

    // Where to put the next bytes.
    OPKILN_INLINE uint8_t* Room() { return streams_ ? buffer_ + kLineBytes : to_; }

    OPKILN_INLINE void Advance(size_t bytes) {
        uint8_t* const end = to_ + bytes;
        if (streams_ && bytes > 0) {
            const uint8_t* from = Room() - held_;
            uint8_t* line = to_ - held_;
            if (const size_t head = -reinterpret_cast<uintptr_t>(line) % kLineBytes) {
                const size_t taken = head < bytes ? head : bytes;
                __builtin_memcpy(line, from, taken);
                line += taken, from += taken;
            }
            for (; static_cast<size_t>(end - line) >= kLineBytes; line += kLineBytes, from += kLineBytes)
                StreamLine(line, from);
            held_ = end - line;
            __builtin_memmove(buffer_, buffer_ + bytes, kLineBytes);
        }
        to_ = end;
    }

    // Goes on at another address.
    OPKILN_INLINE void MoveTo(uint8_t* to) {
        if (held_ > 0) __builtin_memcpy(to_ - held_, Room() - held_, held_);
        held_ = 0;
        to_ = to;
    }

private:
    uint8_t* to_;
    const bool streams_;
    size_t held_ = 0;  // the start of an unfinished line, which waits in front of the room
    alignas(kLineBytes) uint8_t buffer_[kLineBytes + kMostBytes];
};

}  // namespace
}  // namespace opkiln::simd
