// Ascend C on opkiln's simulator. Each call is a thin template that lowers onto opkiln/engine.
#pragma once

#include "opkiln/ascendc/atomic.h"
#include "opkiln/ascendc/copy.h"
#include "opkiln/ascendc/elementwise.h"
#include "opkiln/ascendc/pipe.h"
#include "opkiln/ascendc/sync.h"
#include "opkiln/ascendc/system.h"
#include "opkiln/ascendc/tiling_macros.h"
