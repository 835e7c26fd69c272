#include "platform/platform_infos_def.h"

#include "opkiln/host_call.h"
#include "platform/soc_spec.h"

namespace fe {

bool PlatFormInfos::HasSeparateCores() const {
    const auto arch = static_cast<NpuArch>(soc_.arch);
    return arch == NpuArch::DAV_2201 || arch == NpuArch::DAV_3510;
}

uint32_t PlatFormInfos::GetCoreNum() const { return HasSeparateCores() ? soc_.aiv_cores : soc_.aic_cores; }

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
    const struct {
        const char* section;
        const char* key;
        uint64_t number;
        const char* text = nullptr;
    } rows[] = {
        {"version", "SoC_version", 0, soc_.part},
        {"version", "Short_SoC_version", 0, soc_.family},
        {"version", "NpuArch", soc_.arch},
        {"SoCInfo", "ai_core_cnt", soc_.aic_cores},
        {"SoCInfo", "cube_core_cnt", soc_.aic_cores},
        {"SoCInfo", "vector_core_cnt", soc_.aiv_cores},
        {"SoCInfo", "memory_size", soc_.memory_bytes},
        {"SoCInfo", "l2_size", soc_.l2_bytes},
        {"AICoreSpec", "ub_size", soc_.ub_bytes},
        {"AICoreSpec", "l1_size", soc_.l1_bytes},
        {"AICoreSpec", "l0_a_size", soc_.l0a_bytes},
        {"AICoreSpec", "l0_b_size", soc_.l0b_bytes},
        {"AICoreSpec", "l0_c_size", soc_.l0c_bytes},
        {"AICoreSpec", "bt_size", soc_.bias_table_bytes},
        {"AICoreSpec", "fb0_size", soc_.fixpipe_bytes},
        {"AICoreMemoryRates", "ddr_rate", soc_.ddr_rate},
        {"AICoreMemoryRates", "l2_rate", soc_.l2_rate},
    };
    for (const auto& row : rows) {
        if (section != row.section || key != row.key) continue;
        value = row.text != nullptr ? row.text : std::to_string(row.number);
        return true;
    }
    return false;
}

}  // namespace fe
