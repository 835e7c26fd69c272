// The memory that a kernel gives to the barriers and flags that the library builds in software.
#pragma once

#include "instructions/instruction.h"

namespace opkiln::sim {

// It must be there, and be cleared. The values of the flags are kept apart from it,
// since the library's own polling of them is no race.
inline void RequireFlagMemory(const Instruction& instruction, const GlobalRef& flags, uint64_t offset, uint64_t bytes,
                              bool cleared) {
    Core& core = instruction.core;
    const GlobalBuffer* buffer = core.machine->global.Find(flags.anchor, flags.data + offset, bytes, true);
    const int64_t room =
        buffer != nullptr && flags.data >= buffer->data ? buffer->data + buffer->bytes - flags.data : 0;
    if (room < static_cast<int64_t>(offset + bytes)) {
        core.Fail(rules::kGlobalBounds, instruction.site, "%s needs %lu bytes of gmWorkspace, which has %ld",
                  instruction.name, offset + bytes, room);
    }
    if (cleared && !AllZero(flags.data + offset, bytes))
        core.Report(rules::kUndefinedUse, instruction.site, "%s needs its gmWorkspace cleared to 0 first",
                    instruction.name);
}

inline void UseScratch(Instruction& instruction, const LocalRef& scratch, uint64_t bytes) {
    PipeBarrier(Pipe::All, instruction.site);
    instruction.Write("ubWorkspace", scratch, Footprint::Contiguous(bytes), Overlap::Checked).undefined = nullptr;
    instruction.Retire();
    // The call reads back what it put there, so the next one makes no dead store of it.
    if (instruction.core.strict) instruction.Read("ubWorkspace", scratch, Footprint::Contiguous(bytes));
}

}  // namespace opkiln::sim
