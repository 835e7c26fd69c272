#include "securec.h"

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdint>
#include <cstdio>

namespace {

constexpr size_t kMaxCapacity = 0x7fffffff;
constexpr errno_t kCleared = 0x80;  // added to an error after which the destination was overwritten
constexpr errno_t kOverlap = 54;

errno_t CheckDestination(const void* destination, size_t capacity) {
    if (capacity == 0 || capacity > kMaxCapacity) return ERANGE;
    return destination == nullptr ? EINVAL : EOK;
}

errno_t Clear(void* destination, size_t bytes, errno_t error) {
    std::memset(destination, 0, bytes);
    return error | kCleared;
}

int Format(char* destination, size_t capacity, size_t count, const char* format, va_list arguments) {
    if (CheckDestination(destination, capacity) != EOK || format == nullptr) return -1;
    const size_t room = std::min(capacity - 1, count);
    const int length = std::vsnprintf(destination, room + 1, format, arguments);
    return length >= 0 && static_cast<size_t>(length) <= room ? length : -1;
}

}  // namespace

errno_t memset_s(void* destination, size_t capacity, int value, size_t count) {
    if (const errno_t error = CheckDestination(destination, capacity)) return error;
    std::memset(destination, value, std::min(count, capacity));
    return count > capacity ? ERANGE | kCleared : EOK;
}

errno_t memmove_s(void* destination, size_t capacity, const void* source, size_t count) {
    if (const errno_t error = CheckDestination(destination, capacity)) return error;
    if (source == nullptr) return Clear(destination, capacity, EINVAL);
    if (count > capacity) return Clear(destination, capacity, ERANGE);
    std::memmove(destination, source, count);
    return EOK;
}

errno_t memcpy_s(void* destination, size_t capacity, const void* source, size_t count) {
    if (const errno_t error = CheckDestination(destination, capacity)) return error;
    const auto to = reinterpret_cast<uintptr_t>(destination);
    const auto from = reinterpret_cast<uintptr_t>(source);
    const uintptr_t distance = to > from ? to - from : from - to;
    if (count <= capacity && distance != 0 && distance < count) return Clear(destination, capacity, kOverlap);
    return memmove_s(destination, capacity, source, count);
}

errno_t strcpy_s(char* destination, size_t capacity, const char* source) {
    if (const errno_t error = CheckDestination(destination, capacity)) return error;
    if (source == nullptr) return Clear(destination, 1, EINVAL);
    const size_t length = strnlen(source, capacity);
    if (length == capacity) return Clear(destination, 1, ERANGE);
    return memcpy_s(destination, capacity, source, length + 1);
}

int sprintf_s(char* destination, size_t capacity, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = Format(destination, capacity, capacity, format, arguments);
    va_end(arguments);
    return length;
}

int snprintf_s(char* destination, size_t capacity, size_t count, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = Format(destination, capacity, count, format, arguments);
    va_end(arguments);
    return length;
}
