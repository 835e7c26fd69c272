#include "opkiln/host_call.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace opkiln {

HostCall::Slot HostCall::slot = []() -> HostCall*& {
    thread_local HostCall* current = nullptr;
    return current;
};

HostCall::HostCall(fe::PlatFormInfos* platformInfo, OpkilnTextSink errors)
    : platformInfo(platformInfo), errors(errors) {
    slot() = this;
}

HostCall::~HostCall() {
    if (slot() == this) slot() = nullptr;
}

void ReportErrorList(const char* format, va_list arguments) {
    char* formatted = nullptr;
    if (vasprintf(&formatted, format, arguments) < 0) formatted = nullptr;
    const char* text = formatted != nullptr ? formatted : format;
    size_t length = std::strlen(text);
    while (length > 0 && text[length - 1] == '\n') --length;
    HostCall* current = HostCall::Current();
    if (current != nullptr && current->errors.write != nullptr) {
        current->errors.write(current->errors.context, text, length);
        current->reported = true;
    } else {
        std::fprintf(stderr, "[ERROR] %.*s\n", static_cast<int>(length), text);
    }
    std::free(formatted);
}

void ReportError(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ReportErrorList(format, arguments);
    va_end(arguments);
}

void FailCall(const char* format, ...) {
    if (HostCall* current = HostCall::Current()) current->failed = true;
    va_list arguments;
    va_start(arguments, format);
    ReportErrorList(format, arguments);
    va_end(arguments);
}

}  // namespace opkiln
