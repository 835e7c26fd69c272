// The on-chip memories of one core, side by side in one address space.
#pragma once

#include <algorithm>
#include <array>
#include <set>

#include "checker/deferred_accesses.h"
#include "checker/definedness.h"
#include "machine/loans.h"
#include "opkiln/abi/kernel.h"
#include "opkiln/engine/memory.h"

namespace opkiln::sim {

// What a loop may read past the end of any operand.
inline constexpr size_t kSlackBytes = 256;
inline constexpr int kMemoryCount = OPKILN_MEMORY_FB + 1;

struct PositionRow {
    const char* name;
    OpkilnMemory memory;
};

inline constexpr PositionRow kPositions[] = {
    {"GM", OPKILN_MEMORY_GM},           {"A1", OPKILN_MEMORY_L1},         {"A2", OPKILN_MEMORY_L0A},
    {"B1", OPKILN_MEMORY_L1},           {"B2", OPKILN_MEMORY_L0B},        {"C1", OPKILN_MEMORY_L1},
    {"C2", OPKILN_MEMORY_BT},           {"CO1", OPKILN_MEMORY_L0C},       {"CO2", OPKILN_MEMORY_GM},
    {"VECIN", OPKILN_MEMORY_UB},        {"VECOUT", OPKILN_MEMORY_UB},     {"VECCALC", OPKILN_MEMORY_UB},
    {"SPM", OPKILN_MEMORY_GM},          {"TSCM", OPKILN_MEMORY_L1},       {"C2PIPE2GM", OPKILN_MEMORY_FB},
    {"C2PIPE2LOCAL", OPKILN_MEMORY_FB}, {"no position", OPKILN_MEMORY_GM}};

constexpr OpkilnMemory MemoryOf(Position position) { return kPositions[static_cast<int>(position)].memory; }
const char* NameOf(OpkilnMemory memory);
const char* NameOf(Position position);
uint32_t AlignmentOf(OpkilnMemory memory);

class LocalMemory {
public:
    void Reset(const OpkilnLaunch& launch, uint64_t ubBytes);

    uint64_t Capacity(OpkilnMemory memory) const { return capacity_[memory]; }
    // The end of what the kernel can have reached so far.
    uint64_t Claimed(OpkilnMemory memory) const { return claimed_[memory]; }
    uint8_t* Base(OpkilnMemory memory) const { return data_.Data() + memory * kWindowBytes; }
    // The position in the address space that `definedness` and `history` go by.
    size_t Locate(const uint8_t* data) const { return static_cast<size_t>(data - data_.Data()); }

    // Makes the memory up to `end` undefined, unless the block has claimed it before. Small kernels pay for little.
    void Open(OpkilnMemory memory, uint64_t end);
    // The same for memory that the kernel has laid out, which a profile counts as used.
    void Claim(OpkilnMemory memory, uint64_t end) { Open(memory, end), NoteUse(memory, end); }
    void NoteUse(OpkilnMemory memory, uint64_t end) { used_[memory] = std::max(used_[memory], end); }
    uint64_t Used(OpkilnMemory memory) const { return used_[memory]; }

    // Notes where a tensor or a buffer of the cube core's memories starts.
    void NoteStart(OpkilnMemory memory, uint64_t address);
    // Whole fractals often pass the size that a tensor was placed with, which a device never sees. That is harmless
    // while they stay in the memory and reach no other tensor; then this claims them.
    bool ClaimSpill(const LocalRef& tensor, uint64_t extent);
    // The buffer beside L0A or L0B that holds scales or indices. It lies in the same window, past any capacity.
    uint8_t* Annex(OpkilnMemory memory);

    static constexpr size_t kWindowBytes = 2 << 20;

    Definedness definedness{kMemoryCount * kWindowBytes};
    LocalHistory history;  // exact only where nothing is `deferred`
    DeferredAccesses deferred;
    Loans loans;
    bool shared = false;     // whether another core has written to it
    bool pointedAt = false;  // whether the kernel may store to the unified buffer unseen

private:
    void Poison(uint8_t* data, uint64_t bytes);

    Mapping data_{kMemoryCount * kWindowBytes};
    std::array<uint64_t, kMemoryCount> capacity_{};
    std::array<uint64_t, kMemoryCount> claimed_{};
    std::array<uint64_t, kMemoryCount> used_{};
    std::array<bool, kMemoryCount> hasAnnex_{};
    std::set<const uint8_t*> starts_;
};

}  // namespace opkiln::sim
