// Contexts and streams. Work waits on its stream until something synchronises with it, the latest that a device may
// run it. So a program that leaves a synchronisation out is wrong on every run.
#pragma once

#include <deque>
#include <functional>

#include "allocation.h"

namespace opkiln::acl {

constexpr int32_t kDeviceCount = 8;

struct Stream;

struct Context {
    int32_t device;
    std::shared_ptr<const Settings> settings;
    Stream* defaultStream;
};

struct Use {
    std::shared_ptr<Allocation> allocation;
    std::string role;  // such as "argument 2"
};

struct Task {
    // What the host has copied out while the task waited.
    struct EarlyRead {
        size_t use;
        uint64_t begin;
        uint64_t end;
    };

    std::string what;  // such as "this launch"
    Site site;
    std::vector<Use> uses;
    std::function<void(const Task&)> run;  // may throw a Refusal
    std::vector<EarlyRead> earlyReads = {};
};

// Work that is recorded to be run later, in the order of its submission.
struct Capture {
    const Stream* origin;  // null once it has ended
    std::vector<Task> tasks = {};
};

// Where a stream, or an event that was recorded on it, is in a capture.
struct CapturePlace {
    bool IsOpen() const { return capture != nullptr && capture->origin != nullptr; }

    std::shared_ptr<Capture> capture;
    std::map<const Stream*, size_t> follows;  // so many tasks of each stream
};

struct Stream {
    Context* context;
    std::deque<Task> tasks = {};
    uint64_t lastSubmission = 0;
    Refusal failure = {ACL_SUCCESS, ""};  // the first since the last synchronisation
    CapturePlace place = {};
};

Context& CurrentContext();
// A stream of the current context; null is its default stream.
Stream& RequireStream(aclrtStream handle);

// `what` goes on from "the stream is being captured, so it cannot ".
void RequireUncaptured(const Stream& stream, const char* what);

void Enqueue(Stream& stream, Task task);
void RunNext(Stream& stream);
void Finish(Stream& stream);
// Finishes the streams of a device, or of all if it is negative. Returns them.
std::vector<Stream*> FinishDevice(int32_t device);
// Throws the stream's failure, once.
void ThrowFailure(Stream& stream);

// Calls `visit(task, index)` for each use of the allocation by a task that has not run.
void ForEachWaitingUse(const Allocation& allocation, const std::function<void(Task&, size_t)>& visit);

}  // namespace opkiln::acl
