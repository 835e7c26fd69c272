// Host code made of the shared helpers: broadcast inference, and integer rounding of the attributes `a` and `b`.
#include "op_host/infershape_broadcast_util.h"
#include "register/op_def_registry.h"
#include "util/math_util.h"

// Operators use the C++ library without including it, even ahead of the header that would bring it in.
static_assert(sizeof(std::function<void()>) > 0 && sizeof(std::cerr) > 0);
#include "log/log.h"

struct Rounded {
    int64_t floorDiv, floorAlign, ceilDiv, ceilAlign;
};

static ge::graphStatus Tile(gert::TilingContext* context) {
    using namespace Ops::Base;
    const int64_t a = *context->GetAttrs()->GetInt(0);
    const int64_t b = *context->GetAttrs()->GetInt(1);
    *context->GetTilingData<Rounded>() = {FloorDiv(a, b), FloorAlign(a, b), CeilDiv(a, b), CeilAlign(a, b)};
    return context->SetBlockDim(1);
}

IMPL_OP_OPTILING(Helpers).Tiling(Tile);
IMPL_OP_INFERSHAPE(Helpers).InferShape(Ops::Base::InferShape4Broadcast);

namespace ops {

class Helpers : public OpDef {
public:
    explicit Helpers(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT});
        Input("y").DataType({ge::DT_FLOAT});
        Output("z").DataType({ge::DT_FLOAT});
        Attr("a").AttrType(OPTIONAL).Int(0);
        Attr("b").AttrType(OPTIONAL).Int(1);
        AICore().AddConfig("ascend950");
    }
};

OP_ADD(Helpers);

}  // namespace ops
