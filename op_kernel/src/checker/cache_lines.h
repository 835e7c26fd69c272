// The scalar unit's data cache. Values go straight to memory; only the hazards are modelled.
#pragma once

#include "instructions/instruction.h"

namespace opkiln::sim {

// For an access to the bytes of `region` from `begin` to `end`, with its mutex held.
void CheckCacheLines(const Instruction& instruction, const Operand& operand, Region& region, uint64_t begin,
                     uint64_t end);

// About the line at `offset` of the region: whether the core has it cached, and whether any core has changed its copy.
bool HoldsLine(const Core& core, const Region& region, uint64_t offset);
bool AwaitsFlush(const Region& region, uint64_t offset);

}  // namespace opkiln::sim
