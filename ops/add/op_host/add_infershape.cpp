#include "register/op_impl_registry.h"

namespace ops {

static ge::graphStatus InferAddShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_INFERSHAPE(Add).InferShape(InferAddShape);

}  // namespace ops
