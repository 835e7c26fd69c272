#pragma once

#include "machine/core.h"

namespace opkiln::sim {

// The memory that holds `position`. Fails the launch if that is not on the chip.
OpkilnMemory OnChip(Core& core, Position position, Site site);

}  // namespace opkiln::sim
