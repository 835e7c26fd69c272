#include "../../hans_common/hans_host.h"
#include "../../hans_common/hans_tiling_data.h"
#include "hans_encode_capacity.h"
#include "register/op_impl_registry.h"

namespace optiling {

static ge::graphStatus TileHansEncode(gert::TilingContext* context) {
    hans_encode_capacity::Rules rules(context);
    HansEncodeTilingData* data = hans::StartTiling<HansEncodeTilingData>(context, rules);
    if (data == nullptr) return ge::GRAPH_FAILED;
    data->processCoreDim = rules.C();
    data->processLoopPerCore = rules.core_groups();
    data->processLoopLastCore = rules.last_core_groups();
    data->fixedLengthPerCore = rules.slot();
    data->fixedLengthLastCore = rules.last_slot();
    data->varLength = rules.R();
    data->statistic = rules.statistic();
    data->reshuff = rules.reshuff();
    data->fixedByteSize = rules.F();

    // SyncAll can deadlock unless all blocks start together, which batch mode guarantees.
    constexpr uint32_t kBatchMode = 1;
    if (context->SetScheduleMode(kBatchMode) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    return hans::SetLaunch(context, {rules.B(), rules.C(), rules.staging_bytes(), rules.local_memory_bytes()});
}

IMPL_OP_OPTILING(HansEncode).Tiling(TileHansEncode);

}  // namespace optiling
