// A graph that runs while it is being submitted.
#ifndef OPKILN_GRAPH_STREAM_H
#define OPKILN_GRAPH_STREAM_H

#include <chrono>
#include <deque>
#include <functional>

#include "opkiln/graph/memory_order.h"
#include "opkiln/graph/orchestrator.h"
#include "opkiln/runtime/failure.h"

namespace opkiln::runtime {

class Ring;
class Scheduler;

// The earliest task that failed.
class TaskFailure : public std::runtime_error {
public:
    TaskFailure(TaskId task, std::shared_ptr<const Work> work, std::exception_ptr cause)
        : std::runtime_error("task " + std::to_string(task) + " (" + TitleOf(*work) + ") failed"),
          task(task),
          work(std::move(work)),
          cause(std::move(cause)) {}

    TaskId task;
    std::shared_ptr<const Work> work;
    std::exception_ptr cause;
    uint64_t otherFailures = 0;
    uint64_t skipped = 0;
};

// The program that uses a graph. These are called on its thread.
class Caller {
public:
    virtual ~Caller() = default;

    virtual void Block(const std::function<void()>& wait) const { wait(); }
    // Called now and then. If it throws, the graph is cancelled.
    virtual void Poll() const {}
    // What a task printed, in submission order.
    virtual void Print(const std::string& text) const;
};

// A failure is thrown by the first call that needs the failed task, or one that follows it, to have run. By then every
// task has ended, and the graph can be used again.
class Graph final : public Orchestrator {
public:
    // `caller` must outlive it. With `traced`, it keeps a record of each task.
    Graph(const OpkilnGraphOptions& options, bool traced, const Caller& caller);
    // Lets the tasks finish.
    ~Graph() override;

    TaskId Submit(std::unique_ptr<Work> work, const std::vector<TaskId>& after) override;
    bool Settle(const std::vector<Access>& accesses) override;
    std::shared_ptr<void> Allocate(size_t bytes) override;
    void Keep(std::shared_ptr<void> owner) override;
    std::vector<TaskRecord> Records() const override { return records_; }
    void RequireUsable() const override;

    void Wait();
    // Drops the tasks that have not started, stops the others, and forgets any failure.
    void Cancel();

private:
    void Await(TaskId first, TaskId end);
    void AwaitOldest(TaskId count);
    void Poll();
    void Drain();
    void Retire();
    void Record(TaskId task);

    const Caller& caller_;
    const TaskId window_;
    const size_t ringBytes_;
    const bool traced_;
    const std::chrono::steady_clock::time_point made_ = std::chrono::steady_clock::now();
    std::shared_ptr<Scheduler> scheduler_;
    std::shared_ptr<Ring> ring_;
    MemoryOrder order_;
    TaskId retired_ = 0;                                         // the tasks before it have given up their slots
    std::deque<std::pair<TaskId, std::shared_ptr<void>>> kept_;  // each until that many tasks have retired
    std::vector<Access> accesses_;
    std::vector<TaskRecord> records_;
};

}  // namespace opkiln::runtime

#endif  // OPKILN_GRAPH_STREAM_H
