#include "register/op_impl_registry.h"

namespace ops {

// The caller chooses how to split the stream between fixed and var, so no shape follows from the inputs.
static ge::graphStatus KeepHansEncodeShapes(gert::InferShapeContext*) { return ge::GRAPH_SUCCESS; }

static ge::graphStatus InferHansEncodeDataTypes(gert::InferDataTypeContext* context) {
    context->SetOutputDataType(0, ge::DT_INT32);
    for (size_t container = 1; container <= 3; ++container) {
        context->SetOutputDataType(container, context->GetInputDataType(0));
    }
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_INFERSHAPE(HansEncode).InferShape(KeepHansEncodeShapes).InferDataType(InferHansEncodeDataTypes);

}  // namespace ops
