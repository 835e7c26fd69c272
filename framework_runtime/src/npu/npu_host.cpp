#include "opkiln/runtime/npu_host.h"

#include <dlfcn.h>

#include <algorithm>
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

// The thread's context may be another library's, so it is put back. A thread that had none gets the device's default
// one, since ours will be destroyed.
class KeptContext {
public:
    KeptContext(const AclFunctions& acl, const aclrtContext& otherwise) : acl_(acl), otherwise_(otherwise) {
        if (acl.aclrtGetCurrentContext(&previous_) == ACL_SUCCESS) return;
        previous_ = nullptr;
        acl.aclGetRecentErrMsg();  // so that it does not turn up in a later failure
    }
    ~KeptContext() { acl_.aclrtSetCurrentContext(previous_ != nullptr ? previous_ : otherwise_); }

private:
    const AclFunctions& acl_;
    const aclrtContext& otherwise_;
    aclrtContext previous_ = nullptr;
};

int32_t TimeoutMilliseconds(double seconds) {
    return seconds > 0 && seconds * 1000 < INT32_MAX ? static_cast<int32_t>(std::ceil(seconds * 1000)) : -1;
}

}  // namespace

// An operator's context on one device.
struct NpuSession {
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

    // Makes the context current. The first call creates it, as does the first after Close.
    void Enter(const PreparedCall& call) {
        const std::lock_guard<std::mutex> lock(acl->configuring);
        if (context != nullptr) return OPKILN_ACL_CALL(*acl, aclrtSetCurrentContext, context);
        const OpkilnAclOperator installed = {call.op.Definition().type, call.op.Library().c_str(), kernels.c_str()};
        const OpkilnAclSettings settings = {call.op.GetSoc(),
                                            call.options.check,
                                            call.options.threads,
                                            call.options.timeLimitSeconds,
                                            0,
                                            &installed,
                                            1};
        if (acl->opkiln_acl_configure != nullptr) acl->opkiln_acl_configure(&settings);
        // This is never undone, since others in the process may be using the device.
        OPKILN_ACL_CALL(*acl, aclrtSetDevice, device);
        OPKILN_ACL_CALL(*acl, aclrtGetCurrentContext, &defaultContext);
        OPKILN_ACL_CALL(*acl, aclrtCreateContext, &context, device);
    }

    void Close() {
        if (context == nullptr) return;
        const KeptContext kept(*acl, defaultContext);
        acl->aclrtSetCurrentContext(context);
        idleLanes.clear();
        if (!hung.exchange(false)) acl->aclrtDestroyContext(context);
        context = nullptr;
    }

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

    [[noreturn]] void Fail(aclError status, SimulatorReport& report) {
        failed = true;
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
    int32_t device = 0;
    std::string function;
    std::string kernels;
    void* firstPhase = nullptr;
    aclnnStatus (*secondPhase)(void*, uint64_t, aclOpExecutor*, aclrtStream) = nullptr;
    aclrtContext context = nullptr;
    aclrtContext defaultContext = nullptr;
    std::atomic<bool> failed{false};
    std::atomic<bool> hung{false};
    std::mutex mutex;
    std::vector<std::unique_ptr<Lane>> idleLanes;
};

NpuHost::NpuHost(const Acl& loaded, int32_t device, const AclnnOperator& code)
    : session_(std::make_unique<NpuSession>()) {
    NpuSession& session = *session_;
    void* library = OpenDeviceLibrary(code.library, RTLD_LOCAL);
    session.acl = loaded.functions_;
    session.device = device;
    session.function = code.function;
    session.kernels = code.kernels;
    session.firstPhase = dlsym(library, (code.function + "GetWorkspaceSize").c_str());
    session.secondPhase = reinterpret_cast<decltype(session.secondPhase)>(dlsym(library, code.function.c_str()));
    if (session.firstPhase == nullptr || session.secondPhase == nullptr) {
        throw Failure(Failure::Kind::kPackage, code.library + " lacks " + code.function + " or its GetWorkspaceSize");
    }
    const std::lock_guard<std::mutex> lock(session.acl->configuring);
    session.acl->sessions.push_back(&session);
}

NpuHost::~NpuHost() {
    std::vector<NpuSession*>& sessions = session_->acl->sessions;
    const std::lock_guard<std::mutex> lock(session_->acl->configuring);
    sessions.erase(std::find(sessions.begin(), sessions.end(), session_.get()));
    session_->Close();
}

bool Acl::Recover(int32_t device) const {
    const std::lock_guard<std::mutex> lock(functions_->configuring);
    bool failed = false;
    for (NpuSession* session : functions_->sessions)
        failed |= session->device == device && session->failed.exchange(false);
    if (!failed) return false;
    for (NpuSession* session : functions_->sessions) {
        if (session->device == device) session->Close();
    }
    OPKILN_ACL_CALL(*functions_, aclrtResetDeviceForce, device);
    return true;
}

// aclnn does not tell the kernel's type, so each block counts as a vector core.
Placement NpuHost::Place(const Operator& op, const Plan& plan) const { return PlaceBlocks(op, plan, {0, 1}); }

std::string NpuHost::Launch(const PreparedCall& call) const {
    const AclFunctions& acl = *session_->acl;
    SimulatorReport report;
    const KeptContext kept(acl, session_->defaultContext);
    session_->Enter(call);
    WithContiguousMemory(call.op, call.plan, call.tensors, call.options, [&](const std::vector<OpkilnBuffer>& buffers) {
        AclnnCall arguments(acl, call, buffers);
        session_->Run(arguments, call.options.timeLimitSeconds, report);
        arguments.CopyOutputsBack();
    });
    if (!report.findings.empty()) throw LaunchFailure(std::move(report.findings), std::move(report.output));
    return std::move(report.output);
}

}  // namespace opkiln::runtime
