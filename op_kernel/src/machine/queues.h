#pragma once

#include "machine/core.h"

namespace opkiln::sim {

// Where the buffers of a set lie.
Position BufferPosition(const BufferSet& set);
// Settles the flag that the buffer still owes, and reports it if it was never freed.
void EndAllocation(Core& core, Allocation& allocation, Site site);

}  // namespace opkiln::sim
