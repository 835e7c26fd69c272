#include "register/op_def_registry.h"

namespace ops {

class StructStyle : public OpDef {
public:
    explicit StructStyle(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).FormatList({ge::FORMAT_ND});
        Input("bias").ParamType(OPTIONAL).Follow("x", FollowType::DTYPE);
        Input("sizes").ParamType(REQUIRED).DataTypeList({ge::DT_INT32, ge::DT_INT64}).ValueDepend(REQUIRED);
        Input("extras").ParamType(DYNAMIC).Follow("bias", FollowType::DTYPE);
        Output("y").ParamType(REQUIRED).Follow("x").InitValue({ScalarType::FLOAT32, 1.5F});
        Attr("flag").AttrType(OPTIONAL).Bool(true);
        Attr("count").AttrType(OPTIONAL).Int(-3);
        Attr("scale").AttrType(OPTIONAL).Float(0.25F);
        Attr("label").AttrType(OPTIONAL).String("same");
        Attr("flags").AttrType(OPTIONAL).ListBool({false, true});
        Attr("axes").AttrType(OPTIONAL).ListInt({4, 5});
        Attr("weights").AttrType(OPTIONAL).ListFloat({2.5F});
        Attr("groups").AttrType(OPTIONAL).ListListInt({{1}, {2, 3}});

        OpAICoreConfig narrow;
        narrow.Input("x").DataType({ge::DT_BF16});
        narrow.DynamicShapeSupportFlag(true).ExtendCfgInfo("opFile.value", "struct_style_a2");
        AICore().AddConfig("ascend950");
        AICore().AddConfig("ascend910b", narrow);
    }
};

OP_ADD(StructStyle);
REGISTER_OP_AICORE_CONFIG(StructStyle, ascend310p, []() { return OpAICoreConfig("ascend310p"); });

}  // namespace ops
