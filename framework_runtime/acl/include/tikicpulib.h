// The calls of CANN's CPU debug library: shared memory, and launches that need no ACL.
#pragma once

#include "opkiln/launch.h"

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE };

namespace opkiln::sim {

inline uint64_t debugTilingKey = 0;
inline KernelMode debugKernelMode = KernelMode::AIV_MODE;

// Only vector cores are simulated, so a launch in any other mode fails.
template <typename Kernel, typename Pointer>
auto DebugLauncher(const Configurer<Kernel, Pointer>& configurer, uint32_t blocks) {
    const auto kernel = [call = configurer.kernel, mode = debugKernelMode, site = configurer.site](
                            const auto&... arguments) -> decltype(configurer.kernel(arguments...)) {
        RequireVectorKernel(mode == KernelMode::AIV_MODE ? KERNEL_TYPE_AIV_ONLY : KERNEL_TYPE_AIC_ONLY, site);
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
inline void SetKernelMode(KernelMode mode) { opkiln::sim::debugKernelMode = mode; }

}  // namespace AscendC

#define ICPU_SET_TILING_KEY(key) void(::opkiln::sim::debugTilingKey = (key))
#define ICPU_RUN_KF(kernel, blocks, ...) ::opkiln::sim::DebugLauncher(OPKILN_LAUNCH(kernel), blocks)(__VA_ARGS__)
