#include "../../hans_common/hans_host.h"
#include "../../hans_common/hans_tiling_data.h"
#include "hans_decode_capacity.h"
#include "register/op_impl_registry.h"

namespace optiling {

static ge::graphStatus TileHansDecode(gert::TilingContext* context) {
    hans_decode_capacity::Rules rules(context);
    HansDecodeTilingData* data = hans::StartTiling<HansDecodeTilingData>(context, rules);
    if (data == nullptr) return ge::GRAPH_FAILED;
    data->mantissaByteSize = rules.mantissa_bytes();
    data->fixedByteSize = rules.F();
    data->recoverExpByteSize = rules.output_bytes();
    data->recoverByteSize = rules.recover_bytes();
    data->varByteSize = rules.R();
    data->outputValueCount = rules.N();
    data->launchCoreDim = rules.blocks();
    data->reshuff = rules.reshuff();
    return hans::SetLaunch(context, {rules.B(), rules.blocks(), 0, rules.local_memory_bytes()});
}

IMPL_OP_OPTILING(HansDecode).Tiling(TileHansDecode);

}  // namespace optiling
