// The role of the host: it has an operator's kernels loaded, supplies their memory and launches them.
#ifndef OPKILN_RUNTIME_HOST_H
#define OPKILN_RUNTIME_HOST_H

#include <string>

#include "opkiln/runtime/call.h"
#include "opkiln/runtime/cores.h"

namespace opkiln::runtime {

// A call that Prepare has planned, and whose new outputs have memory.
struct PreparedCall {
    const Operator& op;
    const Plan& plan;
    const Tensors& tensors;
    const Attributes& attributes;
    const Options& options;
};

// One per platform. Direct calls and graphs reach kernels only through this, from any number of threads at once.
class Host {
public:
    virtual ~Host() = default;

    virtual Placement Place(const Operator& op, const Plan& plan) const = 0;
    // Returns what the kernel printed, once the outputs are in the tensors' memory.
    virtual std::string Launch(const PreparedCall& call) const = 0;
};

Placement PlaceBlocks(const Operator& op, const Plan& plan, OpkilnBlockCores each);

// Kernels that run in this process: on the simulator's cores, or as host kernels, which occupy none.
class LocalHost final : public Host {
public:
    LocalHost(const KernelLibrary& kernels, bool simulated) : kernels_(kernels), simulated_(simulated) {}

    Placement Place(const Operator& op, const Plan& plan) const override;
    std::string Launch(const PreparedCall& call) const override;

private:
    KernelLibrary kernels_;
    bool simulated_;
};

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_HOST_H
