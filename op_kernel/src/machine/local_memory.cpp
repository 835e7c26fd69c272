#include "machine/local_memory.h"

#include <cstring>

#include "opkiln/engine/address_sanitizer.h"

namespace opkiln::sim {

const char* NameOf(Position position) { return kPositions[static_cast<int>(position)].name; }

const char* NameOf(OpkilnMemory memory) {
    static constexpr const char* kNames[] = {"GM", "UB", "L1", "L0A", "L0B", "L0C", "BT", "FB"};
    return kNames[memory];
}

uint32_t AlignmentOf(OpkilnMemory memory) {
    static constexpr uint32_t kAlignments[] = {1, 32, 32, 512, 512, 64, 64, 64};
    return kAlignments[memory];
}

void LocalMemory::Reset(const OpkilnLaunch& launch, uint64_t ubBytes) {
    const OpkilnSoc& soc = *launch.soc;
    const uint64_t ub = launch.local_memory_bytes != 0 ? std::min(launch.local_memory_bytes, ubBytes) : ubBytes;
    capacity_ = {
        0, ub, soc.l1_bytes, soc.l0a_bytes, soc.l0b_bytes, soc.l0c_bytes, soc.bias_table_bytes, soc.fixpipe_bytes};
    for (uint64_t& capacity : capacity_) capacity = std::min<uint64_t>(capacity, kWindowBytes / 2);
    claimed_ = used_ = {};
    hasAnnex_ = {};
    starts_.clear();
    // Raw pointers get only what Expose allows, and a capacity's worth is guarded on either side.
    ForbidAccess(Base(OPKILN_MEMORY_UB) - capacity_[OPKILN_MEMORY_UB], 3 * capacity_[OPKILN_MEMORY_UB]);
    history.Clear();
    deferred.Clear();
    loans.Reset();
    shared = pointedAt = false;
}

void LocalMemory::Open(OpkilnMemory memory, uint64_t end) {
    end = (end + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
    if (end <= claimed_[memory]) return;
    Poison(Base(memory) + claimed_[memory], end - claimed_[memory]);
    claimed_[memory] = end;
}

void LocalMemory::NoteStart(OpkilnMemory memory, uint64_t address) {
    if (memory != OPKILN_MEMORY_UB) starts_.insert(Base(memory) + address);
}

bool LocalMemory::ClaimSpill(const LocalRef& tensor, uint64_t extent) {
    const OpkilnMemory memory = MemoryOf(tensor.position);
    const uint64_t end = static_cast<uint64_t>(tensor.data - Base(memory)) + extent;
    if (memory == OPKILN_MEMORY_UB || tensor.serial != 0 || extent > capacity_[memory] || end > capacity_[memory])
        return false;
    const auto next = starts_.lower_bound(tensor.data + tensor.bytes);
    if (next != starts_.end() && *next < tensor.data + extent) return false;
    Claim(memory, end);
    return true;
}

uint8_t* LocalMemory::Annex(OpkilnMemory memory) {
    uint8_t* const annex = Base(memory) + kWindowBytes / 2;
    if (!hasAnnex_[memory]) Poison(annex, capacity_[memory] / 4);
    hasAnnex_[memory] = true;
    return annex;
}

void LocalMemory::Poison(uint8_t* data, uint64_t bytes) {
    std::memset(data, OPKILN_POISON_BYTE, bytes);
    definedness.Fill(Locate(data), bytes, true);
}

}  // namespace opkiln::sim
