#include <cstring>

#include "opdev/platform.h"
#include "opkiln/host_call.h"

namespace op {
namespace {

constexpr std::pair<const char*, SocVersion> kFamilies[] = {
    {"Ascend910", SocVersion::ASCEND910},       {"Ascend910B", SocVersion::ASCEND910B},
    {"Ascend910_93", SocVersion::ASCEND910_93}, {"Ascend950", SocVersion::ASCEND950},
    {"Ascend350", SocVersion::ASCEND350},       {"Ascend310P", SocVersion::ASCEND310P},
    {"Ascend310B", SocVersion::ASCEND310B},     {"KirinX90", SocVersion::KIRINX90},
    {"Kirin9030", SocVersion::KIRIN9030},
};

}  // namespace

bool PlatformInfo::Valid() const { return platform_ascendc::PlatformAscendCManager::GetInstance() != nullptr; }

fe::PlatFormInfos* PlatformInfo::GetPlatformInfos() const {
    static fe::PlatFormInfos empty;
    return Valid() ? opkiln::HostCall::Current()->platformInfo : &empty;
}

SocVersion PlatformInfo::GetSocVersion() const {
    for (const auto& [family, version] : kFamilies) {
        if (std::strcmp(family, GetPlatformInfos()->Soc().family) == 0) return version;
    }
    return SocVersion::RESERVED_VERSION;
}

const PlatformInfo& GetCurrentPlatformInfo() {
    static const PlatformInfo info;
    return info;
}

ge::AscendString ToString(SocVersion version) {
    for (const auto& [family, known] : kFamilies) {
        if (known == version) return family;
    }
    return "UnknownSocVersion";
}

}  // namespace op
