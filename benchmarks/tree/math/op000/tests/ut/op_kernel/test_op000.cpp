#include <gtest/gtest.h>

#include "../../../op_kernel/op000.cpp"
#include "tikicpulib.h"

TEST(Op000Kernel, gives_magnitudes) {
    constexpr int kCount = 4096;
    auto* x = static_cast<float*>(GmAlloc(kCount * sizeof(float)));
    auto* y = static_cast<float*>(GmAlloc(kCount * sizeof(float)));
    auto* tiling = static_cast<Op000Tiling*>(GmAlloc(sizeof(Op000Tiling)));
    for (int index = 0; index < kCount; ++index) x[index] = -index;
    tiling->coreElements = kCount / 8;
    ICPU_RUN_KF(op000, 8, (GM_ADDR)x, (GM_ADDR)y, nullptr, (GM_ADDR)tiling);
    for (int index = 0; index < kCount; ++index) ASSERT_EQ(y[index], index);
}
