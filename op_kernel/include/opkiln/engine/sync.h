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
void CrossCoreWaitFlag(int64_t id, Site site);

// A flag in `flags` that block `block` sets and one other block waits for.
void SetBlockFlag(const GlobalRef& flags, const LocalRef& scratch, int64_t block, int64_t id, Site site);
void WaitBlockFlag(const GlobalRef& flags, const LocalRef& scratch, int64_t block, int64_t id, Site site);

}  // namespace opkiln::sim
