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

// Calls `visit(offset, flag)` for the blocks of a range.
template <typename Visitor>
void ForEachFlag(const Region& region, uint64_t begin, uint64_t end, Visitor visit) {
    region.flags.Visit(begin / kBlockBytes, CeilDivide(end, kBlockBytes),
                       [&](uint64_t block, WrittenFlag& flag) { visit(block * kBlockBytes, flag); });
}

bool IsNews(const Core& core, Pipe pipe, const Progress& writer) {
    return writer.reached.core != core.block && !core.order.Follows(pipe, writer.reached);
}

}  // namespace

bool NoteLook(Core& core, Region& region, const uint8_t* address, Site site) {
    std::vector<Look>& looks = core.looks;
    for (const Look& earlier : looks) {
        if (earlier.address != address) continue;
        const std::lock_guard lock(region.pollsMutex);
        for (const Site each : {earlier.site, site}) {
            if (std::count(region.polls.begin(), region.polls.end(), each) == 0) region.polls.push_back(each);
        }
        return true;
    }
    if (looks.size() == kMostFlagsInTurn) looks.erase(looks.begin());
    looks.push_back({address, site});
    return false;
}

WrittenFlag& NoteFlagWriter(Region& region, uint64_t offset, const Progress& writer) {
    WrittenFlag& flag =
        region.flags.Provide(offset / kBlockBytes, {0, 0, {}, std::pmr::vector<Progress>(&region.arena)});
    const auto own = std::find_if(flag.writers.begin(), flag.writers.end(),
                                  [&](const Progress& other) { return other.reached.core == writer.reached.core; });
    (own != flag.writers.end() ? *own : flag.writers.emplace_back()) = writer;
    return flag;
}

uint64_t LinesWithNewFlags(const Core& core, const Region& region, uint64_t begin, uint64_t end) {
    uint64_t lines = 0;
    ForEachFlag(region, begin, end, [&](uint64_t block, const WrittenFlag& flag) {
        for (const Progress& writer : flag.writers) {
            if (IsNews(core, Pipe::S, writer)) lines |= uint64_t{1} << (block - begin) / kLineBytes;
        }
    });
    return lines;
}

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
        ForEachFlag(region, offset, offset + operand.extent, [](uint64_t, WrittenFlag& flag) { flag.writers.clear(); });
        return;
    }
    NoteFlagWriter(region, offset, core.order.ProgressOf(instruction.pipe))
        .NoteWrite(offset, operand.address, operand.extent);
}

void NoteGlobalRead(const Instruction& instruction, Operand& operand) {
    Core& core = instruction.core;
    Region& region = *operand.global->region;
    const bool inside = operand.global->Holds(operand.address + operand.extent - 1);
    if (!operand.footprint.contiguous || operand.extent > kMostPolledBytes || !inside) return;
    const bool fromMemory = !instruction.cached || !HoldsLine(core, region, OffsetOf(operand));
    const bool again = fromMemory && NoteLook(core, region, operand.address, instruction.site);
    // Under the lock, a new value is never seen without the record of its writer.
    operand.data = static_cast<uint8_t*>(std::memcpy(core.Scratch(operand.extent), operand.address, operand.extent));
    const uint64_t begin = OffsetOf(operand), end = begin + operand.extent;
    ForEachFlag(region, begin, end, [&](uint64_t, const WrittenFlag& flag) {
        const uint64_t from = std::max(begin, flag.offset), to = std::min(end, flag.offset + flag.bytes);
        for (const Progress& writer : flag.writers) {
            if (!IsNews(core, instruction.pipe, writer)) continue;
            if (again && !AwaitsFlush(region, flag.offset)) {
                core.order.AcquireFrom(writer);
            } else if (from < to) {
                std::memcpy(operand.data + (from - begin), flag.before.data() + (from - flag.offset), to - from);
            }
        }
    });
}

void WithdrawPolledRaces(const GlobalMemory& memory, Findings& findings) {
    for (const GlobalBuffer& buffer : memory.Buffers()) {
        if (buffer.region == nullptr) continue;
        for (const Site site : buffer.region->polls) findings.Withdraw(rules::kFlagRace, site);
    }
}

}  // namespace opkiln::sim
