// The checks of the usual load or store: within the memory that its place in the code went to last, of the size of its
// neighbours, and racing with nothing. It calls nothing and reports nothing; whatever is in doubt goes to Watch::See.
#pragma once

#include "simt/thread_block.h"

namespace opkiln::sim::simt {

template <uint32_t kBytes>
OPKILN_IN_THREAD bool StartsWithPoison(const void* address) {
    return __builtin_memcmp(address, &kPoisonWord, std::min<size_t>(kBytes, sizeof kPoisonWord)) == 0;
}

template <uint32_t kBytes>
OPKILN_IN_THREAD Shortcut* Watch::FindShortcut(const void* address, const void* code) {
    Shortcut& shortcut = shortcuts_[SlotOf(code)];
    const auto at = reinterpret_cast<uintptr_t>(address);
    const bool fits = shortcut.code == code && at - shortcut.first <= shortcut.lastOffset && at % kBytes == 0;
    return fits ? &shortcut : nullptr;
}

OPKILN_IN_THREAD bool Watch::TurnPage(Shortcut& shortcut, const void* address) const {
    Shadow::Page* const page = shadow_->Find(reinterpret_cast<uintptr_t>(address));
    if (page != nullptr) shortcut.page = page;
    return page != nullptr;
}

template <uint32_t kBytes, bool kWrite>
OPKILN_IN_THREAD bool Watch::SweepOn(const ThreadBlock& block, const void* address, const Shortcut& shortcut) {
    const Mark now = block.MarkFor(shortcut.origin);
    return (kWrite || !StartsWithPoison<kBytes>(address)) &&
           shadow_->ExtendSweep(*shortcut.page, reinterpret_cast<uintptr_t>(address), kBytes, now);
}

template <uint32_t kBytes, bool kWrite>
OPKILN_IN_THREAD bool Watch::RememberIfHarmless(const ThreadBlock& block, const void* address,
                                                const Shortcut& shortcut) {
    const auto at = reinterpret_cast<uintptr_t>(address);
    Shadow::Record* const record = shortcut.page->record;
    if (record->shift != __builtin_ctz(kBytes) || store_) return false;
    const Mark now = block.MarkFor(shortcut.origin);
    Shadow::Line& line = record->LineAt(at);
    const uint64_t bits = Shadow::BitsOf(at, kBytes), wasRead = line.Read(), wasWritten = line.Written();
    Mark* const marks = record->marks + at % Shadow::kPageBytes / kBytes;
    constexpr uint32_t kRoleStride = Shadow::kPageBytes / kBytes;
    Role role = kWrite ? kWriter : kReader;
    if (((wasRead | wasWritten) & bits) != 0) {
        const auto isUnordered = [&](Role earlier, uint64_t has) __attribute__((always_inline)) {
            const Mark& mark = marks[earlier * kRoleStride];
            return (has & bits) != 0 && !block.order.Follows(now.thread, mark.thread, mark.time);
        };
        if (isUnordered(kWriter, wasWritten)) return false;
        if (isUnordered(kSharer, kWrite ? line.shared : line.shared & line[Touch::Atomic])) return false;
        if (isUnordered(kReader, wasRead)) {
            if (kWrite || (line[Touch::VolatileRead] & bits) != 0) return false;
            role = kSharer;
        }
    }
    if (!kWrite && (wasWritten & bits) == 0 && StartsWithPoison<kBytes>(address)) return false;
    shadow_->touchedLines += (wasRead | wasWritten) == 0;
    line[kWrite ? Touch::Write : Touch::Read] |= bits;
    if (role == kSharer) line.shared |= bits;
    marks[role * kRoleStride] = now;
    return true;
}

}  // namespace opkiln::sim::simt
