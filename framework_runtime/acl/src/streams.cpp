#include "streams.h"

namespace opkiln::acl {
namespace {

uint64_t submissionCount = 0;

void CountWaitingUses(const Task& task, int change) {
    for (const Use& use : task.uses) {
        if (use.allocation != nullptr) use.allocation->waitingUses += change;
    }
}

// A copy that was made too early is a race only if the task goes on to change those bytes.
void RunWatchingEarlyReads(const Task& task) {
    const DeviceAccess access;
    std::vector<std::vector<uint8_t>> before;
    for (const Task::EarlyRead& read : task.earlyReads) {
        const std::shared_ptr<Allocation>& allocation = task.uses[read.use].allocation;
        access.Add(allocation);
        before.emplace_back(allocation->data + read.begin, allocation->data + read.end);
    }
    task.run(task);
    for (size_t i = 0; i < before.size(); ++i) {
        const Task::EarlyRead& read = task.earlyReads[i];
        const Use& use = task.uses[read.use];
        if (std::equal(before[i].begin(), before[i].end(), use.allocation->data + read.begin)) continue;
        Report(task.site, "race",
               Text("%s writes %s, and bytes %lu to %lu were copied from there before it was synchronised",
                    task.what.c_str(), use.role.c_str(), read.begin, read.end),
               "call aclrtSynchronizeStream first; aclrtMemcpy does not wait for streams");
    }
}

}  // namespace

Stream& RequireStream(aclrtStream handle) {
    Context& context = CurrentContext();
    if (handle == nullptr) return *context.defaultStream;
    Stream& stream = *Handles<Stream>::All().Require(handle, "the stream");
    if (stream.context != &context) Refuse(ACL_ERROR_RT_STREAM_CONTEXT, "the stream belongs to another context");
    return stream;
}

void RequireUncaptured(const Stream& stream, const char* what) {
    if (stream.place.IsOpen())
        Refuse(ACL_ERROR_RT_STREAM_CAPTURED, "the stream is being captured, so it cannot %s", what);
}

void Enqueue(Stream& stream, Task task) {
    if (stream.place.IsOpen()) {
        ++stream.place.follows[&stream];
        return stream.place.capture->tasks.push_back(std::move(task));
    }
    CountWaitingUses(task, 1);
    stream.tasks.push_back(std::move(task));
    stream.lastSubmission = ++submissionCount;
}

void RunNext(Stream& stream) {
    const Task task = std::move(stream.tasks.front());
    stream.tasks.pop_front();
    CountWaitingUses(task, -1);
    try {
        RunWatchingEarlyReads(task);
    } catch (const Refusal& refusal) {
        if (stream.failure.code == ACL_SUCCESS) stream.failure = refusal;
    }
}

void Finish(Stream& stream) {
    // No host code runs between these, so memory stays open. The system limits how much of it can be.
    constexpr int kTasksPerAccess = 256;
    while (!stream.tasks.empty()) {
        const DeviceAccess access;
        for (int count = 0; count < kTasksPerAccess && !stream.tasks.empty(); ++count) RunNext(stream);
    }
}

std::vector<Stream*> FinishDevice(int32_t device) {
    std::vector<Stream*> streams;
    for (const auto& [handle, stream] : Handles<Stream>::All()) {
        if (device < 0 || stream->context->device == device) streams.push_back(stream.get());
    }
    // The stream that was used last goes first, so that a missing event shows.
    std::sort(streams.begin(), streams.end(),
              [](Stream* a, Stream* b) { return a->lastSubmission > b->lastSubmission; });
    for (Stream* stream : streams) Finish(*stream);
    return streams;
}

void ThrowFailure(Stream& stream) {
    if (stream.failure.code != ACL_SUCCESS) throw std::exchange(stream.failure, {ACL_SUCCESS, ""});
}

void ForEachWaitingUse(const Allocation& allocation, const std::function<void(Task&, size_t)>& visit) {
    if (allocation.waitingUses == 0) return;
    for (const auto& [handle, stream] : Handles<Stream>::All()) {
        for (Task& task : stream->tasks) {
            for (size_t use = 0; use < task.uses.size(); ++use) {
                if (task.uses[use].allocation.get() == &allocation) visit(task, use);
            }
        }
    }
}

}  // namespace opkiln::acl

using namespace opkiln::acl;

aclError aclrtCreateStream(aclrtStream* stream) {
    return Call(__func__, [&] {
        NotNull(stream, "stream");
        *stream = &Handles<Stream>::All().Add({&CurrentContext()});
    });
}

aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t /*priority*/, uint32_t flag) {
    if ((flag & ~(ACL_STREAM_FAST_LAUNCH | ACL_STREAM_FAST_SYNC)) == 0) return aclrtCreateStream(stream);
    return Call(__func__, [&] { Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "the flag 0x%x is not simulated", flag); });
}

aclError aclrtDestroyStream(aclrtStream stream) {
    return Call(__func__, [&] {
        if (stream == nullptr) Refuse(ACL_ERROR_INVALID_PARAM, "the default stream cannot be destroyed");
        RequireUncaptured(RequireStream(stream), "be destroyed");
        Finish(RequireStream(stream));
        Handles<Stream>::All().erase(stream);
    });
}

aclError aclrtSynchronizeStream(aclrtStream handle) {
    return Call(__func__, [&] {
        Stream& stream = RequireStream(handle);
        RequireUncaptured(stream, "be synchronised");
        Finish(stream);
        ThrowFailure(stream);
    });
}

// Simulated work takes no device time, so it never runs past the timeout.
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t) { return aclrtSynchronizeStream(stream); }

aclError aclrtSynchronizeDevice() {
    return Call(__func__, [&] {
        for (Stream* stream : FinishDevice(CurrentContext().device)) ThrowFailure(*stream);
    });
}

// Each look lets one task run, so that a program which polls gets there.
aclError aclrtStreamQuery(aclrtStream handle, aclrtStreamStatus* status) {
    return Call(__func__, [&] {
        Stream& stream = RequireStream(handle);
        NotNull(status, "status") = stream.tasks.empty() ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
        if (!stream.tasks.empty()) RunNext(stream);
    });
}
