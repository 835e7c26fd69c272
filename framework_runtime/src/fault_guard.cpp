#include "fault_guard.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <setjmp.h>
#include <ucontext.h>

#include <cstdio>
#include <memory>
#include <mutex>

#include "opkiln/runtime/failure.h"
#include "signals.h"

namespace opkiln::runtime {

// Where host code is left for, and what the handler saw.
struct HostEscape {
    static constexpr int kMaxFrames = 48;

    sigjmp_buf jump;
    volatile int signal = -1;  // 0 for the deadline
    const void* volatile address = nullptr;
    void* volatile faultingCode = nullptr;
    volatile int frameCount = 0;
    void* frames[kMaxFrames];
};

namespace {

constexpr size_t kSignalStackBytes = 256 * 1024;

// Any other model may allocate on a thread's first use, which could be inside the handler.
#define OPKILN_SIGNAL_SAFE_TLS __attribute__((tls_model("initial-exec"))) thread_local
OPKILN_SIGNAL_SAFE_TLS const FaultGuard* currentGuard = nullptr;
OPKILN_SIGNAL_SAFE_TLS int signalBeingPassedOn = 0;

struct sigaction previousFaultActions[NSIG];
std::atomic<bool (*)(const void*)> memoryOpener{nullptr};

// The handler needs a stack of its own when the fault is that the stack ran out. Python's faulthandler may have given
// the thread one that is too small to report from, so this one replaces it.
class SignalStack {
public:
    SignalStack() : memory_(new char[kSignalStackBytes]) {
        stack_t stack = {};
        stack.ss_sp = memory_.get();
        stack.ss_size = kSignalStackBytes;
        sigaltstack(&stack, nullptr);
    }

    ~SignalStack() {
        stack_t stack = {};
        stack.ss_flags = SS_DISABLE;
        sigaltstack(&stack, nullptr);
    }

private:
    std::unique_ptr<char[]> memory_;
};

void* InterruptedCode(void* context) {
    const mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
    return reinterpret_cast<void*>(machine.gregs[REG_RIP]);
#else
    return reinterpret_cast<void*>(machine.pc);
#endif
}

void PassOn(int signal, siginfo_t* info, void* context) {
    const struct sigaction& previous = previousFaultActions[signal];
    // A handler that itself passes the signal back to this one would otherwise go round for ever.
    if (HasHandler(previous) && signalBeingPassedOn != signal) {
        signalBeingPassedOn = signal;
        CallHandler(previous, signal, info, context);
        signalBeingPassedOn = 0;
        return;
    }
    const bool sentByProcess = info->si_code <= 0;
    if (signal == kOverdueSignal || (sentByProcess && previous.sa_handler == SIG_IGN)) return;
    ::signal(signal, SIG_DFL);
    raise(signal);
}

void OnFault(int signal, siginfo_t* info, void* context) {
    // A fault signal that another process sent is no fault of the operator's.
    if (currentGuard != nullptr && info->si_code != SI_USER && currentGuard->Handle(signal, info->si_addr, context))
        return;
    PassOn(signal, info, context);
}

// The escape's frames that lie in the library, as addresses within its file.
std::vector<uintptr_t> FramesInLibrary(const HostEscape& escape, const void* anyAddressInLibrary) {
    Dl_info library;
    dladdr(anyAddressInLibrary, &library);
    std::vector<uintptr_t> frames;
    const auto add = [&](const void* code) {
        Dl_info found;
        if (dladdr(code, &found) != 0 && found.dli_fbase == library.dli_fbase) {
            frames.push_back(reinterpret_cast<uintptr_t>(code) - reinterpret_cast<uintptr_t>(library.dli_fbase));
        }
    };
    add(escape.faultingCode);
    for (int i = 0; i < escape.frameCount; ++i) {
        // A return address is just past its call.
        if (escape.frames[i] != escape.faultingCode) add(static_cast<char*>(escape.frames[i]) - 1);
    }
    return frames;
}

[[noreturn]] void ThrowHostCrash(const HostCode& code, const HostEscape& escape) {
    const char* cause = "crash";
    char what[96];
    if (escape.signal == 0) {
        cause = "timeout";
        std::snprintf(what, sizeof what, "ran past the time limit of %g s", code.timeLimitSeconds);
    } else if (escape.signal == SIGILL || escape.signal == SIGTRAP) {
        cause = "overflow";
        std::snprintf(what, sizeof what, "trapped: a signed result does not fit its type, or the code reached a trap");
    } else if (escape.signal == SIGFPE) {
        std::snprintf(what, sizeof what, "divided an integer by zero");
    } else if (escape.signal == SIGABRT) {
        std::snprintf(what, sizeof what, "aborted");
    } else {
        std::snprintf(what, sizeof what, "touched invalid memory at 0x%zx", reinterpret_cast<size_t>(escape.address));
    }
    throw HostCrash(cause, std::string(code.purpose) + " " + what, code.library,
                    FramesInLibrary(escape, code.anyAddressInLibrary), escape.address);
}

// Apart from its caller, so that the jump leaves none of that function's variables in doubt.
__attribute__((noinline)) bool Returns(void (*call)(void*), void* argument, Deadline& deadline, HostEscape& escape) {
    const FaultGuard guard(deadline, nullptr, &escape);
    // The handlers block no signal, so there is no mask to save, and saving it would cost a system call.
    if (sigsetjmp(escape.jump, 0) != 0) return false;
    call(argument);
    return true;
}

}  // namespace

void InstallFaultHandlers() {
    static std::mutex mutex;
    const std::lock_guard<std::mutex> lock(mutex);
    void* frame;
    backtrace(&frame, 1);  // its first use loads the unwinder, which a handler must not do
    for (const int signal : kGuardedSignals) {
        struct sigaction action;
        sigaction(signal, nullptr, &action);
        if (action.sa_sigaction == OnFault) continue;
        previousFaultActions[signal] = action;
        action.sa_sigaction = OnFault;
        action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
        sigemptyset(&action.sa_mask);
        sigaction(signal, &action, nullptr);
    }
}

void SetMemoryOpener(bool (*open)(const void*)) { memoryOpener = open; }

bool CanOpenOnFault() {
    struct sigaction action;
    sigaction(SIGSEGV, nullptr, &action);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    return action.sa_sigaction == OnFault && sigismember(&blocked, SIGSEGV) == 0;
}

FaultGuard::FaultGuard(Deadline& deadline, const OpkilnKernels* kernels, HostEscape* host)
    : deadline_(deadline), kernels_(kernels), host_(host), watch_(deadline), outer_(currentGuard) {
    thread_local const SignalStack stack;
    currentGuard = this;
}

FaultGuard::~FaultGuard() { currentGuard = outer_; }

bool FaultGuard::Handle(int signal, const void* address, void* context) const {
    if (signal == kOverdueSignal) {
        if (!deadline_.Overdue()) return false;
        signal = 0;
        address = nullptr;
    }
    if (host_ == nullptr) {
        if (const auto open = memoryOpener.load(); signal == SIGSEGV && open != nullptr && open(address)) return true;
        // A launch raises SIGTRAP only for a debugger.
        if (signal != SIGTRAP) kernels_->abandon(signal, address);
        return false;
    }
    if (host_->signal < 0) {  // otherwise the backtrace itself faulted, on a ruined stack
        host_->signal = signal;
        host_->address = address;
        host_->faultingCode = InterruptedCode(context);
        host_->frameCount = backtrace(host_->frames, HostEscape::kMaxFrames);
    }
    siglongjmp(host_->jump, 1);
}

void HostCode::RunErased(void (*call)(void*), void* argument) const {
    Deadline deadline(timeLimitSeconds);
    HostEscape escape;
    if (Returns(call, argument, deadline, escape)) return;
    if (deadline.Stop() == OPKILN_STOP_CANCELLED) throw Failure(Failure::Kind::kInterrupted, "interrupted");
    ThrowHostCrash(*this, escape);
}

}  // namespace opkiln::runtime
