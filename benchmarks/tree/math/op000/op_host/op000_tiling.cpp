#include "../op_kernel/op000_tiling_data.h"
#include "log/log.h"
#include "register/op_impl_registry.h"
#include "util/math_util.h"

static ge::graphStatus Tile(gert::TilingContext* context) {
    const int64_t elements = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    Op000Tiling* tiling = context->GetTilingData<Op000Tiling>();
    OP_CHECK_NULL_WITH_CONTEXT(context, tiling);
    tiling->coreElements = Ops::Base::CeilDiv(elements, *context->GetCompileInfo<int64_t>());
    return context->SetBlockDim(Ops::Base::CeilDiv(elements, tiling->coreElements));
}

IMPL_OP_OPTILING(Op000).Tiling(Tile);
