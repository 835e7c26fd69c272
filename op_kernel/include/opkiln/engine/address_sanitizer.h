// Tells AddressSanitizer about memory that does not come from malloc. Without it in the process, these do nothing.
#pragma once

#include <cstddef>

extern "C" {
__attribute__((weak, visibility("default"))) void __asan_poison_memory_region(const volatile void*, size_t);
__attribute__((weak, visibility("default"))) void __asan_unpoison_memory_region(const volatile void*, size_t);
}

namespace opkiln::sim {

inline bool HasAddressSanitizer() { return __asan_poison_memory_region != nullptr; }

inline void ForbidAccess(const void* data, size_t bytes) {
    if (HasAddressSanitizer()) __asan_poison_memory_region(data, bytes);
}

inline void AllowAccess(const void* data, size_t bytes) {
    if (HasAddressSanitizer()) __asan_unpoison_memory_region(data, bytes);
}

}  // namespace opkiln::sim
