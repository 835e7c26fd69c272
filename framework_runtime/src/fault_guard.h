// Turns a crash or a hang in operator code into the failure of one call.
#ifndef OPKILN_RUNTIME_SRC_FAULT_GUARD_H
#define OPKILN_RUNTIME_SRC_FAULT_GUARD_H

#include <string>

#include "watchdog.h"

namespace opkiln::runtime {

// Goes in front of the current handlers, which still get every signal that is not an operator's. May be repeated.
void InstallFaultHandlers();

// `open` is asked first when a kernel touches memory that faults. If it returns true, the kernel goes on. May be null.
void SetMemoryOpener(bool (*open)(const void* address));

// False if the program has put its own handler of SIGSEGV in front, or this thread blocks the signal.
bool CanOpenOnFault();

struct HostEscape;

// While this lives, the thread's faults, and its running past the deadline, go to the code that it guards.
class FaultGuard {
public:
    FaultGuard(Deadline& deadline, const OpkilnKernels* kernels, HostEscape* host = nullptr);
    ~FaultGuard();

    // For the signal handler. Returns only if the fault is mended, with true, or is not the guarded code's.
    bool Handle(int signal, const void* address, void* context) const;

private:
    Deadline& deadline_;
    const OpkilnKernels* kernels_;
    HostEscape* host_;
    Watch watch_;
    const FaultGuard* outer_;
};

// A call into an operator's host library.
struct HostCode {
    const std::string& library;
    const void* anyAddressInLibrary;
    const char* purpose;  // such as "tiling"
    double timeLimitSeconds;

    // Runs `call`, and throws HostCrash if it does not return. What it had allocated is then lost.
    template <typename Call>
    void Run(Call call) const {
        RunErased([](void* erased) { (*static_cast<Call*>(erased))(); }, &call);
    }

    void RunErased(void (*call)(void*), void* argument) const;
};

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_SRC_FAULT_GUARD_H
