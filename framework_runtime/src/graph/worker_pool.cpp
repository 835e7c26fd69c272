#include "worker_pool.h"

#include <algorithm>
#include <system_error>

#include "../signals.h"
#include "scheduler.h"

namespace opkiln::runtime {

void WorkerPool::Call(std::shared_ptr<Scheduler> scheduler) {
    std::unique_lock<std::mutex> lock(mutex_);
    calls_.push_back(std::move(scheduler));
    if (calls_.size() <= idle_) {
        lock.unlock();
        return called_.notify_one();
    }
    try {
        StartServiceThread("opkiln-graph", [this] { Answer(); });
        ++idle_;
    } catch (const std::system_error&) {
        // The system allows no more threads. The tasks run on those there are, and on the one that waits for them.
    }
}

void WorkerPool::Withdraw(const Scheduler& scheduler) {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto call = std::find_if(calls_.begin(), calls_.end(), [&](auto& each) { return each.get() == &scheduler; });
    if (call != calls_.end()) calls_.erase(call);
}

void WorkerPool::Answer() {
    std::unique_lock<std::mutex> lock(mutex_);
    for (;;) {
        called_.wait(lock, [this] { return !calls_.empty(); });
        std::shared_ptr<Scheduler> scheduler = std::move(calls_.front());
        calls_.pop_front();
        --idle_;
        lock.unlock();
        scheduler->Serve();
        scheduler.reset();
        lock.lock();
        ++idle_;
    }
}

}  // namespace opkiln::runtime
