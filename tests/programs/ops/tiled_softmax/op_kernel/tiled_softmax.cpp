#include "kernel_tiling/kernel_tiling.h"
#include "lib/activation/softmax.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void tiled_softmax(GM_ADDR x, GM_ADDR y, GM_ADDR, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    GlobalTensor<float> source, result;
    source.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
    result.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y));
    LocalMemAllocator<> memory;
    const auto rows = memory.Alloc<float>(data.softmax.srcSize);
    DataCopy(rows, source, data.softmax.srcSize);
    PipeBarrier<PIPE_ALL>();
    SoftMax(rows, rows, memory.Alloc<uint8_t>(data.temporaryBytes), data.softmax);
    PipeBarrier<PIPE_ALL>();
    DataCopy(result, rows, data.softmax.srcSize);
}
