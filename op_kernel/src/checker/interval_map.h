#pragma once

#include <algorithm>
#include <cstdint>
#include <set>

namespace opkiln::sim {

// A value for each byte, stored by ranges. Bytes that were never given one have T{}.
template <typename T>
class IntervalMap {
    // They never overlap, so one can grow into a gap without losing its place.
    struct Segment {
        mutable uint64_t begin, end;
        mutable T value;
    };
    struct ByEnd {
        using is_transparent = void;
        bool operator()(const Segment& one, const Segment& other) const { return one.end < other.end; }
        bool operator()(uint64_t at, const Segment& other) const { return at < other.end; }
    };
    using Segments = std::set<Segment, ByEnd>;

public:
    // Spares the search for a range that comes shortly after the last, as rows do. A change made without it voids it.
    using Cursor = typename Segments::const_iterator;
    Cursor NewCursor() const { return segments_.end(); }

    void Clear() { segments_.clear(); }
    bool Empty() const { return segments_.empty(); }
    size_t Size() const { return segments_.size(); }

    bool Touches(uint64_t begin, uint64_t end) const {
        const auto at = segments_.upper_bound(begin);
        return at != segments_.end() && at->begin < end;
    }

    // Calls `visit(value, begin, end)` on each stored part of the range, in order.
    template <typename Visitor>
    void Visit(uint64_t begin, uint64_t end, Visitor visit) const {
        for (auto at = segments_.upper_bound(begin); at != segments_.end() && at->begin < end; ++at)
            visit(static_cast<const T&>(at->value), std::max(begin, at->begin), std::min(end, at->end));
    }

    // Whether `holds(value)` for every byte of the range. It is also false if that has over `mostParts` stored parts.
    template <typename Predicate>
    bool Every(uint64_t begin, uint64_t end, uint64_t mostParts, Predicate holds) const {
        for (auto at = segments_.upper_bound(begin); begin < end; begin = at++->end) {
            if (at == segments_.end() || at->begin >= end) return holds(T{});
            if (mostParts-- == 0 || (at->begin > begin && !holds(T{})) || !holds(at->value)) return false;
        }
        return true;
    }

    // Calls `update(value, begin, end)` on each part of the range, and joins the parts that end up equal.
    template <typename Updater>
    void Update(uint64_t begin, uint64_t end, Updater update) {
        UpdateFrom(segments_.upper_bound(begin), begin, end, update);
    }

    template <typename Updater>
    void Update(Cursor& near, uint64_t begin, uint64_t end, Updater update) {
        near = UpdateFrom(Seek(near, begin), begin, end, update);
    }

    // Returns whether the range had no stored part.
    bool Assign(Cursor& near, uint64_t begin, uint64_t end, const T& value) {
        near = Seek(near, begin);
        const bool vacant = near == segments_.end() || near->begin >= end;
        if (!vacant) {
            if (near->begin <= begin && end <= near->end && near->value == value) return false;
            near = std::next(UpdateFrom(near, begin, end, [&](T& old, uint64_t, uint64_t) { old = value; }));
        } else if (const auto previous = near != segments_.begin() ? std::prev(near) : near;
                   previous != near && previous->end == begin && previous->value == value) {
            previous->end = end;
        } else {
            segments_.insert(near, {begin, end, value});
        }
        if (near != segments_.end() && near->begin == end) JoinPrevious(near);
        return vacant;
    }

    bool Assign(uint64_t begin, uint64_t end, const T& value) {
        Cursor near = NewCursor();
        return Assign(near, begin, end, value);
    }

    // Joins the parts on either side of `boundary`, if they are equal.
    void JoinAt(uint64_t boundary) {
        const auto at = segments_.upper_bound(boundary);
        if (at != segments_.end() && at->begin == boundary) JoinPrevious(at);
    }

private:
    // The first segment that ends after `offset`.
    Cursor Seek(Cursor near, uint64_t offset) const {
        constexpr int kMostSteps = 3;
        if (near != segments_.end() && near->begin <= offset) {
            for (int step = 0; step < kMostSteps; ++step, ++near) {
                if (near == segments_.end() || near->end > offset) return near;
            }
        }
        return segments_.upper_bound(offset);
    }

    // From the first segment that ends after `begin`. Returns the last that it has updated.
    template <typename Updater>
    Cursor UpdateFrom(Cursor at, uint64_t begin, uint64_t end, Updater update) {
        if (at != segments_.end() && at->begin < begin) {
            segments_.insert(at, {at->begin, begin, at->value});
            at->begin = begin;
        }
        for (uint64_t from = begin;; from = at++->end) {
            if (at == segments_.end() || at->begin > from) {
                at = segments_.insert(at, {from, at == segments_.end() ? end : std::min(end, at->begin), T{}});
            } else if (at->end > end) {
                at->begin = end;
                at = segments_.insert(at, {from, end, at->value});
            }
            update(at->value, from, at->end);
            JoinPrevious(at);
            if (at->end == end) return at;
        }
    }

    void JoinPrevious(Cursor at) {
        if (at == segments_.begin()) return;
        const auto previous = std::prev(at);
        if (previous->end != at->begin || !(previous->value == at->value)) return;
        at->begin = previous->begin;
        segments_.erase(previous);
    }

    Segments segments_;
};

}  // namespace opkiln::sim
