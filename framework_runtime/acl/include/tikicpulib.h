// The calls of CANN's CPU debug library: shared memory, and launches that need no ACL.
#pragma once

#include "opkiln/launch.h"

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE };

namespace opkiln::sim {

inline uint64_t debugTilingKey = 0;
inline const KernelType* debugKernelType = nullptr;

// The mode counts for a kernel that states no type itself.
template <typename Kernel, typename Pointer>
auto DebugLauncher(const Configurer<Kernel, Pointer>& configurer, uint32_t blocks) {
    const auto kernel = [call = configurer.kernel, type = debugKernelType, site = configurer.site](
                            const auto&... arguments) -> decltype(configurer.kernel(arguments...)) {
        if (type != nullptr) StateKernelType(*type, TypeSource::Launcher, site);
        call(arguments...);
    };
    auto launcher = Configurer<decltype(kernel), Pointer>{kernel, configurer.site}(blocks);
    launcher.launch.tiling_key = debugTilingKey;
    launcher.launch.at_once = 1;
    return launcher;
}

}  // namespace opkiln::sim

namespace AscendC {

using ::KernelMode;

inline void* GmAlloc(size_t bytes, OPKILN_SITE) { return opkiln_acl_allocate_shared(bytes, site.file, site.line); }
inline void GmFree(void* data, OPKILN_SITE) { opkiln_acl_free_shared(data, site.file, site.line); }

inline void SetKernelMode(KernelMode mode) {
    static constexpr opkiln::sim::KernelType kTypes[] = {{1, 2}, {1, 0}, {0, 1}};
    opkiln::sim::debugKernelType = &kTypes[static_cast<int>(mode)];
}

}  // namespace AscendC

#define ICPU_SET_TILING_KEY(key) void(::opkiln::sim::debugTilingKey = (key))
#define ICPU_RUN_KF(kernel, blocks, ...) ::opkiln::sim::DebugLauncher(OPKILN_LAUNCH(kernel), blocks)(__VA_ARGS__)
