// Nothing of ATVOSS is here. Tiling that does not use it includes this header for the others that it brings along.
#pragma once

#include "graph/utils/type_utils.h"
#include "log/log.h"
#include "op_host/tiling_base_util.h"
#include "util/math_util.h"
#include "util/platform_util.h"
