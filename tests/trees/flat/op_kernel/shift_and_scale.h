// y = (x + shift) * FACTOR for 64 elements. Only auto-sync orders the two vector calls.
#pragma once

#include "kernel_operator.h"

template <typename T>
__aicore__ inline void ShiftAndScale(GM_ADDR x, GM_ADDR y, T shift) {
    using namespace AscendC;
    GlobalTensor<T> from, to;
    from.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
    to.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));
    LocalTensor<T> tile(TPosition::VECCALC, 0, 64);
    DataCopy(tile, from, 64);
    PipeBarrier<PIPE_ALL>();
    Adds(tile, tile, shift, 64);
    Muls(tile, tile, T(FACTOR), 64);
    PipeBarrier<PIPE_ALL>();
    DataCopy(to, tile, 64);
}
