// Launches of a program's own kernels.
#include "launches.h"

#include <cstring>
#include <mutex>
#include <optional>

#include "fault_guard.h"
#include "opkiln/runtime/findings.h"
#include "opkiln/runtime/kernel_library.h"
#include "opkiln/simulated_acl.h"
#include "streams.h"

namespace opkiln::acl {
namespace {

bool IsReachable(const Allocation& memory, int32_t device) {
    return memory.kind == Allocation::Kind::kShared ||
           (memory.kind == Allocation::Kind::kDevice && memory.device == device);
}

bool IsUsed(const std::vector<Use>& uses, const Allocation& memory) {
    return std::any_of(uses.begin(), uses.end(), [&](const Use& use) { return use.allocation.get() == &memory; });
}

// While this lives, the memory of a device opens when a kernel first touches it. Opening all of it would cost every
// launch two system calls for each allocation.
class OpenOnTouch {
public:
    OpenOnTouch(const DeviceAccess& access, int32_t device) : access_(access), device_(device) {
        current_ = this;
        runtime::SetMemoryOpener([](const void* address) { return current_->Open(address); });
    }
    ~OpenOnTouch() { runtime::SetMemoryOpener(nullptr); }

private:
    // In a signal handler, but one that interrupts only a kernel's own access.
    bool Open(const void* address) {
        const std::lock_guard<std::mutex> lock(mutex_);
        const std::shared_ptr<Allocation> memory = Allocation::FindByPage(address);
        if (memory == nullptr || memory->kind != Allocation::Kind::kDevice || memory->device != device_) return false;
        // Another thread may have opened it meanwhile. A second fault at that address has some other cause.
        thread_local std::pair<const void*, uint64_t> last;
        if (std::exchange(last, {address, number_}) == std::pair(address, number_)) return false;
        try {
            access_.Add(memory);
            return true;
        } catch (const Refusal&) {
            return false;
        }
    }

    static inline OpenOnTouch* current_ = nullptr;
    static inline uint64_t count_ = 0;
    const DeviceAccess& access_;
    const int32_t device_;
    const uint64_t number_ = ++count_;
    std::mutex mutex_;
};

// Arguments may lead to any memory of the device through pointers stored there, so a launch is given all of it.
class ProgramLaunch {
public:
    ProgramLaunch(const Task& task, int32_t device, const Allocation* workspace) : task_(task) {
        memory_.reserve(Allocation::All().size());
        buffers_.reserve(Allocation::All().size());
        for (const Use& use : task.uses) AddArgument(use, use.allocation.get() == workspace);
        bool anyClosed = false;
        for (const auto& [data, memory] : Allocation::All()) {
            if (!IsReachable(*memory, device) || IsUsed(task.uses, *memory)) continue;
            // The other threads must not see memory before its poison.
            if (!memory->IsInitialised()) access_.Add(memory);
            anyClosed |= !memory->IsOpen();
            AddOther(memory);
        }
        if (!anyClosed) return;
        // A debugger would stop at the fault.
        if (!runtime::IsDebugging() && runtime::CanOpenOnFault()) {
            openOnTouch_.emplace(access_, device);
        } else {
            for (const auto& memory : memory_) access_.Add(memory);
        }
    }

    std::string Run(const OpkilnProgramLaunch& request, const Settings& settings) {
        OpkilnLaunch launch = {};
        launch.blocks = request.blocks;
        launch.tiling_key = request.tiling_key;
        launch.arguments = &request.call;
        launch.argument_count = 1;
        launch.buffers = buffers_.data();
        launch.buffer_count = static_cast<uint32_t>(buffers_.size());
        launch.workspace_buffer = workspace_;
        launch.contents = contents_.data();
        launch.content_count = contents_.size();
        launch.keep_context = this;
        launch.keep = [](void* self, const OpkilnContent* content) {
            static_cast<ProgramLaunch*>(self)->Keep(*content);
        };
        std::string output = runtime::KernelLibrary(*request.kernels, settings.soc).Launch(launch, settings.options);
        ReportStrayWrites();
        return output;
    }

private:
    void ReportStrayWrites() const {
        for (size_t i = 0; i < memory_.size(); ++i) {
            Allocation& memory = *memory_[i];
            const bool mayBeTouched =
                i < task_.uses.size() || (memory.kind == Allocation::Kind::kDevice && memory.IsOpen());
            const int64_t offset = mayBeTouched ? memory.TakeStrayWrite() : 0;
            if (offset == 0) continue;
            Report(task_.site, "out-of-bounds",
                   Text("a raw pointer writes byte %ld of %s, which has %lu", offset, buffers_[i].name, memory.bytes),
                   "run with --asan for the exact place");
        }
    }

    void AddArgument(const Use& use, bool isWorkspace) {
        Allocation& memory = *use.allocation;
        access_.Add(use.allocation);
        if (isWorkspace) workspace_ = static_cast<int32_t>(buffers_.size());
        if (isWorkspace && zeroed_ && memory.checked && memory.lastRole.empty()) PoisonIfBlank(memory);
        memory.lastLaunch = task_.site;
        memory.lastRole = use.role;
        if (memory.kind == Allocation::Kind::kShared) memory.MarkByPoison();
        AddBuffer(use.allocation, use.role, isWorkspace);
        AddContents(memory);
    }

    // Most of these are defined throughout, and the checker need not be told that range by range.
    void AddOther(const std::shared_ptr<Allocation>& memory) {
        AddBuffer(memory, memory->name, false);
        if (memory->kind == Allocation::Kind::kShared || memory->IsDefined()) {
            buffers_.back().flags &= ~OPKILN_BUFFER_UNDEFINED;
        } else {
            AddContents(*memory);
        }
    }

    void AddBuffer(const std::shared_ptr<Allocation>& memory, const std::string& name, bool isWorkspace) {
        uint32_t flags = OPKILN_BUFFER_WRITABLE | OPKILN_BUFFER_UNDEFINED;
        // The host reads it without a call, so what a kernel leaves there is output at once.
        if (memory->kind == Allocation::Kind::kShared && !isWorkspace) flags |= OPKILN_BUFFER_RESULT;
        memory_.push_back(memory);
        buffers_.push_back({memory->data, memory->bytes, name.c_str(), flags});
    }

    // Of the last buffer.
    void AddContents(const Allocation& memory) {
        const auto index = static_cast<uint32_t>(buffers_.size() - 1);
        memory.contents.Visit(0, memory.bytes, [&](const Content& content, uint64_t begin, uint64_t end) {
            if (content.state == Content::State::kUnwritten) return;
            contents_.push_back(
                {index, content.state == Content::State::kDefined, begin, end, content.site.file, content.site.line});
        });
    }

    // On a device a workspace holds anything, so a kernel must not count on the zeros of new shared memory.
    static void PoisonIfBlank(Allocation& memory) {
        if (memory.bytes != 0 && memory.data[0] == 0 &&
            std::memcmp(memory.data, memory.data + 1, memory.bytes - 1) == 0) {
            std::memset(memory.data, OPKILN_POISON_BYTE, memory.bytes);
        }
    }

    void Keep(const OpkilnContent& kept) {
        const Content undefined{Content::State::kUndefined, Site::Here(kept.file, kept.line)};
        memory_[kept.buffer]->Mark(kept.first_byte, kept.end_byte,
                                   kept.defined ? Content{Content::State::kDefined, {}} : undefined);
    }

    const Task& task_;
    std::vector<std::shared_ptr<Allocation>> memory_;  // by buffer, the arguments first
    const DeviceAccess access_;
    std::optional<OpenOnTouch> openOnTouch_;
    std::vector<OpkilnBuffer> buffers_;
    std::vector<OpkilnContent> contents_;
    int32_t workspace_ = -1;
    const bool zeroed_ = CurrentSettings()->zeroSharedMemory;
};

// The memory whose addresses the arguments hold, as pointers or inside structs.
std::vector<Use> FindUses(const OpkilnProgramLaunch& request, int32_t device) {
    std::vector<Use> uses;
    for (uint32_t index = 0; index < request.argument_count; ++index) {
        const OpkilnArgument& argument = request.arguments[index];
        for (size_t at = 0; at + sizeof(void*) <= argument.bytes; at += sizeof(void*)) {
            const void* address;
            std::memcpy(&address, static_cast<const char*>(argument.data) + at, sizeof address);
            std::shared_ptr<Allocation> memory = Allocation::Find(address);
            if (memory != nullptr && !IsReachable(*memory, device)) memory = nullptr;
            // A pointer that was never set is no address at all. A kernel may ignore it, and fails if it does not.
            const bool isAddress = address != nullptr && reinterpret_cast<uintptr_t>(address) >> 56 == 0;
            if (memory == nullptr && argument.is_pointer && isAddress && !request.at_once) {
                Refuse(ACL_ERROR_RT_PARAM_INVALID, "argument %u does not point to memory of device %d", index, device);
            }
            if (memory != nullptr) memory->used = true;
            if (memory != nullptr && !IsUsed(uses, *memory)) {
                uses.push_back({memory, argument.is_pointer
                                            ? Text("argument %u", index)
                                            : Text("the memory at byte %zu of argument %u", at, index)});
            }
        }
    }
    return uses;
}

// ICPU_RUN_KF is for operators' kernels, whose last two arguments are the workspace and the tiling data.
const Allocation* FindWorkspace(const OpkilnProgramLaunch& request) {
    constexpr uint32_t kFewestArguments = 3;
    if (!request.at_once || request.argument_count < kFewestArguments) return nullptr;
    const OpkilnArgument& argument = request.arguments[request.argument_count - 2];
    return argument.is_pointer ? Allocation::Find(*static_cast<void* const*>(argument.data)).get() : nullptr;
}

void Submit(const OpkilnProgramLaunch& request, const std::shared_ptr<void>& call) {
    Stream* stream = request.at_once ? nullptr : &RequireStream(request.stream);
    const std::shared_ptr<const Settings> settings = stream != nullptr ? stream->context->settings : CurrentSettings();
    const int32_t device = stream != nullptr ? stream->context->device : -1;
    const uint64_t ubBytes = settings->soc.Get()->ub_bytes + request.freed_ub_bytes;
    if (request.dynamic_ub_bytes > ubBytes) {
        Refuse(ACL_ERROR_RT_PARAM_INVALID, "it asks for %lu bytes of dynamic UB, and a core has %lu",
               request.dynamic_ub_bytes, ubBytes);
    }
    const auto run = [request, call, settings, device, workspace = FindWorkspace(request)](const Task& task) {
        ReportLaunch([&] { return ProgramLaunch(task, device, workspace).Run(request, *settings); });
    };
    Task task{"this launch", Site::Here(request.file, request.line), FindUses(request, device), run};
    stream != nullptr ? Enqueue(*stream, std::move(task)) : run(task);
}

}  // namespace

void ReportLaunch(const std::function<std::string()>& launch) {
    try {
        PrintKernelOutput(launch());
    } catch (const runtime::LaunchFailure& failure) {
        PrintKernelOutput(failure.output);
        Refusal refusal{ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, "a kernel failed", true};
        for (const runtime::Finding& finding : failure.findings) {
            refusal.message += "\n" + Report(finding);
            if (finding.kind == "timeout" || finding.kind == "deadlock")
                refusal.code = ACL_ERROR_RT_VECTOR_CORE_TIMEOUT;
        }
        throw refusal;
    } catch (const runtime::Failure& failure) {
        throw Refusal{ACL_ERROR_RT_FAILURE, failure.what()};
    }
}

}  // namespace opkiln::acl

void opkiln_acl_launch(const OpkilnProgramLaunch* request) {
    using namespace opkiln::acl;
    const std::shared_ptr<void> call(request->call, request->release);
    Call("the launch", [&] {
        try {
            Submit(*request, call);
        } catch (Refusal& refusal) {
            // A launch has no status to return, and the program must not pass without it.
            if (!std::exchange(refusal.reported, true)) {
                Report(Site::Here(request->file, request->line), "runtime-misuse",
                       "the launch is refused: " + refusal.message, "");
            }
            throw;
        }
    });
}
