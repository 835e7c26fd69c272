// The style of msopgen's projects: macro tiling data, and functions set on the OpDef. `fault` picks a mistake to make.
#include <stdexcept>
#include <string>

#include "log/log.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(Window)
TILING_DATA_FIELD_DEF(uint16_t, width);
TILING_DATA_FIELD_DEF_ARR(int16_t, 2, pads);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(WindowOp, Window)

BEGIN_TILING_DATA_DEF(MacroTiling)
TILING_DATA_FIELD_DEF(uint8_t, rank);
TILING_DATA_FIELD_DEF(int64_t, elements);
TILING_DATA_FIELD_DEF(float, scale);
TILING_DATA_FIELD_DEF_STRUCT(Window, window);
TILING_DATA_FIELD_DEF_ARR(uint32_t, 3, dims);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(MacroStyle, MacroTiling)

BEGIN_TILING_DATA_DEF(KeyedTiling)
TILING_DATA_FIELD_DEF(uint64_t, word);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(MacroStyle_7, KeyedTiling)

static ge::graphStatus Fail(gert::TilingContext* context, const std::string& fault) {
    const gert::StorageShape* absent = context->GetInputShape(9);
    if (fault == "log") {
        OP_LOGE(context, "first: %d%% of %s", 100, "输入");
        OP_LOGE(context->GetNodeName(), "second\n");
    }
    if (fault == "long") ASC_CPU_LOG_ERROR("%s", std::string(5000, 'x').c_str());
    if (fault == "null") OP_CHECK_NULL_WITH_CONTEXT(context, absent);
    if (fault == "dtype") {
        OP_LOGE_FOR_INVALID_DTYPE(context, "x", Ops::Base::ToString(context->GetInputDesc(0)->GetDataType()),
                                  "DT_INT8");
    }
    if (fault == "shape") {
        const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
        OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(context, "x", Ops::Base::ToString(shape).c_str(), "It must be square");
    }
    if (fault == "exception") throw std::out_of_range("no such tile");
    if (fault == "throw_int") throw 1;
    return ge::GRAPH_FAILED;
}

static ge::graphStatus Tile(gert::TilingContext* context) {
    const std::string fault = context->GetAttrs()->GetStr(0);
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const int16_t pads[] = {-1, 2};
    MacroTiling tiling;
    tiling.set_rank(static_cast<uint8_t>(shape.GetDimNum()));
    tiling.set_elements(shape.GetShapeSize());
    tiling.set_scale(0.5F);
    tiling.window.set_width(65535);
    tiling.window.set_pads(pads);
    for (size_t axis = 0; axis < 3; ++axis) tiling.get_dims()[axis] = static_cast<uint32_t>(shape.GetDim(axis));
    context->SetBlockDim(1);

    gert::TilingData* raw = context->GetRawTilingData();
    if (fault == "keyed" || fault == "keyed_oversize") {
        context->SetTilingKey(7);
        return fault == "keyed" ? raw->Append(uint64_t{77}) : raw->Append(tiling);
    }
    tiling.SaveToBuffer(raw->GetData(), fault == "no_room" ? 8 : raw->GetCapacity());
    if (fault != "no_size") raw->SetDataSize(tiling.GetDataSize() + (fault == "oversize" ? 1 : 0));
    if (fault == "workspace") context->GetWorkspaceSizes(1)[0] = static_cast<size_t>(-32);
    const bool silent = fault == "no_room" || fault == "no_size" || fault == "oversize" || fault == "workspace";
    return fault.empty() || silent ? ge::GRAPH_SUCCESS : Fail(context, fault);
}

static ge::graphStatus Flatten(gert::InferShapeContext* context) {
    context->GetOutputShape(0)->AppendDim(context->GetInputShape(0)->GetShapeSize());
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class MacroStyle : public OpDef {
public:
    explicit MacroStyle(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("fault").AttrType(OPTIONAL).String("");
        SetInferShape(optiling::Flatten);
        AICore().SetTiling(optiling::Tile).AddConfig("ascend950");
    }
};

OP_ADD(MacroStyle);

}  // namespace ops
