#include "register/op_def_registry.h"

namespace ops {
struct Ramp : OpDef {
    explicit Ramp(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Output("y").DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Ramp);
}  // namespace ops
