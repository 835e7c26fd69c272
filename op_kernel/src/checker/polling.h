// Flags that kernels build for themselves: one core writes a few bytes, and another reads them until they change.
//
// A single look at such bytes is a race like any other, so the checker has to learn whether the reader would have
// looked again. It shows the first look the bytes as they were before, which a device may do too. A second look gets
// the new bytes and the writer's order, and withdraws the finding.
#pragma once

#include "instructions/instruction.h"

namespace opkiln::sim {

// Whether the operand is small enough to be written as a flag.
bool IsFlagSized(const Operand& operand);

// Both need the region's lock, and come before the access is checked. The second may redirect the operand's data.
void NoteGlobalWrite(const Instruction& instruction, const Operand& operand);
void NoteGlobalRead(const Instruction& instruction, Operand& operand);

void WithdrawPolledRaces(const GlobalMemory& memory, Findings& findings);

}  // namespace opkiln::sim
