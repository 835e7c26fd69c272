// Synchronisation between the pipes of a core, and between cores.
#pragma once

#include "opkiln/engine/memory.h"

namespace opkiln::sim {

enum class Pipe : uint8_t { S, V, M, MTE1, MTE2, MTE3, FIX, All };
inline constexpr int kPipeCount = 7;
inline constexpr int kEventIds = 8;

// A family of flags that one pipe sets and another waits for.
struct Event {
    Pipe from;
    Pipe to;
};

void SetFlag(Event event, int64_t id, Site site);
void WaitFlag(Event event, int64_t id, Site site);
void PipeBarrier(Pipe pipe, Site site);

// The lowest id that is not held; `hold` keeps it from others until it is released.
int FindEventId(Event event, bool hold, Site site);
void ReleaseEventId(Event event, int64_t id, Site site);

// Only what `trigger` has done is complete for the other cores afterwards.
void SyncAll(bool vectorCoresOnly, Pipe trigger, Site site);
// The barrier of the first `cores` blocks, or of all for 0, that is kept in `flags`.
void SoftSyncAll(const GlobalRef& flags, const LocalRef& scratch, int64_t cores, Site site);

void CrossCoreSetFlag(int mode, Pipe pipe, int64_t id, Site site);
void CrossCoreWaitFlag(int mode, Pipe pipe, int64_t id, Site site);

// A flag in `flags` that block `block` sets and one other block waits for.
void SetBlockFlag(const GlobalRef& flags, const LocalRef& scratch, int64_t block, int64_t id, Site site);
void WaitBlockFlag(const GlobalRef& flags, const LocalRef& scratch, int64_t block, int64_t id, Site site);

int AllocMutex(Site site);
void ReleaseMutex(int id, Site site);
void LockMutex(Pipe pipe, int id, Site site);
void UnlockMutex(Pipe pipe, int id, Site site);

// Blocks of which some wait until all of the others have arrived.
struct Group {
    uint64_t Bytes() const { return uint64_t{512} * (arriving > waiting ? arriving : waiting); }

    uint8_t* workspace;
    uint32_t arriving;
    uint32_t waiting;
};

void ArriveInGroup(const Group& group, int64_t index, Site site);
void WaitForGroup(const Group& group, int64_t index, Site site);

// A token that goes round the blocks in order, from the last back to the first.
enum class RelayStep : uint8_t { Open, Take, Pass };
void UseRelay(RelayStep step, const GlobalRef& flags, const LocalRef& scratch, Site site);

}  // namespace opkiln::sim
