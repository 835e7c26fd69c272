// The order that tasks must keep because of the bytes that they read and write.
#ifndef OPKILN_GRAPH_MEMORY_ORDER_H
#define OPKILN_GRAPH_MEMORY_ORDER_H

#include <map>

#include "opkiln/graph/work.h"

namespace opkiln::runtime {

class MemoryOrder {
public:
    // Notes the accesses of the newest task. `after` gains the tasks that it must follow, and ends sorted and unique.
    void Add(TaskId task, const std::vector<Access>& accesses, std::vector<TaskId>& after);
    // The tasks that such accesses would have to follow.
    std::vector<TaskId> Conflicts(const std::vector<Access>& accesses) const;
    // Nothing need follow the tasks before this one any more, so what is known of them can go.
    void ForgetBefore(TaskId task) { oldest_ = task; }

private:
    static constexpr TaskId kNobody = -1;

    // Bytes with one history: their last writer, and in order their readers since.
    struct Span {
        uintptr_t begin;
        TaskId writer;
        std::vector<TaskId> readers;
        // Those before `readers`, if they were many when the span was split. Its parts share them.
        std::shared_ptr<const std::vector<TaskId>> earlierReaders = nullptr;
    };
    using Spans = std::map<uintptr_t, Span>;  // by their ends

    void Read(TaskId task, Spans::iterator span, uintptr_t begin, uintptr_t end, std::vector<TaskId>& after);
    void Write(TaskId task, Spans::iterator span, uintptr_t begin, uintptr_t end, std::vector<TaskId>& after);
    void AddReader(TaskId task, Span& span) const;
    void Follow(const Span& span, bool writes, std::vector<TaskId>& after) const;
    void ListReaders(const Span& span, std::vector<TaskId>& tasks) const;
    Spans::iterator SplitOffBelow(Spans::iterator span, uintptr_t at);
    void Sweep();

    Spans spans_;
    TaskId oldest_ = 0;
    size_t sizeAfterSweep_ = 0;
};

}  // namespace opkiln::runtime

#endif  // OPKILN_GRAPH_MEMORY_ORDER_H
