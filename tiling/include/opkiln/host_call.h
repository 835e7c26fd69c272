#pragma once

#include <cstdarg>
#include <vector>

#include "opkiln/abi/common.h"
#include "tiling/platform/platform_ascendc.h"

namespace gert {
class TilingData;
}

namespace opkiln {

// The call into operator code that this thread is making, or the tiling context that a test has built.
// Logging and SaveToBuffer get no context, so they find it here.
// Calls do not nest, and each one replaces the last, so jumping out of a crashed call harms no later one.
class HostCall {
public:
    HostCall(fe::PlatFormInfos* platformInfo, OpkilnTextSink errors);
    ~HostCall();
    HostCall(const HostCall&) = delete;
    HostCall& operator=(const HostCall&) = delete;

    static HostCall* Current() { return slot(); }
    // Each library has its own copy of the SDK. One that a test program loads is given the program's slot.
    using Slot = HostCall*& (*)();
    static Slot slot;

    fe::PlatFormInfos* const platformInfo;  // null in a built context that was given none
    platform_ascendc::PlatformAscendC platform{platformInfo};
    const OpkilnTextSink errors;
    gert::TilingData* tilingData = nullptr;
    // A tiling object, and another place where its fields are to appear.
    struct Mirror {
        const void* object;
        size_t bytes;
        void* destination;
        const char* typeName;
        std::vector<unsigned char> agreed;  // what both last held, if changes go both ways; else empty
    };
    std::vector<Mirror> mirrors;
    bool reported = false;
    bool failed = false;
};

// Sends a message to the caller, or to stderr outside a call.
void ReportError(const char* format, ...) __attribute__((format(printf, 1, 2)));
void ReportErrorList(const char* format, va_list arguments) __attribute__((format(printf, 1, 0)));
// Also fails the call, whatever the operator returns.
void FailCall(const char* format, ...) __attribute__((format(printf, 1, 2)));

}  // namespace opkiln
