#pragma once

#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"
