// A header with a launch of its own, and the kernels that the scenarios share.
#pragma once

#include "kernel_operator.h"
#include "support.h"

template <typename T>
__aicore__ inline void AddTile(__gm__ T* x, __gm__ T* y, T addend, uint32_t loaded, uint32_t stored) {
    AscendC::TPipe pipe;
    AscendC::TBuf<> buffer;
    pipe.InitBuffer(buffer, kBytes);
    AscendC::LocalTensor<T> tile = buffer.Get<T>();
    AscendC::GlobalTensor<T> from, to;
    from.SetGlobalBuffer(x);
    to.SetGlobalBuffer(y);
    AscendC::DataCopy(tile, from, loaded);
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::Adds(tile, tile, addend, stored);
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(to, tile, stored);  // the store
}

inline __global__ __vector__ void Add(__gm__ int32_t* x, __gm__ int32_t* y, int32_t addend, uint32_t loaded = kCount,
                                      uint32_t stored = kCount) {
    AddTile(x, y, addend, loaded, stored);
}

// clang-format off
inline void LaunchAdd(int32_t* x, int32_t* y, int32_t addend, aclrtStream on = stream) {
    Add<<<1, nullptr, on>>>(x, y, addend);  // the launch in the header
}
// clang-format on
