#include "keyed_arguments.h"
#include "shift_and_scale.h"

template <uint32_t kShift, typename T, bool kNegate>
__global__ __aicore__ void keyed(GM_ADDR x, GM_ADDR y, GM_ADDR, GM_ADDR) {
    static_assert(std::is_same_v<T, DTYPE_X>);
    ShiftAndScale<T>(x, y, kNegate ? -T(kShift) : T(kShift));
}
