// Tiling data that holds one of the high-level API's structs, after a field that ends off its alignment.
#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(TiledSoftmaxTiling)
TILING_DATA_FIELD_DEF(uint32_t, temporaryBytes);
TILING_DATA_FIELD_DEF_STRUCT(SoftMaxTiling, softmax);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(TiledSoftmax, TiledSoftmaxTiling)

static ge::graphStatus Tile(gert::TilingContext* context) {
    const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
    const ge::Shape shape({x.GetDim(0), x.GetDim(1)});
    TiledSoftmaxTiling tiling;
    tiling.set_temporaryBytes(AscendC::GetSoftMaxMinTmpSize(shape, sizeof(float), false));
    AscendC::SoftMaxTilingFunc(shape, sizeof(float), tiling.get_temporaryBytes(), tiling.softmax);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    return context->SetBlockDim(1);
}

static ge::graphStatus KeepShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class TiledSoftmax : public OpDef {
public:
    explicit TiledSoftmax(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        SetInferShape(optiling::KeepShape);
        AICore().SetTiling(optiling::Tile).AddConfig("ascend950");
    }
};

OP_ADD(TiledSoftmax);

}  // namespace ops
