#pragma once

#include "exe_graph/runtime/runtime_attrs.h"
#include "exe_graph/runtime/tensor.h"

namespace gert {

// Which tensors of a call belong to one input or output of the OpDef.
class AnchorInstanceInfo {
public:
    AnchorInstanceInfo() = default;
    AnchorInstanceInfo(size_t start, size_t count) : start_(start), count_(count) {}

    size_t GetInstanceStart() const { return start_; }
    size_t GetInstanceNum() const { return count_; }

private:
    size_t start_ = 0;
    size_t count_ = 0;
};

}  // namespace gert

namespace opkiln {

// A view of a call's inputs or outputs. Every lookup gives null for what is not there.
struct TensorList {
    gert::Tensor* const* tensors;  // a null entry keeps the place of a missing tensor
    size_t tensorCount;
    const gert::AnchorInstanceInfo* params;
    size_t paramCount;

    gert::Tensor* At(size_t index) const { return index < tensorCount ? tensors[index] : nullptr; }
    const gert::AnchorInstanceInfo* Param(size_t param) const { return param < paramCount ? params + param : nullptr; }
    gert::Tensor* OfParam(size_t param, size_t instance) const {
        const bool exists = param < paramCount && instance < params[param].GetInstanceNum();
        return exists ? At(params[param].GetInstanceStart() + instance) : nullptr;
    }
};

}  // namespace opkiln

namespace gert {

// A view of one call. Whoever builds it owns the memory.
class ComputeNodeInfo {
public:
    ComputeNodeInfo(const char* type, const char* name, const opkiln::TensorList& inputs,
                    const opkiln::TensorList& outputs, const RuntimeAttrs& attrs)
        : ComputeNodeInfo(type, name, inputs, outputs, attrs, inputs, outputs) {}
    // A context builder is told of dtypes and formats apart from the tensors, which may be fewer or more.
    ComputeNodeInfo(const char* type, const char* name, const opkiln::TensorList& inputs,
                    const opkiln::TensorList& outputs, const RuntimeAttrs& attrs, const opkiln::TensorList& inputDescs,
                    const opkiln::TensorList& outputDescs)
        : type_(type),
          name_(name),
          inputs_(inputs),
          outputs_(outputs),
          attrs_(attrs),
          inputDescs_(inputDescs),
          outputDescs_(outputDescs) {}

    const char* GetNodeType() const { return type_; }
    const char* GetNodeName() const { return name_; }
    size_t GetInputsNum() const { return inputDescs_.tensorCount; }
    size_t GetOutputsNum() const { return outputDescs_.tensorCount; }
    size_t GetIrInputsNum() const { return inputs_.paramCount; }
    size_t GetIrOutputsNum() const { return outputs_.paramCount; }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t irIndex) const { return inputs_.Param(irIndex); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t irIndex) const { return outputs_.Param(irIndex); }
    const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const { return inputDescs_.At(index); }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const { return outputDescs_.At(index); }
    CompileTimeTensorDesc* MutableInputTdInfo(size_t index) const { return inputDescs_.At(index); }
    CompileTimeTensorDesc* MutableOutputTdInfo(size_t index) const { return outputDescs_.At(index); }
    const RuntimeAttrs* GetAttrs() const { return &attrs_; }

    const opkiln::TensorList& Inputs() const { return inputs_; }
    const opkiln::TensorList& InputDescs() const { return inputDescs_; }
    const opkiln::TensorList& Outputs() const { return outputs_; }

private:
    const char* type_;
    const char* name_;
    opkiln::TensorList inputs_;
    opkiln::TensorList outputs_;
    RuntimeAttrs attrs_;
    opkiln::TensorList inputDescs_;
    opkiln::TensorList outputDescs_;
};

}  // namespace gert
