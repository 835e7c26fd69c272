#include "register/op_def_registry.h"

namespace ops {

class Last : public OpDef {
public:
    explicit Last(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        AICore().SetTiling([](gert::TilingContext* context) { return context->SetBlockDim(1); });
        AICore().AddConfig("ascend950");
    }
};

OP_ADD(Last);

}  // namespace ops
