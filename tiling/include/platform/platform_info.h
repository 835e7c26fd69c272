#pragma once

#include "opkiln/inherited_names.h"
#include "platform/platform_infos_def.h"
#include "platform/soc_spec.h"

namespace fe {

class OptionalInfos {
public:
    bool Init() {
        socVersion_.clear();
        return true;
    }
    const std::string& GetSocVersion() const { return socVersion_; }
    void SetSocVersion(const std::string& name) { socVersion_ = name; }

private:
    std::string socVersion_;
};

class PlatformInfoManager {
public:
    static PlatformInfoManager& Instance();
    static PlatformInfoManager& GeInstance() { return Instance(); }

    // The options are kept, but do not choose the platform: that is always the running call's.
    void SetOptionalCompilationInfo(const OptionalInfos& options) { options_ = options; }
    // 0 on success; it fails outside a call.
    uint32_t GetPlatformInfoWithOutSocVersion(PlatFormInfos& platform, OptionalInfos& options) const;

private:
    OptionalInfos options_;
};

}  // namespace fe
