#include "../../hans_common/hans_host.h"

namespace ops {

class HansEncode : public OpDef {
public:
    explicit HansEncode(const char* name) : OpDef(name) {
        hans::DeclareData(Input("input_tensor"));
        hans::DeclarePdf(Input("pdf"));
        hans::DeclarePdf(Output("pdf"));
        hans::DeclareData(Output("mantissa"));
        hans::DeclareData(Output("fixed"));
        hans::DeclareData(Output("var"));
        Attr("statistic").AttrType(OPTIONAL).Bool(false);
        Attr("reshuff").AttrType(OPTIONAL).Bool(false);
        AICore().AddConfig("ascend910b");
        AICore().AddConfig("ascend910_93");
        AICore().AddConfig("ascend950");
    }
};

OP_ADD(HansEncode);

}  // namespace ops
