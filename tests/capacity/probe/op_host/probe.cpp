// An operator with no kernel, to which the tests give various capacity rules.
#include "probe_capacity.h"
#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"
#include "utils/log/asc_cpu_log.h"

namespace ops {

class Probe : public OpDef {
public:
    explicit Probe(const char* name) : OpDef(name) {
        Declare(Input("x").ParamType(REQUIRED));
        Declare(Input("bias").ParamType(OPTIONAL));
        for (const char* output : {"y", "z", "inferred"}) Declare(Output(output).ParamType(REQUIRED));
        Attr("mode").AttrType(OPTIONAL).String("plain");
        Attr("wide").AttrType(OPTIONAL).Bool(false);
        for (const char* attribute : {"pick", "a", "b", "c"}) Attr(attribute).AttrType(OPTIONAL).Int(0);
        for (const char* soc : {"ascend950", "ascend910b", "ascend910_93", "ascend350", "ascend310p", "ascend310b",
                                "ascend910", "kirinx90", "kirin9030"}) {
            AICore().AddConfig(soc);
        }
    }

private:
    static void Declare(OpParamDef& parameter) {
        parameter.DataType({ge::DT_FLOAT, ge::DT_INT4}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    }
};

OP_ADD(Probe);

static ge::graphStatus InferProbe(gert::InferShapeContext* context) {
    *context->GetOutputShape(2) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus TileProbe(gert::TilingContext* context) {
    probe_capacity::Rules rules(context);
    // "careless" stands for a tiling function that forgets the rules.
    if (std::string(context->GetAttrs()->GetStr(0)) != "careless" && !rules.Check()) {
        ASC_CPU_LOG_ERROR("%s", rules.Error());
        return ge::GRAPH_FAILED;
    }
    return context->SetBlockDim(1);
}

IMPL_OP_INFERSHAPE(Probe).InferShape(InferProbe);
IMPL_OP_OPTILING(Probe).Tiling(TileProbe);

}  // namespace ops
