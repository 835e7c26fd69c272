#include "platform/platform_infos_def.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "opkiln/host_call.h"
#include "platform/platform_info.h"
#include "platform/soc_spec.h"

// Each row: section, key, and the member of OpkilnSoc that holds the number.
// clang-format off
#define OPKILN_PLATFORM_NUMBERS(X) \
    X("version", "NpuArch", arch) X("SoCInfo", "ai_core_cnt", aic_cores) X("SoCInfo", "cube_core_cnt", aic_cores) \
    X("SoCInfo", "vector_core_cnt", aiv_cores) X("SoCInfo", "memory_size", memory_bytes) \
    X("SoCInfo", "l2_size", l2_bytes) X("AICoreSpec", "ub_size", ub_bytes) X("AICoreSpec", "l1_size", l1_bytes) \
    X("AICoreSpec", "l0_a_size", l0a_bytes) X("AICoreSpec", "l0_b_size", l0b_bytes) \
    X("AICoreSpec", "l0_c_size", l0c_bytes) X("AICoreSpec", "bt_size", bias_table_bytes) \
    X("AICoreSpec", "fb0_size", fixpipe_bytes) X("AICoreMemoryRates", "ddr_rate", ddr_rate) \
    X("AICoreMemoryRates", "l2_rate", l2_rate)
// clang-format on

namespace fe {
namespace {

constexpr const char* kSeparateCoreTypes = "CubeCore,VectorCore";
constexpr const char* kVectorRegisterBytes = "256";
// What CANN answers for a described platform, which has no profile to hold the figure.
constexpr uint64_t kSeparateCoresWorkspaceBytes = 16 << 20;
constexpr uint64_t kOtherWorkspaceBytes = 2 << 20;

struct Entry {
    std::string section, key, value;
};

bool SeparatesCores(uint32_t arch) {
    return static_cast<NpuArch>(arch) == NpuArch::DAV_2201 || static_cast<NpuArch>(arch) == NpuArch::DAV_3510;
}

}  // namespace

struct PlatFormInfos::Described {
    std::vector<Entry> entries;

    const char* Find(const char* section, const char* key, const char* otherwise = nullptr) const {
        for (const Entry& entry : entries) {
            if (entry.section == section && entry.key == key) return entry.value.c_str();
        }
        return otherwise;
    }
    void Add(const char* section, const char* key, const std::string& value) {
        entries.push_back({section, key, value});
    }

    static Described Of(const OpkilnSoc& soc) {
        Described all;
        all.Add("version", "SoC_version", soc.part);
        all.Add("version", "Short_SoC_version", soc.family);
        all.Add("SoCInfo", "core_type_list", SeparatesCores(soc.arch) ? kSeparateCoreTypes : "AICore");
        if (static_cast<NpuArch>(soc.arch) == NpuArch::DAV_3510)
            all.Add("AICoreSpec", "vector_reg_width", kVectorRegisterBytes);
#define OPKILN_ROW(section, key, member) {section, key, soc.member},
        const struct {
            const char *section, *key;
            uint64_t number;
        } rows[] = {OPKILN_PLATFORM_NUMBERS(OPKILN_ROW)};
#undef OPKILN_ROW
        for (const auto& row : rows) all.Add(row.section, row.key, std::to_string(row.number));
        return all;
    }
};

PlatFormInfos::PlatFormInfos(const OpkilnSoc& soc)
    : soc_(soc), separateCores_(SeparatesCores(soc.arch)), coreCount_(separateCores_ ? soc.aiv_cores : soc.aic_cores) {}

PlatFormInfos::PlatFormInfos() { Init(); }
PlatFormInfos::PlatFormInfos(const PlatFormInfos& other) { *this = other; }
PlatFormInfos::~PlatFormInfos() { delete described_; }

PlatFormInfos& PlatFormInfos::operator=(const PlatFormInfos& other) {
    Described* copy = other.described_ == nullptr ? nullptr : new Described(*other.described_);
    delete described_;
    described_ = copy;
    soc_ = other.soc_;
    separateCores_ = other.separateCores_;
    coreCount_ = other.coreCount_;
    if (described_ != nullptr) ReadDescribed();
    return *this;
}

bool PlatFormInfos::Init() {
    if (described_ == nullptr) described_ = new Described;
    described_->entries.clear();
    coreCount_ = 0;
    ReadDescribed();
    return true;
}

void PlatFormInfos::ClearSection(const std::string& section) {
    if (described_ == nullptr) described_ = new Described(Described::Of(soc_));
    std::vector<Entry>& entries = described_->entries;
    const auto inSection = [&](const Entry& entry) { return entry.section == section; };
    entries.erase(std::remove_if(entries.begin(), entries.end(), inSection), entries.end());
    ReadDescribed();
}

void PlatFormInfos::Set(const std::string& section, const std::string& key, const std::string& value) {
    described_->Add(section.c_str(), key.c_str(), value);
    ReadDescribed();
}

void PlatFormInfos::ReadDescribed() {
    const auto number = [&](const char* section, const char* key) {
        return std::strtoull(described_->Find(section, key, ""), nullptr, 10);
    };
    soc_ = {};
    soc_.size = sizeof(soc_);
    soc_.part = described_->Find("version", "SoC_version", "");
    soc_.family = described_->Find("version", "Short_SoC_version", "");
#define OPKILN_ROW(section, key, member) soc_.member = static_cast<decltype(soc_.member)>(number(section, key));
    OPKILN_PLATFORM_NUMBERS(OPKILN_ROW)
#undef OPKILN_ROW
    separateCores_ = described_->Find("SoCInfo", "core_type_list", "") == std::string(kSeparateCoreTypes);
    if (!separateCores_) soc_.aic_cores = static_cast<uint32_t>(number("SoCInfo", "ai_core_cnt"));
    soc_.system_workspace_bytes = SeparatesCores(soc_.arch) ? kSeparateCoresWorkspaceBytes : kOtherWorkspaceBytes;
    if (soc_.arch == 0) {
        soc_.arch = static_cast<uint32_t>(NpuArch::DAV_RESV);
        soc_.system_workspace_bytes = UINT32_MAX;
    }
}

uint32_t PlatFormInfos::GetCoreNumByType(const std::string& type) const {
    if (type == "VectorCore") return soc_.aiv_cores;
    if (type == "AiCore" || type == "AICore" || type == "CubeCore") return soc_.aic_cores;
    opkiln::FailCall("GetCoreNumByType was given \"%s\"; it takes AiCore, CubeCore or VectorCore", type.c_str());
    return 0;
}

void PlatFormInfos::GetLocalMemSize(const LocalMemType& type, uint64_t& bytes) const {
    const uint64_t byType[] = {soc_.l0a_bytes, soc_.l0b_bytes, soc_.l0c_bytes,   soc_.l1_bytes,
                               soc_.l2_bytes,  soc_.ub_bytes,  soc_.memory_bytes};
    const auto index = static_cast<size_t>(type);
    bytes = index < std::size(byType) ? byType[index] : 0;
}

void PlatFormInfos::GetLocalMemBw(const LocalMemType& type, uint64_t& bytesPerCycle) const {
    bytesPerCycle = type == LocalMemType::L2 ? soc_.l2_rate : type == LocalMemType::HBM ? soc_.ddr_rate : 0;
}

bool PlatFormInfos::GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const {
    const auto read = [&](const Described& all) {
        const char* found = all.Find(section.c_str(), key.c_str());
        if (found != nullptr) value = found;
        return found != nullptr;
    };
    return described_ != nullptr ? read(*described_) : read(Described::Of(soc_));
}

PlatformInfoManager& PlatformInfoManager::Instance() {
    static PlatformInfoManager manager;
    return manager;
}

uint32_t PlatformInfoManager::GetPlatformInfoWithOutSocVersion(PlatFormInfos& platform, OptionalInfos& options) const {
    const opkiln::HostCall* call = opkiln::HostCall::Current();
    if (call == nullptr || call->platformInfo == nullptr) return UINT32_MAX;
    platform = *call->platformInfo;
    options = options_;
    if (options.GetSocVersion().empty()) options.SetSocVersion(platform.Soc().part);
    return 0;
}

}  // namespace fe
