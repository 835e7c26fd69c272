#pragma once

#include "instructions/instruction.h"

namespace opkiln::sim {

// Fails a copy that the SoC cannot make. False if it is for the other kind of core of a mixed kernel.
inline bool TakesPath(const Instruction& instruction, OpkilnMemory from, OpkilnMemory to) {
    const auto vectorSide = [](OpkilnMemory memory) {
        return memory == OPKILN_MEMORY_GM || memory == OPKILN_MEMORY_UB;
    };
    if (vectorSide(from) && vectorSide(to)) return instruction.IsFor(CoreKind::Vector);
    const OpkilnSoc& soc = instruction.core.machine->soc;
    if ((soc.direct_paths >> (kMemoryCount * from + to) & 1) == 0) {
        instruction.core.Fail(rules::kUnsupported, instruction.site, "%s has no path from %s to %s", soc.family,
                              NameOf(from), NameOf(to));
    }
    return instruction.IsFor(from == OPKILN_MEMORY_UB ? CoreKind::Vector : CoreKind::Cube);
}

// TSCM is the part of L1 that a vector core fills for a Matmul. Each vector core keeps its own.
inline bool TakesPath(Instruction& instruction, OpkilnMemory from, const LocalRef& dst) {
    if (dst.position != Position::TSCM || instruction.core.cube)
        return TakesPath(instruction, from, MemoryOf(dst.position));
    return instruction.reachesAll = true;
}

}  // namespace opkiln::sim
