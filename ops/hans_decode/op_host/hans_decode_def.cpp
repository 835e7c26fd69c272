#include "../../hans_common/hans_host.h"

namespace ops {

class HansDecode : public OpDef {
public:
    explicit HansDecode(const char* name) : OpDef(name) {
        hans::DeclareData(Input("mantissa"));
        hans::DeclareData(Input("fixed"));
        hans::DeclareData(Input("var"));
        hans::DeclarePdf(Input("pdf"));
        hans::DeclareData(Output("output"));
        Attr("reshuff").AttrType(OPTIONAL).Bool(false);
        AICore().AddConfig("ascend910b");
        AICore().AddConfig("ascend910_93");
        AICore().AddConfig("ascend950");
    }
};

OP_ADD(HansDecode);

}  // namespace ops
