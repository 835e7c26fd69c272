// Turns a host kernel into a library that the runtime can load. Only generated sources use this.
#pragma once

#include <utility>

#include "opkiln/cpu_kernel.h"

namespace opkiln::cpu {

struct Entry {
    void (*run)(const Launch& launch, void* const* arguments);
    uint32_t argumentCount;
};

// The library's kernel. It is compiled once per level, and serves every SoC.
extern const Entry kEntry;

OpkilnStatus Run(const OpkilnLaunch& request, const ParameterDtype* parameters);
// These two return only if this thread is not running the kernel.
void Abandon(int signal, const void* address);
void AbandonAccess(sim::Site site, const char* verb, size_t bytes);

template <auto kKernel>
struct Caller {
    static_assert(kKernel == nullptr,
                  "a host kernel returns void, and takes a `const opkiln::cpu::Launch&` and pointers");
};

template <typename... Pointees, void (*kKernel)(const Launch&, Pointees*...)>
struct Caller<kKernel> {
    template <size_t... kIndices>
    static void Spread(const Launch& launch, void* const* arguments, std::index_sequence<kIndices...>) {
        kKernel(launch, static_cast<Pointees*>(arguments[kIndices])...);
    }

    static void Run(const Launch& launch, void* const* arguments) {
        Spread(launch, arguments, std::index_sequence_for<Pointees...>());
    }

    static constexpr Entry kValue = {Run, sizeof...(Pointees)};
};

}  // namespace opkiln::cpu
