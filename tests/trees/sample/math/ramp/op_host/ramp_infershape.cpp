#include "math/sizes/op_host/sizes.h"
#include "op_host/doubling.h"
#include "op_host/infershape_elewise_util.h"
#include "register/op_impl_registry.h"

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = {WholeBlocks(Doubled(context->GetInputShape(0)->GetDim(0)))};
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_INFERSHAPE(Ramp).InferShape(InferShape);
