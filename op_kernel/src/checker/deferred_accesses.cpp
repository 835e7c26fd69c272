#include "checker/deferred_accesses.h"

namespace opkiln::sim {

bool DeferredAccesses::Entry::Supersedes(const Entry& earlier) const {
    const bool covers = footprint.contiguous ? begin <= earlier.begin && earlier.end <= end
                                             : begin == earlier.begin && footprint.SameAs(earlier.footprint);
    const Access& other = earlier.access;
    return covers &&
           (access.kind == Access::Kind::Write || (access.kind == other.kind && access.epoch.core == other.epoch.core &&
                                                   access.epoch.pipe == other.epoch.pipe));
}

void DeferredAccesses::Entry::EnterIn(LocalHistory& history) const {
    footprint.ForEachRange([&](uint64_t from, uint64_t to) {
        history.Update(begin + from, begin + to, [&](AccessRecord& record, uint64_t, uint64_t) { record.Add(access); });
    });
}

void DeferredAccesses::Add(LocalHistory& history, const Entry& entry) {
    bool mustWait = !entry.footprint.contiguous;
    for (auto next = waiting_.begin(); next != waiting_.end();) {
        const auto earlier = next++;
        if (!earlier->Overlaps(entry.begin, entry.end)) continue;
        entry.Supersedes(*earlier) ? spare_.splice(spare_.begin(), waiting_, earlier) : void(mustWait = true);
    }
    if (!mustWait) return entry.EnterIn(history);
    spare_.empty() ? spare_.push_front(entry) : void(spare_.front() = entry);
    waiting_.splice(waiting_.end(), spare_, spare_.begin());
    if (waiting_.size() <= kMostEntries) return;
    Settle(history, 0, UINT64_MAX);
    pause_ = kPause;
}

void DeferredAccesses::Settle(LocalHistory& history, uint64_t begin, uint64_t end) {
    // An entry takes with it the earlier ones that it may overlap.
    std::list<Entry> due;
    for (auto after = waiting_.end(); after != waiting_.begin();) {
        const auto entry = std::prev(after);
        if (!entry->Overlaps(begin, end)) {
            after = entry;
            continue;
        }
        begin = std::min(begin, entry->begin);
        end = std::max(end, entry->end);
        due.splice(due.begin(), waiting_, entry);
    }
    for (const Entry& entry : due) entry.EnterIn(history);
    spare_.splice(spare_.begin(), due);
}

}  // namespace opkiln::sim
