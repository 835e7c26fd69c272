// Ascend C on opkiln's simulator. Each call is a thin template that lowers onto opkiln/engine.
#pragma once

#include "kernel_operator_list_tensor_intf.h"
#include "opkiln/ascendc/atomic.h"
#include "opkiln/ascendc/cast.h"
#include "opkiln/ascendc/copy.h"
#include "opkiln/ascendc/debug.h"
#include "opkiln/ascendc/elementwise.h"
#include "opkiln/ascendc/fill.h"
#include "opkiln/ascendc/pipe.h"
#include "opkiln/ascendc/rearrangement.h"
#include "opkiln/ascendc/reduce.h"
#include "opkiln/ascendc/scalar_bits.h"
#include "opkiln/ascendc/selection.h"
#include "opkiln/ascendc/sort.h"
#include "opkiln/ascendc/sync.h"
#include "opkiln/ascendc/system.h"
#include "opkiln/ascendc/tiling_macros.h"
