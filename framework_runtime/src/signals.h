// Sharing signals with the program that the runtime lives in.
#ifndef OPKILN_RUNTIME_SRC_SIGNALS_H
#define OPKILN_RUNTIME_SRC_SIGNALS_H

#include <pthread.h>
#include <signal.h>

#include <functional>
#include <thread>

#include "watchdog.h"

namespace opkiln::runtime {

// Traps for signed overflow are SIGILL on x86-64 and SIGTRAP on aarch64.
constexpr int kGuardedSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, kOverdueSignal};

inline bool HasHandler(const struct sigaction& action) {
    return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

inline void CallHandler(const struct sigaction& action, int signal, siginfo_t* info, void* context) {
    if ((action.sa_flags & SA_SIGINFO) != 0) {
        action.sa_sigaction(signal, info, context);
    } else {
        action.sa_handler(signal);
    }
}

// Starts a detached thread that leaves the program's signals to the program's threads.
inline void StartServiceThread(const char* name, std::function<void()> serve) {
    std::thread([name, serve = std::move(serve)] {
        sigset_t blocked;
        sigfillset(&blocked);
        for (const int signal : kGuardedSignals) sigdelset(&blocked, signal);
        pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
        pthread_setname_np(pthread_self(), name);
        serve();
    }).detach();
}

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_SRC_SIGNALS_H
