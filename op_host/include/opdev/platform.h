// The platform, as CANN's aclnn layer presents it. Here it is that of the running call.
#pragma once

#include "graph/ascend_string.h"
#include "platform/platform_info.h"

namespace op {

// clang-format off
enum class SocVersion {
    ASCEND910 = 0, ASCEND910B, ASCEND910_93, ASCEND910_95, ASCEND950 = ASCEND910_95, ASCEND910E, ASCEND310, ASCEND310P,
    ASCEND310B, ASCEND310C, ASCEND610LITE, KIRINX90, KIRIN9030, ASCEND350, RESERVED_VERSION = 99999
};
// clang-format on

class PlatformInfo {
public:
    // False outside a call, where the rest describe an empty platform.
    bool Valid() const;
    fe::PlatFormInfos* GetPlatformInfos() const;

    SocVersion GetSocVersion() const;
    std::string GetSocLongVersion() const { return GetPlatformInfos()->Soc().part; }
    NpuArch GetCurNpuArch() const { return static_cast<NpuArch>(GetPlatformInfos()->Soc().arch); }
    uint32_t GetCubeCoreNum() const { return GetPlatformInfos()->Soc().aic_cores; }
    uint32_t GetVectorCoreNum() const { return GetPlatformInfos()->Soc().aiv_cores; }
};

const PlatformInfo& GetCurrentPlatformInfo();
ge::AscendString ToString(SocVersion version);

}  // namespace op
