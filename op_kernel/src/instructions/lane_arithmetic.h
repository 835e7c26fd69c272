// Arithmetic and conversion of packed lanes under the core's modes of saturation, with the cases that have no SIMD
// loop.
#pragma once

#include "instructions/repeated_scalar.h"
#include "instructions/support.h"
#include "loops/conversion.h"

namespace opkiln::sim {

// The threshold that makes a loop take subnormals as zero.
inline RepeatedScalar LeastNormal(DType dtype) {
    return {{dtype == DType::F16 ? 0x0400u : 0x00800000u}, BitsOf(dtype)};
}

// As an ArithmeticLoop.
void ComputeLanes(Core& core, Arithmetic arithmetic, DType dtype, uint8_t* dst, const LoopSource* sources,
                  uint64_t bytes);
void ComplexMagnitudes(DType dtype, uint8_t* dst, const uint8_t* src, uint64_t lanes);

inline constexpr Conversion kPlainConversion = {Rounding::NearestEven, 1, -0.0f};

// Integer results saturate.
void ConvertLanes(Core& core, DType from, DType to, uint8_t* dst, const uint8_t* src, uint64_t lanes,
                  Conversion conversion);
// Integer results keep their low bits.
void WrapLanes(Core& core, DType from, DType to, uint8_t* dst, const uint8_t* src, uint64_t lanes,
               Conversion conversion);
// In the instruction's scratch memory.
uint8_t* Converted(Core& core, DType from, DType to, const uint8_t* src, uint64_t lanes,
                   Conversion conversion = kPlainConversion);

// The factor of a conversion from int32_t to half. Fails unless one is set.
float DequantScale(const Instruction& instruction);

}  // namespace opkiln::sim
