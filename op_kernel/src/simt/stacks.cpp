#include "simt/stacks.h"

#include <algorithm>

#include "opkiln/engine/address_sanitizer.h"

namespace opkiln::sim::simt {
namespace {

constexpr uint64_t kCanary = 0x5AFE'57AC'C0DE'CAFE;

}  // namespace

Stacks::Stacks() { madvise(memory_.Data(), memory_.Bytes(), MADV_NOHUGEPAGE); }

void* Stacks::Start(void (*body)()) {
    const uint32_t index = freeCount_ != 0 ? free_[--freeCount_] : used_++;
    // Threads that wait take one stack after another.
    Prefetch(Bottom(std::min(index + 3, kMostThreads)) - 2 * kFrameWords);
    AllowAccess(Bottom(index), kStride);
    *Bottom(index) = kCanary;
    return FirstFrame(Bottom(index + 1), body);
}

bool Stacks::HasOverflowed(const void* within) const { return !Holds(within) || *Bottom(IndexOf(within)) != kCanary; }

}  // namespace opkiln::sim::simt
