// An IntervalMap that stays fast when it is cut into millions of pieces, as scatters and gathers cut it.
//
// Once it has many ranges, a page that gets several short ones becomes a table: for each element, an index among values
// that the elements share. The ranges under such a page are void.
#pragma once

#include <utility>
#include <vector>

#include "checker/interval_map.h"
#include "checker/sparse_array.h"

namespace opkiln::sim {

// Values are shared only if they are `IsSameAs` each other.
template <typename T>
class PagedMap {
public:
    using Cursor = typename IntervalMap<T>::Cursor;
    Cursor NewCursor() const { return ranges_.NewCursor(); }

    bool Empty() const { return ranges_.Empty(); }

    template <typename Visitor>
    void Visit(uint64_t begin, uint64_t end, Visitor visit) const {
        if (pages_.Empty()) return ranges_.Visit(begin, end, visit);
        VisitPaged(begin, end, visit);
    }

    template <typename Predicate>
    bool Every(uint64_t begin, uint64_t end, uint64_t mostParts, Predicate holds) const {
        if (pages_.Empty()) return ranges_.Every(begin, end, mostParts, holds);
        return EveryPaged(begin, end, mostParts, holds);
    }

    template <typename Updater>
    void Update(Cursor& near, uint64_t begin, uint64_t end, Updater update) {
        const auto onRanges = [&](uint64_t from, uint64_t to) { return ranges_.Update(near, from, to, update), true; };
        IsPlain() ? void(onRanges(begin, end)) : UpdatePaged(begin, end, onRanges, update);
    }

    template <typename Updater>
    void Update(uint64_t begin, uint64_t end, Updater update) {
        Cursor near = NewCursor();
        Update(near, begin, end, update);
    }

    void Assign(Cursor& near, uint64_t begin, uint64_t end, const T& value) {
        IsPlain() ? void(ranges_.Assign(near, begin, end, value)) : AssignPaged(near, begin, end, value);
    }

    void Assign(uint64_t begin, uint64_t end, const T& value) {
        Cursor near = NewCursor();
        Assign(near, begin, end, value);
    }

    // Starts to load what a change there will need.
    void Prefetch(uint64_t offset) const {
        if (const Page* page = pages_.Find(offset / kPageBytes)) __builtin_prefetch(&page->At(offset));
    }

    void JoinAt(uint64_t boundary) {
        if (pages_.Find((boundary - 1) / kPageBytes) == nullptr) ranges_.JoinAt(boundary);
    }

private:
    using Id = uint32_t;  // an index into `shared_`; 0 for bytes that were never given a value

    static constexpr uint64_t kPageBytes = 512, kShortBytes = kPageBytes / 4;
    static constexpr size_t kMostRanges = 512;

    struct Page {
        Id& At(uint64_t offset) const { return ids[offset % kPageBytes >> shift]; }

        std::unique_ptr<Id[]> ids;
        uint32_t shift;  // each stands for 1 << `shift` bytes
    };

    struct Shared {
        T value;
        uint64_t bytes;  // that have it
    };

    bool IsPlain() const { return ranges_.Size() < kMostRanges && pages_.Empty(); }

    // Goes through a range in order, until one of the calls returns false.
    template <typename OnRanges, typename OnPage>
    bool Walk(uint64_t begin, uint64_t end, OnRanges onRanges, OnPage onPage) const {
        const auto step = [&](uint64_t index, Page& page) {
            const uint64_t from = std::max(begin, index * kPageBytes), to = std::min(end, (index + 1) * kPageBytes);
            const uint64_t gap = std::exchange(begin, to);
            return (gap == from || onRanges(gap, from)) && onPage(page, from, to);
        };
        if (begin >= end) return true;
        return pages_.Every(begin / kPageBytes, (end - 1) / kPageBytes + 1, step) &&
               (begin == end || onRanges(begin, end));
    }

    // The same for `onRun(id, begin, end)` on the runs of one index in a page.
    template <typename OnRun>
    static bool WalkPage(const Page& page, uint64_t begin, uint64_t end, OnRun onRun) {
        const uint64_t cell = uint64_t{1} << page.shift;
        for (uint64_t next; begin < end; begin = next) {
            const Id id = page.At(begin);
            for (next = (begin | (cell - 1)) + 1; next < end && page.At(next) == id;) next += cell;
            if (!onRun(id, begin, std::min(next, end))) return false;
        }
        return true;
    }

    template <typename Visitor>
    __attribute__((noinline)) void VisitPaged(uint64_t begin, uint64_t end, Visitor& visit) const {
        const T* held = nullptr;  // of a part that may go on
        uint64_t heldBegin = 0, heldEnd = 0;
        const auto add = [&](const T& value, uint64_t from, uint64_t to) {
            if (held == nullptr || from != heldEnd || !(held == &value || held->IsSameAs(value))) {
                if (held != nullptr) visit(*held, heldBegin, heldEnd);
                held = &value, heldBegin = from;
            }
            heldEnd = to;
        };
        const auto addRun = [&](Id id, uint64_t from, uint64_t to) {
            if (id != 0) add(shared_[id].value, from, to);
            return true;
        };
        Walk(
            begin, end, [&](uint64_t from, uint64_t to) { return ranges_.Visit(from, to, add), true; },
            [&](const Page& page, uint64_t from, uint64_t to) { return WalkPage(page, from, to, addRun); });
        if (held != nullptr) visit(*held, heldBegin, heldEnd);
    }

    template <typename Predicate>
    __attribute__((noinline)) bool EveryPaged(uint64_t begin, uint64_t end, uint64_t mostParts,
                                              Predicate& holds) const {
        const auto holdsFor = [&](Id id, uint64_t, uint64_t) { return mostParts-- != 0 && holds(shared_[id].value); };
        return Walk(
            begin, end, [&](uint64_t from, uint64_t to) { return ranges_.Every(from, to, mostParts, holds); },
            [&](const Page& page, uint64_t from, uint64_t to) { return WalkPage(page, from, to, holdsFor); });
    }

    template <typename OnRanges, typename Updater>
    __attribute__((noinline)) void UpdatePaged(uint64_t begin, uint64_t end, OnRanges& onRanges, Updater& update) {
        const auto onPage = [&](Page& page, uint64_t from, uint64_t to) {
            Refine(page, from | to);
            return WalkPage(page, from, to, [&](Id id, uint64_t first, uint64_t last) {
                update(updated_ = shared_[id].value, first, last);
                Fill(page, first, last, Share(updated_));
                Release(id, last - first);
                return true;
            });
        };
        if (end - begin > kShortBytes) return void(Walk(begin, end, onRanges, onPage));
        for (uint64_t next; begin < end; begin = next) {
            next = std::min(end, (begin / kPageBytes + 1) * kPageBytes);
            const uint64_t index = begin / kPageBytes;
            Page* page = pages_.Find(index);
            if (page == nullptr && IsWorthTable(index * kPageBytes, begin | next))
                page = &pages_.Provide(index, PageFromRanges(index * kPageBytes, begin | next));
            page != nullptr ? onPage(*page, begin, next) : onRanges(begin, next);
        }
    }

    // A page that ends up with one value goes back to the ranges.
    __attribute__((noinline)) void AssignPaged(Cursor& near, uint64_t begin, uint64_t end, const T& value) {
        const uint64_t first = begin / kPageBytes, last = (end - 1) / kPageBytes + 1;
        const auto isSame = [&](const T& old) { return old.IsSameAs(value); };
        if (end - begin <= kShortBytes && !pages_.HasAny(first, last) && ranges_.Every(begin, end, 1, isSame)) return;
        const auto onRanges = [&](uint64_t from, uint64_t to) { return ranges_.Assign(near, from, to, value), true; };
        const auto update = [&](T& old, uint64_t, uint64_t) { old = value; };
        UpdatePaged(begin, end, onRanges, update);
        std::vector<uint64_t> uniform;
        pages_.Visit(first, last, [&](uint64_t index, const Page& page) {
            const Id* const ids = page.ids.get();
            if (std::equal(ids + 1, ids + (kPageBytes >> page.shift), ids)) uniform.push_back(index);
        });
        for (const uint64_t index : uniform) {
            Release(pages_.Find(index)->ids[0], kPageBytes);
            pages_.Erase(index);
            onRanges(index * kPageBytes, (index + 1) * kPageBytes);
        }
    }

    // Whether the page's ranges take about half as much memory as its table would.
    bool IsWorthTable(uint64_t start, uint64_t boundaries) const {
        constexpr uint64_t kRangeBytes = 128;
        const uint64_t least = (kPageBytes >> ShiftFor(boundaries)) * sizeof(Id) / (2 * kRangeBytes);
        return least == 0 || !ranges_.Every(start, start + kPageBytes, least - 1, [](const T&) { return true; });
    }

    __attribute__((noinline)) Page PageFromRanges(uint64_t start, uint64_t boundaries) {
        if (shared_.empty()) shared_.emplace_back();
        const uint32_t shift = ShiftFor(boundaries);
        Page page{std::make_unique<Id[]>(kPageBytes >> shift), shift};
        ranges_.Visit(start, start + kPageBytes, [&](const T& value, uint64_t from, uint64_t to) {
            Refine(page, from | to);
            Fill(page, from, to, Share(value));
        });
        return page;
    }

    // The largest that lets a run start at the offsets whose bits are among `boundaries`.
    static uint32_t ShiftFor(uint64_t boundaries) { return __builtin_ctzll(boundaries | kPageBytes); }

    static void Refine(Page& page, uint64_t boundaries) {
        const uint32_t shift = ShiftFor(boundaries);
        if (shift >= page.shift) return;
        Page finer{std::make_unique<Id[]>(kPageBytes >> shift), shift};
        for (uint64_t at = 0; at < kPageBytes; at += uint64_t{1} << shift) finer.At(at) = page.At(at);
        page = std::move(finer);
    }

    void Fill(const Page& page, uint64_t begin, uint64_t end, Id id) {
        std::fill_n(&page.At(begin), (end - begin) >> page.shift, id);
        shared_[id].bytes += end - begin;
    }

    void Release(Id id, uint64_t bytes) {
        if (id != 0 && (shared_[id].bytes -= bytes) == 0) unused_.push_back(id);
    }

    // A loop makes a few values over and over, so only the latest are searched.
    Id Share(const T& value) {
        for (const Id id : latest_) {
            if (shared_[id].bytes != 0 && shared_[id].value.IsSameAs(value)) return id;
        }
        if (unused_.empty()) unused_.push_back(static_cast<Id>(shared_.size())), shared_.emplace_back();
        const Id id = unused_.back();
        unused_.pop_back();
        shared_[id].value = value;
        std::copy_backward(latest_.begin(), latest_.end() - 1, latest_.end());
        return latest_[0] = id;
    }

    IntervalMap<T> ranges_;
    SparseArray<Page> pages_;
    std::vector<Shared> shared_;
    std::vector<Id> unused_;
    std::array<Id, 4> latest_{};
    T updated_;  // a member, so that its memory is used again
};

}  // namespace opkiln::sim
