// y[0] = x[x[0]], through raw pointers.
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void last(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    const auto* values = reinterpret_cast<__gm__ int32_t*>(x);
    const int32_t index = values[0];
    *reinterpret_cast<__gm__ int32_t*>(y) = values[index];  // the operator's read
}
