#include "opkiln/runtime/host.h"

#include <algorithm>

namespace opkiln::runtime {

Placement PlaceBlocks(const Operator& op, const Plan& plan, OpkilnBlockCores each) {
    const OpkilnSoc& soc = *op.GetSoc();
    // More blocks than the cores hold run in waves.
    uint32_t blocks = plan.tiling.blocks;
    if (each.cube != 0) blocks = std::min(blocks, soc.aic_cores / each.cube);
    if (each.vector != 0) blocks = std::min(blocks, soc.aiv_cores / each.vector);
    return {{blocks * each.cube, blocks * each.vector}, {soc.aic_cores, soc.aiv_cores}};
}

Placement LocalHost::Place(const Operator& op, const Plan& plan) const {
    return simulated_ ? PlaceBlocks(op, plan, kernels_.BlockCores(plan.combination, plan.tiling.key)) : Placement{};
}

std::string LocalHost::Launch(const PreparedCall& call) const {
    return Run(call.op, kernels_, call.plan, call.tensors, call.options);
}

}  // namespace opkiln::runtime
