// The two phases of an aclnn call are the two halves of the call path.
#include "aclnn_arguments.h"
#include "launches.h"
#include "opkiln/simulated_aclnn.h"
#include "streams.h"

namespace opkiln::acl {

struct OpenOperator {
    runtime::Operator op;
    runtime::KernelLibrary kernels;
};

namespace {

struct PreparedOperator {
    PreparedOperator(std::shared_ptr<const OpenOperator> open, const void* const* given,
                     const runtime::Options& options)
        : open(std::move(open)), arguments(this->open->op, given), options(options) {}

    std::shared_ptr<const OpenOperator> open;
    AclnnArguments arguments;
    runtime::Options options;
    runtime::Plan plan;
};

struct Executor {
    std::shared_ptr<PreparedOperator> call;
    bool repeatable = false;
};

Executor& RequireExecutor(aclOpExecutor* handle) {
    if (handle == nullptr) Refuse(ACLNN_ERR_PARAM_NULLPTR, "executor is null");
    return *Handles<Executor>::All().Require(handle, "the executor, which one run uses up,", ACLNN_ERR_PARAM_INVALID);
}

std::shared_ptr<const OpenOperator> Open(const Settings& settings, const char* type) {
    const auto found = settings.operators.find(type);
    if (found == settings.operators.end()) Refuse(ACLNN_ERR_INNER_FIND_KERNEL_ERROR, "%s is not installed", type);
    const Installed& installed = found->second;
    if (installed.open == nullptr) {
        installed.open.reset(new OpenOperator{{installed.host, settings.soc}, {installed.kernel, settings.soc}});
    }
    return installed.open;
}

// Null if there are no bytes.
std::shared_ptr<Allocation> RequireOnDevice(const void* data, std::pair<int64_t, int64_t> reach, const char* name) {
    if (reach.first == reach.second) return nullptr;
    if (data == nullptr) Refuse(ACLNN_ERR_PARAM_NULLPTR, "%s has no memory", name);
    const std::shared_ptr<Allocation> memory = Allocation::Find(data);
    const int32_t device = CurrentContext().device;
    if (memory == nullptr || memory->kind != Allocation::Kind::kDevice || memory->device != device) {
        Refuse(ACLNN_ERR_PARAM_INVALID, "%s is not in memory of device %d", name, device);
    }
    const auto offset = static_cast<int64_t>(memory->OffsetOf(data));
    if (offset + reach.first < 0 || offset + reach.second > static_cast<int64_t>(memory->bytes)) {
        Refuse(ACLNN_ERR_PARAM_INVALID, "%s takes bytes %ld to %ld of its aclrtMalloc, which has %lu", name,
               offset + reach.first, offset + reach.second, memory->bytes);
    }
    memory->used = true;
    return memory;
}

// `memory` has an entry for each tensor on the device, in their order.
void RunOnDevice(PreparedOperator& call, const std::vector<Use>& memory) {
    const DeviceAccess access;
    auto use = memory.begin();
    // The operator's own checks cover its outputs, so later ones need not look at them again.
    call.arguments.ForEachOnDevice([&](runtime::Tensor& tensor, const char*, bool isOutput) {
        const std::shared_ptr<Allocation>& allocation = (use++)->allocation;
        access.Add(allocation);
        if (!isOutput || allocation == nullptr) return;
        const uint64_t begin = allocation->OffsetOf(tensor.data) + Reach(tensor).first;
        const uint64_t end = allocation->OffsetOf(tensor.data) + Reach(tensor).second;
        bool unwritten = allocation->checked;
        allocation->contents.Visit(begin, end, [&](const Content& content, uint64_t, uint64_t) {
            unwritten &= content.state != Content::State::kDefined;
        });
        tensor.contents = unwritten ? runtime::Contents::kStale : runtime::Contents::kCallers;
        allocation->Mark(begin, end, {Content::State::kDefined, {}});
    });
    ReportLaunch(
        [&] { return Run(call.open->op, call.open->kernels, call.plan, call.arguments.tensors, call.options); });
}

// aclnn has status codes of its own.
aclnnStatus CallAclnn(const char* name, const std::function<void()>& body) {
    using FailureKind = runtime::Failure::Kind;
    return Call(name, [&] {
        try {
            body();
        } catch (Refusal& refusal) {
            const bool fromAcl = refusal.code >= ACL_ERROR_RT_PARAM_INVALID && refusal.code < ACLNN_ERR_PARAM_NULLPTR;
            if (fromAcl) refusal.code = ACLNN_ERR_RUNTIME_ERROR;
            throw;
        } catch (const runtime::Failure& failure) {
            throw Refusal{failure.kind == FailureKind::kArgument ? ACLNN_ERR_PARAM_INVALID
                          : failure.kind == FailureKind::kTiling ? ACLNN_ERR_INNER_TILING_ERROR
                                                                 : ACLNN_ERR_INNER,
                          failure.what()};
        }
    });
}

}  // namespace
}  // namespace opkiln::acl

using namespace opkiln::acl;

aclnnStatus opkiln_aclnn_prepare(const char* function, const char* type, const void* const* arguments,
                                 uint64_t* workspaceSize, aclOpExecutor** executor) {
    return CallAclnn(function, [&] {
        NotNull(workspaceSize, "workspaceSize", ACLNN_ERR_PARAM_NULLPTR);
        NotNull(executor, "executor", ACLNN_ERR_PARAM_NULLPTR);
        const Settings& settings = *CurrentContext().settings;
        const auto call = std::make_shared<PreparedOperator>(Open(settings, type), arguments, settings.options);
        const opkiln::runtime::Operator& op = call->open->op;
        const DeviceAccess readByTiling;
        call->arguments.ForEachOnDevice([&](opkiln::runtime::Tensor& tensor, const char* name, bool isOutput) {
            if (isOutput || !op.Definition().inputs[tensor.param]->tiling_reads_values) return;
            readByTiling.Add(RequireOnDevice(tensor.data, Reach(tensor), Text("'%s'", name).c_str()));
        });
        call->plan = Prepare(op, call->arguments.tensors, call->arguments.attributes, call->options);
        *workspaceSize = call->plan.tiling.workspace_bytes;
        *executor = reinterpret_cast<aclOpExecutor*>(&Handles<Executor>::All().Add({call}));
    });
}

aclnnStatus opkiln_aclnn_run(const char* function, const char* type, void* workspace, uint64_t workspaceSize,
                             aclOpExecutor* handle, aclrtStream streamHandle) {
    return CallAclnn(function, [&] {
        const Executor executor = RequireExecutor(handle);
        if (!executor.repeatable) Handles<Executor>::All().erase(handle);
        const std::shared_ptr<PreparedOperator> call = executor.call;
        const char* ownType = call->open->op.Definition().type;
        if (std::string(ownType) != type) Refuse(ACLNN_ERR_PARAM_INVALID, "the executor is one of %s", ownType);
        Stream& stream = RequireStream(streamHandle);
        const uint64_t needed = call->plan.tiling.workspace_bytes;
        if (workspaceSize < needed) {
            Refuse(ACLNN_ERR_PARAM_INVALID, "workspaceSize is %lu, but the call needs %lu", workspaceSize, needed);
        }
        std::vector<Use> uses;
        call->arguments.ForEachOnDevice([&](opkiln::runtime::Tensor& tensor, const char* name, bool) {
            const std::string role = Text("'%s'", name);
            uses.push_back({RequireOnDevice(tensor.data, Reach(tensor), role.c_str()), role});
        });
        uses.push_back({RequireOnDevice(workspace, {0, needed}, "the workspace"), "the workspace"});
        Enqueue(stream, {function, {}, uses, [call](const Task& task) { RunOnDevice(*call, task.uses); }});
    });
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor) {
    return Call(__func__, [&] { RequireExecutor(executor).repeatable = true; });
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) {
    return Call(__func__, [&] { Handles<Executor>::All().erase(&RequireExecutor(executor)); });
}

aclnnStatus aclnnInit(const char*) { return CallAclnn(__func__, CurrentSettings); }
aclnnStatus aclnnFinalize() {
    return CallAclnn(__func__, [] { FinishDevice(-1); });
}
