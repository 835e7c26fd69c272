// What the barriers and flags between cores are made of: channels that some cores send on and others receive from.
#pragma once

#include "machine/machine.h"

namespace opkiln::sim {

inline constexpr int64_t kFlagIds = 16;
// The channels of Signals: the flags of modes 0 to 2, those of mode 4, and then the barriers.
inline constexpr uint64_t kPairFlags = kFlagIds, kVectorBarrier = kPairFlags + 2 * kFlagIds,
                          kMixedBarrier = kVectorBarrier + 1;

// Cores with neighbouring ids.
struct CoreRange {
    uint32_t first;
    uint32_t count;
};

// These two tell a profile.
inline void Arrive(const Core& core, Pipe pipe, const MeetingPoint& point) {
    if (core.profiled != nullptr) profiling::Arrive(core, pipe, point.id);
}

inline void Await(const Core& core, Pipe pipe, const MeetingPoint& point) {
    if (core.profiled != nullptr) profiling::Await(core, pipe, point.id, point.arrivals, point.waiters);
}

// Within a turn. Returns how many sets of this core's the slowest receiver has yet to wait for.
uint64_t Send(Core& core, uint64_t channel, CoreRange senders, CoreRange receivers, Pipe pipe, Site site);
// Within a turn. Returns whether there was a firing to take.
bool Receive(Core& core, uint64_t channel, Pipe pipe);

}  // namespace opkiln::sim
