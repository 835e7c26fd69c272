// What the operators of this project have in common: one input, one output like it, and one core.
#pragma once

#include "register/op_def_registry.h"

namespace ops {

struct OneTile : OpDef {
    OneTile(const char* name, ge::graphStatus (*tiling)(gert::TilingContext*)) : OpDef(name) {
        Input("x").DataType({ge::DT_INT32, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("y").DataType({ge::DT_INT32, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        SetInferShape([](gert::InferShapeContext* context) {
            *context->GetOutputShape(0) = *context->GetInputShape(0);
            return ge::GRAPH_SUCCESS;
        });
        AICore().SetTiling(tiling).AddConfig("ascend910b");
    }
};

inline ge::graphStatus OneCore(gert::TilingContext* context) { return context->SetBlockDim(1); }

}  // namespace ops
