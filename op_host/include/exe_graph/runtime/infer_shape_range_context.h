#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"
#include "exe_graph/runtime/range.h"

namespace gert {

using TensorRange = Range<Tensor>;

// Ranges serve CANN's graph compiler. A call has exact shapes, so opkiln registers such a function and never runs it.
class InferShapeRangeContext : public ExtendedKernelContext {
public:
    // Each array has one entry per tensor of the node.
    InferShapeRangeContext(const ComputeNodeInfo& node, const Range<Shape>* inputs, const TensorRange* inputTensors,
                           Range<Shape>* outputs)
        : ExtendedKernelContext(node), inputs_(inputs), inputTensors_(inputTensors), outputs_(outputs) {}

    OPKILN_INPUT_GETTERS(const Range<Shape>*, ShapeRange, ShapeRangeOf)
    OPKILN_INPUT_GETTERS(const TensorRange*, TensorRange, TensorRangeOf)
    Range<Shape>* GetOutputShapeRange(size_t index) {
        return RangeOf(node_->Outputs().At(index), node_->Outputs(), outputs_);
    }

private:
    const Range<Shape>* ShapeRangeOf(const Tensor* input) const { return RangeOf(input, node_->Inputs(), inputs_); }
    const TensorRange* TensorRangeOf(const Tensor* input) const {
        return RangeOf(input, node_->Inputs(), inputTensors_);
    }
    template <typename T>
    static T* RangeOf(const Tensor* tensor, const opkiln::TensorList& list, T* ranges) {
        for (size_t index = 0; tensor != nullptr && index < list.tensorCount; ++index) {
            if (list.tensors[index] == tensor) return ranges + index;
        }
        return nullptr;
    }

    const Range<Shape>* inputs_;
    const TensorRange* inputTensors_;
    Range<Shape>* outputs_;
};

}  // namespace gert
