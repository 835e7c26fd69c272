// Flags, barriers and cache maintenance.
#pragma once

#include "opkiln/ascendc/events.h"
#include "opkiln/ascendc/tensor.h"

namespace AscendC {

template <HardEvent kEvent>
void SetFlag(int32_t id, OPKILN_SITE) {
    opkiln::sim::SetFlag(opkiln::sim::EventOf(kEvent), id, site);
}

template <HardEvent kEvent>
void WaitFlag(int32_t id, OPKILN_SITE) {
    opkiln::sim::WaitFlag(opkiln::sim::EventOf(kEvent), id, site);
}

template <pipe_t kPipe>
void PipeBarrier(OPKILN_SITE) {
    opkiln::sim::PipeBarrier(opkiln::sim::PipeOf(kPipe), site);
}

template <pipe_t kFrom, pipe_t kTo>
class TQueSync {
    static constexpr opkiln::sim::Event kEvent{opkiln::sim::PipeOf(kFrom), opkiln::sim::PipeOf(kTo)};
    static_assert(kFrom != PIPE_ALL && kTo != PIPE_ALL,
                  "a flag goes from one pipe to one other; use PipeBarrier<PIPE_ALL>");

public:
    void SetFlag(TEventID id, OPKILN_SITE) { opkiln::sim::SetFlag(kEvent, id, site); }
    void WaitFlag(TEventID id, OPKILN_SITE) { opkiln::sim::WaitFlag(kEvent, id, site); }
};

enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

// It orders the scalar unit's own accesses, which the simulator never reorders.
template <MemDsbT>
void DataSyncBarrier() {}

struct SyncAllConfig {
    pipe_t triggerPipe;
    pipe_t waitPipe;
};

inline constexpr SyncAllConfig DEFAULT_SYNC_ALL_CONFIG = {PIPE_ALL, PIPE_ALL};

// Every pipe waits, whichever one the configuration names.
template <bool kVectorCoresOnly = true, const SyncAllConfig& kConfig = DEFAULT_SYNC_ALL_CONFIG>
void SyncAll(OPKILN_SITE) {
    static_assert(__NPU_ARCH__ == 3510 || (kConfig.triggerPipe == PIPE_ALL && kConfig.waitPipe == PIPE_ALL),
                  "only Ascend950's SyncAll takes a configuration");
    opkiln::sim::SyncAll(kVectorCoresOnly, opkiln::sim::PipeOf(kConfig.triggerPipe), site);
}

template <bool kVectorCoresOnly = true>
void SyncAll(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& scratch, int32_t usedCores = 0,
             OPKILN_SITE) {
    opkiln::sim::SoftSyncAll(flags.OpkilnRef(), scratch.OpkilnRef(), usedCores, site);
}

template <bool kVectorCoresOnly = true>
void IBSet(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& scratch, int32_t block, int32_t id,
           OPKILN_SITE) {
    opkiln::sim::SetBlockFlag(flags.OpkilnRef(), scratch.OpkilnRef(), block, id, site);
}

template <bool kVectorCoresOnly = true>
void IBWait(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& scratch, int32_t block, int32_t id,
            OPKILN_SITE) {
    opkiln::sim::WaitBlockFlag(flags.OpkilnRef(), scratch.OpkilnRef(), block, id, site);
}

template <uint8_t kMode, pipe_t kPipe>
void CrossCoreSetFlag(uint16_t id, OPKILN_SITE) {
    opkiln::sim::CrossCoreSetFlag(kMode, opkiln::sim::PipeOf(kPipe), id, site);
}

template <uint8_t kMode = 0, pipe_t kPipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t id, OPKILN_SITE) {
    opkiln::sim::CrossCoreWaitFlag(kMode, opkiln::sim::PipeOf(kPipe), id, site);
}

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <typename T, CacheLine kLines, DcciDst kMemory = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor, OPKILN_SITE) {
    if (kMemory == DcciDst::CACHELINE_UB) return;
    opkiln::sim::FlushDataCache(kLines == CacheLine::SINGLE_CACHE_LINE ? tensor.GetPhyAddr() : nullptr, site);
}

// The unified buffer is never in the simulator's data cache.
template <typename T, CacheLine kLines, DcciDst kMemory>
void DataCacheCleanAndInvalid(const LocalTensor<T>&, OPKILN_SITE) {
    if (kMemory != DcciDst::CACHELINE_UB && kLines == CacheLine::ENTIRE_DATA_CACHE)
        opkiln::sim::FlushDataCache(nullptr, site);
}

template <typename T>
T ReadGmByPassDCache(T* address, OPKILN_SITE) {
    auto* at = reinterpret_cast<uint8_t*>(address);
    return opkiln::sim::ElementAt<T, opkiln::sim::ScalarAccess::LoadUncached>(opkiln::sim::GlobalRef{at, at}, 0, site);
}

template <typename T>
void WriteGmByPassDCache(T* address, T value, OPKILN_SITE) {
    auto* at = reinterpret_cast<uint8_t*>(address);
    opkiln::sim::ElementAt<T, opkiln::sim::ScalarAccess::StoreUncached>(opkiln::sim::GlobalRef{at, at}, 0, site) =
        value;
}

}  // namespace AscendC

// The compiler's own spellings.
inline void set_flag(pipe_t from, pipe_t to, int32_t id, OPKILN_SITE) {
    opkiln::sim::SetFlag({opkiln::sim::PipeOf(from), opkiln::sim::PipeOf(to)}, id, site);
}

inline void wait_flag(pipe_t from, pipe_t to, int32_t id, OPKILN_SITE) {
    opkiln::sim::WaitFlag({opkiln::sim::PipeOf(from), opkiln::sim::PipeOf(to)}, id, site);
}

inline void pipe_barrier(pipe_t pipe, OPKILN_SITE) { opkiln::sim::PipeBarrier(opkiln::sim::PipeOf(pipe), site); }
