#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

// A tensor that is not there has DT_UNDEFINED.
class InferDataTypeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    OPKILN_INPUT_GETTERS(ge::DataType, DataType, TypeOf)
    ge::DataType GetOutputDataType(size_t index) const { return TypeOf(node_->Outputs().At(index)); }
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type) {
        if (index >= GetComputeNodeOutputNum()) return ge::GRAPH_PARAM_INVALID;
        if (Tensor* output = node_->Outputs().At(index)) output->SetDataType(type);
        return ge::GRAPH_SUCCESS;
    }

private:
    static ge::DataType TypeOf(const Tensor* tensor) {
        return tensor == nullptr ? ge::DT_UNDEFINED : tensor->GetDataType();
    }
};

}  // namespace gert
