#pragma once

#include "machine/core.h"

namespace opkiln::sim {

void Saturate(DType dtype, uint8_t* lanes, uint64_t bytes);

// In saturating mode, makes the infinities among 16-bit floats the largest finite values, and NaNs zero.
inline void SaturateConverted(const Core& core, DType dtype, uint8_t* lanes, uint64_t bytes) {
    if (core.registers.saturatesFloats) Saturate(dtype, lanes, bytes);
}

// The arithmetic of arch 3510 saturates only halves.
inline void SaturateComputed(const Core& core, DType dtype, uint8_t* lanes, uint64_t bytes) {
    if (core.registers.saturatesFloats && (core.arch == 2201 || dtype == DType::F16)) Saturate(dtype, lanes, bytes);
}

}  // namespace opkiln::sim
