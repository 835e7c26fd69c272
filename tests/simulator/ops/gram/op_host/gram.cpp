#include "register/op_def_registry.h"

namespace ops {

// For each 16 x 16 matrix of x, y is the square root of x times its transpose.
class Gram : public OpDef {
public:
    explicit Gram(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        AICore().SetTiling([](gert::TilingContext* context) {
            return context->SetBlockDim(context->GetInputShape(0)->GetStorageShape().GetDim(0));
        });
        AICore().AddConfig("ascend910b");
    }
};

OP_ADD(Gram);

}  // namespace ops
