// The scalar unit's data cache. Values go straight to memory; only the hazards are modelled.
#pragma once

#include "instructions/instruction.h"

namespace opkiln::sim {

// One bit for each byte of `line` within the range.
inline uint64_t BytesOfLine(uint64_t line, uint64_t begin, uint64_t end) {
    const uint64_t first = std::max(begin, line * kLineBytes), last = std::min(end, (line + 1) * kLineBytes) - 1;
    return (~uint64_t{0} << first % kLineBytes) & (~uint64_t{0} >> (kLineBytes - 1 - last % kLineBytes));
}

// For an access to the bytes of `region` from `begin` to `end`, with its mutex held.
void CheckCacheLines(const Instruction& instruction, const Operand& operand, Region& region, uint64_t begin,
                     uint64_t end);

// Whether it is a write that has not gone through the core's own cache.
inline bool IsOutsideWrite(const Core& core, const Access& access) {
    if (access.epoch.time == 0 || access.kind == Access::Kind::Read) return false;
    return access.epoch.core != core.block || access.epoch.pipe != Pipe::S || access.kind != Access::Kind::Write;
}

// Takes a line into the core's cache. Returns false if it was there. Unless the line `mayBeWritten` from outside, this
// needs no lock.
bool LoadLine(Core& core, Region& region, uint64_t line, bool mayBeWritten = true);

// A bit for each line of a range that is stale in the core's cache, or that another core may yet write back.
uint64_t LinesWithHazards(const Core& core, const Region& region, uint64_t begin, uint64_t end);

// About the line at `offset` of the region: whether the core has it cached, and whether any core has changed its copy.
bool HoldsLine(const Core& core, const Region& region, uint64_t offset);
bool AwaitsFlush(const Region& region, uint64_t offset);

}  // namespace opkiln::sim
