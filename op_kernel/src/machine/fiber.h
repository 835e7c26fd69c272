#pragma once

#include "machine/mapping.h"

namespace opkiln::sim {

// A stack that any host thread can run for a while.
class Fiber {
public:
    // Makes the next Resume call `body`, which must end in Leave.
    void Restart(void (*body)());
    // Runs the fiber until it yields or leaves.
    void Resume();
    void Yield();
    // Gives up the stack without unwinding it, which a signal handler may do too. Kernels own nothing on the host.
    [[noreturn]] void Leave();

private:
    static void Enter();

    Mapping stack_{1 << 20};
    void* own_ = nullptr;
    void* resumer_ = nullptr;
    void (*body_)() = nullptr;
    const void* resumerStack_ = nullptr;
    size_t resumerStackBytes_ = 0;
};

}  // namespace opkiln::sim
