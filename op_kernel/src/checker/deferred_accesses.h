// Accesses to on-chip memory that are known to race with nothing, and are not in its history yet.
//
// A strided operand cuts the history into a range for each run, and most are soon superseded as a whole: by the next
// turn of their loop, or by a write over all of them. So they wait here, in order, and the history gets them only when
// something needs its exact bytes. They all count as later than what the history holds of the same bytes.
#pragma once

#include <list>

#include "checker/access.h"
#include "instructions/footprint.h"

namespace opkiln::sim {

class DeferredAccesses {
public:
    void Clear() {
        spare_.splice(spare_.end(), waiting_);
        pause_ = 0;
    }
    bool Empty() const { return waiting_.empty(); }

    // Takes an access whose operand starts at `origin`, if that pays and it `follows` all that it could race with.
    // Otherwise it returns false, and leaves `history` exact under the operand.
    template <typename Follows>
    bool Take(LocalHistory& history, const Access& access, uint64_t origin, uint64_t extent, const Footprint& footprint,
              Follows follows) {
        if (pause_ != 0) return --pause_, false;
        const uint64_t end = origin + extent;
        bool overlaps = false, takes = true;
        for (const Entry& entry : waiting_) {
            if (!entry.Overlaps(origin, end)) continue;
            overlaps = true;
            // An operand that is much smaller is one of many, each to another place.
            takes =
                takes && kMostParts * extent >= entry.end - entry.begin && entry.access.Allows(access.kind, follows);
        }
        const bool fewRuns =
            footprint.contiguous || (footprint.HasUnbrokenRows() && footprint.bytes < kLeastRows * footprint.rowBytes);
        if (!overlaps && fewRuns) return false;
        history.Visit(origin, takes ? end : origin, [&](const AccessRecord& record, uint64_t, uint64_t) {
            takes = takes && record.Allows(access.kind, follows);
        });
        takes ? Add(history, {origin, end, access, footprint}) : Settle(history, origin, end);
        return takes;
    }

    // Makes `history` exact over a range.
    void Settle(LocalHistory& history, uint64_t begin, uint64_t end);

private:
    struct Entry {
        bool Overlaps(uint64_t otherBegin, uint64_t otherEnd) const { return begin < otherEnd && otherBegin < end; }
        bool Supersedes(const Entry& earlier) const;
        void EnterIn(LocalHistory& history) const;

        uint64_t begin;
        uint64_t end;
        Access access;
        Footprint footprint;
    };

    static constexpr uint64_t kLeastRows = 8, kMostParts = 8;
    // Every operand is compared with every entry. One TransDataTo5HD makes 32.
    static constexpr size_t kMostEntries = 48;
    // If there are more, they are not being superseded, and so many strided operands then go straight to the history.
    static constexpr uint32_t kPause = 1024;

    void Add(LocalHistory& history, const Entry& entry);

    std::list<Entry> waiting_;
    std::list<Entry> spare_;
    uint32_t pause_ = 0;  // nothing waits while it lasts
};

}  // namespace opkiln::sim
