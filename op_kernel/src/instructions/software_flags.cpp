// The flags, groups and relays that the library builds in global memory.
#include "instructions/flag_memory.h"
#include "instructions/rendezvous.h"

namespace opkiln::sim {
namespace {

void CheckGroup(const Instruction& instruction, const Group& group, int64_t index, uint32_t members) {
    const uint32_t blocks = instruction.core.machine->VectorCores();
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
    if (!instruction.IsFor(CoreKind::Vector)) return;
    Core& core = instruction.core;
    const uint32_t blocks = core.machine->VectorCores();
    instruction.RequireRange("blockIdx", block, 0, blocks - 1);
    instruction.RequireRange("eventID", id, 0, INT32_MAX);
    const auto offset = static_cast<uint64_t>(id * blocks + block) * kBlockBytes;
    RequireFlagMemory(instruction, flags, offset, kBlockBytes, true);
    UseScratch(instruction, scratch, kBlockBytes);
    core.TakeTurn(set ? "an IBWait to take the last IBSet" : "an IBSet", site, [&] {
        BlockFlag& flag = core.machine->signals.blockFlags[flags.data + offset];
        if (flag.set == set) return false;
        flag.set = set;
        if (set) flag.point = core.machine->signals.NewPoint();
        set ? Arrive(core, Pipe::All, flag.point) : Await(core, Pipe::S, flag.point);
        if (core.checks) set ? core.order.ReleaseTo(flag.clock, Pipe::All) : core.order.AcquireFrom(flag.clock);
        return true;
    });
}

}  // namespace

void SetBlockFlag(const GlobalRef& flags, const LocalRef& scratch, int64_t block, int64_t id, Site site) {
    UseBlockFlag(true, flags, scratch, block, id, site);
}

void WaitBlockFlag(const GlobalRef& flags, const LocalRef& scratch, int64_t block, int64_t id, Site site) {
    UseBlockFlag(false, flags, scratch, block, id, site);
}

void ArriveInGroup(const Group& group, int64_t index, Site site) {
    const Instruction instruction("Arrive", Pipe::MTE3, site);
    if (!instruction.IsFor(CoreKind::Vector)) return;
    Core& core = instruction.core;
    CheckGroup(instruction, group, index, group.arriving);
    core.TakeTurn("its turn", site, [&] {
        GroupCounts& counts = CountsOf(core, group);
        const uint64_t round = counts.arrivals[static_cast<size_t>(index)]++;
        if (round == counts.points.size())
            counts.points.push_back(core.machine->signals.NewPoint(group.arriving, group.waiting));
        Arrive(core, Pipe::MTE3, counts.points[round]);
        if (!core.checks) return true;
        if (round == counts.rounds.size()) counts.rounds.emplace_back();
        core.order.ReleaseTo(counts.rounds[round], Pipe::MTE3);
        return true;
    });
}

void WaitForGroup(const Group& group, int64_t index, Site site) {
    const Instruction instruction("Wait", Pipe::S, site);
    if (!instruction.IsFor(CoreKind::Vector)) return;
    Core& core = instruction.core;
    CheckGroup(instruction, group, index, group.waiting);
    core.TakeTurn("every block of the group to arrive", site, [&] {
        GroupCounts& counts = CountsOf(core, group);
        uint64_t& round = counts.waits[static_cast<size_t>(index)];
        if (*std::min_element(counts.arrivals.begin(), counts.arrivals.end()) <= round) return false;
        if (core.checks) core.order.AcquireFrom(counts.rounds[round]);
        Await(core, Pipe::S, counts.points[round]);
        ++round;
        return true;
    });
}

void UseRelay(RelayStep step, const GlobalRef& flags, const LocalRef& scratch, Site site) {
    static constexpr const char* kNames[] = {"InitDetermineComputeWorkspace", "WaitPreBlock", "NotifyNextBlock"};
    Instruction instruction(kNames[static_cast<int>(step)], Pipe::S, site);
    if (!instruction.IsFor(CoreKind::Vector)) return;
    Core& core = instruction.core;
    const uint32_t blocks = core.machine->VectorCores();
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
        if (holds) relay.point = core.machine->signals.NewPoint();
        holds ? Arrive(core, Pipe::All, relay.point) : Await(core, Pipe::S, relay.point);
        if (core.checks) holds ? core.order.ReleaseTo(relay.clock, Pipe::All) : core.order.AcquireFrom(relay.clock);
        return true;
    });
    if (missing != nullptr)
        core.Fail(rules::kRelayOrder, site, "%s needs a call of %s before it", instruction.name, missing);
}

}  // namespace opkiln::sim
