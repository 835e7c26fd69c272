// Turns what AddressSanitizer catches in a kernel into a finding. Only a build with --asan links this.
#include "checker/asan_reports.h"
#include "machine/machine.h"

namespace opkiln::sim {
namespace {

constexpr Rule kRawBounds{"out-of-bounds", "check the index against the size of what the pointer was taken from"};

void FailOnAccess(void* code, const uint8_t* address, size_t bytes, const char* verb) {
    constexpr int64_t kNearBytes = 4096;
    Core* core = Core::CurrentOrNull();
    if (core == nullptr) return;
    const Site site = SiteOf(code, core->lastSite);
    const int64_t onChip = address - core->memory.Base(OPKILN_MEMORY_UB);
    if (onChip >= -kNearBytes && onChip < static_cast<int64_t>(LocalMemory::kWindowBytes)) {
        core->Fail(kRawBounds, site,
                   "a raw pointer %s bytes %ld to %ld of UB, outside the buffers that GetPhyAddr gave", verb, onChip,
                   onChip + static_cast<int64_t>(bytes));
    }
    const GlobalBuffer* nearest = nullptr;
    int64_t least = kNearBytes;
    for (const GlobalBuffer& buffer : core->machine->global.Buffers()) {
        const int64_t distance = std::max(buffer.data - address, address - (buffer.data + buffer.bytes));
        if (distance >= least) continue;
        least = distance;
        nearest = &buffer;
    }
    if (nearest == nullptr) core->Fail(kRawBounds, site, "this %s %zu bytes outside a variable or array", verb, bytes);
    const int64_t offset = address - nearest->data;
    core->Fail(kRawBounds, site, "a raw pointer %s bytes %ld to %ld of %s, which has %lu", verb, offset,
               offset + static_cast<int64_t>(bytes), nearest->name, nearest->bytes);
}

}  // namespace
}  // namespace opkiln::sim
