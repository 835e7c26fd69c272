// The mutexes by which the pipes of one core take turns.
#pragma once

#include "checker/pipe_order.h"

namespace opkiln::sim {

class Core;

struct Mutexes {
    static constexpr int kCount = 32;
    static constexpr int kAllocatable = 28;

    struct Mutex {
        Pipe pipe;  // that has it, or had it last
        Site site;  // of the last Lock
        CoreClock released;
    };

    void Reset() { allocated = locked = used = 0; }
    void ReportLeftovers(Core& core) const;

    // One bit for each mutex.
    uint32_t allocated;
    uint32_t locked;
    uint32_t used;
    std::array<Mutex, kCount> all;
};

}  // namespace opkiln::sim
