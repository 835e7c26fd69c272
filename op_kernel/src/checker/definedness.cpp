#include "checker/definedness.h"

#include <cstring>

namespace opkiln::sim {
namespace {

// Calls `visit(at, bytes)` for each block's share of a range.
template <typename Visitor>
void ForEachBlock(size_t begin, size_t bytes, Visitor visit) {
    for (size_t at = begin, end = begin + bytes; at < end;) {
        const size_t next = std::min(end, (at / kBlockBytes + 1) * kBlockBytes);
        visit(at, next - at);
        at = next;
    }
}

}  // namespace

bool AllZero(const uint8_t* data, size_t bytes) {
    return bytes == 0 || (data[0] == 0 && std::memcmp(data, data + 1, bytes - 1) == 0);
}

Definedness::Definedness(size_t bytes) : blocks_(bytes / kBlockBytes), bits_(bytes) {}

bool Definedness::IsWhollyUndefined(size_t begin, size_t bytes) const {
    const uint8_t* const first = blocks_.Data() + begin / kBlockBytes;
    return *first == kUndefined && std::memcmp(first, first + 1, (begin % kBlockBytes + bytes - 1) / kBlockBytes) == 0;
}

void Definedness::Load(size_t begin, size_t bytes, uint8_t* shadow) const {
    std::memset(shadow, 0, bytes);
    ForEachBlock(begin, bytes, [&](size_t at, size_t part) {
        const uint8_t block = blocks_.Data()[at / kBlockBytes];
        if (block == kMixed) std::memcpy(shadow + (at - begin), bits_.Data() + at, part);
        if (block == kUndefined) std::memset(shadow + (at - begin), 0xFF, part);
    });
}

void Definedness::Store(size_t begin, size_t bytes, const uint8_t* shadow) {
    ForEachBlock(begin, bytes, [&](size_t at, size_t part) { StorePart(at, part, shadow + (at - begin)); });
}

void Definedness::StorePart(size_t begin, size_t bytes, const uint8_t* shadow) {
    uint8_t& block = blocks_.Data()[begin / kBlockBytes];
    uint8_t* bits = bits_.Data() + begin / kBlockBytes * kBlockBytes;
    if (bytes == kBlockBytes) {
        std::memcpy(bits, shadow, kBlockBytes);
    } else {
        if (block != kMixed) std::memset(bits, block, kBlockBytes);
        std::memcpy(bits + begin % kBlockBytes, shadow, bytes);
    }
    uint64_t words[4];
    std::memcpy(words, bits, kBlockBytes);
    const bool none = (words[0] | words[1] | words[2] | words[3]) == 0;
    const bool all = ~(words[0] & words[1] & words[2] & words[3]) == 0;
    block = none ? kDefined : all ? kUndefined : kMixed;
}

void Definedness::Fill(size_t begin, size_t bytes, bool undefined) {
    const uint8_t state = undefined ? kUndefined : kDefined;
    const auto fillPart = [&](size_t at, size_t part) {
        if (part == 0 || blocks_.Data()[at / kBlockBytes] == state) return;
        uint8_t shadow[kBlockBytes];
        std::memset(shadow, state, kBlockBytes);
        StorePart(at, part, shadow);
    };
    const size_t head = std::min(bytes, -begin % kBlockBytes);
    const size_t tail = (bytes - head) % kBlockBytes;
    fillPart(begin, head);
    std::memset(blocks_.Data() + (begin + head) / kBlockBytes, state, (bytes - head) / kBlockBytes);
    fillPart(begin + bytes - tail, tail);
}

}  // namespace opkiln::sim
