// The role of the scheduler: it starts each task once those before it have ended and its cores are free.
//
// The orchestrator publishes tasks without a lock, and workers admit them in batches under one. So that publishing
// needs no system call either, one idle worker, the lookout, naps and looks again for as long as tasks keep coming.
// Whenever a task could start and no thread is about to take it, there is a lookout.
#ifndef OPKILN_RUNTIME_SRC_GRAPH_SCHEDULER_H
#define OPKILN_RUNTIME_SRC_GRAPH_SCHEDULER_H

#include <chrono>
#include <queue>

#include "opkiln/graph/orchestrator.h"
#include "worker_pool.h"

namespace opkiln::runtime {

// The orchestrator's until it is published, and again once it has ended. Slots are reused with their vectors.
struct TaskSlot {
    using Clock = std::chrono::steady_clock;

    std::unique_ptr<Work> work;
    std::vector<TaskId> after;
    std::vector<TaskId> followers;
    uint32_t awaited = 0;
    TaskState state = TaskState::kPending;
    bool doomed = false;  // it follows a task that failed or was skipped
    uint16_t worker = 0;
    std::exception_ptr failure;
    Clock::time_point start;
    Clock::time_point end;
};

class Scheduler : public std::enable_shared_from_this<Scheduler> {
public:
    // With `workers` of 0 there is one for each CPU. `timed` fills in every task's times.
    Scheduler(uint32_t workers, TaskId window, bool timed);

    // For the orchestrator.

    // The slot of the next task, which must be less than a window ahead of Succeeded().
    TaskSlot& Claim(TaskId task);
    void Publish(TaskId task);
    TaskSlot& Slot(TaskId task) const { return chunks_[(task & slotMask_) / kChunkSlots][task % kChunkSlots]; }
    // Every task before this one has run without failing, or has been reported.
    TaskId Succeeded() const { return succeeded_.load(std::memory_order_acquire); }
    // Returns whether the tasks in [first, end) have ended, after about `patience` at most. It runs some of them
    // itself.
    bool Await(TaskId first, TaskId end, std::chrono::milliseconds patience);
    // Skips the tasks that have not started, and asks the others to stop.
    void Cancel() { cancelled_.store(true); }
    bool Cancelled() const { return cancelled_.load(std::memory_order_relaxed); }
    // Once all tasks have ended: leaves their failures, and Cancel, behind.
    void Recover();
    // Once all tasks have ended: lets the workers go.
    void Close();
    bool IsRunningTaskOnThisThread() const;
    bool IsInherited() const;  // across fork, and so without its threads

    // For the pool. Returns when there is nothing to do.
    void Serve();

private:
    using Lock = std::unique_lock<std::mutex>;
    static constexpr TaskId kChunkSlots = 32;

    // The tasks that wait only for as many cores, the oldest on top.
    struct ReadyQueue {
        Cores needed;
        std::priority_queue<TaskId, std::vector<TaskId>, std::greater<>> tasks;
    };

    bool LookOut(Lock& lock);
    void Summon(bool urgent);
    void Recruit();
    // Tasks this short go faster on one thread than on two that fight for the lock.
    bool Crowded() const { return brisk_ && running_ > 0; }
    void Admit();
    void MakeReady(TaskId task);
    ReadyQueue* Startable();
    bool RunNext(Lock& lock, TaskId first, TaskId end);
    TaskState Execute(TaskSlot& slot);
    void End(TaskId task, TaskState state);
    bool GoalReached();

    const bool timed_;
    const bool workersFixed_;
    TaskId slotMask_ = kChunkSlots - 1;
    std::vector<std::unique_ptr<TaskSlot[]>> chunks_;  // made on first use, so that a small graph starts quickly
    WorkerPool& pool_;
    std::atomic<bool> cancelled_{false};
    std::atomic<bool> hasLookout_{false};  // written under the lock

    // Each is written all the time by one side, and has a cache line to itself.
    alignas(64) std::atomic<TaskId> published_{0};
    alignas(64) std::atomic<TaskId> succeeded_{0};

    alignas(64) std::mutex mutex_;
    std::condition_variable lookoutWake_;
    std::condition_variable goalWake_;
    std::vector<ReadyQueue> ready_;
    std::vector<uint16_t> freeWorkers_;
    TaskId admitted_ = 0;
    TaskId ended_ = 0;  // a count
    TaskId goalNext_ = 0;
    TaskId goalEnd_ = 0;
    Cores chip_;
    Cores busy_;
    uint32_t workers_;
    uint32_t running_ = 0;
    bool brisk_ = false;   // the last task that was timed was very short
    bool urgent_ = false;  // the lookout is to cut its nap short
    bool closed_ = false;
    bool goalSleeps_ = false;
};

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_SRC_GRAPH_SCHEDULER_H
