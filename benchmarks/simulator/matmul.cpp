// Multiplies two 128 x 128 matrices that are already on chip, over and over, and stores the last product.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint16_t kSide = 128;

template <typename T>
__aicore__ inline void Load(const LocalTensor<T>& dst, GM_ADDR address, bool transposes) {
    GlobalTensor<T> matrix;
    matrix.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    const LocalTensor<T> staged(TPosition::A1, 0, kSide * kSide);
    DataCopy(staged, matrix, Nd2NzParams(1, kSide, kSide, 0, kSide, kSide, 1, 0));
    PipeBarrier<PIPE_ALL>();
    constexpr uint16_t kBands = kSide / BLOCK_CUBE;
    LoadData(dst, staged,
             LoadData2DParamsV2(0, 0, kBands, kSide * sizeof(T) / ONE_BLK_SIZE, kBands, kBands, transposes, 0));
    PipeBarrier<PIPE_ALL>();
}

template <typename T>
__aicore__ inline void Multiply(GM_ADDR aAddress, GM_ADDR bAddress, GM_ADDR cAddress, GM_ADDR countAddress) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
    const LocalTensor<T> a(TPosition::A2, 0, kSide * kSide), b(TPosition::B2, 0, kSide * kSide);
    const LocalTensor<float> product(TPosition::CO1, 0, kSide * kSide);
    Load(a, aAddress, false);
    Load(b, bAddress, true);
    for (int64_t left = *reinterpret_cast<__gm__ int64_t*>(countAddress); left > 0; --left)
        Mmad(product, a, b, MmadParams(kSide, kSide, kSide, 0, false, true));
    PipeBarrier<PIPE_ALL>();
    GlobalTensor<float> c;
    c.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(cAddress));
    Fixpipe(c, product, FixpipeParamsV220(kSide, kSide, kSide, kSide, false));
}

extern "C" __global__ __aicore__ void matmul_float32(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR count) {
    Multiply<float>(a, b, c, count);
}

extern "C" __global__ __aicore__ void matmul_float16(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR count) {
    Multiply<half>(a, b, c, count);
}
