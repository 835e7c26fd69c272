#pragma once

#include "machine/core.h"

namespace opkiln::sim {

// Narrows what a TPipe may give out to the bytes that no declared array holds.
void LeaveArrays(Core& core, Pool& pipe);

// The lowest address of the unified buffer's arrays, and what they hold together.
uint64_t ArraysStart(const Core& core);
uint64_t ArrayBytes(Core& core);

}  // namespace opkiln::sim
