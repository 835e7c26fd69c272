// Runs a host kernel: its tasks on the runtime's threads, and each way in which it can fail as a finding.
#include <pthread.h>
#include <setjmp.h>

#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <exception>

#include "opkiln/cpu_entry.h"

namespace opkiln::cpu {
namespace {

// With less than this to do, a thread costs more to wake than it gives.
constexpr int64_t kBytesPerThread = 512 << 10;

struct Failure {
    const char* kind = nullptr;  // null while nothing has failed
    sim::Site site;
    char message[400] = "";
};

template <typename... Values>
Failure Describe(const char* kind, sim::Site site, const char* format, Values... values) {
    Failure failure{kind, site};
    std::snprintf(failure.message, sizeof failure.message, format, values...);
    return failure;
}

// Where a signal handler leaves the kernel's code for.
struct Escape {
    sigjmp_buf jump;
    volatile int signal;
    const void* volatile address;
    Failure found;  // if it is not a signal that leaves
};

thread_local Escape* currentEscape = nullptr;

class EscapeScope {
public:
    explicit EscapeScope(Escape* escape) : outer_(currentEscape) { currentEscape = escape; }
    ~EscapeScope() { currentEscape = outer_; }

private:
    Escape* const outer_;
};

Failure Stopped() { return Describe("timeout", {}, "%s", "the host kernel ran past the time limit"); }

Failure Crashed(int signal, const void* address) {
    if (signal == 0) return Stopped();
    if (signal == SIGSEGV || signal == SIGBUS) {
        return Describe("crash", {}, "the host kernel touched address %p, which is not mapped for that", address);
    }
    return Describe("crash", {}, "the host kernel stopped on a signal: %s", strsignal(signal));
}

template <typename Code>
Failure Attempt(const Code& code) {
    Escape escape;
    const EscapeScope scope(&escape);
    // The runtime's handlers block no signal, so there is no mask to save.
    if (sigsetjmp(escape.jump, 0) != 0)
        return escape.found.kind != nullptr ? escape.found : Crashed(escape.signal, escape.address);
    try {
        code();
    } catch (const Failure& failure) {
        return failure;
    } catch (const std::exception& error) {
        return Describe("crash", {}, "the host kernel threw an exception: %s", error.what());
    } catch (...) {
        return Describe("crash", {}, "%s", "the host kernel threw an exception");
    }
    return {};
}

// Tasks start in rising order, and none starts after a failure. So the first that would fail has always run.
class Tasks {
public:
    Tasks(int64_t count, void (*run)(const void*, int64_t), const void* task, const int32_t* stop)
        : count_(count), run_(run), task_(task), stop_(stop), failedIndex_(count) {}

    void Work() {
        volatile int64_t index = 0;  // read after a jump
        const Failure failure = Attempt([&] {
            while ((index = __atomic_fetch_add(&next_, 1, __ATOMIC_RELAXED)) < count_) {
                if (stop_ != nullptr && __atomic_load_n(stop_, __ATOMIC_RELAXED) != OPKILN_STOP_NONE) throw Stopped();
                run_(task_, index);
            }
        });
        if (failure.kind == nullptr) return;
        __atomic_store_n(&next_, count_, __ATOMIC_RELAXED);
        pthread_mutex_lock(&mutex_);
        if (index < failedIndex_) {
            failedIndex_ = index;
            failure_ = failure;
        }
        pthread_mutex_unlock(&mutex_);
    }

    void PassOnFailure() const {
        if (failure_.kind != nullptr) throw failure_;
    }

private:
    const int64_t count_;
    void (*const run_)(const void*, int64_t);
    const void* const task_;
    const int32_t* const stop_;
    int64_t next_ = 0;
    pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
    int64_t failedIndex_;
    Failure failure_;
};

}  // namespace

int32_t Launch::Dtype(const char* parameter, sim::Site site) const {
    for (const ParameterDtype* known = parameters_; known->name != nullptr; ++known) {
        if (std::strcmp(known->name, parameter) == 0) return known->dtype;
    }
    throw Describe("unsupported", site, "the OpDef has no input or output named '%s'", parameter);
}

void Launch::Spread(int64_t count, int64_t bytes, void (*run)(const void*, int64_t), const void* task) const {
    Tasks tasks(count, run, task, request_.stop);
    const OpkilnThreads& threads = request_.threads;
    int64_t wanted = bytes / kBytesPerThread;
    if (wanted > count) wanted = count;
    if (wanted > threads.count) wanted = threads.count;
    if (wanted > 1 && threads.run != nullptr) {
        const EscapeScope waiting(nullptr);  // the others use this stack, so no jump may leave the wait for them
        const auto work = [](void* shared) { static_cast<Tasks*>(shared)->Work(); };
        threads.run(threads.context, static_cast<uint32_t>(wanted), work, &tasks);
    } else {
        tasks.Work();
    }
    tasks.PassOnFailure();
}

void FailWith(sim::Site site, const char* format, std::initializer_list<int64_t> values) {
    constexpr size_t kLongestNumber = sizeof "-9223372036854775808";
    Failure failure{"trap", site};
    const int64_t* value = values.begin();
    size_t length = 0;
    for (; *format != '\0' && length + kLongestNumber < sizeof failure.message; ++format) {
        if (format[0] == '%' && format[1] == 'd' && value != values.end()) {
            length += std::snprintf(failure.message + length, kLongestNumber, "%" PRId64, *value++);
            ++format;
        } else if (*format != '\n' || format[1] != '\0') {
            failure.message[length++] = *format == '\n' ? ' ' : *format;
        }
    }
    throw failure;
}

OpkilnStatus Run(const OpkilnLaunch& request, const ParameterDtype* parameters) {
    const Failure failure = Attempt([&] {
        if (request.argument_count != kEntry.argumentCount) {
            throw Describe("unsupported", {},
                           "the host kernel takes %u pointers and is given %u: the inputs, the outputs, the workspace "
                           "and the tiling data",
                           kEntry.argumentCount, request.argument_count);
        }
        kEntry.run(Launch(request, parameters), request.arguments);
    });
    if (failure.kind == nullptr) return OPKILN_OK;
    OpkilnFinding finding{};
    finding.size = sizeof finding;
    finding.cure = finding.pipe = finding.buffer = finding.related = finding.related_file = "";
    finding.file = failure.site.file != nullptr ? failure.site.file : "";
    finding.line = failure.site.line;
    finding.kind = failure.kind;
    finding.message = failure.message;
    finding.core = -1;
    finding.count = 1;
    request.report(request.report_context, &finding);
    return OPKILN_FAILED;
}

void AbandonAccess(sim::Site site, const char* verb, size_t bytes) {
    if (currentEscape == nullptr) return;
    currentEscape->found =
        Describe("out-of-bounds", site, "this %s %zu bytes outside a tensor, variable or array", verb, bytes);
    siglongjmp(currentEscape->jump, 1);
}

void Abandon(int signal, const void* address) {
    if (currentEscape == nullptr) return;
    currentEscape->signal = signal;
    currentEscape->address = address;
    siglongjmp(currentEscape->jump, 1);
}

}  // namespace opkiln::cpu
