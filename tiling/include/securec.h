// The bounds-checked memory and string functions that CANN's host code uses.
#pragma once

#include <cstddef>
#include <cstring>

using errno_t = int;
#define EOK 0

// Each returns EOK, or an error if a pointer is null or `count` exceeds `capacity`. The memory functions fill or clear
// the `capacity` bytes when `count` is too large, and memcpy_s refuses overlapping ranges.
extern "C" {
errno_t memset_s(void* destination, size_t capacity, int value, size_t count);
errno_t memcpy_s(void* destination, size_t capacity, const void* source, size_t count);
errno_t memmove_s(void* destination, size_t capacity, const void* source, size_t count);
errno_t strcpy_s(char* destination, size_t capacity, const char* source);
// Each returns the length written, or -1 if the text was cut short.
int sprintf_s(char* destination, size_t capacity, const char* format, ...) __attribute__((format(printf, 3, 4)));
int snprintf_s(char* destination, size_t capacity, size_t count, const char* format, ...)
    __attribute__((format(printf, 4, 5)));
}
