// The barriers and flags between the cores of a launch. Only turns touch them.
#pragma once

#include <deque>
#include <map>

#include "checker/pipe_order.h"
#include "machine/findings.h"

namespace opkiln::sim {

// Fires once each time every member has set it once more, and each member waits for each firing once.
struct Rendezvous {
    struct Member {
        uint64_t sets = 0;
        uint64_t waits = 0;
        Site site;  // of its last set
    };
    struct Round {
        uint32_t arrived = 0;
        uint32_t departed = 0;
        LaunchClock clock;
    };

    std::vector<Member> members;
    std::deque<Round> rounds;
    uint64_t firstRound = 0;
};

// A flag with one setter and one waiter at a time.
struct BlockFlag {
    bool set = false;
    LaunchClock clock;
};

// How often each member of a Group has arrived, and has waited.
struct GroupCounts {
    std::vector<uint64_t> arrivals;
    std::vector<uint64_t> waits;
    std::vector<LaunchClock> rounds;
};

struct Relay {
    bool open = false;
    bool taken = false;
    uint32_t next = 0;  // the block that has the token, or may take it
    LaunchClock clock;
};

struct Signals {
    void ReportLeftovers(Findings& findings) const;

    std::map<int64_t, Rendezvous> crossCoreFlags;
    std::map<const void*, Rendezvous> barriers;  // by their memory; null for the hardware's
    std::map<const void*, BlockFlag> blockFlags;
    std::map<const void*, GroupCounts> groups;
    std::map<const void*, Relay> relays;
    // All scalar atomics share one clock: they take turns, so each follows the one before.
    LaunchClock atomics;
};

}  // namespace opkiln::sim
