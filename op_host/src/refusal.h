#pragma once

#include <cstdarg>
#include <cstdio>
#include <stdexcept>

namespace opkiln {

// The SDK's own reason for failing a call, as opposed to an exception from operator code.
class Refusal : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

[[noreturn]] __attribute__((format(printf, 1, 2))) inline void Refuse(const char* format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    throw Refusal(text);
}

}  // namespace opkiln
