// y = x + shift, where tiling reads the shift. `mode` makes it behave as a test needs.
#include <cstring>

#include "../op_kernel/rig_tiling_data.h"
#include "register/op_def_registry.h"

namespace {

enum Attribute { kMode, kBlocks, kLabel };

ge::graphStatus Tile(gert::TilingContext* context) {
    static int64_t tilings = 0;
    const gert::RuntimeAttrs& attrs = *context->GetAttrs();
    const gert::Tensor* shift = context->GetOptionalInputTensor(1);
    RigTilingData& data = *context->GetTilingData<RigTilingData>();
    data.elements = context->GetOutputShape(0)->GetStorageShape().GetShapeSize();
    data.mode = *attrs.GetInt(kMode);
    data.shift = data.mode == kCountTilings ? ++tilings : shift != nullptr ? shift->GetData<int32_t>()[0] : 0;
    std::strncpy(data.marker, attrs.GetStr(kLabel), sizeof data.marker - 1);
    context->SetBlockDim(*attrs.GetInt(kBlocks));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferShape(gert::InferShapeContext* context) {
    gert::Shape& y = *context->GetOutputShape(0) = *context->GetInputShape(0);
    if (*context->GetAttrs()->GetInt(kMode) == kShiftIsLength) {
        const int32_t* length = context->GetInputTensor(1)->GetData<int32_t>();
        y.SetDim(0, length != nullptr ? *length : -1);
    }
    return ge::GRAPH_SUCCESS;
}

}  // namespace

namespace ops {

class Rig : public OpDef {
public:
    explicit Rig(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Input("shift").ParamType(OPTIONAL).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND}).ValueDepend(OPTIONAL);
        Output("y").ParamType(REQUIRED).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Attr("mode").AttrType(OPTIONAL).Int(kPlain);
        Attr("blocks").AttrType(OPTIONAL).Int(1);
        Attr("label").AttrType(OPTIONAL).String("");
        SetInferShape(::InferShape);
        AICore().SetTiling(Tile).AddConfig("ascend950");
    }
};

OP_ADD(Rig);

}  // namespace ops
