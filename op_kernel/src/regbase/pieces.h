// The bytes that one line has touched here and there, as a gather does. Together they often make up a few long runs.
#pragma once

#include <vector>

#include "regbase/value.h"

namespace opkiln::sim::reg {

class Pieces {
public:
    explicit Pieces(uint64_t capacity) : words_(capacity / 64 + 1) {}

    void Add(uint64_t first, uint64_t past) {
        auto begin = static_cast<uint32_t>(first), end = static_cast<uint32_t>(past);
        begin_ = std::min(begin_, begin);
        end_ = std::max(end_, end);
        for (uint32_t part; begin < end; begin += part) {
            part = std::min(end - begin, 64 - begin % 64);
            words_[begin / 64] |= Predicate::kAll >> (64 - part) << begin % 64;
        }
    }

    // Adds those at `origin` and these offsets, which lie in a span and each on a multiple of `bytes`, at most 64.
    // Returns whether any was there before.
    bool AddElements(uint64_t origin, const uint64_t* offsets, uint32_t count, uint32_t bytes, uint64_t first,
                     uint64_t past) {
        begin_ = std::min(begin_, static_cast<uint32_t>(first));
        end_ = std::max(end_, static_cast<uint32_t>(past));
        uint64_t again = 0;
        for (const uint64_t* each = offsets; each != offsets + count; ++each) {
            const uint64_t at = origin + *each, bits = Predicate::kAll >> (64 - bytes) << at % 64;
            again |= words_[at / 64] & bits;
            words_[at / 64] |= bits;
        }
        return again != 0;
    }

    // Calls `visit(begin, end)` for each run, and forgets them.
    template <typename Visitor>
    void Drain(Visitor visit) {
        if (end_ == 0) return;
        ForEachRunOfBits(words_.data(), begin_, end_, visit);
        std::fill(&words_[begin_ / 64], &words_[end_ / 64] + 1, 0);
        begin_ = UINT32_MAX;
        end_ = 0;
    }

private:
    std::vector<uint64_t> words_;
    uint32_t begin_ = UINT32_MAX;
    uint32_t end_ = 0;
};

}  // namespace opkiln::sim::reg
