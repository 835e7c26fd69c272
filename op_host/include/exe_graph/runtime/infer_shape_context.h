#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

class InferShapeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    OPKILN_INPUT_GETTERS(const Shape*, Shape, ShapeOf)
    OPKILN_INPUT_GETTERS(const Tensor*, Tensor, AsIs)
    Shape* GetOutputShape(size_t index) { return ShapeOf(node_->Outputs().At(index)); }

private:
    static Shape* ShapeOf(Tensor* tensor) { return tensor == nullptr ? nullptr : &tensor->MutableOriginShape(); }
};

}  // namespace gert
