// The barriers that all cores, or the first so many, wait at.
#include "instructions/flag_memory.h"
#include "instructions/rendezvous.h"
#include "opkiln/engine/tiles.h"

namespace opkiln::sim {
namespace {

// Of `members` cores, starting from `first`.
void Barrier(Core& core, uint64_t channel, uint32_t members, Pipe trigger, Site site, uint32_t first = 0) {
    bool arrived = false;
    core.TakeTurn("every block to reach SyncAll", site, [&] {
        if (!std::exchange(arrived, true)) Send(core, channel, {first, members}, {first, members}, trigger, site);
        return Receive(core, channel, Pipe::S);
    });
}

}  // namespace

void SyncAll(bool vectorCoresOnly, Pipe trigger, Site site) {
    Core& core = Core::Enter(site);
    const Machine& machine = *core.machine;
    if (!machine.type.IsMixed() && !vectorCoresOnly) {
        core.Fail(rules::kCoreDeadlock, site,
                  core.cube ? "SyncAll<false> waits for vector cores, and this kernel runs on cube cores only"
                            : "SyncAll<false> waits for cube cores, and this kernel runs on vector cores only");
    }
    if (!vectorCoresOnly)
        return Barrier(core, kMixedBarrier, machine.VectorCores() + machine.CubeCores(), trigger, site);
    if (!core.cube) Barrier(core, kVectorBarrier, machine.VectorCores(), trigger, site);
}

void tiles::SyncCores(pto::SyncCoreType kinds, int64_t cores, const void* workspace, Site site) {
    Instruction call("SYNCALL", Pipe::S, site);
    Core& core = call.core;
    const Machine& machine = *core.machine;
    const bool cubes = kinds != pto::SyncCoreType::AIVOnly, vectors = kinds != pto::SyncCoreType::AICOnly;
    if (!machine.HasSeveralCores() || (cubes != vectors && !call.IsFor(cubes ? CoreKind::Cube : CoreKind::Vector)))
        return;
    const uint32_t first = vectors ? 0 : machine.VectorCores(),
                   all = vectors * machine.VectorCores() + cubes * machine.CubeCores();
    call.RequireRange("usedCores", cores, 0, all);
    const uint32_t members = cores != 0 ? static_cast<uint32_t>(cores) : all;
    if (cubes && vectors && members != all)
        core.Fail(rules::kUnsupported, site, "SYNCALL of some cube and some vector cores is not simulated");
    call.RequireRange("block index, under usedCores,", core.block - first, 0, members - 1);
    auto* const counter = static_cast<uint8_t*>(const_cast<void*>(workspace));
    if (counter != nullptr) RequireFlagMemory(call, {counter, counter}, 0, sizeof(int32_t), true);
    const uint64_t channel = counter != nullptr ? reinterpret_cast<uintptr_t>(counter)
                             : cubes            ? kMixedBarrier
                                                : kVectorBarrier;
    Barrier(core, channel, members, Pipe::S, site, first);
}

void SoftSyncAll(const GlobalRef& flags, const LocalRef& scratch, int64_t cores, Site site) {
    Instruction instruction("SyncAll", Pipe::S, site);
    if (!instruction.IsFor(CoreKind::Vector)) return;
    Core& core = instruction.core;
    instruction.RequireRange("usedCores", cores, 0, core.machine->VectorCores());
    const uint32_t members = cores != 0 ? static_cast<uint32_t>(cores) : core.machine->VectorCores();
    instruction.RequireRange("block index, under usedCores,", core.block, 0, members - 1);
    RequireFlagMemory(instruction, flags, 0, members * kBlockBytes, true);
    UseScratch(instruction, scratch, members * kBlockBytes);
    Barrier(core, reinterpret_cast<uintptr_t>(flags.data), members, Pipe::All, site);
}

}  // namespace opkiln::sim
