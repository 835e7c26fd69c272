#include "op_host/tiling_base_class.h"

#include "opkiln/integer_rounding.h"

namespace Ops::Base {

ge::graphStatus TilingBaseClass::DoTiling() {
    OP_CHECK_NULL_WITH_CONTEXT(context_, context_);
    using Self = TilingBaseClass;
    for (const auto step : {&Self::GetShapeAttrsInfo, &Self::GetPlatformInfo}) {
        if (const ge::graphStatus status = (this->*step)()) return status;
    }
    if (!IsCapable()) return ge::GRAPH_PARAM_INVALID;
    for (const auto step : {&Self::DoOpTiling, &Self::DoLibApiTiling, &Self::GetWorkspaceSize, &Self::PostTiling}) {
        if (const ge::graphStatus status = (this->*step)()) return status;
    }
    context_->SetTilingKey(GetTilingKey());
    DumpTilingInfo();
    return ge::GRAPH_SUCCESS;
}

void TilingBaseClass::DumpTilingInfo() {
    ASC_CPU_LOG_DEBUG("tiling key %" PRIu64 ", data %s", context_->GetTilingKey(), GetTilingDataDebugStr().c_str());
}

uint32_t TilingBaseClass::CalcTschBlockDim(uint32_t slices, uint32_t aicCores, uint32_t aivCores) {
    return aicCores == 0 ? slices : CeilDiv(slices, aivCores / aicCores);
}

std::string TilingBaseClass::GetTensorDebugStr(const gert::StorageShape* shape,
                                               const gert::CompileTimeTensorDesc* desc) {
    if (shape == nullptr || desc == nullptr) return "missing";
    return ToString(desc->GetDataType()) + ' ' + ToString(desc->GetStorageFormat()) + ' ' +
           ToString(shape->GetStorageShape());
}

std::string TilingBaseClass::GetTilingContextDebugStr() const {
    std::string text = "inputs";
    for (size_t index = 0; index < context_->GetComputeNodeInputNum(); ++index) {
        text += " (" + GetTensorDebugStr(context_->GetInputShape(index), context_->GetInputDesc(index)) + ')';
    }
    text += ", outputs";
    for (size_t index = 0; index < context_->GetComputeNodeOutputNum(); ++index) {
        text += " (" + GetTensorDebugStr(context_->GetOutputShape(index), context_->GetOutputDesc(index)) + ')';
    }
    return text;
}

std::string TilingBaseClass::GetTilingDataDebugStr() const {
    const gert::TilingData* data = context_->GetRawTilingData();
    if (data == nullptr) return "missing";
    std::string text;
    for (size_t index = 0; index < std::min(data->GetDataSize(), data->GetCapacity()) / sizeof(int32_t); ++index) {
        text += (index == 0 ? "" : ", ") + std::to_string(static_cast<const int32_t*>(data->GetData())[index]);
    }
    return text;
}

}  // namespace Ops::Base
