// The scalar unit's data cache. Values go straight to memory; only the hazards are modelled.
#pragma once

#include "instructions/instruction.h"

namespace opkiln::sim {

// For an access to the bytes of `region` from `begin` to `end`, with its mutex held.
void CheckCacheLines(const Instruction& instruction, const Operand& operand, Region& region, uint64_t begin,
                     uint64_t end);

}  // namespace opkiln::sim
