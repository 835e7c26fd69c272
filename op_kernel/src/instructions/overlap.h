// Operands of one instruction that share memory.
#pragma once

#include "instructions/instruction.h"

namespace opkiln::sim {

enum class Hazard : uint8_t { None, SameRepeat, LaterRepeat };

// What goes wrong, if anything, when row i of `dst` is written just after row i of `src` is read.
Hazard FindHazard(const uint8_t* dstAddress, const Footprint& dst, const uint8_t* srcAddress, const Footprint& src);

// For two contiguous results. Nothing says which of them a device leaves in bytes that they share.
void RequireApart(const Instruction& instruction, const Operand& first, const Operand& second);

}  // namespace opkiln::sim
