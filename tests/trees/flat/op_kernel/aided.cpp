#include "shift_and_scale.h"

extern "C" __global__ __aicore__ void aided(GM_ADDR x, GM_ADDR y, GM_ADDR, GM_ADDR) { ShiftAndScale<int32_t>(x, y, 1); }
