// Which buffer, array or variable a thread's address lies in.
#include "machine/arrays.h"
#include "machine/code_sites.h"
#include "simt/thread_block.h"

namespace opkiln::sim::simt {

// The extent that holds the bytes, or else the one that they were likely meant for.
Watch::Extent Watch::Locate(uint8_t* address, size_t bytes, bool write) const {
    constexpr size_t kNearBytes = 4096;
    Core& core = block_.core;
    if (IsInUnifiedWindow(core, address)) return LocateOnChip(address, bytes);
    const GlobalMemory& memory = core.machine->global;
    const GlobalBuffer* buffer = memory.Find(address, address, bytes, write);
    if (buffer == nullptr || !buffer->Holds(address)) {
        if (IsOwn(address)) return OwnExtent(address, bytes);
        for (const GlobalBuffer& next : memory.Buffers()) {
            const auto before = static_cast<size_t>(next.data - address);
            const bool nearer =
                buffer == nullptr || before < static_cast<size_t>(address - buffer->data) - buffer->bytes;
            if (before < kNearBytes && nearer) return {next.data, next.data + next.bytes, &next};
        }
    }
    if (buffer == nullptr) return {};
    return {buffer->data, buffer->data + buffer->bytes, buffer, nullptr, buffer->region != nullptr};
}

bool Watch::IsOwn(const uint8_t* address) const {
    constexpr size_t kCoreStackBytes = 1 << 20;
    return IsInOwnImage(address) || block_.IsPrivate(address) ||
           static_cast<size_t>(address - frame_) < kCoreStackBytes;
}

// With their surroundings if those are as harmless, so that a walk through a table is not looked up at every step.
Watch::Extent Watch::OwnExtent(uint8_t* address, size_t bytes) const {
    constexpr size_t kAroundBytes = 1024;
    uint8_t* begin = address - kAroundBytes;
    uint8_t* end = address + bytes + kAroundBytes;
    if (!IsOwn(begin) || IsInUnifiedWindow(block_.core, begin)) begin = address;
    if (!IsOwn(end) || IsInUnifiedWindow(block_.core, end)) end = address + bytes;
    for (const GlobalBuffer& buffer : block_.core.machine->global.Buffers()) {
        if (buffer.data < end && begin < buffer.data + buffer.bytes) return {address, address + bytes};
    }
    return {begin, end};
}

Watch::Extent Watch::LocateOnChip(uint8_t* address, size_t bytes) const {
    Core& core = block_.core;
    uint8_t* const base = core.memory.Base(OPKILN_MEMORY_UB);
    // Below the arrays lies the dynamic memory, or whatever a SIMD kernel has placed there.
    const uint64_t size = grid_ != nullptr ? grid_->dynamicBytes : core.memory.Claimed(OPKILN_MEMORY_UB);
    Extent best{base, base + std::min(size, ArraysStart(core)), nullptr, nullptr, true};
    const auto distance = [&](const Extent& extent) {
        return std::max<int64_t>({extent.begin - address, address + bytes - extent.end, 0});
    };
    for (const Allocation& each : core.buffers) {
        const LocalRef& tensor = each.tensor;
        if (tensor.serial == 0 || MemoryOf(tensor.position) != OPKILN_MEMORY_UB) continue;
        const Extent extent{tensor.data, tensor.data + tensor.bytes, nullptr, &each, true};
        if (distance(extent) <= distance(best)) best = extent;
    }
    return best;
}

}  // namespace opkiln::sim::simt
