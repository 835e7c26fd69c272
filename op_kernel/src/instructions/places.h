// Operands whose place is known only from the values of others.
#pragma once

#include "instructions/instruction.h"

namespace opkiln::sim {

// The rest of a tensor, from a byte on.
inline LocalRef From(LocalRef tensor, uint64_t offset) {
    if (tensor.data != nullptr) tensor.data += offset;
    tensor.bytes -= static_cast<int64_t>(offset);
    return tensor;
}

inline GlobalRef From(GlobalRef tensor, uint64_t offset) {
    if (tensor.data != nullptr) tensor.data += offset;
    return tensor;
}

inline bool Reaches(const LocalRef& tensor, uint64_t extent, const Operand& other) {
    return tensor.data < other.address + other.extent && other.address < tensor.data + extent;
}

// The unified buffer from an address that GetPhyAddr gave. Kernels often keep only its low 32 bits, and those suffice.
inline LocalRef TensorAt(const Instruction& instruction, const char* role, uint64_t address) {
    const LocalMemory& memory = instruction.core.memory;
    LocalRef all;
    all.data = memory.Base(OPKILN_MEMORY_UB);
    all.bytes = static_cast<int64_t>(memory.Claimed(OPKILN_MEMORY_UB));
    all.position = Position::VECCALC;
    const auto offset = static_cast<uint32_t>(address - reinterpret_cast<uintptr_t>(all.data));
    if (offset >= all.bytes) {
        instruction.core.Fail(rules::kWildAddress, instruction.site,
                              "%s's %s has an address that is in no tensor of the unified buffer", instruction.name,
                              role);
    }
    return From(all, offset);
}

}  // namespace opkiln::sim
