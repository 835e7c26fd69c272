#include "log/log.h"

#include <cstdio>
#include <cstdlib>

#include "graph/utils/type_utils.h"
#include "opkiln/host_call.h"

namespace opkiln {

bool LogEnabled(LogLevel level) {
    static const int lowest = [] {
        const char* setting = std::getenv("ASCEND_GLOBAL_LOG_LEVEL");
        const bool valid = setting != nullptr && setting[0] >= '0' && setting[0] <= '3' && setting[1] == '\0';
        return valid ? setting[0] - '0' : static_cast<int>(LogLevel::kError);
    }();
    return static_cast<int>(level) >= lowest;
}

void Log(LogLevel level, const char* file, int line, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (level == LogLevel::kError) {
        ReportErrorList(format, arguments);
    } else {
        // Formatted first: a bad argument must not crash while stderr is locked.
        constexpr const char* kNames[] = {"DEBUG", "INFO", "WARNING"};
        char text[2048];
        std::vsnprintf(text, sizeof(text), format, arguments);
        std::fprintf(stderr, "[%s] %s:%d: %s\n", kNames[static_cast<int>(level)], file, line, text);
    }
    va_end(arguments);
}

void LogMismatch(const char* what, const LogText& name, const LogText& found, const LogText& needed) {
    ReportError("invalid %s of %s: found %s, needed %s", what, name.text.c_str(), found.text.c_str(),
                needed.text.c_str());
}

void LogInvalid(const char* what, const LogText& name, const LogText& found, const LogText& reason) {
    ReportError("invalid %s of %s: found %s. %s", what, name.text.c_str(), found.text.c_str(), reason.text.c_str());
}

}  // namespace opkiln

namespace Ops::Base {
namespace {

template <typename Describe>
std::string Bracketed(size_t count, Describe describe) {
    std::string text = "[";
    for (size_t index = 0; index < count; ++index) text += (index == 0 ? "" : ", ") + describe(index);
    return text + "]";
}

}  // namespace

std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }
std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }

std::string ToString(const gert::Shape& shape) {
    return Bracketed(shape.GetDimNum(), [&](size_t axis) { return std::to_string(shape.GetDim(axis)); });
}

std::string ToString(const std::vector<const gert::Shape*>& shapes) {
    return Bracketed(shapes.size(), [&](size_t index) { return shapes[index] ? ToString(*shapes[index]) : "null"; });
}

}  // namespace Ops::Base
