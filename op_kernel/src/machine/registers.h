#pragma once

#include <array>

#include "opkiln/engine/copy.h"
#include "opkiln/engine/reduce.h"
#include "opkiln/engine/sort.h"

namespace opkiln::sim {

// The state that instructions leave for later ones. A site is that of the call which left it so.
struct Registers {
    std::array<uint64_t, 2> mask = {~uint64_t{0}, ~uint64_t{0}};
    Site maskSite;  // only while SetVectorMask's value stands
    bool maskCounts = false;
    Site maskModeSite;

    Atomic atomic = Atomic::None;
    DType atomicType = DType::Other;
    Site atomicSite;

    bool hasPadValue = false;
    Scalar padValue;

    bool hasDequantScale = false;
    float dequantScale = 0;

    Reduced sum;
    Reduced extreme;
    bool hasMergedCounts = false;
    uint16_t mergedCounts[kMergeLists] = {};
};

}  // namespace opkiln::sim
