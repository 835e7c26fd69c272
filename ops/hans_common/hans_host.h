// What the host code of HansEncode and HansDecode shares. Sizes are not here: each capacity.toml states them.
#ifndef HANS_COMMON_HANS_HOST_H
#define HANS_COMMON_HANS_HOST_H

#include <cstdint>
#include <vector>

#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "utils/log/asc_cpu_log.h"

namespace hans {

inline const std::vector<ge::DataType>& DataTypes() {
    static const std::vector<ge::DataType> dtypes = {ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT};
    return dtypes;
}

inline void Declare(ops::OpParamDef& parameter, const std::vector<ge::DataType>& dtypes) {
    const std::vector<ge::Format> formats(dtypes.size(), ge::FORMAT_ND);
    parameter.ParamType(ops::REQUIRED).DataType(dtypes).Format(formats).UnknownShapeFormat(formats);
}

// The data, or one of the byte containers, which have the data's dtype.
inline void DeclareData(ops::OpParamDef& parameter) { Declare(parameter, DataTypes()); }

inline void DeclarePdf(ops::OpParamDef& parameter) {
    Declare(parameter, std::vector<ge::DataType>(DataTypes().size(), ge::DT_INT32));
}

// Null, with a message, unless the call meets the capacity rules. Dtypes are matched to the OpDef before tiling.
template <typename TilingData, typename Rules>
TilingData* StartTiling(gert::TilingContext* context, Rules& rules) {
    if (!rules.Check()) {
        ASC_CPU_LOG_ERROR("%s", rules.Error());
        return nullptr;
    }
    TilingData* data = context->GetTilingData<TilingData>();
    if (data == nullptr) ASC_CPU_LOG_ERROR("the tiling buffer is smaller than the %zu bytes needed", sizeof(*data));
    return data;
}

struct Launch {
    int64_t elementBytes;
    int64_t blocks;
    int64_t workspaceBytes;    // besides the system's
    int64_t localMemoryBytes;  // 0: the whole unified buffer
};

inline ge::graphStatus SetLaunch(gert::TilingContext* context, const Launch& launch) {
    size_t* workspace = context->GetWorkspaceSizes(1);
    if (workspace == nullptr) {
        ASC_CPU_LOG_ERROR("the tiling context has room for no workspace size; 1 is needed");
        return ge::GRAPH_FAILED;
    }
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    workspace[0] = platform.GetLibApiWorkSpaceSize() + static_cast<size_t>(launch.workspaceBytes);
    context->SetTilingKey(static_cast<uint64_t>(launch.elementBytes));
    context->SetBlockDim(static_cast<uint32_t>(launch.blocks));
    if (launch.localMemoryBytes == 0) return ge::GRAPH_SUCCESS;
    return context->SetLocalMemorySize(static_cast<uint32_t>(launch.localMemoryBytes));
}

}  // namespace hans

#endif  // HANS_COMMON_HANS_HOST_H
