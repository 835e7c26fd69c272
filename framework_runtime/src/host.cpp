#include "opkiln/runtime/host.h"

#include <algorithm>

namespace opkiln::runtime {

Placement PlaceOnVectorCores(const Operator& op, const Plan& plan) {
    const OpkilnSoc& soc = *op.GetSoc();
    // Blocks run in waves if there are more blocks than cores.
    return {{0, std::min(plan.tiling.blocks, soc.aiv_cores)}, {soc.aic_cores, soc.aiv_cores}};
}

Placement LocalHost::Place(const Operator& op, const Plan& plan) const {
    return simulated_ ? PlaceOnVectorCores(op, plan) : Placement{};
}

std::string LocalHost::Launch(const PreparedCall& call) const {
    return Run(call.op, kernels_, call.plan, call.tensors, call.options);
}

}  // namespace opkiln::runtime
