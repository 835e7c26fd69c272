// Mutexes between pipes, barriers between groups of cores, and cores that take turns.
#pragma once

#include "opkiln/ascendc/events.h"
#include "opkiln/ascendc/tensor.h"

namespace AscendC {

#if __NPU_ARCH__ == 3510

using MutexID = uint8_t;

inline MutexID AllocMutexID(OPKILN_SITE) { return static_cast<MutexID>(opkiln::sim::AllocMutex(site)); }
inline void ReleaseMutexID(MutexID id, OPKILN_SITE) { opkiln::sim::ReleaseMutex(id, site); }

struct Mutex {
    template <pipe_t kPipe>
    static void Lock(MutexID id, OPKILN_SITE) {
        static_assert(kPipe != PIPE_ALL, "one pipe holds a mutex; use PipeBarrier<PIPE_ALL>");
        opkiln::sim::LockMutex(opkiln::sim::PipeOf(kPipe), id, site);
    }

    template <pipe_t kPipe>
    static void Unlock(MutexID id, OPKILN_SITE) {
        opkiln::sim::UnlockMutex(opkiln::sim::PipeOf(kPipe), id, site);
    }
};

#endif

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

template <PipeMode kMode>
class GroupBarrier {
    static_assert(kMode == PipeMode::MTE3_MODE, "a GroupBarrier has only MTE3_MODE");

public:
    GroupBarrier(GM_ADDR workspace, uint32_t arriving, uint32_t waiting) : group_{workspace, arriving, waiting} {}

    void Arrive(uint32_t index, OPKILN_SITE) { opkiln::sim::ArriveInGroup(group_, index, site); }
    void Wait(uint32_t index, OPKILN_SITE) { opkiln::sim::WaitForGroup(group_, index, site); }
    uint64_t GetWorkspaceLen() const { return group_.Bytes(); }

private:
    opkiln::sim::Group group_;
};

#define OPKILN_RELAY(name, step)                                                                             \
    inline void name(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& scratch, OPKILN_SITE) { \
        opkiln::sim::UseRelay(opkiln::sim::RelayStep::step, flags.OpkilnRef(), scratch.OpkilnRef(), site);   \
    }
OPKILN_RELAY(InitDetermineComputeWorkspace, Open)
OPKILN_RELAY(WaitPreBlock, Take)
OPKILN_RELAY(NotifyNextBlock, Pass)
#undef OPKILN_RELAY

}  // namespace AscendC
