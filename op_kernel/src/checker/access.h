// What the checker remembers of the accesses to a byte.
#pragma once

#include <vector>

#include "checker/interval_map.h"
#include "checker/pipe_order.h"

namespace opkiln::sim {

struct Access {
    enum class Kind : uint8_t { Read, Write, Atomic };

    // The serial is left out, so that neighbouring accesses of one loop are stored as one.
    bool operator==(const Access& other) const {
        return epoch == other.epoch && kind == other.kind && site == other.site;
    }

    Site site;
    const char* call = nullptr;
    Epoch epoch;
    uint32_t serial = 0;  // of the instruction, within its core
    Kind kind = Kind::Read;
    bool flagSized = false;
};

struct AccessRecord {
    bool operator==(const AccessRecord& other) const { return write == other.write && since == other.since; }

    Access write;
    std::vector<Access> since;  // reads and atomics: the latest of each kind on each pipe
};

using AccessHistory = IntervalMap<AccessRecord>;

}  // namespace opkiln::sim
