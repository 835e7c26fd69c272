#pragma once

#include <cstddef>
#include <memory_resource>

#include "exe_graph/runtime/compute_node_info.h"
#include "operator.h"

namespace opkiln {

// One OpkilnCall as operator code sees it. A call of usual size fits the object itself and allocates nothing.
class CallNode {
public:
    // Throws a Refusal if the call does not suit the operator.
    CallNode(const Operator& op, const OpkilnCall& call);

    const gert::ComputeNodeInfo& Info() const { return info_; }
    // What stands for `call.outputs[index]`.
    gert::Tensor& Output(size_t index) { return outputs_[index]; }

private:
    template <typename T>
    T* MakeArray(size_t count);
    gert::Tensor* MakeTensors(const OpkilnTensor* tensors, size_t count, const std::vector<Operator::Param>& params);
    TensorList ListTensors(gert::Tensor* tensors, const OpkilnTensor* described, size_t count,
                           const std::vector<Operator::Param>& params, bool optionalKeepsPlace);
    gert::RuntimeAttrs MakeAttrs(const Operator& op, const OpkilnCall& call);
    const void* MakeAttr(const OpkilnAttr& attr);

    static constexpr size_t kInlineBytes = 16 << 10;  // about 30 tensors
    alignas(std::max_align_t) std::byte inline_[kInlineBytes];
    std::pmr::monotonic_buffer_resource arena_{inline_, kInlineBytes};
    gert::Tensor* inputs_;
    gert::Tensor* outputs_;
    gert::ComputeNodeInfo info_;
};

}  // namespace opkiln
