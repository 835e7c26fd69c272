#include "watchdog.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "opkiln/runtime/findings.h"
#include "per_process.h"
#include "signals.h"

namespace opkiln::runtime {
namespace {

constexpr std::chrono::milliseconds kWatchInterval{25};
constexpr std::chrono::milliseconds kGracePeriod{500};

std::atomic<unsigned> interruptCount{0};
struct sigaction previousInterruptAction;

void OnInterrupt(int signal, siginfo_t* info, void* context) {
    interruptCount.fetch_add(1);
    CallHandler(previousInterruptAction, signal, info, context);
}

// Goes in front of the program's SIGINT handler. Programs replace that handler freely, so this is repeated.
void ListenForInterrupts() {
    struct sigaction action;
    sigaction(SIGINT, nullptr, &action);
    if (!HasHandler(action) || action.sa_sigaction == OnInterrupt) return;
    previousInterruptAction = action;
    action.sa_sigaction = OnInterrupt;
    action.sa_flags |= SA_SIGINFO;
    sigaction(SIGINT, &action, nullptr);
}

}  // namespace

// Polls while calls keep coming, so that a call makes no system call to be watched, and sleeps when they stop.
class Watchdog {
public:
    void Add(Watch* watch) {
        const std::lock_guard<std::mutex> lock(mutex_);
        if (!started_) {
            StartServiceThread("opkiln-watchdog", [this] { Serve(); });
            started_ = true;
        }
        watches_.push_back(watch);
        usedLately_ = true;
        if (!awake_) {
            awake_ = true;
            ListenForInterrupts();
            wake_.notify_one();
        }
    }

    void Remove(Watch* watch) {
        const std::lock_guard<std::mutex> lock(mutex_);
        watches_.erase(std::find(watches_.begin(), watches_.end(), watch));
    }

private:
    void Serve() {
        std::unique_lock<std::mutex> lock(mutex_);
        for (;;) {
            wake_.wait(lock, [this] { return awake_; });
            usedLately_ = false;
            wake_.wait_for(lock, kWatchInterval);
            awake_ = usedLately_ || !watches_.empty();
            if (!watches_.empty()) ListenForInterrupts();
            for (Watch* watch : watches_) Enforce(*watch);
        }
    }

    static void Enforce(Watch& watch) {
        Deadline& deadline = watch.deadline_;
        const auto now = Deadline::Clock::now();
        if (deadline.Stop() == OPKILN_STOP_NONE) {
            const double seconds = std::chrono::duration<double>(now - deadline.started_).count();
            const bool interrupted = interruptCount.load() != deadline.earlierInterrupts_ ||
                                     (deadline.cancelled_ != nullptr && deadline.cancelled_->load());
            if (interrupted || (deadline.limitSeconds_ > 0 && seconds >= deadline.limitSeconds_)) {
                deadline.stopped_ = now;
                __atomic_store_n(&deadline.stop_, interrupted ? OPKILN_STOP_CANCELLED : OPKILN_STOP_TIME_LIMIT,
                                 __ATOMIC_RELAXED);
            }
        } else if (now - deadline.stopped_ >= kGracePeriod) {
            deadline.overdue_.store(true);
            pthread_kill(watch.thread_, kOverdueSignal);
        }
    }

    std::mutex mutex_;
    std::condition_variable wake_;
    std::vector<Watch*> watches_;
    bool started_ = false;
    bool awake_ = false;
    bool usedLately_ = false;
};

Deadline::Deadline(double limitSeconds, const std::atomic<bool>* cancelled)
    : limitSeconds_(IsDebugging() ? 0 : limitSeconds),
      cancelled_(cancelled),
      started_(Clock::now()),
      earlierInterrupts_(interruptCount.load()) {}

Watch::Watch(Deadline& deadline) : deadline_(deadline), thread_(pthread_self()) { PerProcess<Watchdog>().Add(this); }

Watch::~Watch() { PerProcess<Watchdog>().Remove(this); }

}  // namespace opkiln::runtime
