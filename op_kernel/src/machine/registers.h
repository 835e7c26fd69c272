#pragma once

#include <array>

#include "opkiln/abi/kernel.h"
#include "opkiln/engine/copy.h"
#include "opkiln/engine/reduce.h"
#include "opkiln/engine/sort.h"

namespace opkiln::sim {

// What Compare and SetCmpMask leave for Select and GetCmpMask.
struct CompareRegister {
    static constexpr uint32_t kBytes = 16;

    CompareRegister() {
        data.fill(OPKILN_POISON_BYTE);
        undefined.fill(0xFF);
    }

    std::array<uint8_t, kBytes> data;
    std::array<uint8_t, kBytes> undefined;
};

// The state that instructions leave for later ones. A site is that of the call which left it so.
struct Registers {
    std::array<uint64_t, 2> mask = {~uint64_t{0}, ~uint64_t{0}};
    Site maskSite;  // only while SetVectorMask's value stands
    bool maskCounts = false;
    Site maskModeSite;

    CompareRegister compare;
    uint64_t gatherMaskCount = 0;

    Atomic atomic = Atomic::None;
    DType atomicType = DType::Other;
    Site atomicSite;

    bool hasPadValue = false;
    Scalar padValue;

    bool hasDequantScale = false;
    float dequantScale = 0;

    bool saturatesFloats = false;

    Reduced sum;
    Reduced extreme;
    bool hasMergedCounts = false;
    uint16_t mergedCounts[kMergeLists] = {};
};

}  // namespace opkiln::sim
