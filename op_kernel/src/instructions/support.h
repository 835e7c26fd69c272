// Holds calls to the element types that the SoC has.
#pragma once

#include "instructions/instruction.h"
#include "instructions/support_table.h"

namespace opkiln::sim {

[[noreturn]] void RefuseType(const Instruction& instruction, DType dtype, uint32_t accepted);

// Fails the launch unless the SoC has the call for this type.
inline void RequireType(const Instruction& instruction, DType dtype, const Support& support, bool countForm = true) {
    const uint32_t accepted =
        instruction.core.arch == 2201 ? support.on2201 : support.on3510 | (countForm ? support.on3510CountForm : 0);
    if (!IsAmong(dtype, accepted)) RefuseType(instruction, dtype, accepted);
}

}  // namespace opkiln::sim
