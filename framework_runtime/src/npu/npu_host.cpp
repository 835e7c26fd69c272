#include "opkiln/runtime/npu_host.h"

#include <dlfcn.h>

#include <cmath>

#include "aclnn_call.h"

namespace opkiln::runtime {
namespace {

using AclObject = std::unique_ptr<void, aclError (*)(void*)>;

AclObject CreateAclObject(const AclFunctions& acl, const char* name, aclError (*create)(void**),
                          aclError (*destroy)(void*)) {
    void* handle = nullptr;
    acl.Check(name, create(&handle));
    return {handle, destroy};
}

// The thread's context may be another library's, so it is put back.
class KeptContext {
public:
    explicit KeptContext(const AclFunctions& acl) : acl_(acl) {
        if (acl.aclrtGetCurrentContext(&previous_) != ACL_SUCCESS) previous_ = nullptr;
    }
    ~KeptContext() {
        if (previous_ != nullptr) acl_.aclrtSetCurrentContext(previous_);
        acl_.aclGetRecentErrMsg();  // the lack of a context is no news to anyone
    }

private:
    const AclFunctions& acl_;
    aclrtContext previous_ = nullptr;
};

int32_t TimeoutMilliseconds(double seconds) {
    return seconds > 0 && seconds * 1000 < INT32_MAX ? static_cast<int32_t>(std::ceil(seconds * 1000)) : -1;
}

}  // namespace

struct NpuHost::Device {
    // What one launch at a time uses.
    struct Lane {
        explicit Lane(const AclFunctions& acl)
            : workspace(nullptr, acl.aclrtFree),
              stream(CreateAclObject(acl, "aclrtCreateStream", acl.aclrtCreateStream, acl.aclrtDestroyStream)),
              start(CreateAclObject(acl, "aclrtCreateEvent", acl.aclrtCreateEvent, acl.aclrtDestroyEvent)),
              end(CreateAclObject(acl, "aclrtCreateEvent", acl.aclrtCreateEvent, acl.aclrtDestroyEvent)) {}

        uint64_t workspaceBytes = 0;
        DeviceMemory workspace;
        AclObject stream;
        AclObject start;
        AclObject end;
    };

    std::unique_ptr<Lane> TakeLane() {
        const std::lock_guard<std::mutex> lock(mutex);
        if (idleLanes.empty()) return std::make_unique<Lane>(*acl);
        std::unique_ptr<Lane> lane = std::move(idleLanes.back());
        idleLanes.pop_back();
        return lane;
    }

    void Run(AclnnCall& arguments, double timeLimitSeconds, SimulatorReport& report) {
        std::unique_ptr<Lane> lane = TakeLane();
        uint64_t bytes = 0;
        aclOpExecutor* executor = nullptr;
        acl->Check(function + "GetWorkspaceSize", arguments.GetWorkspaceSize(firstPhase, &bytes, &executor));
        if (bytes > lane->workspaceBytes) {
            lane->workspace.reset();
            lane->workspace = AllocateOnDevice(*acl, bytes);
            lane->workspaceBytes = bytes;
        }
        void* const stream = lane->stream.get();
        OPKILN_ACL_CALL(*acl, aclrtRecordEvent, lane->start.get(), stream);
        acl->Check(function, secondPhase(lane->workspace.get(), bytes, executor, stream));
        OPKILN_ACL_CALL(*acl, aclrtRecordEvent, lane->end.get(), stream);
        const aclError status = acl->aclrtSynchronizeStreamWithTimeout(stream, TimeoutMilliseconds(timeLimitSeconds));
        if (status == ACL_ERROR_RT_STREAM_SYNC_TIMEOUT) {
            // The kernel still has its memory, and destroying its stream would wait for it.
            arguments.LeakMemory();
            lane.release();
            hung = true;
        }
        if (status != ACL_SUCCESS) Fail(status, report);
        float milliseconds = 0;
        OPKILN_ACL_CALL(*acl, aclrtEventElapsedTime, &milliseconds, lane->start.get(), lane->end.get());
        acl->nanoseconds += static_cast<uint64_t>(milliseconds * 1e6);
        const std::lock_guard<std::mutex> lock(mutex);
        idleLanes.push_back(std::move(lane));
    }

    [[noreturn]] void Fail(aclError status, SimulatorReport& report) const {
        const std::string text = acl->Explain("aclrtSynchronizeStreamWithTimeout", status);
        if (!report.findings.empty()) throw LaunchFailure(std::move(report.findings), std::move(report.output));
        // A device tells only that a core stopped, as it does for a Trap, or that time ran out.
        const bool late = status == ACL_ERROR_RT_STREAM_SYNC_TIMEOUT || status == ACL_ERROR_RT_VECTOR_CORE_TIMEOUT ||
                          status == ACL_ERROR_RT_AICORE_TIMEOUT;
        const bool stopped = status == ACL_ERROR_RT_VECTOR_CORE_EXCEPTION || status == ACL_ERROR_RT_AICORE_EXCEPTION ||
                             status == ACL_ERROR_RT_VECTOR_CORE_TRAP_EXCEPTION ||
                             status == ACL_ERROR_RT_AICORE_TRAP_EXCEPTION;
        if (!late && !stopped) throw Failure(Failure::Kind::kDevice, text);
        throw LaunchFailure({{"", 0, late ? "timeout" : "trap", text, "", "", "", 0, 0, -1, 1, "", "", 0}}, "");
    }

    std::shared_ptr<AclFunctions> acl;
    std::string function;
    void* firstPhase = nullptr;
    aclnnStatus (*secondPhase)(void*, uint64_t, aclOpExecutor*, aclrtStream) = nullptr;
    aclrtContext context = nullptr;
    std::atomic<bool> hung{false};
    std::mutex mutex;
    std::vector<std::unique_ptr<Lane>> idleLanes;
};

NpuHost::NpuHost(const Acl& loaded, int32_t device, const AclnnOperator& code, const Operator& op,
                 const Options& options)
    : device_(std::make_unique<Device>()) {
    AclFunctions& acl = *(device_->acl = loaded.functions_);
    void* library = OpenDeviceLibrary(code.library, RTLD_LOCAL);
    device_->function = code.function;
    device_->firstPhase = dlsym(library, (code.function + "GetWorkspaceSize").c_str());
    device_->secondPhase = reinterpret_cast<decltype(device_->secondPhase)>(dlsym(library, code.function.c_str()));
    if (device_->firstPhase == nullptr || device_->secondPhase == nullptr) {
        throw Failure(Failure::Kind::kPackage, code.library + " lacks " + code.function + " or its GetWorkspaceSize");
    }
    const KeptContext kept(acl);
    const std::lock_guard<std::mutex> lock(acl.configuring);
    const OpkilnAclOperator installed = {op.Definition().type, op.Library().c_str(), code.kernels.c_str()};
    const OpkilnAclSettings settings = {
        op.GetSoc(), options.check, options.threads, options.timeLimitSeconds, 0, &installed, 1};
    if (loaded.IsSimulated()) acl.opkiln_acl_configure(&settings);
    // The device is never reset, since others in the process may be using it.
    OPKILN_ACL_CALL(acl, aclrtSetDevice, device);
    OPKILN_ACL_CALL(acl, aclrtCreateContext, &device_->context, device);
}

NpuHost::~NpuHost() {
    const AclFunctions& acl = *device_->acl;
    const KeptContext kept(acl);
    acl.aclrtSetCurrentContext(device_->context);
    device_->idleLanes.clear();
    if (!device_->hung) acl.aclrtDestroyContext(device_->context);
}

// aclnn does not tell the kernel's type, so each block counts as a vector core.
Placement NpuHost::Place(const Operator& op, const Plan& plan) const { return PlaceBlocks(op, plan, {0, 1}); }

std::string NpuHost::Launch(const PreparedCall& call) const {
    const AclFunctions& acl = *device_->acl;
    SimulatorReport report;
    const KeptContext kept(acl);
    OPKILN_ACL_CALL(acl, aclrtSetCurrentContext, device_->context);
    WithContiguousMemory(call.op, call.plan, call.tensors, call.options, [&](const std::vector<OpkilnBuffer>& buffers) {
        AclnnCall arguments(acl, call, buffers);
        device_->Run(arguments, call.options.timeLimitSeconds, report);
        arguments.CopyOutputsBack();
    });
    if (!report.findings.empty()) throw LaunchFailure(std::move(report.findings), std::move(report.output));
    return std::move(report.output);
}

}  // namespace opkiln::runtime
