// Huge pages for large memory.
#ifndef OPKILN_RUNTIME_SRC_HUGE_PAGES_H
#define OPKILN_RUNTIME_SRC_HUGE_PAGES_H

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace opkiln::runtime {

constexpr size_t kHugePageBytes = 2 << 20;

// The first touch of each small page costs several times what filling it does, and most systems give huge ones only on
// request.
inline void PreferHugePages(void* data, size_t bytes) {
    const auto begin = reinterpret_cast<uintptr_t>(data);
    const uintptr_t first = (begin + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes;
    const uintptr_t end = (begin + bytes) / kHugePageBytes * kHugePageBytes;
    if (first < end) madvise(reinterpret_cast<void*>(first), end - first, MADV_HUGEPAGE);
}

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_SRC_HUGE_PAGES_H
