#include "../op_kernel/add_tiling_data.h"
#include "add_capacity.h"
#include "log/log.h"
#include "register/op_impl_registry.h"

namespace optiling {

static ge::graphStatus TileAdd(gert::TilingContext* context) {
    add_capacity::Rules rules(context);
    if (!rules.Check()) {
        OP_LOGE(context->GetNodeName(), "%s", rules.Error());
        return ge::GRAPH_FAILED;
    }
    AddTilingData* data = context->GetTilingData<AddTilingData>();
    data->elements = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    data->tileElements = rules.tile_elements();
    context->SetBlockDim(static_cast<uint32_t>(rules.cores()));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Add).Tiling(TileAdd);

}  // namespace optiling
