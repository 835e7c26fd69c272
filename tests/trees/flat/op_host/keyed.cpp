#include "../op_kernel/keyed_arguments.h"
#include "one_tile.h"

namespace ops {

static ge::graphStatus Tiling(gert::TilingContext* context) {
    using namespace keyed_op;
    const int64_t shift = *context->GetAttrs()->GetInt(0);
    ASCENDC_TPL_SEL_PARAM(context, shift < 0 ? -shift : shift, context->GetInputDesc(0)->GetDataType(), shift < 0);
    return OneCore(context);
}

struct Keyed : OneTile {
    explicit Keyed(const char* name) : OneTile(name, Tiling) { Attr("shift").Int(); }
};
OP_ADD(Keyed);

}  // namespace ops
