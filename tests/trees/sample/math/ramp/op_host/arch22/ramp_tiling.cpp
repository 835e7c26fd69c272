// It cannot be compiled, which must stop neither the infer-shape suite nor the kernel suite.
#include "ramp_tiling.h"

#include "atvoss/elewise/elewise_tiling.h"
