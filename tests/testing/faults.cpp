#include "kernel_operator.h"

// The buffer has 8 elements.
extern "C" __global__ __aicore__ void overrun(GM_ADDR data) {
    AscendC::GlobalTensor<int32_t> values;
    values.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(data));
    values.SetValue(8, 1);
}

extern "C" __global__ __aicore__ void gives_up(GM_ADDR) { AscendC::Trap(); }
