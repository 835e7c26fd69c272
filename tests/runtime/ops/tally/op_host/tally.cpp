// Has every kind of output: in place, whole, a container, and one with an initial value.
#include "register/op_def_registry.h"

namespace {

ge::graphStatus Tile(gert::TilingContext* context) {
    context->SetBlockDim(1);
    return ge::GRAPH_SUCCESS;
}

// Sizes `packed` too, which the rules must override.
ge::graphStatus InferShape(gert::InferShapeContext* context) {
    for (size_t i = 1; i < 4; ++i) *context->GetOutputShape(i) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

}  // namespace

namespace ops {

class Tally : public OpDef {
public:
    explicit Tally(const char* name) : OpDef(name) {
        const std::vector<ge::DataType> dtypes = {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16, ge::DT_INT8};
        const std::vector<ge::DataType> bytes(dtypes.size(), ge::DT_UINT8);
        const std::vector<ge::Format> formats(dtypes.size(), ge::FORMAT_ND);
        Input("x").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        Input("counts").ParamType(REQUIRED).DataType(bytes).Format(formats);
        Output("counts").ParamType(REQUIRED).DataType(bytes).Format(formats);
        Output("whole").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        Output("packed").ParamType(REQUIRED).DataType(bytes).Format(formats);
        Output("filled").ParamType(REQUIRED).DataType(dtypes).Format(formats).InitValue({ScalarType::FLOAT32, -300.7f});
        Attr("update").AttrType(OPTIONAL).Bool(false);
        SetInferShape(::InferShape);
        AICore().SetTiling(Tile).AddConfig("ascend950");
    }
};

OP_ADD(Tally);

}  // namespace ops
