#pragma once

namespace opkiln {

enum class LogLevel { kDebug = 0, kInfo = 1, kWarning = 2, kError = 3 };

// Errors go to the caller. The rest goes to stderr, from the level in ASCEND_GLOBAL_LOG_LEVEL up.
bool LogEnabled(LogLevel level);
void Log(LogLevel level, const char* file, int line, const char* format, ...) __attribute__((format(printf, 4, 5)));

}  // namespace opkiln

// The arguments of a message that is not shown are not evaluated.
#define OPKILN_LOG(level, ...)                                                         \
    do {                                                                               \
        if (::opkiln::LogEnabled(::opkiln::LogLevel::level)) {                         \
            ::opkiln::Log(::opkiln::LogLevel::level, __FILE__, __LINE__, __VA_ARGS__); \
        }                                                                              \
    } while (0)

#define ASC_CPU_LOG_ERROR(...) OPKILN_LOG(kError, __VA_ARGS__)
#define ASC_CPU_LOG_WARNING(...) OPKILN_LOG(kWarning, __VA_ARGS__)
#define ASC_CPU_LOG_INFO(...) OPKILN_LOG(kInfo, __VA_ARGS__)
#define ASC_CPU_LOG_DEBUG(...) OPKILN_LOG(kDebug, __VA_ARGS__)
