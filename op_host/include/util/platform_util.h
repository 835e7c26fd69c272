// Platform figures from a TilingContext or TilingParseContext.
#pragma once

#include "exe_graph/runtime/tiling_context.h"
#include "exe_graph/runtime/tiling_parse_context.h"
#include "log/log.h"
#include "tiling/platform/platform_ascendc.h"

#define OPKILN_PLATFORM_FIGURE(Name, value) \
    template <typename Context>             \
    uint32_t Name(const Context* context) { \
        static_cast<void>(context);         \
        return value;                       \
    }
#define OPKILN_PLATFORM platform_ascendc::PlatformAscendC(context->GetPlatformInfo())

namespace Ops {
namespace Base {

template <typename Context>
uint32_t GetUbSize(const Context* context) {
    uint64_t bytes = 0;
    OPKILN_PLATFORM.GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
    return static_cast<uint32_t>(bytes);
}

OPKILN_PLATFORM_FIGURE(GetAivCoreNum, OPKILN_PLATFORM.GetCoreNumAiv())
OPKILN_PLATFORM_FIGURE(GetAicCoreNum, OPKILN_PLATFORM.GetCoreNumAic())
OPKILN_PLATFORM_FIGURE(GetWorkspaceSize, OPKILN_PLATFORM.GetLibApiWorkSpaceSize())

// CANN gives these, the Ascend950's, on every SoC.
OPKILN_PLATFORM_FIGURE(GetUbBlockSize, 32)
OPKILN_PLATFORM_FIGURE(GetVRegSize, 256)
OPKILN_PLATFORM_FIGURE(GetCacheLineSize, 256)
OPKILN_PLATFORM_FIGURE(GetSectorCacheLineSize, 128)
OPKILN_PLATFORM_FIGURE(GetSimtMaxThreadNum, 2048)
OPKILN_PLATFORM_FIGURE(GetSimtMaxDCacheSize, 128 << 10)
OPKILN_PLATFORM_FIGURE(GetNddmaDcacheSize, 8 << 10)

}  // namespace Base
}  // namespace Ops

#undef OPKILN_PLATFORM
#undef OPKILN_PLATFORM_FIGURE
