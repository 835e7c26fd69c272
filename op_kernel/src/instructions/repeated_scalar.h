// One value in every lane, as loops take it.
#pragma once

#include "loops/arithmetic.h"

namespace opkiln::sim {

// A word full of the lane that is in the low bits of `scalar`.
inline uint64_t RepeatedWord(Scalar scalar, uint32_t laneBits) {
    uint64_t word = scalar.bits & ~uint64_t{0} >> (64 - laneBits);
    for (uint32_t bits = laneBits; bits < 64; bits *= 2) word |= word << bits;
    return word;
}

class RepeatedScalar {
public:
    RepeatedScalar() : RepeatedScalar({}, 64) {}
    RepeatedScalar(Scalar scalar, uint32_t laneBits) {
        const uint64_t word = RepeatedWord(scalar, laneBits);
        for (uint64_t& each : words_) each = word;
    }

    LoopSource Source() const { return {reinterpret_cast<const uint8_t*>(words_), LoopSource::kRepeated}; }

private:
    uint64_t words_[8];
};

}  // namespace opkiln::sim
