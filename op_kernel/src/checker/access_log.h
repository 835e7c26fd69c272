// Strided and scattered accesses to global memory that race with nothing so far, and are not in its history yet.
//
// Most of them never need to be: an input is only read, and each byte of an output is written once. So the log keeps
// them whole until some other access meets one. No logged write shares a byte with another entry, and every entry
// counts as later than what the history holds of its bytes.
#pragma once

#include <list>
#include <map>
#include <tuple>

#include "checker/access.h"
#include "instructions/footprint.h"

namespace opkiln::sim {

class AccessLog {
public:
    struct Entry {
        bool IsContiguous() const { return footprint.contiguous && places.empty(); }
        uint64_t RunCount() const { return places.empty() ? footprint.RowCount() : places.size(); }

        // Calls `visit(begin, end)` with offsets in the history.
        template <typename Visitor>
        void ForEachRun(Visitor visit) const {
            for (const uint32_t place : places) visit(begin + place, begin + place + footprint.bytes);
            if (!places.empty()) return;
            footprint.ForEachRun([&](uint64_t, uint64_t at, uint64_t bytes) { visit(begin + at, begin + at + bytes); });
        }

        uint64_t begin;
        uint64_t end;
        Access access;
        Footprint footprint;
        std::vector<uint32_t> places;  // if it is scattered, where from `begin` on the footprint is read
    };

    bool Empty() const { return entries_.empty(); }

    // Takes the access, if that pays and it `follows` all that it could race with. Otherwise it returns false, and
    // leaves `history` exact under the access.
    template <typename Follows>
    bool Take(GlobalHistory& history, Entry entry, Follows follows) {
        const Access::Kind kind = entry.access.kind;
        const auto allowsAll = [&](const AccessRecord& record) { return record.Allows(kind, follows); };
        bool takes = Suits(entry);
        const Entry* const repeated = takes ? FindRepeated(entry) : nullptr;
        takes = takes && (repeated == nullptr || repeated->access.Allows(kind, follows));
        if (takes && !history.Every(entry.begin, entry.end, entry.RunCount(), allowsAll)) {
            entry.ForEachRun([&](uint64_t begin, uint64_t end) {
                takes = takes && history.Every(begin, end, UINT64_MAX, allowsAll);
            });
        }
        if (takes) return Add(history, std::move(entry), repeated != nullptr);
        Settle(history, entry.begin, entry.end);
        return false;
    }

    // Makes `history` exact over a range.
    void Settle(GlobalHistory& history, uint64_t begin, uint64_t end) {
        if (!Empty() && (read_.Touches(begin, end) || written_.Touches(begin, end))) Settle(history);
    }

private:
    using Key = std::tuple<uint64_t, uint16_t, Pipe, Access::Kind>;

    // Together they take some 100 MB.
    static constexpr size_t kMostEntries = 1 << 17, kMostPlaces = 1 << 24;
    // Where accesses have met once they will again, so this many then go straight to the history.
    static constexpr uint32_t kPause = 64;

    static Key KeyOf(const Entry& entry) {
        return {entry.begin, entry.access.epoch.core, entry.access.epoch.pipe, entry.access.kind};
    }
    bool Suits(const Entry& entry);
    // The same access, from an earlier turn of its loop.
    const Entry* FindRepeated(const Entry& entry) const;
    bool Add(GlobalHistory& history, Entry entry, bool repeats);
    void Settle(GlobalHistory& history);

    std::list<Entry> entries_;
    std::map<Key, std::list<Entry>::iterator> latest_;
    IntervalMap<bool> read_;     // with the gaps between the rows
    IntervalMap<bool> written_;  // exactly
    size_t places_ = 0;
    uint32_t pause_ = 0;  // the log is empty while it lasts
};

}  // namespace opkiln::sim
