#include <chrono>

#include "streams.h"

namespace opkiln::acl {
namespace {

// One recording of an event: a place in a stream.
struct Marker {
    std::weak_ptr<Stream> stream;  // which is finished before it is destroyed
    bool reached = false;
    std::chrono::steady_clock::time_point time = {};
};

struct Event {
    uint32_t flags;
    std::shared_ptr<Marker> marker = nullptr;
    CapturePlace place = {};
};

Event& RequireEvent(aclrtEvent handle) { return *Handles<Event>::All().Require(handle, "the event"); }

void Reach(const Marker& marker) {
    while (!marker.reached) RunNext(*marker.stream.lock());
}

void JoinCapture(Stream& stream, const CapturePlace& place) {
    if (stream.place.capture != place.capture) {
        RequireUncaptured(stream, "wait for an event of another capture");
        stream.place = {place.capture, {}};
    }
    for (const auto& [other, count] : place.follows) {
        size_t& known = stream.place.follows[other];
        known = std::max(known, count);
    }
}

aclError CreateEvent(const char* name, aclrtEvent* event, uint32_t flags) {
    return Call(name, [&] {
        NotNull(event, "event");
        CurrentContext();
        if (flags == 0 || (flags & ~(ACL_EVENT_SYNC | ACL_EVENT_CAPTURE_STREAM_PROGRESS | ACL_EVENT_TIME_LINE)) != 0) {
            Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "the flag 0x%x is not simulated", flags);
        }
        *event = &Handles<Event>::All().Add({flags});
    });
}

std::chrono::steady_clock::time_point TimeOf(aclrtEvent handle, const char* name) {
    const Event& event = RequireEvent(handle);
    const char* lack = (event.flags & ACL_EVENT_TIME_LINE) == 0 ? "was created without ACL_EVENT_TIME_LINE"
                       : event.marker == nullptr                ? "has not been recorded"
                       : !event.marker->reached                 ? "has not been synchronised"
                                                                : nullptr;
    if (lack != nullptr) Refuse(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, "%s %s", name, lack);
    return event.marker->time;
}

}  // namespace
}  // namespace opkiln::acl

using namespace opkiln::acl;

aclError aclrtCreateEvent(aclrtEvent* event) {
    return CreateEvent(__func__, event, ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE);
}

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flag) { return CreateEvent(__func__, event, flag); }
aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flag) { return CreateEvent(__func__, event, flag); }

aclError aclrtDestroyEvent(aclrtEvent event) {
    return Call(__func__, [&] { Handles<Event>::All().erase(&RequireEvent(event)); });
}

aclError aclrtRecordEvent(aclrtEvent handle, aclrtStream streamHandle) {
    return Call(__func__, [&] {
        Event& event = RequireEvent(handle);
        Stream& stream = RequireStream(streamHandle);
        event.marker = nullptr;
        event.place = stream.place;
        if (stream.place.IsOpen()) return;
        event.marker.reset(new Marker{Handles<Stream>::All()[&stream]});
        Enqueue(stream, {"aclrtRecordEvent", {}, {}, [marker = event.marker](const Task&) {
                             marker->reached = true;
                             marker->time = std::chrono::steady_clock::now();
                         }});
    });
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
    return Call(__func__, [&] {
        RequireStream(stream);
        RequireEvent(event).marker = nullptr;
    });
}

aclError aclrtStreamWaitEvent(aclrtStream handle, aclrtEvent event) {
    return Call(__func__, [&] {
        Stream& stream = RequireStream(handle);
        if (const CapturePlace& place = RequireEvent(event).place; place.IsOpen()) return JoinCapture(stream, place);
        const std::shared_ptr<Marker> marker = RequireEvent(event).marker;
        if (marker != nullptr)
            Enqueue(stream, {"aclrtStreamWaitEvent", {}, {}, [marker](const Task&) { Reach(*marker); }});
    });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
    return Call(__func__, [&] {
        const std::shared_ptr<Marker> marker = RequireEvent(event).marker;
        if (marker == nullptr) return;
        Reach(*marker);
        if (const std::shared_ptr<Stream> stream = marker->stream.lock()) ThrowFailure(*stream);
    });
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
    return Call(__func__, [&] {
        const std::shared_ptr<Marker> marker = RequireEvent(event).marker;
        const bool waits = marker != nullptr && !marker->reached;
        NotNull(status, "status") = waits ? ACL_EVENT_RECORDED_STATUS_NOT_READY : ACL_EVENT_RECORDED_STATUS_COMPLETE;
        if (waits) RunNext(*marker->stream.lock());
    });
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent startEvent, aclrtEvent endEvent) {
    return Call(__func__, [&] {
        const auto start = TimeOf(startEvent, "startEvent");
        NotNull(ms, "ms") = std::chrono::duration<float, std::milli>(TimeOf(endEvent, "endEvent") - start).count();
    });
}
