// Operators on a device, which is reached only through ACL and aclnn, loaded at run time.
#ifndef OPKILN_RUNTIME_NPU_HOST_H
#define OPKILN_RUNTIME_NPU_HOST_H

#include <memory>
#include <string>
#include <vector>

#include "opkiln/runtime/host.h"

namespace opkiln::runtime {

struct AclFunctions;
struct NpuSession;

// CANN's libraries or the simulator's. They stay loaded for good.
class Acl {
public:
    explicit Acl(const std::vector<std::string>& libraries);

    bool IsSimulated() const;
    uint32_t DeviceCount() const;
    // The part that the devices are. A simulator's are `wanted`.
    std::string Model(const Soc& wanted) const;
    // What all launches so far have taken, by the devices' events.
    double DeviceSeconds() const;
    // Resets the device if a launch has failed on it, and says whether. No launch may be running, and whatever else the
    // process has on that device is lost.
    bool Recover(int32_t device) const;

private:
    friend class NpuHost;

    std::shared_ptr<AclFunctions> functions_;
};

// Where an operator's code is. The simulator needs `kernels`; CANN finds its own.
struct AclnnOperator {
    std::string library;
    std::string function;  // the second phase's, such as "aclnnLayerNorm"
    std::string kernels;
};

// A launch copies its tensors to the device, runs on a stream that it has to itself, and copies the outputs back.
class NpuHost final : public Host {
public:
    NpuHost(const Acl& acl, int32_t device, const AclnnOperator& code);
    ~NpuHost() override;

    Placement Place(const Operator& op, const Plan& plan) const override;
    std::string Launch(const PreparedCall& call) const override;

private:
    std::unique_ptr<NpuSession> session_;
};

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_NPU_HOST_H
