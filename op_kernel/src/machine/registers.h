#pragma once

#include <array>
#include <memory>

#include "opkiln/abi/kernel.h"
#include "opkiln/engine/copy.h"
#include "opkiln/engine/debug.h"
#include "opkiln/engine/reduce.h"
#include "opkiln/engine/sort.h"

namespace opkiln::sim {

namespace tiles {
class AutomaticTiles;
}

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

struct CopyLoops {
    LoopModeParams params;
    Site site;  // only while they are on
};

// One register serves three kinds of conversion, so each SetDeqScale ends the one before.
struct ScaleRegister {
    enum class Holds : uint8_t { Nothing, Scale, Quantiser, Table };

    Holds holds = Holds::Nothing;
    float scale = 0;
    uint64_t quantiser = 0;
    LocalRef table;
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
    uint8_t storeAtomicType = 0;

    CopyLoops loadLoops;
    CopyLoops storeLoops;

    bool hasPadValue = false;
    Scalar padValue;

    ScaleRegister scale;

    bool saturatesFloats = false;
    bool saturatesIntegers = false;
    bool keepsNarrowNans = false;
    bool wrapsCasts = false;
    bool saturatesPerCast = false;  // a cast of registers follows its trait, not the modes above
    uint64_t squeezedBytes = 0;     // AR

    std::array<AccessTrap, AccessTrap::kRegisters> traps;
    bool hasTraps = false;

    std::shared_ptr<tiles::AutomaticTiles> automaticTiles;  // once PTO has placed one
    bool hasImageShape = false;

    Reduced sum;
    Reduced extreme;
    bool hasMergedCounts = false;
    uint16_t mergedCounts[kMergeLists] = {};
};

}  // namespace opkiln::sim
