// The calls that the runtime makes into ACL.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "acl/acl_rt.h"
#include "aclnn/acl_meta.h"
#include "opkiln/runtime/failure.h"
#include "opkiln/simulated_acl.h"

// clang-format off
#define OPKILN_ACL_FUNCTIONS(X)                                                                                     \
    X(aclInit) X(aclGetRecentErrMsg) X(aclrtGetDeviceCount) X(aclrtGetSocName) X(aclrtSetDevice)                    \
    X(aclrtCreateContext) X(aclrtDestroyContext) X(aclrtGetCurrentContext) X(aclrtSetCurrentContext)                \
    X(aclrtCreateStream) X(aclrtDestroyStream) X(aclrtSynchronizeStreamWithTimeout) X(aclrtCreateEvent)             \
    X(aclrtDestroyEvent) X(aclrtRecordEvent) X(aclrtEventElapsedTime) X(aclrtMalloc) X(aclrtFree) X(aclrtMemcpy)    \
    X(aclCreateTensor) X(aclCreateScalar) X(aclCreateIntArray) X(aclCreateFloatArray) X(aclCreateBoolArray)         \
    X(aclCreateTensorList) X(aclCreateScalarList) X(aclDestroyTensor) X(aclDestroyScalar) X(aclDestroyIntArray)     \
    X(aclDestroyFloatArray) X(aclDestroyBoolArray) X(aclDestroyTensorList) X(aclDestroyScalarList)         \
    X(aclrtResetDeviceForce)
// clang-format on

// Only the simulator has these.
#define OPKILN_SIMULATOR_FUNCTIONS(X) X(opkiln_acl_configure) X(opkiln_acl_listen) X(opkiln_acl_capture)

// Calls a function that returns a status, and throws unless that is success.
#define OPKILN_ACL_CALL(acl, function, ...) (acl).Check(#function, (acl).function(__VA_ARGS__))

namespace opkiln::runtime {

struct NpuSession;

struct AclFunctions {
#define OPKILN_POINTER(name) decltype(&::name) name = nullptr;
    OPKILN_ACL_FUNCTIONS(OPKILN_POINTER)
    OPKILN_SIMULATOR_FUNCTIONS(OPKILN_POINTER)
#undef OPKILN_POINTER

    // "FUNCTION returned STATUS", and what ACL says about it.
    std::string Explain(const std::string& function, aclError status) const;
    void Check(const std::string& function, aclError status) const;

    std::mutex configuring;  // held from opkiln_acl_configure until what it set has been used, and for `sessions`
    std::vector<NpuSession*> sessions;
    std::atomic<uint64_t> nanoseconds{0};
};

// What the simulator says on this thread, for as long as this lives. A device says nothing but its status.
struct SimulatorReport {
    SimulatorReport();
    ~SimulatorReport();

    std::vector<Finding> findings;
    std::string output;
};

// Throws if it cannot be loaded.
void* OpenDeviceLibrary(const std::string& path, int visibility);

}  // namespace opkiln::runtime
