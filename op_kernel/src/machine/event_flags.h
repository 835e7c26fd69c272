// The flags by which the pipes of one core wait for each other.
#pragma once

#include "checker/pipe_order.h"

namespace opkiln::sim {

class Core;

class EventFlags {
public:
    void Reset();
    void Set(Core& core, Event event, int64_t id, Site site);
    void Wait(Core& core, Event event, int64_t id, Site site);
    int FindId(Core& core, Event event, bool hold, Site site);
    void ReleaseId(Core& core, Event event, int64_t id, Site site);
    void ReleaseAllIds();
    void ReportLeftovers(Core& core) const;

private:
    struct Flag {
        CoreClock clock;
        Site site;
    };
    static constexpr int kEvents = kPipeCount * kPipeCount;

    // One bit per id.
    std::array<uint8_t, kEvents> set_;
    std::array<uint8_t, kEvents> held_;
    std::array<std::array<Flag, kEventIds>, kEvents> flags_;
};

}  // namespace opkiln::sim
