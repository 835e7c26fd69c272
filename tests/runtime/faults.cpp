// Kernels that misbehave on the block that their first argument names.
#include <cstdlib>

#include "kernel_operator.h"

static bool IsCulprit(GM_ADDR culprit) { return AscendC::GetBlockIdx() == *culprit; }

static int Descend(volatile int depth) { return depth < 0 ? 0 : Descend(depth + 1) + depth; }

extern "C" __global__ __aicore__ void greet(GM_ADDR culprit) {
    if (IsCulprit(culprit)) AscendC::printf("hello from %d\n", static_cast<int>(*culprit));
}

extern "C" __global__ __aicore__ void trap(GM_ADDR culprit) {
    if (!IsCulprit(culprit)) return;
    AscendC::printf("needs %d bytes\n", 12);
    AscendC::Trap();  // the trap
}

extern "C" __global__ __aicore__ void wild_store(GM_ADDR culprit) {
    if (IsCulprit(culprit)) *reinterpret_cast<volatile int*>(uintptr_t{*culprit} + 8) = 1;
}

extern "C" __global__ __aicore__ void aborts(GM_ADDR culprit) {
    if (IsCulprit(culprit)) std::abort();
}

extern "C" __global__ __aicore__ void recurses(GM_ADDR culprit) {
    if (IsCulprit(culprit)) AscendC::printf("%d\n", Descend(0));
}

// Blocks from the culprit on never return and never call the simulator, so they cannot see that they should stop.
extern "C" __global__ __aicore__ void spins(GM_ADDR culprit) {
    for (volatile bool forever = AscendC::GetBlockIdx() >= *culprit; forever;) continue;
}
