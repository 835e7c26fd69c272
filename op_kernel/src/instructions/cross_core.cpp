// Barriers and flags between cores.
#include "instructions/instruction.h"

namespace opkiln::sim {
namespace {

constexpr uint64_t kMaxUnawaitedSets = 15;

// Within a turn. `members` is how many blocks take part, counted from 0.
void Arrive(Core& core, Rendezvous& rendezvous, uint32_t members, Pipe pipe, Site site) {
    rendezvous.members.resize(members);
    Rendezvous::Member& member = rendezvous.members[core.block];
    const uint64_t index = member.sets++ - rendezvous.firstRound;
    member.site = site;
    if (index == rendezvous.rounds.size()) rendezvous.rounds.emplace_back();
    ++rendezvous.rounds[index].arrived;
    if (core.checks) core.order.ReleaseTo(rendezvous.rounds[index].clock, pipe);
}

// Within a turn. Returns whether every member has arrived.
bool Depart(Core& core, Rendezvous& rendezvous) {
    if (core.block >= rendezvous.members.size()) return false;
    Rendezvous::Member& member = rendezvous.members[core.block];
    const uint64_t index = member.waits - rendezvous.firstRound;
    if (index >= rendezvous.rounds.size() || rendezvous.rounds[index].arrived < rendezvous.members.size()) return false;
    ++member.waits;
    if (core.checks) core.order.AcquireFrom(rendezvous.rounds[index].clock);
    if (++rendezvous.rounds[index].departed == rendezvous.members.size()) {
        rendezvous.rounds.pop_front();
        ++rendezvous.firstRound;
    }
    return true;
}

void Barrier(Core& core, const void* key, uint32_t members, Pipe trigger, Site site) {
    bool arrived = false;
    core.TakeTurn("every block to reach SyncAll", site, [&] {
        Rendezvous& barrier = core.machine->signals.barriers[key];
        if (!std::exchange(arrived, true)) Arrive(core, barrier, members, trigger, site);
        return Depart(core, barrier);
    });
}

// The software flags live in memory that the kernel gives, which must be there and be cleared. Their values are kept
// apart from it, since the library's own polling of them is no race.
void CheckFlagMemory(Instruction& instruction, const GlobalRef& flags, uint64_t offset, uint64_t bytes,
                     const LocalRef& scratch, uint64_t scratchBytes) {
    Core& core = instruction.core;
    const GlobalBuffer* buffer = core.machine->global.Find(flags.anchor, flags.data + offset, bytes, true);
    const int64_t room =
        buffer != nullptr && flags.data >= buffer->data ? buffer->data + buffer->bytes - flags.data : 0;
    if (room < static_cast<int64_t>(offset + bytes)) {
        core.Fail(rules::kGlobalBounds, instruction.site, "%s needs %lu bytes of gmWorkspace, which has %ld",
                  instruction.name, offset + bytes, room);
    }
    if (!AllZero(flags.data + offset, bytes))
        core.Report(rules::kUndefinedUse, instruction.site, "%s needs its gmWorkspace cleared to 0 first",
                    instruction.name);
    PipeBarrier(Pipe::All, instruction.site);
    Operand& clobbered =
        instruction.Write("ubWorkspace", scratch, Footprint::Contiguous(scratchBytes), Overlap::Checked);
    clobbered.undefined = nullptr;
    instruction.Retire();
}

void UseBlockFlag(bool set, const GlobalRef& flags, const LocalRef& scratch, int64_t block, int64_t id, Site site) {
    Instruction instruction(set ? "IBSet" : "IBWait", Pipe::S, site);
    Core& core = instruction.core;
    const uint32_t blocks = core.machine->launch.blocks;
    instruction.RequireRange("blockIdx", block, 0, blocks - 1);
    instruction.RequireRange("eventID", id, 0, INT32_MAX);
    const auto offset = static_cast<uint64_t>(id * blocks + block) * kBlockBytes;
    CheckFlagMemory(instruction, flags, offset, kBlockBytes, scratch, kBlockBytes);
    core.TakeTurn(set ? "an IBWait to take the last IBSet" : "an IBSet", site, [&] {
        BlockFlag& flag = core.machine->signals.blockFlags[flags.data + offset];
        if (flag.set == set) return false;
        flag.set = set;
        if (core.checks) set ? core.order.ReleaseTo(flag.clock, Pipe::All) : core.order.AcquireFrom(flag.clock);
        return true;
    });
}

}  // namespace

void SyncAll(bool vectorCoresOnly, Pipe trigger, Site site) {
    Core& core = Core::Enter(site);
    if (!vectorCoresOnly)
        core.Fail(rules::kCoreDeadlock, site,
                  "SyncAll<false> waits for cube cores, and this kernel runs on vector cores only");
    Barrier(core, nullptr, core.machine->launch.blocks, trigger, site);
}

void SoftSyncAll(const GlobalRef& flags, const LocalRef& scratch, int64_t cores, Site site) {
    Instruction instruction("SyncAll", Pipe::S, site);
    Core& core = instruction.core;
    instruction.RequireRange("usedCores", cores, 0, core.machine->launch.blocks);
    const uint32_t members = cores != 0 ? static_cast<uint32_t>(cores) : core.machine->launch.blocks;
    instruction.RequireRange("block index, under usedCores,", core.block, 0, members - 1);
    CheckFlagMemory(instruction, flags, 0, members * kBlockBytes, scratch, members * kBlockBytes);
    Barrier(core, flags.data, members, Pipe::All, site);
}

void CrossCoreSetFlag(int mode, Pipe pipe, int64_t id, Site site) {
    const Instruction instruction("CrossCoreSetFlag", pipe, site);
    Core& core = instruction.core;
    instruction.RequireRange("flagId", id, 0, 15);
    if (mode != 0)
        core.Fail(rules::kUnsupported, site,
                  "CrossCoreSetFlag's mode %d needs a kernel with cube cores, which are not simulated", mode);
    if (pipe == Pipe::S || pipe == Pipe::All)
        core.Fail(rules::kUnsupported, site, "CrossCoreSetFlag does not take PIPE_%s", NameOf(pipe));
    uint64_t unawaited = 0;
    core.TakeTurn("its turn", site, [&] {
        Rendezvous& flag = core.machine->signals.crossCoreFlags[id];
        Arrive(core, flag, core.machine->launch.blocks, pipe, site);
        unawaited = flag.members[core.block].sets - flag.members[core.block].waits;
        return true;
    });
    if (unawaited > kMaxUnawaitedSets) {
        core.Fail(rules::kFlagOverflow, site,
                  "cross-core flag %ld is set %lu times with no wait; its counter holds %lu", id, unawaited,
                  kMaxUnawaitedSets);
    }
}

void CrossCoreWaitFlag(int64_t id, Site site) {
    const Instruction instruction("CrossCoreWaitFlag", Pipe::S, site);
    Core& core = instruction.core;
    instruction.RequireRange("flagId", id, 0, 15);
    core.TakeTurn("every block to set this cross-core flag", site,
                  [&] { return Depart(core, core.machine->signals.crossCoreFlags[id]); });
}

void SetBlockFlag(const GlobalRef& flags, const LocalRef& scratch, int64_t block, int64_t id, Site site) {
    UseBlockFlag(true, flags, scratch, block, id, site);
}

void WaitBlockFlag(const GlobalRef& flags, const LocalRef& scratch, int64_t block, int64_t id, Site site) {
    UseBlockFlag(false, flags, scratch, block, id, site);
}

void Signals::ReportLeftovers(Findings& findings) const {
    for (const auto& [id, flag] : crossCoreFlags) {
        for (size_t block = 0; block < flag.members.size(); ++block) {
            const Rendezvous::Member& member = flag.members[block];
            if (member.sets == member.waits) continue;
            if (Finding* finding =
                    findings.Open(rules::kLeftoverSet, member.site, Site(), static_cast<int32_t>(block))) {
                finding->message = Format("cross-core flag %ld is set %lu times and waited for %lu times", id,
                                          member.sets, member.waits);
            }
        }
    }
}

}  // namespace opkiln::sim
