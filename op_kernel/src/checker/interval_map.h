#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace opkiln::sim {

// A value for each byte, stored by ranges. Bytes that were never given one have T{}.
template <typename T>
class IntervalMap {
public:
    void Clear() { segments_.clear(); }
    bool Empty() const { return segments_.empty(); }

    // Calls `visit(value, begin, end)` on each stored part of the range, in order.
    template <typename Visitor>
    void Visit(uint64_t begin, uint64_t end, Visitor visit) const {
        for (auto at = segments_.upper_bound(begin); at != segments_.end() && at->second.begin < end; ++at) {
            visit(at->second.value, std::max(begin, at->second.begin), std::min(end, at->first));
        }
    }

    // Calls `update(value, begin, end)` on each part of the range, and joins the parts that end up equal.
    template <typename Updater>
    void Update(uint64_t begin, uint64_t end, Updater update) {
        auto at = segments_.upper_bound(begin);
        if (at != segments_.end() && at->second.begin < begin) {
            segments_.emplace_hint(at, begin, at->second);
            at->second.begin = begin;
        }
        for (uint64_t from = begin;; ++at) {
            if (at == segments_.end() || at->second.begin > from) {
                const uint64_t to = at == segments_.end() ? end : std::min(end, at->second.begin);
                at = segments_.emplace_hint(at, to, Segment{from, T{}});
            } else if (at->first > end) {
                at->second.begin = end;
                at = segments_.emplace_hint(at, end, Segment{from, at->second.value});
            }
            update(at->second.value, from, at->first);
            JoinPrevious(at);
            from = at->first;
            if (from == end) return;
        }
    }

    // Joins the parts on either side of `boundary`, if they are equal.
    void JoinAt(uint64_t boundary) {
        const auto at = segments_.upper_bound(boundary);
        if (at != segments_.end() && at->second.begin == boundary) JoinPrevious(at);
    }

private:
    struct Segment {
        uint64_t begin;
        T value;
    };
    using Segments = std::map<uint64_t, Segment>;  // by the end of each

    void JoinPrevious(typename Segments::iterator at) {
        if (at == segments_.begin()) return;
        const auto previous = std::prev(at);
        if (previous->first != at->second.begin || !(previous->second.value == at->second.value)) return;
        at->second.begin = previous->second.begin;
        segments_.erase(previous);
    }

    Segments segments_;
};

}  // namespace opkiln::sim
