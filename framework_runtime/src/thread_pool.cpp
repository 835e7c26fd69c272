#include "thread_pool.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <vector>

#include "per_process.h"
#include "signals.h"

namespace opkiln::runtime {
namespace {

// Grows to the largest number of helpers that one job has asked for. Idle workers sleep.
class ThreadPool {
public:
    void Run(uint32_t helpers, const std::function<void()>& own, const std::function<void()>& shared) {
        Job job{shared, helpers, 0, {}};
        std::unique_lock<std::mutex> lock(mutex_);
        Grow(helpers);
        openJobs_.push_back(&job);
        lock.unlock();
        for (uint32_t i = 0; i < helpers; ++i) jobPosted_.notify_one();
        own();
        lock.lock();
        if (job.vacancies > 0) openJobs_.erase(std::find(openJobs_.begin(), openJobs_.end(), &job));
        job.finished.wait(lock, [&] { return job.running == 0; });
    }

private:
    struct Job {
        const std::function<void()>& work;
        uint32_t vacancies;
        uint32_t running;
        std::condition_variable finished;
    };

    void Grow(uint32_t workers) {
        try {
            for (; workers_ < workers; ++workers_) StartServiceThread("opkiln-worker", [this] { Serve(); });
        } catch (const std::system_error&) {
            // The system allows no more threads. Jobs ask only for an upper limit, so they run on those there are.
        }
    }

    void Serve() {
        std::unique_lock<std::mutex> lock(mutex_);
        for (;;) {
            jobPosted_.wait(lock, [this] { return !openJobs_.empty(); });
            Job& job = *openJobs_.front();
            if (--job.vacancies == 0) openJobs_.erase(openJobs_.begin());
            ++job.running;
            lock.unlock();
            job.work();
            lock.lock();
            if (--job.running == 0) job.finished.notify_one();
        }
    }

    std::mutex mutex_;
    std::condition_variable jobPosted_;
    std::vector<Job*> openJobs_;
    uint32_t workers_ = 0;
};

}  // namespace

void RunWithHelpers(uint32_t helpers, const std::function<void()>& own, const std::function<void()>& shared) {
    if (helpers == 0) return own();
    PerProcess<ThreadPool>().Run(helpers, own, shared);
}

}  // namespace opkiln::runtime
