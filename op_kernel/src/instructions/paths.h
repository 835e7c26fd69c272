#pragma once

#include "instructions/instruction.h"

namespace opkiln::sim {

// Fails a copy that a vector core cannot make.
inline void RequirePath(const Instruction& instruction, OpkilnMemory from, OpkilnMemory to) {
    const auto vectorSide = [](OpkilnMemory memory) {
        return memory == OPKILN_MEMORY_GM || memory == OPKILN_MEMORY_UB;
    };
    if (vectorSide(from) && vectorSide(to)) return;
    const OpkilnSoc& soc = instruction.core.machine->soc;
    const bool exists = (soc.direct_paths >> (kMemoryCount * from + to) & 1) != 0;
    instruction.core.Fail(
        rules::kUnsupported, instruction.site,
        exists ? "%s copies from %s to %s on its cube cores, which are not simulated" : "%s has no path from %s to %s",
        soc.family, NameOf(from), NameOf(to));
}

}  // namespace opkiln::sim
