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
void RequireFlagMemory(const Instruction& instruction, const GlobalRef& flags, uint64_t offset, uint64_t bytes,
                       bool cleared) {
    Core& core = instruction.core;
    const GlobalBuffer* buffer = core.machine->global.Find(flags.anchor, flags.data + offset, bytes, true);
    const int64_t room =
        buffer != nullptr && flags.data >= buffer->data ? buffer->data + buffer->bytes - flags.data : 0;
    if (room < static_cast<int64_t>(offset + bytes)) {
        core.Fail(rules::kGlobalBounds, instruction.site, "%s needs %lu bytes of gmWorkspace, which has %ld",
                  instruction.name, offset + bytes, room);
    }
    if (cleared && !AllZero(flags.data + offset, bytes))
        core.Report(rules::kUndefinedUse, instruction.site, "%s needs its gmWorkspace cleared to 0 first",
                    instruction.name);
}

void UseScratch(Instruction& instruction, const LocalRef& scratch, uint64_t bytes) {
    PipeBarrier(Pipe::All, instruction.site);
    instruction.Write("ubWorkspace", scratch, Footprint::Contiguous(bytes), Overlap::Checked).undefined = nullptr;
    instruction.Retire();
}

void CheckGroup(const Instruction& instruction, const Group& group, int64_t index, uint32_t members) {
    const uint32_t blocks = instruction.core.machine->launch.blocks;
    instruction.RequireRange("arriveSize", group.arriving, 1, blocks);
    instruction.RequireRange("waitSize", group.waiting, 1, blocks);
    instruction.RequireRange("index", index, 0, members - 1);
    RequireFlagMemory(instruction, {group.workspace, group.workspace}, 0, group.Bytes(), true);
}

// Within a turn.
GroupCounts& CountsOf(Core& core, const Group& group) {
    GroupCounts& counts = core.machine->signals.groups[group.workspace];
    counts.arrivals.resize(group.arriving);
    counts.waits.resize(group.waiting);
    return counts;
}

void UseBlockFlag(bool set, const GlobalRef& flags, const LocalRef& scratch, int64_t block, int64_t id, Site site) {
    Instruction instruction(set ? "IBSet" : "IBWait", Pipe::S, site);
    Core& core = instruction.core;
    const uint32_t blocks = core.machine->launch.blocks;
    instruction.RequireRange("blockIdx", block, 0, blocks - 1);
    instruction.RequireRange("eventID", id, 0, INT32_MAX);
    const auto offset = static_cast<uint64_t>(id * blocks + block) * kBlockBytes;
    RequireFlagMemory(instruction, flags, offset, kBlockBytes, true);
    UseScratch(instruction, scratch, kBlockBytes);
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
    RequireFlagMemory(instruction, flags, 0, members * kBlockBytes, true);
    UseScratch(instruction, scratch, members * kBlockBytes);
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

void ArriveInGroup(const Group& group, int64_t index, Site site) {
    const Instruction instruction("Arrive", Pipe::MTE3, site);
    Core& core = instruction.core;
    CheckGroup(instruction, group, index, group.arriving);
    core.TakeTurn("its turn", site, [&] {
        GroupCounts& counts = CountsOf(core, group);
        const uint64_t round = counts.arrivals[static_cast<size_t>(index)]++;
        if (!core.checks) return true;
        if (round == counts.rounds.size()) counts.rounds.emplace_back();
        core.order.ReleaseTo(counts.rounds[round], Pipe::MTE3);
        return true;
    });
}

void WaitForGroup(const Group& group, int64_t index, Site site) {
    const Instruction instruction("Wait", Pipe::S, site);
    Core& core = instruction.core;
    CheckGroup(instruction, group, index, group.waiting);
    core.TakeTurn("every block of the group to arrive", site, [&] {
        GroupCounts& counts = CountsOf(core, group);
        uint64_t& round = counts.waits[static_cast<size_t>(index)];
        if (*std::min_element(counts.arrivals.begin(), counts.arrivals.end()) <= round) return false;
        if (core.checks) core.order.AcquireFrom(counts.rounds[round]);
        ++round;
        return true;
    });
}

void UseRelay(RelayStep step, const GlobalRef& flags, const LocalRef& scratch, Site site) {
    static constexpr const char* kNames[] = {"InitDetermineComputeWorkspace", "WaitPreBlock", "NotifyNextBlock"};
    Instruction instruction(kNames[static_cast<int>(step)], Pipe::S, site);
    Core& core = instruction.core;
    const uint32_t blocks = core.machine->launch.blocks;
    RequireFlagMemory(instruction, flags, 0, blocks * kBlockBytes, false);
    UseScratch(instruction, scratch, (blocks + 1) * kBlockBytes);
    const char* missing = nullptr;
    core.TakeTurn("the block before to call NotifyNextBlock", site, [&] {
        Relay& relay = core.machine->signals.relays[flags.data];
        if (step == RelayStep::Open) return relay.open = true;
        const bool holds = relay.taken && relay.next == core.block;
        if (!relay.open || holds != (step == RelayStep::Pass)) {
            missing = kNames[!relay.open ? 0 : holds ? 2 : 1];
            return true;
        }
        if (relay.next != core.block) return false;
        relay.taken = !holds;
        if (holds) relay.next = (relay.next + 1) % blocks;
        if (core.checks) holds ? core.order.ReleaseTo(relay.clock, Pipe::All) : core.order.AcquireFrom(relay.clock);
        return true;
    });
    if (missing != nullptr)
        core.Fail(rules::kRelayOrder, site, "%s needs a call of %s before it", instruction.name, missing);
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
