#include "kernel_operator.h"
#include "op000_tiling_data.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void op000(GM_ADDR x, GM_ADDR y, GM_ADDR, GM_ADDR tiling) {
    GET_TILING_DATA_WITH_STRUCT(Op000Tiling, plan, tiling);
    const uint32_t count = plan.coreElements;
    GlobalTensor<DTYPE_X> from, to;
    from.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_X*>(x) + GetBlockIdx() * count);
    to.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_X*>(y) + GetBlockIdx() * count);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inputs;
    TQue<TPosition::VECOUT, 1> outputs;
    pipe.InitBuffer(inputs, 1, count * sizeof(DTYPE_X));
    pipe.InitBuffer(outputs, 1, count * sizeof(DTYPE_X));
    LocalTensor<DTYPE_X> input = inputs.AllocTensor<DTYPE_X>(), output = outputs.AllocTensor<DTYPE_X>();
    DataCopy(input, from, count);
    inputs.EnQue(input);
    Abs(output, input = inputs.DeQue<DTYPE_X>(), count);
    outputs.EnQue(output);
    DataCopy(to, output = outputs.DeQue<DTYPE_X>(), count);
    inputs.FreeTensor(input);
    outputs.FreeTensor(output);
}
