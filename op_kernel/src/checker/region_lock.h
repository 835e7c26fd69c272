// The way to a region's records.
#pragma once

#include "machine/global_memory.h"

namespace opkiln::sim {

class Core;

// Brings into the records what the scalar runs of other cores hold back of a range: their stores, and for one who
// `writes` their loads too. The region must be locked.
void RecallClaims(const Core& core, Region& region, uint64_t begin, uint64_t end, bool writes);

// Nothing may end the core while it has one, and none of the kernel's own code may run.
class RegionLock {
public:
    // For records that no claim holds back.
    explicit RegionLock(Region& region) : mutex_(region.mutex) {
        isHeldByThread = true;
        // It is held for less time than a thread takes to wake.
        for (int tries = 0; tries < kMostTries; ++tries) {
            if (mutex_.try_lock()) return;
            Relax();
        }
        mutex_.lock();
    }
    RegionLock(const Core& core, Region& region, uint64_t begin, uint64_t bytes, bool writes) : RegionLock(region) {
        if (!region.claims.empty()) RecallClaims(core, region, begin, begin + bytes, writes);
    }
    RegionLock(const RegionLock&) = delete;
    ~RegionLock() {
        mutex_.unlock();
        isHeldByThread = false;
    }

    // Or waited for. A signal's handler reads it.
    static inline thread_local volatile bool isHeldByThread = false;

private:
    static constexpr int kMostTries = 500;

    static void Relax() {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#else
        asm volatile("yield");
#endif
    }

    std::mutex& mutex_;
};

}  // namespace opkiln::sim
