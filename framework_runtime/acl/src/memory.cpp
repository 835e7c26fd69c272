// Allocating, freeing, copying and filling.
#include <cstring>

#include "opkiln/simulated_acl.h"
#include "streams.h"

namespace opkiln::acl {
namespace {

using Kind = Allocation::Kind;
using State = Content::State;

// One side of a copy or a fill.
struct Range {
    Range(const void* address, size_t count, const char* name)
        : data(static_cast<uint8_t*>(const_cast<void*>(address))), allocation(Allocation::Find(address)) {
        NotNull(data, name);
        if (allocation == nullptr) return;
        allocation->used = true;
        begin = allocation->OffsetOf(data);
        if (count > allocation->bytes - begin) {
            Refuse(ACL_ERROR_RT_PARAM_INVALID, "count is %zu, but %s has %lu bytes from there to the end of its %s",
                   count, name, allocation->bytes - begin, allocation->Allocator());
        }
        end = begin + count;
    }

    bool OnDevice() const { return allocation != nullptr && allocation->kind == Kind::kDevice; }

    uint8_t* data;
    std::shared_ptr<Allocation> allocation;  // null for memory that is the program's own
    uint64_t begin = 0;
    uint64_t end = 0;
};

void RequireRoom(size_t count, size_t room, const char* name) {
    CurrentContext();
    if (count > room) Refuse(ACL_ERROR_RT_PARAM_INVALID, "count is %zu, but %s is %zu", count, name, room);
}

uint64_t bytesInUse[kDeviceCount];

// Calls `visit(content, begin, end)` on every part of the range, the unwritten ones too.
void ForEachContent(const Range& range, const std::function<void(const Content&, uint64_t, uint64_t)>& visit) {
    uint64_t next = range.begin;
    range.allocation->contents.Visit(range.begin, range.end, [&](const Content& content, uint64_t begin, uint64_t end) {
        if (next < begin) visit({}, next, begin);
        visit(content, begin, next = end);
    });
    if (next < range.end) visit({}, next, range.end);
}

// What reaches the host is the program's output.
void CheckOutput(const Range& source) {
    const Allocation& memory = *source.allocation;
    const std::string& name = memory.lastRole.empty() ? memory.name : memory.lastRole;
    bool found = false;
    ForEachContent(source, [&](const Content& content, uint64_t begin, uint64_t end) {
        if (found || content.state == State::kDefined) return;
        if (content.state == State::kUndefined) {
            found = true;
            Report(content.site, "uninitialized",
                   Text("this stores undefined data to bytes %lu to %lu of %s, and the host copies them back", begin,
                        end, name.c_str()),
                   "store only the lanes that were loaded or computed, or copy back only the bytes that matter");
            return;
        }
        // The checker does not see a raw pointer's stores, but they replace the poison.
        const uint8_t* last = memory.data + end;
        const uint8_t* first = memory.data + begin;
        first = std::search_n(first, last, std::min<uint64_t>(4, end - begin), OPKILN_POISON_BYTE);
        if (!(found = first != last)) return;
        last = std::find_if(first, last, [](uint8_t byte) { return byte != OPKILN_POISON_BYTE; });
        Report(memory.lastLaunch, "uninitialized",
               Text("nothing writes bytes %lu to %lu of %s, and the host copies them back", memory.OffsetOf(first),
                    memory.OffsetOf(last), name.c_str()),
               "write all that is copied back, or clear the memory first with aclrtMemset");
    });
}

// Returns whether a task that has not run may still write the range.
bool NoteEarlyRead(const Range& source) {
    if (!CurrentSettings()->options.check) return false;
    bool early = false;
    ForEachWaitingUse(*source.allocation, [&](Task& task, size_t use) {
        task.earlyReads.push_back({use, source.begin, source.end});
        early = true;
    });
    return early;
}

void CopyContents(const Range& target, const Range& source) {
    if (!source.OnDevice()) return target.allocation->Mark(target.begin, target.end, {State::kDefined, {}});
    sim::IntervalMap<Content> moved;
    ForEachContent(source, [&](const Content& content, uint64_t begin, uint64_t end) {
        moved.Update(begin - source.begin, end - source.begin,
                     [&](Content& part, uint64_t, uint64_t) { part = content; });
    });
    moved.Visit(0, UINT64_MAX, [&](const Content& content, uint64_t begin, uint64_t end) {
        target.allocation->Mark(target.begin + begin, target.begin + end, content);
    });
}

void Copy(const Range& target, const Range& source, size_t count, bool settled) {
    const DeviceAccess access;
    access.Add(source.allocation);
    access.Add(target.allocation, count);
    std::memmove(target.data, source.data, count);
    if (target.OnDevice()) {
        CopyContents(target, source);
    } else if (source.OnDevice() && source.allocation->checked && settled) {
        CheckOutput(source);
    }
}

void Fill(const Range& target, int32_t value) {
    const DeviceAccess access;
    access.Add(target.allocation, target.end - target.begin);
    std::memset(target.data, value, target.end - target.begin);
    target.allocation->Mark(target.begin, target.end, {State::kDefined, {}});
}

Range FillTarget(void* address, size_t room, size_t count) {
    RequireRoom(count, room, "maxCount");
    Range target(address, count, "devPtr");
    if (target.allocation == nullptr) {
        Refuse(ACL_ERROR_RT_PARAM_INVALID, "devPtr is not from aclrtMalloc or aclrtMallocHost");
    }
    return target;
}

void Allocate(Kind kind, void** result, size_t bytes) {
    NotNull(result, "the place for the pointer");
    const Context& context = CurrentContext();
    if (bytes == 0) Refuse(ACL_ERROR_INVALID_PARAM, "size is 0; it must be at least 1");
    const uint64_t total = context.settings->soc.Get()->memory_bytes;
    const uint64_t left = total - std::min(total, bytesInUse[context.device]);
    if (kind == Kind::kDevice && bytes > left) {
        Refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "size is %zu, but the device has %lu bytes free", bytes, left);
    }
    *result = Allocation::Create(kind, bytes, context.device, context.settings->options.check).data;
    if (kind == Kind::kDevice) bytesInUse[context.device] += bytes;
}

void Free(Kind kind, const void* address, const char* name, const char* allocator, Site site = {}) {
    const std::shared_ptr<Allocation> memory = Allocation::Find(address);
    if (memory == nullptr || memory->data != address || memory->kind != kind) {
        const std::string message =
            Text("the pointer given to %s is not one that %s returned, or it has been freed", name, allocator);
        // Freeing null fails too, but programs do it on purpose.
        if (address != nullptr) Report(site, "runtime-misuse", message, "");
        throw Refusal{ACL_ERROR_RT_PARAM_INVALID, message, address != nullptr};
    }
    if (!memory->used && kind != Kind::kPinned) memory->ReportWaste("freed without having been used", "leave it out");
    // A task keeps its memory alive, so it runs as if the host had waited.
    ForEachWaitingUse(*memory, [](Task& task, size_t use) {
        if (!CurrentSettings()->options.check) return;
        Report(task.site, "race",
               Text("%s uses %s, which is freed before it is synchronised", task.what.c_str(),
                    task.uses[use].role.c_str()),
               "call aclrtSynchronizeStream first; freeing does not wait for streams");
    });
    if (kind == Kind::kDevice) bytesInUse[memory->device] -= memory->bytes;
    Allocation::All().erase(memory->data);
}

}  // namespace
}  // namespace opkiln::acl

using namespace opkiln::acl;

aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy) {
    return Call(__func__, [&] { Allocate(Kind::kDevice, devPtr, size); });
}

aclError aclrtMallocHost(void** hostPtr, size_t size) {
    return Call(__func__, [&] { Allocate(Kind::kPinned, hostPtr, size); });
}

aclError aclrtFree(void* devPtr) {
    return Call(__func__, [&] { Free(Kind::kDevice, devPtr, "aclrtFree", "aclrtMalloc"); });
}

aclError aclrtFreeHost(void* hostPtr) {
    return Call(__func__, [&] { Free(Kind::kPinned, hostPtr, "aclrtFreeHost", "aclrtMallocHost"); });
}

void* opkiln_acl_allocate_shared(size_t bytes, const char* file, uint32_t line) {
    void* data = nullptr;
    Call("GmAlloc", [&] {
        Allocation& memory = Allocation::Create(Kind::kShared, bytes, -1, CurrentSettings()->options.check);
        memory.origin = Site::Here(file, line);
        data = memory.data;
        if (CurrentSettings()->zeroSharedMemory) std::memset(data, 0, bytes);
    });
    return data;
}

void opkiln_acl_free_shared(void* data, const char* file, uint32_t line) {
    Call("GmFree", [&] { Free(Kind::kShared, data, "GmFree", "GmAlloc", Site::Here(file, line)); });
}

aclError aclrtGetMemInfo(aclrtMemAttr, size_t* free, size_t* total) {
    return Call(__func__, [&] {
        const Context& context = CurrentContext();
        NotNull(total, "total") = context.settings->soc.Get()->memory_bytes;
        NotNull(free, "free") = *total - bytesInUse[context.device];
    });
}

// As documented, the pointers decide the direction, and the kind is not read.
aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind) {
    return Call(__func__, [&] {
        RequireRoom(count, destMax, "destMax");
        if (count == 0) return;
        const Range target(dst, count, "dst");
        const Range source(src, count, "src");
        Copy(target, source, count, source.allocation == nullptr || !NoteEarlyRead(source));
    });
}

aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind,
                          aclrtStream handle) {
    return Call(__func__, [&] {
        RequireRoom(count, destMax, "destMax");
        Stream& stream = RequireStream(handle);
        if (count == 0) return;
        const Range target(dst, count, "dst");
        const Range source(src, count, "src");
        constexpr const char* kKinds[] = {"HOST_TO_HOST", "HOST_TO_DEVICE", "DEVICE_TO_HOST", "DEVICE_TO_DEVICE"};
        const int actual = source.OnDevice() * 2 + target.OnDevice();
        if (actual == ACL_MEMCPY_HOST_TO_HOST) {
            Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "a stream cannot copy from host memory to host memory");
        }
        if (kind != ACL_MEMCPY_DEFAULT && kind != actual) {
            Refuse(ACL_ERROR_RT_PARAM_INVALID, "kind is %d, but the pointers need ACL_MEMCPY_%s", kind, kKinds[actual]);
        }
        // Only page-locked host memory is copied in the background.
        const bool waits = target.allocation == nullptr || source.allocation == nullptr;
        if (waits) RequireUncaptured(stream, "copy host memory that is not from aclrtMallocHost");
        Enqueue(stream, {"aclrtMemcpyAsync",
                         {},
                         {{target.allocation, "dst"}, {source.allocation, "src"}},
                         [target, source, count](const Task&) { Copy(target, source, count, true); }});
        if (waits) Finish(stream);
    });
}

aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count) {
    return Call(__func__, [&] { Fill(FillTarget(devPtr, maxCount, count), value); });
}

aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count, aclrtStream stream) {
    return Call(__func__, [&] {
        const Range target = FillTarget(devPtr, maxCount, count);
        Enqueue(RequireStream(stream),
                {"aclrtMemsetAsync", {}, {{target.allocation, "devPtr"}}, [target, value](const Task&) {
                     Fill(target, value);
                 }});
    });
}
