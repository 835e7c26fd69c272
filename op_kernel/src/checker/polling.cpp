#include "checker/polling.h"

#include <cstring>

#include "checker/cache_lines.h"

namespace opkiln::sim {
namespace {

// One flag for each core, read together.
constexpr uint64_t kMostPolledBytes = 128 * kBlockBytes;
constexpr size_t kMostFlagsInTurn = 8;

uint64_t OffsetOf(const Operand& operand) {
    return static_cast<uint64_t>(operand.address - operand.global->region->begin);
}

// Whether the core has read these bytes from memory before, and has written nothing since.
bool LooksAgain(const Instruction& instruction, const Operand& operand) {
    Region& region = *operand.global->region;
    if (instruction.cached && HoldsLine(instruction.core, region, OffsetOf(operand))) return false;
    std::vector<Look>& looks = instruction.core.looks;
    for (const Look& earlier : looks) {
        if (earlier.address != operand.address) continue;
        for (const Site site : {earlier.site, instruction.site}) {
            if (std::count(region.polls.begin(), region.polls.end(), site) == 0) region.polls.push_back(site);
        }
        return true;
    }
    if (looks.size() == kMostFlagsInTurn) looks.erase(looks.begin());
    looks.push_back({operand.address, instruction.site});
    return false;
}

}  // namespace

bool IsFlagSized(const Operand& operand) {
    return operand.global != nullptr && operand.kind != Access::Kind::Read &&
           OffsetOf(operand) % kBlockBytes + operand.extent <= kBlockBytes;
}

void NoteGlobalWrite(const Instruction& instruction, const Operand& operand) {
    Core& core = instruction.core;
    Region& region = *operand.global->region;
    const uint64_t offset = OffsetOf(operand);
    core.looks.clear();
    if (!IsFlagSized(operand)) {
        region.flags.erase(region.flags.lower_bound(offset / kBlockBytes),
                           region.flags.upper_bound((offset + operand.extent - 1) / kBlockBytes));
        return;
    }
    WrittenFlag& flag = region.flags[offset / kBlockBytes];
    flag.offset = offset;
    flag.bytes = static_cast<uint8_t>(operand.extent);
    std::memcpy(flag.before.data(), operand.address, operand.extent);
    const auto own = std::find_if(flag.writers.begin(), flag.writers.end(),
                                  [&](const Progress& writer) { return writer.reached.core == core.block; });
    (own != flag.writers.end() ? *own : flag.writers.emplace_back()) = core.order.ProgressOf(instruction.pipe);
}

void NoteGlobalRead(const Instruction& instruction, Operand& operand) {
    Core& core = instruction.core;
    Region& region = *operand.global->region;
    const bool inside = operand.global->Holds(operand.address + operand.extent - 1);
    if (!operand.footprint.contiguous || operand.extent > kMostPolledBytes || !inside) return;
    const bool again = LooksAgain(instruction, operand);
    // Under the lock, a new value is never seen without the record of its writer.
    operand.data = static_cast<uint8_t*>(std::memcpy(core.Scratch(operand.extent), operand.address, operand.extent));
    const uint64_t begin = OffsetOf(operand), end = begin + operand.extent;
    for (auto at = region.flags.lower_bound(begin / kBlockBytes);
         at != region.flags.end() && at->first * kBlockBytes < end; ++at) {
        const WrittenFlag& flag = at->second;
        const uint64_t from = std::max(begin, flag.offset), to = std::min(end, flag.offset + flag.bytes);
        for (const Progress& writer : flag.writers) {
            if (writer.reached.core == core.block || core.order.Follows(instruction.pipe, writer.reached)) continue;
            if (again && !AwaitsFlush(region, flag.offset)) {
                core.order.AcquireFrom(writer);
            } else if (from < to) {
                std::memcpy(operand.data + (from - begin), flag.before.data() + (from - flag.offset), to - from);
            }
        }
    }
}

void WithdrawPolledRaces(const GlobalMemory& memory, Findings& findings) {
    for (const GlobalBuffer& buffer : memory.Buffers()) {
        if (buffer.region == nullptr) continue;
        for (const Site site : buffer.region->polls) findings.Withdraw(rules::kFlagRace, site);
    }
}

}  // namespace opkiln::sim
