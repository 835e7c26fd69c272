// Filling global memory with one value.
#pragma once

#include "opkiln/ascendc/copy.h"
#include "opkiln/ascendc/elementwise.h"
#include "opkiln/ascendc/pipe.h"
#include "opkiln/ascendc/sync.h"

namespace AscendC {

// The value is staged in the part of the unified buffer that the TPipe has not given out. As on a device, the copies
// are still reading it when the call returns, so the checker sees a missing wait before that memory is used again.
template <typename T>
void Fill(const GlobalTensor<T>& dst, uint64_t count, typename GlobalTensor<T>::PrimType value, OPKILN_SITE) {
    constexpr uint64_t kMostBytes = MAX_REPEAT_TIMES * ONE_REPEAT_BYTE_SIZE;
    if (count == 0) return;
    LocalTensor<T> staged;
    PopStackBuffer<T, TPosition::LCM>(staged, site);
    uint64_t step = staged.GetLength() < kMostBytes ? staged.GetSize() : kMostBytes / sizeof(T);
    if (step == 0 || step > count) step = count;
    Duplicate(staged, value, static_cast<int64_t>(step), site);
    const int32_t id = opkiln::sim::FindEventId(opkiln::sim::EventOf(HardEvent::V_MTE3), false, site);
    SetFlag<HardEvent::V_MTE3>(id, site);
    WaitFlag<HardEvent::V_MTE3>(id, site);
    for (uint64_t done = 0; done < count; done += step) {
        const auto bytes = static_cast<uint32_t>((count - done < step ? count - done : step) * sizeof(T));
        DataCopyPad(dst[done], staged, DataCopyExtParams(1, bytes, 0, 0, 0), site);
    }
}

template <typename T>
void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t count, typename GlobalTensor<T>::PrimType value,
                      OPKILN_SITE) {
    Fill(dst, count, value, site);
}

template <typename T>
void InitOutput(const GlobalTensor<T>& dst, uint32_t count, typename GlobalTensor<T>::PrimType value = 0, OPKILN_SITE) {
    Fill(dst, count, value, site);
}

}  // namespace AscendC
