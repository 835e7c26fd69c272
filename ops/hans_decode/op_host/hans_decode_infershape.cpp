#include "register/op_impl_registry.h"

namespace ops {

// The stream does not store a shape, so the caller's stands.
static ge::graphStatus KeepHansDecodeShape(gert::InferShapeContext*) { return ge::GRAPH_SUCCESS; }

static ge::graphStatus InferHansDecodeDataType(gert::InferDataTypeContext* context) {
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}

IMPL_OP_INFERSHAPE(HansDecode).InferShape(KeepHansDecodeShape).InferDataType(InferHansDecodeDataType);

}  // namespace ops
