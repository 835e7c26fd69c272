#include "machine/local_memory.h"

#include <cstring>

namespace opkiln::sim {
namespace {

struct PositionRow {
    const char* name;
    OpkilnMemory memory;
};

constexpr PositionRow kPositions[] = {
    {"GM", OPKILN_MEMORY_GM},           {"A1", OPKILN_MEMORY_L1},         {"A2", OPKILN_MEMORY_L0A},
    {"B1", OPKILN_MEMORY_L1},           {"B2", OPKILN_MEMORY_L0B},        {"C1", OPKILN_MEMORY_L1},
    {"C2", OPKILN_MEMORY_BT},           {"CO1", OPKILN_MEMORY_L0C},       {"CO2", OPKILN_MEMORY_GM},
    {"VECIN", OPKILN_MEMORY_UB},        {"VECOUT", OPKILN_MEMORY_UB},     {"VECCALC", OPKILN_MEMORY_UB},
    {"SPM", OPKILN_MEMORY_GM},          {"TSCM", OPKILN_MEMORY_L1},       {"C2PIPE2GM", OPKILN_MEMORY_FB},
    {"C2PIPE2LOCAL", OPKILN_MEMORY_FB}, {"no position", OPKILN_MEMORY_GM}};

}  // namespace

OpkilnMemory MemoryOf(Position position) { return kPositions[static_cast<int>(position)].memory; }
const char* NameOf(Position position) { return kPositions[static_cast<int>(position)].name; }

const char* NameOf(OpkilnMemory memory) {
    static constexpr const char* kNames[] = {"GM", "UB", "L1", "L0A", "L0B", "L0C", "BT", "FB"};
    return kNames[memory];
}

uint32_t AlignmentOf(OpkilnMemory memory) {
    static constexpr uint32_t kAlignments[] = {1, 32, 32, 512, 512, 64, 64, 64};
    return kAlignments[memory];
}

void LocalMemory::Reset(const OpkilnLaunch& launch) {
    const OpkilnSoc& soc = *launch.soc;
    const uint64_t ub =
        launch.local_memory_bytes != 0 ? std::min(launch.local_memory_bytes, soc.ub_bytes) : soc.ub_bytes;
    capacity_ = {
        0, ub, soc.l1_bytes, soc.l0a_bytes, soc.l0b_bytes, soc.l0c_bytes, soc.bias_table_bytes, soc.fixpipe_bytes};
    for (uint64_t& capacity : capacity_) capacity = std::min<uint64_t>(capacity, kWindowBytes / 2);
    claimed_ = {};
    history.Clear();
}

void LocalMemory::Claim(OpkilnMemory memory, uint64_t end) {
    end = (end + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
    if (end <= claimed_[memory]) return;
    uint8_t* fresh = Base(memory) + claimed_[memory];
    std::memset(fresh, OPKILN_POISON_BYTE, end - claimed_[memory]);
    definedness.Fill(Locate(fresh), end - claimed_[memory], true);
    claimed_[memory] = end;
}

}  // namespace opkiln::sim
