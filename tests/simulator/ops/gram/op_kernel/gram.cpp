// It states no type, and tells the two kinds of core apart by their macros.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void gram(GM_ADDR xAddress, GM_ADDR yAddress, GM_ADDR, GM_ADDR) {
    GlobalTensor<float> y;
    y.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(yAddress));
#ifdef __DAV_C220_CUBE__
    GlobalTensor<half> x;
    x.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(xAddress));
    const LocalTensor<half> a(TPosition::A2, 0, 256), b(TPosition::B2, 0, 256);
    const LocalTensor<float> c(TPosition::CO1, 0, 256);
    const LoadData2DParams own(GetBlockIdx(), 1, 1, 0, 0, false, 0);
    LoadData(a, x, own);
    LoadData(b, x, own);
    PipeBarrier<PIPE_ALL>();
    Mmad(c, a, b, MmadParams(16, 16, 16, 0, false, true));
    PipeBarrier<PIPE_ALL>();
    Fixpipe(y[256 * GetBlockIdx()], c, FixpipeParamsV220(16, 16, 16, 16, false));
    CrossCoreSetFlag<2, PIPE_FIX>(0);
#else
    const LocalTensor<float> tile(TPosition::VECCALC, 0, 128);
    CrossCoreWaitFlag(0);
    DataCopy(tile, y[128 * GetBlockIdx()], 128);
    PipeBarrier<PIPE_ALL>();
    Sqrt(tile, tile, 128);
    PipeBarrier<PIPE_ALL>();
    DataCopy(y[128 * GetBlockIdx()], tile, 128);
#endif
}
