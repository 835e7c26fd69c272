#include "opkiln/graph/memory_order.h"

#include <algorithm>

namespace opkiln::runtime {
namespace {

void SortUnique(std::vector<TaskId>& tasks) {
    if (tasks.size() < 2) return;
    std::sort(tasks.begin(), tasks.end());
    tasks.erase(std::unique(tasks.begin(), tasks.end()), tasks.end());
}

}  // namespace

void MemoryOrder::Add(TaskId task, const std::vector<Access>& accesses, std::vector<TaskId>& after) {
    // Sweeping each time the map has doubled costs a constant for each span.
    constexpr size_t kFewSpans = 64;
    if (spans_.size() > 2 * sizeAfterSweep_ + kFewSpans) Sweep();
    for (const Access& access : accesses) {
        if (access.bytes == 0) continue;
        const auto begin = reinterpret_cast<uintptr_t>(access.data);
        const auto span = spans_.upper_bound(begin);
        if (span != spans_.end() && span->second.begin < begin) SplitOffBelow(span, begin);
        if (access.writes) {
            Write(task, span, begin, begin + access.bytes, after);
        } else {
            Read(task, span, begin, begin + access.bytes, after);
        }
    }
    SortUnique(after);
    if (!after.empty() && after.back() == task) after.pop_back();
}

std::vector<TaskId> MemoryOrder::Conflicts(const std::vector<Access>& accesses) const {
    std::vector<TaskId> after;
    for (const Access& access : accesses) {
        if (access.bytes == 0) continue;
        const auto begin = reinterpret_cast<uintptr_t>(access.data);
        for (auto span = spans_.upper_bound(begin); span != spans_.end() && span->second.begin < begin + access.bytes;
             ++span) {
            Follow(span->second, access.writes, after);
        }
    }
    SortUnique(after);
    return after;
}

void MemoryOrder::Read(TaskId task, Spans::iterator span, uintptr_t begin, uintptr_t end, std::vector<TaskId>& after) {
    for (auto previous = spans_.end(); begin < end; previous = span++) {
        if (span == spans_.end() || span->second.begin > begin) {
            const uintptr_t gapEnd = span == spans_.end() ? end : std::min(end, span->second.begin);
            span = spans_.emplace_hint(span, gapEnd, Span{begin, kNobody, {}});
        } else if (span->first > end) {
            span = SplitOffBelow(span, end);
        }
        Span& own = span->second;
        Follow(own, false, after);
        AddReader(task, own);
        begin = span->first;
        // Otherwise a tensor that was once written in pieces would be read in pieces for ever.
        if (previous != spans_.end() && std::max(previous->second.writer, own.writer) < oldest_ &&
            previous->second.readers == own.readers && previous->second.earlierReaders == own.earlierReaders) {
            own.begin = previous->second.begin;
            spans_.erase(previous);
        }
    }
}

void MemoryOrder::Write(TaskId task, Spans::iterator span, uintptr_t begin, uintptr_t end, std::vector<TaskId>& after) {
    for (; span != spans_.end() && span->second.begin < end; span = spans_.erase(span)) {
        Span& own = span->second;
        Follow(own, true, after);
        if (span->first > end) {
            own.begin = end;
            break;
        }
        if (span->first == end) {
            own.begin = begin;
            own.writer = task;
            own.readers.clear();
            own.earlierReaders = nullptr;
            return;
        }
    }
    spans_.emplace_hint(span, end, Span{begin, task, {}});
}

void MemoryOrder::AddReader(TaskId task, Span& span) const {
    std::vector<TaskId>& readers = span.readers;
    if (!readers.empty() && readers.back() == task) return;
    if (!readers.empty() && readers[readers.size() / 2] < oldest_) {
        readers.erase(readers.begin(), std::lower_bound(readers.begin(), readers.end(), oldest_));
    }
    if (span.earlierReaders != nullptr && span.earlierReaders->back() < oldest_) span.earlierReaders = nullptr;
    readers.push_back(task);
}

void MemoryOrder::Follow(const Span& span, bool writes, std::vector<TaskId>& after) const {
    if (writes && !span.readers.empty()) {  // and they follow the writer
        ListReaders(span, after);
    } else if (span.writer >= oldest_) {
        after.push_back(span.writer);
    }
}

void MemoryOrder::ListReaders(const Span& span, std::vector<TaskId>& tasks) const {
    for (const std::vector<TaskId>* readers : {span.earlierReaders.get(), &span.readers}) {
        if (readers == nullptr) continue;
        tasks.insert(tasks.end(), std::lower_bound(readers->begin(), readers->end(), oldest_), readers->end());
    }
}

MemoryOrder::Spans::iterator MemoryOrder::SplitOffBelow(Spans::iterator span, uintptr_t at) {
    constexpr size_t kFewReaders = 32;
    if (Span& own = span->second; own.readers.size() > kFewReaders) {
        std::vector<TaskId> all;
        ListReaders(own, all);
        // `readers` must still tell whether there are any, and the newest.
        own.readers = std::vector<TaskId>{own.readers.back()};
        own.earlierReaders = all.empty() ? nullptr : std::make_shared<const std::vector<TaskId>>(std::move(all));
    }
    const auto lower = spans_.emplace_hint(span, at, span->second);
    span->second.begin = at;
    return lower;
}

void MemoryOrder::Sweep() {
    for (auto span = spans_.begin(); span != spans_.end();) {
        const Span& own = span->second;
        const TaskId newest = own.readers.empty() ? own.writer : own.readers.back();
        span = newest < oldest_ ? spans_.erase(span) : std::next(span);
    }
    sizeAfterSweep_ = spans_.size();
}

}  // namespace opkiln::runtime
