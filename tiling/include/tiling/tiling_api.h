#pragma once

#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

// Tiling code opens this namespace whether or not it uses a high-level API's size query.
namespace AscendC {}
