#include "acl_functions.h"

#include <dlfcn.h>

#include "opkiln/runtime/findings.h"
#include "opkiln/runtime/npu_host.h"

namespace opkiln::runtime {
namespace {

thread_local SimulatorReport* simulatorReport = nullptr;

void ListenToSimulator(const AclFunctions& acl) {
    acl.opkiln_acl_listen(
        [](void*, const OpkilnFinding* finding, const char*) {
            if (simulatorReport != nullptr) simulatorReport->findings.push_back(CopyOf(*finding));
        },
        nullptr);
    acl.opkiln_acl_capture({nullptr, [](void*, const char* text, size_t bytes) {
                                if (simulatorReport != nullptr) simulatorReport->output.append(text, bytes);
                            }});
}

}  // namespace

SimulatorReport::SimulatorReport() { simulatorReport = this; }
SimulatorReport::~SimulatorReport() { simulatorReport = nullptr; }

void* OpenDeviceLibrary(const std::string& path, int visibility) {
    // CANN's libraries leave functions undefined that only some of their users call.
    void* handle = dlopen(path.c_str(), RTLD_LAZY | visibility);
    if (handle == nullptr) throw Failure(Failure::Kind::kDevice, std::string("cannot load ") + dlerror());
    return handle;
}

std::string AclFunctions::Explain(const std::string& function, aclError status) const {
    const char* text = aclGetRecentErrMsg();
    return function + " returned " + std::to_string(status) + (text != nullptr ? std::string(": ") + text : "");
}

void AclFunctions::Check(const std::string& function, aclError status) const {
    if (status == ACL_SUCCESS) return;
    const Failure::Kind kind = status == ACL_ERROR_RT_MEMORY_ALLOCATION ? Failure::Kind::kResources
                               : status == ACLNN_ERR_INNER_TILING_ERROR ? Failure::Kind::kTiling
                                                                        : Failure::Kind::kDevice;
    throw Failure(kind, Explain(function, status));
}

Acl::Acl(const std::vector<std::string>& libraries) : functions_(std::make_shared<AclFunctions>()) {
    AclFunctions& acl = *functions_;
    for (const std::string& library : libraries) {
        void* handle = OpenDeviceLibrary(library, RTLD_GLOBAL);
#define OPKILN_FIND(name) \
    if (acl.name == nullptr) acl.name = reinterpret_cast<decltype(acl.name)>(dlsym(handle, #name));
        OPKILN_ACL_FUNCTIONS(OPKILN_FIND)
        OPKILN_SIMULATOR_FUNCTIONS(OPKILN_FIND)
#undef OPKILN_FIND
    }
    const auto require = [&](bool found, const char* name) {
        if (!found) throw Failure(Failure::Kind::kDevice, "the ACL of " + libraries.at(0) + " has no " + name);
    };
#define OPKILN_REQUIRE(name) require(acl.name != nullptr, #name);
    OPKILN_ACL_FUNCTIONS(OPKILN_REQUIRE)
#undef OPKILN_REQUIRE
    // Another library of the process, such as torch_npu, may have been first.
    const aclError status = acl.aclInit(nullptr);
    if (status != ACL_ERROR_REPEAT_INITIALIZE) acl.Check("aclInit", status);
    if (IsSimulated()) ListenToSimulator(acl);
}

bool Acl::IsSimulated() const { return functions_->opkiln_acl_configure != nullptr; }
double Acl::DeviceSeconds() const { return static_cast<double>(functions_->nanoseconds) / 1e9; }

uint32_t Acl::DeviceCount() const {
    uint32_t count = 0;
    OPKILN_ACL_CALL(*functions_, aclrtGetDeviceCount, &count);
    return count;
}

std::string Acl::Model(const Soc& wanted) const {
    const std::lock_guard<std::mutex> lock(functions_->configuring);
    const OpkilnAclSettings settings = {wanted.Get(), 1, 0, 0, 0, nullptr, 0};
    if (IsSimulated()) functions_->opkiln_acl_configure(&settings);
    const char* model = functions_->aclrtGetSocName();
    if (model == nullptr) throw Failure(Failure::Kind::kDevice, "aclrtGetSocName names no device");
    return model;
}

}  // namespace opkiln::runtime
