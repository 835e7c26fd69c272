// The role of the orchestrator: it takes tasks in program order and works out what each must wait for.
#ifndef OPKILN_GRAPH_ORCHESTRATOR_H
#define OPKILN_GRAPH_ORCHESTRATOR_H

#include "opkiln/graph/work.h"

namespace opkiln::runtime {

enum class TaskState : uint8_t { kPending, kDone, kFailed, kSkipped };

struct TaskRecord {
    std::string name;
    std::vector<TaskId> after;
    Cores cores;
    TaskState state = TaskState::kPending;
    uint32_t worker = 0;
    double start = 0;  // seconds since the graph was made
    double end = 0;
};

// A Graph runs tasks as they come, and a Recording keeps them for later. One thread at a time may use either.
class Orchestrator {
public:
    virtual ~Orchestrator() = default;

    // `after` are earlier tasks to wait for besides those that the memory implies.
    virtual TaskId Submit(std::unique_ptr<Work> work, const std::vector<TaskId>& after) = 0;
    // Waits until the caller may make these accesses itself. False if they follow a task that is only recorded.
    virtual bool Settle(const std::vector<Access>& accesses) = 0;
    // Memory for an intermediate, which lasts as long as any copy of the result.
    virtual std::shared_ptr<void> Allocate(size_t bytes) = 0;
    // Holds `owner` for as long as the tasks so far may need it.
    virtual void Keep(std::shared_ptr<void> owner) = 0;
    virtual std::vector<TaskRecord> Records() const = 0;
    // Throws if this thread may not use it.
    virtual void RequireUsable() const {}

    TaskId Count() const { return count_; }

protected:
    void RequireEarlier(const std::vector<TaskId>& after) const;

    TaskId count_ = 0;
};

}  // namespace opkiln::runtime

#endif  // OPKILN_GRAPH_ORCHESTRATOR_H
