// Products through the Matmul API, on one cube core.
#include "lib/matmul_intf.h"

using namespace AscendC;

namespace {

struct Job {
    int32_t batch, m, n, k, biased, transposesA, transposesB;
};

template <typename T>
__aicore__ inline GlobalTensor<T> Global(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    return tensor;
}

template <typename T, typename Sum>
__aicore__ inline void Multiply(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c, GM_ADDR jobAddress) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
    const Job job = *reinterpret_cast<__gm__ Job*>(jobAddress);
    TCubeTiling tiling;
    tiling.M = tiling.singleCoreM = job.m;
    tiling.N = tiling.singleCoreN = job.n;
    tiling.Ka = tiling.Kb = tiling.singleCoreK = job.k;
    tiling.baseM = AlignUp(job.m < 128 ? job.m : 128, 16);
    tiling.baseN = AlignUp(job.n < 256 ? job.n : 256, 16);
    tiling.baseK = 128 / sizeof(T);
    tiling.depthA1 = tiling.depthB1 = 2;
    tiling.isBias = job.biased;
    tiling.BatchNum = job.batch;

    TPipe pipe;
    using Input = MatmulType<TPosition::GM, CubeFormat::ND, T, true, LayoutMode::NORMAL>;
    MatmulImpl<Input, Input, MatmulType<TPosition::GM, CubeFormat::ND, Sum, false, LayoutMode::NORMAL>> mm;
    mm.Init(&tiling, &pipe);
    mm.SetTensorA(Global<T>(a), job.transposesA);
    mm.SetTensorB(Global<T>(b), job.transposesB);
    if (job.biased) mm.SetBias(Global<Sum>(bias));
    job.batch == 1 ? mm.IterateAll(Global<Sum>(c)) : mm.IterateBatch(Global<Sum>(c), false, 0, false);
}

}  // namespace

extern "C" __global__ __aicore__ void matmul_float16(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c, GM_ADDR job) {
    Multiply<half, float>(a, b, bias, c, job);
}

extern "C" __global__ __aicore__ void matmul_float32(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c, GM_ADDR job) {
    Multiply<float, float>(a, b, bias, c, job);
}

extern "C" __global__ __aicore__ void matmul_int8(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c, GM_ADDR job) {
    Multiply<int8_t, int32_t>(a, b, bias, c, job);
}
