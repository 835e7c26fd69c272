// Turns kernel functions into a library that the runtime can load. Only generated sources use this.
#pragma once

#include <cstddef>
#include <utility>

#include "opkiln/abi/kernel.h"
#include "opkiln/engine/kernel_type.h"

#ifndef OPKILN_AUTO_SYNC
#define OPKILN_AUTO_SYNC 1
#endif

#ifndef OPKILN_FREED_UB_BYTES
#define OPKILN_FREED_UB_BYTES 0
#endif

// The type that a launch starts with, until the kernel states one.
#ifndef OPKILN_CUBE_CORES
#define OPKILN_CUBE_CORES 0
#define OPKILN_VECTOR_CORES 1
#endif

// The entry that cube cores run instead, if the kernel is compiled once for each kind of core.
#define OPKILN_CUBE_BUILD(symbol) nullptr

namespace opkiln::sim {

struct KernelEntry {
    void (*run)(void* const* arguments);
    uint32_t argumentCount;
    bool autoSync;          // whether the device compiler would insert its synchronisation
    uint32_t freedUbBytes;  // what it is told not to reserve of the unified buffer
    Site site;              // blamed for what no call of the kernel's can be
    KernelType type;
    const KernelEntry* cubeBuild;
};

OpkilnStatus Launch(const KernelEntry& entry, const OpkilnLaunch& launch);
// What the kernel has stated for this key in earlier launches, and otherwise the entry's.
KernelType KnownType(const KernelEntry& entry, uint64_t tilingKey);
void Abandon(int signal, const void* address);

template <auto kKernel>
struct KernelCaller;

template <typename... Parameters, void (*kKernel)(Parameters...)>
struct KernelCaller<kKernel> {
    static constexpr uint32_t kArgumentCount = sizeof...(Parameters);

    static void Run(void* const* arguments) { Spread(arguments, std::index_sequence_for<Parameters...>()); }

    template <size_t... kIndices>
    static void Spread([[maybe_unused]] void* const* arguments, std::index_sequence<kIndices...>) {
        kKernel(static_cast<Parameters>(arguments[kIndices])...);
    }
};

// A kernel that runs only if `kMayRun` agrees.
template <bool (*kMayRun)(), auto kKernel>
struct Guarded;

template <bool (*kMayRun)(), typename... Parameters, void (*kKernel)(Parameters...)>
struct Guarded<kMayRun, kKernel> {
    static void Run(Parameters... arguments) {
        if (kMayRun()) kKernel(arguments...);
    }
};

struct NamedEntry {
    const char* name;
    const KernelEntry* (*forKey)(uint64_t tilingKey);
};

template <const auto& kEntries, size_t... kIndices>
const OpkilnKernels* KernelTable(uint32_t arch, std::index_sequence<kIndices...>) {
    static const char* const names[] = {kEntries[kIndices].name...};
    static const OpkilnKernels table = {
        sizeof(OpkilnKernels),
        OPKILN_ABI_VERSION,
        arch,
        sizeof...(kIndices),
        names,
        [](const OpkilnLaunch* launch) { return Launch(*kEntries[launch->entry].forKey(launch->tiling_key), *launch); },
        Abandon,
        [](uint32_t entry, uint64_t tilingKey) {
            const KernelType type = KnownType(*kEntries[entry].forKey(tilingKey), tilingKey);
            return OpkilnBlockCores{type.cube, type.vector};
        }};
    return &table;
}

}  // namespace opkiln::sim

#define OPKILN_DECLARE_ENTRY(symbol) extern "C" const ::opkiln::sim::KernelEntry symbol;

// The last arguments are the function that runs it. OPKILN_SITE_OF_<symbol> is the file and the line that define it.
#define OPKILN_DEFINE_ENTRY(symbol, count, ...)                                                               \
    extern "C" const ::opkiln::sim::KernelEntry symbol = {__VA_ARGS__,                                        \
                                                          count,                                              \
                                                          OPKILN_AUTO_SYNC != 0,                              \
                                                          OPKILN_FREED_UB_BYTES,                              \
                                                          ::opkiln::sim::Site::Here(OPKILN_SITE_OF_##symbol), \
                                                          {OPKILN_CUBE_CORES, OPKILN_VECTOR_CORES},           \
                                                          OPKILN_CUBE_BUILD(symbol)};

#define OPKILN_KERNEL_ENTRY(symbol, ...)                                                     \
    OPKILN_DEFINE_ENTRY(symbol, (::opkiln::sim::KernelCaller<&__VA_ARGS__>::kArgumentCount), \
                        ::opkiln::sim::KernelCaller<&__VA_ARGS__>::Run)

#define OPKILN_KERNEL_LIBRARY(...)                                                                           \
    static constexpr ::opkiln::sim::NamedEntry kOpkilnEntries[] = {__VA_ARGS__};                             \
    const OpkilnKernels* opkiln_kernels(void) {                                                              \
        constexpr size_t kCount = sizeof(kOpkilnEntries) / sizeof(kOpkilnEntries[0]);                        \
        return ::opkiln::sim::KernelTable<kOpkilnEntries>(__NPU_ARCH__, std::make_index_sequence<kCount>()); \
    }
