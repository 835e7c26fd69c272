// The flag of each fractal of L0C, through which Mmad and Fixpipe can follow each other without an event.
#include "instructions/fractals.h"

namespace opkiln::sim {
namespace {

constexpr uint32_t kKeepsFlag = 2, kTurnsFlag = 3;

}  // namespace

void PassUnitFlags(const Instruction& call, uint32_t unitFlag, const LocalRef& tensor, const Footprint& footprint) {
    Core& core = call.core;
    if (unitFlag == 0) return;
    call.RequireRange("unitFlag, unless it is 0,", unitFlag, kKeepsFlag, kTurnsFlag);
    if (core.profiled != nullptr) profiling::Trail(core, call.pipe, call.pipe == Pipe::M ? Pipe::FIX : Pipe::M);
    if (!core.checks) return;
    UnitFlags& flags = core.cubeRegisters.unitFlags;
    const bool reads = call.pipe == Pipe::FIX;
    core.order.Acquire(call.pipe, reads ? flags.computed : flags.taken);
    constexpr uint64_t kBytes = kFractalRows * kResultRowBytes;
    const uint64_t address = AddressOf(tensor);
    decltype(flags.ready) touched;
    footprint.ForEachRun([&](uint64_t, uint64_t offset, uint64_t bytes) {
        const uint64_t end = std::min(CeilDivide(address + offset + bytes, kBytes), touched.size());
        for (uint64_t fractal = (address + offset) / kBytes; fractal < end; ++fractal) touched.set(fractal);
    });
    if ((touched & (reads ? ~flags.ready : flags.ready)).any()) {
        core.Fail(rules::kUnitFlag, call.site,
                  "%s waits for ever for a fractal of L0C that no %s with unitFlag 3 has %s", call.name,
                  reads ? "Mmad" : "Fixpipe", reads ? "finished" : "taken");
    }
    if (unitFlag == kTurnsFlag) flags.ready ^= touched;
}

void ReleaseUnitFlags(const Instruction& call, uint32_t unitFlag) {
    UnitFlags& flags = call.core.cubeRegisters.unitFlags;
    if (unitFlag == kTurnsFlag)
        (call.pipe == Pipe::M ? flags.computed : flags.taken) = call.core.order.Release(call.pipe);
}

}  // namespace opkiln::sim
