// The control register, of which only the saturation of 16-bit floats can be changed.
#pragma once

#include "opkiln/engine/site.h"

namespace opkiln::sim {

// Each is set for the mode that does not saturate.
inline constexpr int kFloatOverflowBit = 48;
inline constexpr int kCastOverflowBit = 59;
// Set while those two hold for every instruction.
inline constexpr int kGlobalSaturationBit = 60;

void SetControlBits(int first, int last, int64_t value, Site site);
int64_t ControlBits(int first, int last, Site site);

}  // namespace opkiln::sim
