// What the checker remembers of the accesses to a byte.
#pragma once

#include <vector>

#include "checker/paged_map.h"
#include "checker/pipe_order.h"

namespace opkiln::sim {

// The name of the accesses that a SIMT function has made. They come in great numbers, and have been made already.
inline constexpr char kThreadsCall[] = "a SIMT thread";

struct Access {
    enum class Kind : uint8_t { Read, Write, Atomic };

    // The serial is left out, so that neighbouring accesses of one loop are stored as one.
    bool operator==(const Access& other) const {
        return epoch == other.epoch && kind == other.kind && site == other.site;
    }

    // Between scalar accesses the serial decides nothing.
    bool IsSameAs(const Access& other) const {
        return *this == other && flagSized == other.flagSized && call == other.call &&
               (serial == other.serial || epoch.pipe == Pipe::S);
    }

    template <typename Follows>
    bool Allows(Kind later, Follows follows) const {
        return (kind == later && kind != Kind::Write) || follows(*this);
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
    bool IsSameAs(const AccessRecord& other) const {
        return write.IsSameAs(other.write) &&
               std::equal(since.begin(), since.end(), other.since.begin(), other.since.end(),
                          [](const Access& one, const Access& another) { return one.IsSameAs(another); });
    }

    // Whether an access of this kind `follows` all here that it could race with.
    template <typename Follows>
    bool Allows(Access::Kind kind, Follows follows) const {
        return (write.epoch.time == 0 || follows(write)) &&
               std::all_of(since.begin(), since.end(),
                           [&](const Access& other) { return other.Allows(kind, follows); });
    }

    void Add(const Access& access) {
        if (access.kind == Access::Kind::Write) {
            write = access;
            return since.clear();
        }
        for (Access& other : since) {
            const bool superseded = other.epoch.core == access.epoch.core && other.epoch.pipe == access.epoch.pipe;
            if (superseded && other.kind == access.kind) return void(other = access);
        }
        // A grid has thousands of blocks, so only the first and the latest are kept.
        if (access.call == kThreadsCall) {
            const auto alike = [&](const Access& other) {
                return other.call == kThreadsCall && other.kind == access.kind;
            };
            if (std::count_if(since.begin(), since.end(), alike) == 2)
                return void(*std::find_if(since.rbegin(), since.rend(), alike) = access);
        }
        since.push_back(access);
    }

    Access write;
    std::vector<Access> since;  // reads and atomics: the latest of each kind on each pipe
};

using LocalHistory = IntervalMap<AccessRecord>;
using GlobalHistory = PagedMap<AccessRecord>;

}  // namespace opkiln::sim
