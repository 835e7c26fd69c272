// Has every kind of parameter and attribute, and copies what it is given into its tiling data.
#include <cstdlib>
#include <cstring>
#include <limits>
#include <string>

#include "log/log.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

struct ProbeTilingData {
    int64_t elements;
    int64_t hasBias;
    int64_t extraCount;
    int64_t lastLimit;
    int64_t seesX;
    int64_t ubBytes;
    int64_t count;
    int64_t nameLength;
    int64_t lastAxis;
    int64_t lastPad;
    float scale;
    float lastWeight;
    uint8_t widen;
    uint8_t lastFlag;
};

namespace {

enum Attribute { kCount, kWiden, kScale, kName, kFlags, kAxes, kWeights, kPads, kWorkspace };

template <typename T>
T Last(const gert::ContinuousVector* list) {
    return list->GetSize() == 0 ? T() : static_cast<const T*>(list->GetData())[list->GetSize() - 1];
}

int64_t Recurse(int64_t depth) { return depth < 0 ? 0 : Recurse(depth + 1) + 1; }  // fault: recurse

int64_t Misbehave(const std::string& how, int64_t count) {
    if (how == "overflow") return count * std::numeric_limits<int64_t>::max();       // fault: overflow
    if (how == "null") return *reinterpret_cast<volatile int64_t*>(count);           // fault: null
    if (how == "library") return std::strlen(reinterpret_cast<const char*>(count));  // fault: library
    if (how == "abort") std::abort();                                                // fault: abort
    for (volatile bool forever = how == "hang"; forever;) continue;                  // fault: hang
    return how == "recurse" ? Recurse(0) : count;
}

ge::graphStatus Tile(gert::TilingContext* context) {
    const gert::RuntimeAttrs& attrs = *context->GetAttrs();
    const gert::Tensor* x = context->GetRequiredInputTensor(0);
    if (x == nullptr || x->GetDataType() == ge::DT_INT8) {
        OP_LOGE(context->GetNodeName(), "x is missing or int8");
        return ge::GRAPH_FAILED;
    }
    const gert::Tensor* limits = context->GetOptionalInputTensor(3);
    const gert::ContinuousVectorVector& pads = *attrs.GetListListInt(kPads);
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);

    ProbeTilingData& data = *context->GetTilingData<ProbeTilingData>();
    data.elements = x->GetShapeSize();
    data.hasBias = context->GetOptionalInputShape(1) != nullptr;
    data.extraCount = context->GetIrInputInstanceInfo(2)->GetInstanceNum();
    data.lastLimit = limits != nullptr ? limits->GetData<int64_t>()[limits->GetShapeSize() - 1] : -1;
    data.seesX = x->GetAddr() != nullptr;
    data.ubBytes = ubBytes;
    data.count = Misbehave(attrs.GetStr(kName), *attrs.GetInt(kCount));
    data.nameLength = std::strlen(attrs.GetStr(kName));
    data.lastAxis = Last<int64_t>(attrs.GetListInt(kAxes));
    data.lastPad = pads.GetSize() > 0 ? Last<int64_t>(pads.Get(pads.GetSize() - 1)) : 0;
    data.scale = *attrs.GetFloat(kScale);
    data.lastWeight = Last<float>(attrs.GetListFloat(kWeights));
    data.widen = *attrs.GetBool(kWiden);
    data.lastFlag = Last<uint8_t>(attrs.GetAttrPointer<gert::ContinuousVector>(kFlags));
    context->SetTilingKey(7);
    context->SetBlockDim(platform.GetCoreNumAiv());
    context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize() + *attrs.GetInt(kWorkspace);
    return ge::GRAPH_SUCCESS;
}

// Leaves `spare`, the last output, unsized.
ge::graphStatus InferShape(gert::InferShapeContext* context) {
    if (context->GetRequiredInputShape(0) == nullptr) return ge::GRAPH_SUCCESS;
    const size_t copies = context->GetIrOutputInstanceInfo(1)->GetInstanceNum();
    for (size_t i = 0; i <= copies; ++i) *context->GetOutputShape(i) = *context->GetRequiredInputShape(0);
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferDataType(gert::InferDataTypeContext* context) {
    const bool widen = *context->GetAttrs()->GetBool(kWiden);
    return context->SetOutputDataType(0, widen ? ge::DT_FLOAT : context->GetInputDataType(0));
}

}  // namespace

namespace ops {

class Probe : public OpDef {
public:
    explicit Probe(const char* name) : OpDef(name) {
        const std::vector<ge::DataType> narrow = {ge::DT_FLOAT, ge::DT_BF16, ge::DT_BF16};
        const std::vector<ge::Format> formats(narrow.size(), ge::FORMAT_ND);
        Input("x").ParamType(REQUIRED).DataType(narrow).Format(formats);
        Input("bias").ParamType(OPTIONAL).DataType(narrow).Format(formats);
        Input("extras").ParamType(DYNAMIC).DataType(narrow).Format(formats);
        Input("limits").ParamType(OPTIONAL).DataType({3, ge::DT_INT64}).Format(formats).ValueDepend(OPTIONAL);
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_BF16, ge::DT_FLOAT}).Format(formats);
        Output("copies").ParamType(DYNAMIC).DataType(narrow).Format(formats);
        Output("spare").ParamType(OPTIONAL).DataType(narrow).Format(formats);
        Attr("count").AttrType(REQUIRED).Int();
        Attr("widen").AttrType(OPTIONAL).Bool(false);
        Attr("scale").AttrType(OPTIONAL).Float(std::numeric_limits<float>::infinity());
        Attr("name").AttrType(OPTIONAL).String("a\"\"\"\\");
        Attr("flags").AttrType(OPTIONAL).ListBool({true});
        Attr("axes").AttrType(OPTIONAL).ListInt({1, 2});
        Attr("weights").AttrType(OPTIONAL).ListFloat({0.5f});
        Attr("pads").AttrType(OPTIONAL).ListListInt({{1}, {2, 3}});
        Attr("workspace").AttrType(OPTIONAL).Int(64);
        SetInferShape(::InferShape).SetInferDataType(::InferDataType);
        AICore().SetTiling(Tile).AddConfig("ascend950");
        AICore().AddConfig("ascend910b");
    }
};

OP_ADD(Probe);

}  // namespace ops
