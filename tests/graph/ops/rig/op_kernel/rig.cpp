#include <fcntl.h>
#include <unistd.h>

#include "kernel_operator.h"
#include "rig_tiling_data.h"

using namespace AscendC;

// Returns only once another launch is here too.
static void Meet() {
    static int arrivals = 0;
    const int pair = __atomic_fetch_add(&arrivals, 1, __ATOMIC_SEQ_CST) / 2;
    while (__atomic_load_n(&arrivals, __ATOMIC_SEQ_CST) / 2 == pair) usleep(100);
}

static bool CreatesMarker(const RigTilingData& data) { return close(open(data.marker, O_CREAT | O_EXCL, 0600)) == 0; }

extern "C" __global__ __aicore__ void rig(GM_ADDR x, GM_ADDR, GM_ADDR y, GM_ADDR, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(RigTilingData);
    GET_TILING_DATA_WITH_STRUCT(RigTilingData, data, tiling);
    SyncAll();
    if (GetBlockIdx() != 0) return;
    if (data.mode == kMeet) Meet();
    if (data.mode == kDawdle) usleep(5000);
    if (data.mode == kPrint || data.mode == kTrap) printf("x starts with %d\n", *reinterpret_cast<__gm__ int32_t*>(x));
    if (data.mode == kTrap) Trap();
    if (data.mode == kDieOnce && CreatesMarker(data)) _exit(1);
    if (data.mode == kHang) {
        CreatesMarker(data);
        for (;;) PipeBarrier<PIPE_ALL>();
    }
    for (int64_t i = 0; i < data.elements; ++i) {
        reinterpret_cast<__gm__ int32_t*>(y)[i] = reinterpret_cast<__gm__ int32_t*>(x)[i] + data.shift;
    }
}
