// State that owns threads or locks, and so cannot be inherited across fork.
#ifndef OPKILN_RUNTIME_SRC_PER_PROCESS_H
#define OPKILN_RUNTIME_SRC_PER_PROCESS_H

#include <pthread.h>

#include <atomic>

namespace opkiln::runtime {

// This process's T. A child of fork makes a new one and never touches its parent's, whose threads it lacks and whose
// locks may be held. None is ever destroyed, because detached threads may use it while the process exits.
template <typename T>
T& PerProcess() {
    static std::atomic<T*> instance{nullptr};
    T* current = instance.load(std::memory_order_acquire);
    if (current != nullptr) return *current;
    static std::atomic<bool> watchesFork{false};
    if (!watchesFork.exchange(true)) pthread_atfork(nullptr, nullptr, [] { instance.store(nullptr); });
    T* made = new T;
    if (instance.compare_exchange_strong(current, made)) return *made;
    delete made;
    return *current;
}

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_SRC_PER_PROCESS_H
