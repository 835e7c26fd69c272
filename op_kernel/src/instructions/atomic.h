#pragma once

#include "instructions/instruction.h"

namespace opkiln::sim {

// Finishes a copy to global memory under the core's atomic mode.
void StoreAtomically(Instruction& instruction, const Operand& source, const GlobalRef& dst, const Footprint& footprint);

}  // namespace opkiln::sim
