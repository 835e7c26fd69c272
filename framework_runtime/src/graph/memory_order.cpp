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
            previous->second.readers == own.readers) {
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
    readers.push_back(task);
}

void MemoryOrder::Follow(const Span& span, bool writes, std::vector<TaskId>& after) const {
    const std::vector<TaskId>& readers = span.readers;
    if (writes && !readers.empty()) {  // and they follow the writer
        after.insert(after.end(), std::lower_bound(readers.begin(), readers.end(), oldest_), readers.end());
    } else if (span.writer >= oldest_) {
        after.push_back(span.writer);
    }
}

MemoryOrder::Spans::iterator MemoryOrder::SplitOffBelow(Spans::iterator span, uintptr_t at) {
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
