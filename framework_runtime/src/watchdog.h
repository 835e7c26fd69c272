// Stops operator code at its time limit, or on Ctrl-C.
#ifndef OPKILN_RUNTIME_SRC_WATCHDOG_H
#define OPKILN_RUNTIME_SRC_WATCHDOG_H

#include <pthread.h>
#include <signal.h>

#include <atomic>
#include <chrono>

#include "opkiln/abi/kernel.h"

namespace opkiln::runtime {

// Sent to a thread that does not heed `stop`. It is ignored by default, and debuggers pass it on silently.
constexpr int kOverdueSignal = SIGURG;

// Shared by the threads of one launch.
class Deadline {
public:
    // A limit of 0 leaves only Ctrl-C, and `cancelled`, which acts like it.
    explicit Deadline(double limitSeconds, const std::atomic<bool>* cancelled = nullptr);

    const int32_t* StopFlag() const { return &stop_; }
    OpkilnStop Stop() const { return static_cast<OpkilnStop>(__atomic_load_n(&stop_, __ATOMIC_RELAXED)); }
    // Whether the grace period after the stop is over too. A signal handler may ask.
    bool Overdue() const { return overdue_.load(); }

private:
    friend class Watchdog;
    using Clock = std::chrono::steady_clock;

    double limitSeconds_;
    const std::atomic<bool>* cancelled_;
    Clock::time_point started_;
    Clock::time_point stopped_;
    unsigned earlierInterrupts_;
    int32_t stop_ = OPKILN_STOP_NONE;
    std::atomic<bool> overdue_{false};
};

// While this lives, the watchdog enforces the deadline on the thread that made it.
class Watch {
public:
    explicit Watch(Deadline& deadline);
    ~Watch();
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;

private:
    friend class Watchdog;

    Deadline& deadline_;
    pthread_t thread_;
};

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_SRC_WATCHDOG_H
