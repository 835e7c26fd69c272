#include "checker/access_log.h"

namespace opkiln::sim {

bool AccessLog::Suits(const Entry& entry) {
    const bool reads = entry.access.kind == Access::Kind::Read;
    // A single run gains nothing, but it need not disturb the reads around it.
    if (entry.IsContiguous() && !(reads && read_.Touches(entry.begin, entry.end))) return false;
    // A scattered access that is refused costs a call for each place, which is more than any settling.
    if (!entry.places.empty()) pause_ = 0;
    if (pause_ != 0) return --pause_, false;
    return !(reads ? written_ : read_).Touches(entry.begin, entry.end);
}

const AccessLog::Entry* AccessLog::FindRepeated(const Entry& entry) const {
    const auto found = latest_.find(KeyOf(entry));
    if (found == latest_.end()) return nullptr;
    const Entry& earlier = *found->second;
    return earlier.footprint.SameAs(entry.footprint) && earlier.places == entry.places ? &earlier : nullptr;
}

bool AccessLog::Add(GlobalHistory& history, Entry entry, bool repeats) {
    if (repeats) {
        const auto earlier = latest_.at(KeyOf(entry));
        earlier->access = entry.access;
        entries_.splice(entries_.end(), entries_, earlier);
        return true;
    }
    bool fits = entries_.size() < kMostEntries && places_ < kMostPlaces;
    if (entry.access.kind == Access::Kind::Read) {
        read_.Assign(entry.begin, entry.end, true);
    } else {
        auto near = written_.NewCursor();
        entry.ForEachRun([&](uint64_t begin, uint64_t end) { fits = fits && written_.Assign(near, begin, end, true); });
    }
    if (!fits) return Settle(history), false;
    places_ += entry.places.size();
    const auto added = entries_.insert(entries_.end(), std::move(entry));
    latest_[KeyOf(*added)] = added;
    return true;
}

void AccessLog::Settle(GlobalHistory& history) {
    auto near = history.NewCursor();
    for (const Entry& entry : entries_) {
        entry.ForEachRun([&](uint64_t begin, uint64_t end) {
            history.Update(near, begin, end,
                           [&](AccessRecord& record, uint64_t, uint64_t) { record.Add(entry.access); });
        });
    }
    *this = {};
    pause_ = kPause;
}

}  // namespace opkiln::sim
