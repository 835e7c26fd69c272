// The threads that all graphs of a process share.
#ifndef OPKILN_RUNTIME_SRC_GRAPH_WORKER_POOL_H
#define OPKILN_RUNTIME_SRC_GRAPH_WORKER_POOL_H

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>

namespace opkiln::runtime {

class Scheduler;

// Grows so that no call waits for another graph's task. A thread that no scheduler has called sleeps.
class WorkerPool {
public:
    // Has a thread call `scheduler->Serve()`.
    void Call(std::shared_ptr<Scheduler> scheduler);
    // Takes back a call that no thread has answered yet.
    void Withdraw(const Scheduler& scheduler);

private:
    void Answer();

    std::mutex mutex_;
    std::condition_variable called_;
    std::deque<std::shared_ptr<Scheduler>> calls_;
    size_t idle_ = 0;
};

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_SRC_GRAPH_WORKER_POOL_H
