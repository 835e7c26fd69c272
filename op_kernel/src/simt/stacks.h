// The stacks of a block's threads. A thread keeps one only while it waits, so most functions need just the first.
#pragma once

#include "machine/mapping.h"
#include "machine/stack_switch.h"
#include "opkiln/engine/simt.h"

namespace opkiln::sim {
class Core;
}

namespace opkiln::sim::simt {

class Stacks {
public:
    Stacks();
    void LendTo(Core& core) { borrowers_[RegionOf(memory_.Data())] = &core; }
    // The core whose thread the caller runs in, or null. It is quicker to find than a library's thread-local variable.
    static OPKILN_IN_THREAD Core* CoreOfCaller() {
        const void* const frame = __builtin_dwarf_cfa();
        return reinterpret_cast<size_t>(frame) % kRegionBytes <= kSetBytes ? borrowers_[RegionOf(frame)] : nullptr;
    }
    void Clear() { freeCount_ = used_ = 0; }

    // What to switch to in order to call `body` on a free stack. It must not return.
    void* Start(void (*body)());
    // These take any address within the stack.
    void Free(const void* within) { free_[freeCount_++] = IndexOf(within); }
    bool HasOverflowed(const void* within) const;
    // Starts to load what a switch to it will need.
    static void Prefetch(const void* stack) {
        __builtin_prefetch(stack);
        __builtin_prefetch(static_cast<const char*>(stack) + 64);
    }
    bool Holds(const void* address) const { return OffsetOf(address) < kSetBytes; }

    static constexpr size_t kBytes = 64 << 10;
    // The odd size spreads the tops over the sets of the processor's caches.
    static constexpr size_t kStride = kBytes + 9 * 64;
    static constexpr size_t kSetBytes = kMostThreads * kStride;

private:
    // Each set starts an aligned region of addresses. The rest of that may hold anything, other stacks too.
    static constexpr size_t kRegionBytes = 256 << 20;
    static constexpr size_t kRegions = (size_t{1} << 48) / kRegionBytes;
    static_assert(kSetBytes < kRegionBytes && kSetBytes % Mapping::kGuardBytes == 0);

    static size_t RegionOf(const void* address) { return reinterpret_cast<size_t>(address) / kRegionBytes % kRegions; }
    size_t OffsetOf(const void* address) const {
        return static_cast<size_t>(static_cast<const uint8_t*>(address) - memory_.Data());
    }
    uint32_t IndexOf(const void* within) const { return static_cast<uint32_t>(OffsetOf(within) / kStride); }
    uint64_t* Bottom(uint32_t index) const { return reinterpret_cast<uint64_t*>(memory_.Data() + index * kStride); }

    static inline Core* borrowers_[kRegions];
    Mapping memory_{kSetBytes, kRegionBytes};
    uint32_t used_ = 0;
    uint32_t freeCount_ = 0;
    uint32_t free_[kMostThreads];
};

}  // namespace opkiln::sim::simt
