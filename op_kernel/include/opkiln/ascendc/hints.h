// Calls that change only a device's timing, or what its profiler records.
#pragma once

#include "opkiln/ascendc/tensor.h"

namespace AscendC {

template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>&, T) {}
inline void ICachePreLoad(int64_t) {}
inline int64_t GetICachePreloadStatus() { return 0; }

// Launches on the simulator never overlap their neighbours.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX, bool = false>
void SetNextTaskStart() {}
template <bool = false>
void WaitPreTaskEnd() {}

inline void MetricsProfStart() {}
inline void MetricsProfStop() {}

#if __NPU_ARCH__ == 3510
template <int = 1>
void Nop() {}
template <pipe_t, uint16_t>
void MarkStamp() {}
template <pipe_t>
void MarkStamp(uint16_t) {}
#endif

}  // namespace AscendC

inline void asc_prof_start() {}
inline void asc_prof_stop() {}

#if __NPU_ARCH__ == 3510
template <pipe_t = PIPE_S>
void asc_mark_stamp(uint16_t) {}
template <pipe_t, uint16_t>
void asc_mark_stamp() {}
#endif

#define TRACE_START(id) static_cast<void>(0)
#define TRACE_STOP(id) static_cast<void>(0)
