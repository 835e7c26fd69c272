// Which element types a call takes on each architecture.
#pragma once

#include "instructions/instruction.h"

namespace opkiln::sim {

// Sets of element types, for the tables of calls.
namespace types {

#define OPKILN_ROW(name, ...) inline constexpr uint32_t name = 1u << static_cast<int>(DType::name);
OPKILN_DTYPES(OPKILN_ROW)
#undef OPKILN_ROW

inline constexpr uint32_t kNone = 0;
inline constexpr uint32_t kInt8s = I8 | U8;
inline constexpr uint32_t kInt16s = I16 | U16;
inline constexpr uint32_t kInt32s = I32 | U32;
inline constexpr uint32_t kInt64s = I64 | U64;
inline constexpr uint32_t kFloats = F16 | F32;
inline constexpr uint32_t kWords = kInt16s | kInt32s | kFloats | BF16;

}  // namespace types

struct Support {
    uint32_t on2201;
    uint32_t on3510;
    uint32_t on3510CountForm = types::kNone;  // besides those
};

[[noreturn]] void RefuseType(const Instruction& instruction, DType dtype, uint32_t accepted);

// Fails the launch unless the SoC has the call for this type.
inline void RequireType(const Instruction& instruction, DType dtype, const Support& support, bool countForm = true) {
    const uint32_t accepted =
        instruction.core.arch == 2201 ? support.on2201 : support.on3510 | (countForm ? support.on3510CountForm : 0);
    if ((accepted >> static_cast<int>(dtype) & 1) == 0) RefuseType(instruction, dtype, accepted);
}

}  // namespace opkiln::sim
