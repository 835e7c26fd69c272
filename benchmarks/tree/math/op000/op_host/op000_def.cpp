#include "register/op_def_registry.h"

namespace ops {
struct Op000 : OpDef {
    explicit Op000(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Op000);
}  // namespace ops
