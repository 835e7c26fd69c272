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

// Their parts. The first is for a read from memory, and returns whether the core has made it before and written
// nothing since; it needs no lock.
bool NoteLook(Core& core, Region& region, const uint8_t* address, Site site);
WrittenFlag& NoteFlagWriter(Region& region, uint64_t offset, const Progress& writer);

// A bit for each line of a range with a flag whose writer the scalar unit is not ordered after.
uint64_t LinesWithNewFlags(const Core& core, const Region& region, uint64_t begin, uint64_t end);

void WithdrawPolledRaces(const GlobalMemory& memory, Findings& findings);

}  // namespace opkiln::sim
