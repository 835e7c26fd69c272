// The flags that the hardware has between cores.
#include "instructions/instruction.h"
#include "instructions/rendezvous.h"

namespace opkiln::sim {
namespace {

constexpr uint64_t kMaxUnawaitedSets = 15;

void RequireMode(const Instruction& call, int mode) {
    Core& core = call.core;
    const KernelType type = core.machine->type;
    if (mode != 0 && mode != 1 && mode != 2 && (mode != 4 || core.arch == 2201))
        core.Fail(rules::kUnsupported, call.site, "on %s %s has no mode %d", core.machine->soc.family, call.name, mode);
    if (mode != 0 && (!type.IsMixed() || (mode == 4 && type.vector != 2))) {
        core.Fail(rules::kOtherCore, call.site, "%s's mode %d needs blocks of a cube core and %s; these have %u and %u",
                  call.name, mode, mode == 4 ? "two vector cores" : "vector cores", type.cube, type.vector);
    }
}

// In mode 4 a cube core has a second set of ids, for its second vector core.
uint64_t ChannelOf(const Instruction& call, int mode, int64_t id) {
    call.RequireRange("flagId", id, 0, (mode == 4 && call.core.cube ? 2 : 1) * kFlagIds - 1);
    return static_cast<uint64_t>(id) + (mode == 4 ? kPairFlags : 0);
}

}  // namespace

void CrossCoreSetFlag(int mode, Pipe pipe, int64_t id, Site site) {
    const Instruction instruction("CrossCoreSetFlag", pipe, site);
    Core& core = instruction.core;
    const Machine& machine = *core.machine;
    RequireMode(instruction, mode);
    uint64_t channel = ChannelOf(instruction, mode, id);
    if ((pipe == Pipe::S && mode != 4) || pipe == Pipe::All)
        core.Fail(rules::kUnsupported, site, "CrossCoreSetFlag does not take PIPE_%s", NameOf(pipe));
    const CoreRange ownVectors{core.group * machine.type.vector, machine.type.vector};
    const CoreRange ownCube{machine.VectorCores() + core.group, 1};
    CoreRange senders = core.cube ? ownCube : ownVectors, receivers = core.cube ? ownVectors : ownCube;
    if (mode == 0) {
        senders = receivers =
            core.cube ? CoreRange{machine.VectorCores(), machine.CubeCores()} : CoreRange{0, machine.VectorCores()};
    } else if (mode == 1) {
        receivers = senders;
    } else if (mode == 4 && core.cube) {
        receivers = {ownVectors.first + static_cast<uint32_t>(id / kFlagIds), 1};
        channel = kPairFlags + static_cast<uint64_t>(id % kFlagIds);
    } else if (mode == 4) {
        senders = {core.block, 1};
        channel += core.subBlock * kFlagIds;
    }
    uint64_t unawaited = 0;
    core.TakeTurn("its turn", site, [&] {
        unawaited = Send(core, channel, senders, receivers, pipe, site);
        return true;
    });
    if (unawaited > kMaxUnawaitedSets) {
        core.Fail(rules::kFlagOverflow, site,
                  "cross-core flag %ld is set %lu times with no wait; its counter holds %lu", id, unawaited,
                  kMaxUnawaitedSets);
    }
}

void CrossCoreWaitFlag(int mode, Pipe pipe, int64_t id, Site site) {
    const Instruction instruction("CrossCoreWaitFlag", Pipe::S, site);
    Core& core = instruction.core;
    // Arch 2201 ignores the mode and the pipe of a wait.
    if (core.arch == 2201) mode = 0, pipe = Pipe::S;
    RequireMode(instruction, mode);
    const uint64_t channel = ChannelOf(instruction, mode, id);
    core.TakeTurn("this cross-core flag", site, [&] { return Receive(core, channel, pipe); });
}

}  // namespace opkiln::sim
