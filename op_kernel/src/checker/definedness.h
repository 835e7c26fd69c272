// Which bits of on-chip memory are undefined. In every shadow that passes through here, a set bit is undefined.
#pragma once

#include <algorithm>

#include "machine/element.h"
#include "machine/mapping.h"
#include "opkiln/engine/memory.h"

namespace opkiln::sim {

bool AllZero(const uint8_t* data, size_t bytes);

class Definedness {
public:
    explicit Definedness(size_t bytes);

    // False if the range is wholly defined; true may be on account of a neighbouring byte.
    bool MayBeUndefined(size_t begin, size_t bytes) const {
        const size_t first = begin / kBlockBytes, count = (begin + bytes + kBlockBytes - 1) / kBlockBytes - first;
        uint64_t few;
        if (count == 0 || count > sizeof few) return !AllZero(blocks_.Data() + first, count);
        std::memcpy(&few, blocks_.Data() + first, sizeof few);
        return (few & ElementMask(0, static_cast<uint32_t>(count))) != 0;
    }
    // False may be on account of a neighbouring byte.
    bool IsWhollyUndefined(size_t begin, size_t bytes) const;
    void Load(size_t begin, size_t bytes, uint8_t* shadow) const;
    void Store(size_t begin, size_t bytes, const uint8_t* shadow);
    void Fill(size_t begin, size_t bytes, bool undefined);

    // For an element of 1, 2, 4 or 8 bytes on its own boundary.
    uint64_t BitsOf(size_t begin, uint32_t bytes) const {
        const uint8_t block = blocks_.Data()[begin / kBlockBytes];
        if (block == kDefined) return 0;
        return ((block == kMixed ? Words()[begin / 8] : ~uint64_t{0}) & ElementMask(begin, bytes)) >> begin % 8 * 8;
    }
    void Define(size_t begin, uint32_t bytes) {
        uint8_t& block = blocks_.Data()[begin / kBlockBytes];
        if (block == kDefined) return;
        uint64_t* const words = Words() + begin / kBlockBytes * 4;
        if (block == kUndefined) std::fill_n(words, 4, ~uint64_t{0});
        Words()[begin / 8] &= ~ElementMask(begin, bytes);
        block = (words[0] | words[1] | words[2] | words[3]) == 0 ? kDefined : kMixed;
    }

private:
    // Most blocks are all of a kind, and then `bits_` is neither read nor written.
    enum Block : uint8_t { kDefined = 0, kUndefined = 0xFF, kMixed = 1 };

    uint64_t* Words() const { return reinterpret_cast<uint64_t*>(bits_.Data()); }
    void StorePart(size_t begin, size_t bytes, const uint8_t* shadow);

    Mapping blocks_;
    Mapping bits_;
};

}  // namespace opkiln::sim
