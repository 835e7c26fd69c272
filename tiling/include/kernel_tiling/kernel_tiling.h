// The tiling structs of the high-level API, under the global names that kernels use.
#pragma once

#include "opkiln/high_level/tiling_structs.h"

#define OPKILN_ROW(name) using AscendC::tiling::name;
OPKILN_TILING_STRUCTS(OPKILN_ROW)
#undef OPKILN_ROW
