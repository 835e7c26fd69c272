#pragma once

#include "exe_graph/runtime/compute_node_info.h"
#include "exe_graph/runtime/kernel_run_context.h"

// Declares the four ways to name an input: by its place among the call's tensors, or by its place in the OpDef as a
// required, optional or dynamic input. `convert` receives the tensor, which may be null.
#define OPKILN_INPUT_GETTERS(Result, What, convert) OPKILN_GETTERS_FROM(Inputs, Result, What, convert)
#define OPKILN_GETTERS_FROM(List, Result, What, convert)                                              \
    Result GetInput##What(size_t index) const { return convert(node_->List().At(index)); }            \
    Result GetRequiredInput##What(size_t irIndex) const { return GetDynamicInput##What(irIndex, 0); } \
    Result GetOptionalInput##What(size_t irIndex) const { return GetDynamicInput##What(irIndex, 0); } \
    Result GetDynamicInput##What(size_t irIndex, size_t relativeIndex) const {                        \
        return convert(node_->List().OfParam(irIndex, relativeIndex));                                \
    }

namespace gert {

class ExtendedKernelContext : public KernelContext {
public:
    explicit ExtendedKernelContext(const ComputeNodeInfo& node) : node_(&node) {}

    const ComputeNodeInfo* GetComputeNodeInfo() const { return node_; }
    const char* GetNodeType() const { return node_->GetNodeType(); }
    const char* GetNodeName() const { return node_->GetNodeName(); }
    const RuntimeAttrs* GetAttrs() const { return node_->GetAttrs(); }
    size_t GetComputeNodeInputNum() const { return node_->GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return node_->GetOutputsNum(); }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t irIndex) const { return node_->Inputs().Param(irIndex); }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t irIndex) const { return node_->Outputs().Param(irIndex); }

    OPKILN_GETTERS_FROM(InputDescs, const CompileTimeTensorDesc*, Desc, AsIs)
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return node_->GetOutputTdInfo(index); }

protected:
    static const Tensor* AsIs(const Tensor* tensor) { return tensor; }

    const ComputeNodeInfo* node_;
};

}  // namespace gert
