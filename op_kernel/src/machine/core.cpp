#include "machine/core.h"

#include <cstdio>
#include <cstdlib>

#include "checker/scalar_run.h"
#include "machine/current_core.h"
#include "machine/machine.h"
#include "machine/outside_launch.h"

namespace opkiln::sim {
namespace {

void Describe(Finding* finding, const char* format, va_list arguments) {
    if (finding != nullptr) finding->message = FormatList(format, arguments);
}

}  // namespace

__thread Core* currentCore = nullptr;

__attribute__((noinline)) Core* Core::CurrentOrNull() { return currentCore; }

__attribute__((noinline)) Core& Core::Current() {
    if (currentCore != nullptr) return *currentCore;
    if (startOutsideLaunch != nullptr) return startOutsideLaunch(), *CurrentOrNull();
    std::fputs("error: an Ascend C call was made outside a kernel launch\n", stderr);
    std::abort();
}

void Core::Assign(Machine& launch, uint32_t id) {
    machine = &launch;
    arch = launch.soc.arch;
    checks = launch.checks;
    strict = launch.strict;
    cube = launch.IsCube(id);
    autoSync = launch.entry.autoSync && !cube;
    constexpr uint8_t kUnified = 1 << OPKILN_MEMORY_UB;
    reach.fill(cube ? static_cast<uint8_t>(~kUnified) : kUnified);
    // The cube core of a mixed kernel passes through vector calls. They work on a buffer that nothing else sees.
    if (cube)
        reach[static_cast<int>(Pipe::S)] = reach[static_cast<int>(Pipe::V)] = launch.type.IsMixed() ? kUnified : 0;
    state = State::Runnable;
    failed = false;
    scalarMemory.clear();
    Become(id);
    fiber_.Restart(RunBlocks);
}

// Apart from StartBlock, since the other cores of a block may write this one's memory before it has run.
void Core::Become(uint32_t id) {
    block = id;
    group = cube ? id - machine->VectorCores() : id / machine->type.vector;
    subBlock = cube ? 0 : id % machine->type.vector;
    memory.Reset(machine->launch, machine->ubBytes);
}

void Core::Resume() {
    currentCore = this;
    blockLocals_.During([&] { fiber_.Resume(); });
    currentCore = nullptr;
}

void Core::RunBlocks() {
    Core& core = Current();
    Machine& machine = *core.machine;
    const KernelEntry& build =
        core.cube && machine.entry.cubeBuild != nullptr ? *machine.entry.cubeBuild : machine.entry;
    for (;; core.Become(core.block + machine.SeatCount())) {
        core.StartBlock();
        if (machine.Stop() != OPKILN_STOP_NONE) core.HaltOnStop();
        bool threw = false;
        try {
            build.run(machine.launch.arguments);
        } catch (...) {
            threw = true;
        }
        if (threw) core.Fail(rules::kCrash, core.lastSite, "the kernel threw a C++ exception");
        core.FinishBlock();
        if (machine.type.IsMixed() || core.group + machine.SeatCount() >= machine.launch.blocks) break;
    }
    core.state = State::Done;
    core.fiber_.Leave();
}

void Core::StartBlock() {
    typeSource = TypeSource::Build;
    wroteGlobal = false;
    buffers.Reset();
    profiling::StartBlock(*this);
    events.Reset(checks ? &order : nullptr, profiled != nullptr ? this : nullptr);
    registers = {};
    if (cube) cubeRegisters = {};
    order.Reset(static_cast<uint16_t>(block));
    cachedLines.Clear();
    mutexes.Reset();
    interned.clear();
    BlockLocals::Initialise();
    systemWorkspace = machine->Workspace();
    inThread = nullptr;
    looks.clear();
    reference.bytes = 0;
    reference.lastStore = Site();
    calls = lastScalarCall = noRunBefore = scalarStreak = 0;
    nextLook = kCallsPerLook;
    sliceEnd_ = kCallsPerSlice;
    scratchUsed = 0;
    polls_ = 0;
    lastSite = machine->entry.site;
    keyTestSite = Site();
    keyMatched = false;
    lastPrint = 0;
    if (vectorUnit == nullptr && makeVectorUnit != nullptr) vectorUnit = makeVectorUnit(*this);
    if (vectorUnit != nullptr) vectorUnit->StartBlock();
}

void Core::FinishBlock() {
    EndScalarRun();
    if (reference.bytes != 0) CloseReference(*this);
    if (vectorUnit != nullptr) vectorUnit->Settle();
    if (keyTestSite.file != nullptr && !keyMatched) {
        Fail(rules::kTilingKey, keyTestSite, "tiling chose key %lu, and the kernel has no branch for it",
             machine->launch.tiling_key);
    }
    if (checks) events.ReportLeftovers(*this);
    if (registers.maskCounts)
        Report(rules::kLeftoverMode, registers.maskModeSite, "the mask is still in counter mode when the kernel ends");
    if (registers.maskSite.file != nullptr)
        Report(rules::kLeftoverMode, registers.maskSite, "this mask is still set when the kernel ends");
    if (registers.atomic != Atomic::None)
        Report(rules::kLeftoverMode, registers.atomicSite, "atomic mode is still on when the kernel ends");
    for (const CopyLoops* loops : {&registers.loadLoops, &registers.storeLoops}) {
        if (loops->site.file != nullptr)
            Report(rules::kLeftoverLoops, loops->site, "loop mode is still on when the kernel ends");
    }
    mutexes.ReportLeftovers(*this);
    profiling::FinishBlock(*this);
    machine->Collect(*this);
}

void Core::EndScalarRun() {
    if (scalarRun != nullptr) scalarRun->End();
}

void Core::LookAtNextCall() {
    EndScalarRun();
    nextLook = scalarStreak = 0;
}

bool Core::MustPauseBy(uint64_t call) const { return call >= sliceEnd_ || machine->Stop() != OPKILN_STOP_NONE; }

void Core::LookUp() {
    EndScalarRun();
    if (calls < nextLook) return;
    nextLook = calls + kCallsPerLook;
    if (reference.bytes != 0) CloseReference(*this);
    if (vectorUnit != nullptr) vectorUnit->Settle();
    if (machine->Stop() != OPKILN_STOP_NONE) HaltOnStop();
    // A wait that NotePoll cannot see still lets the other cores run.
    if (calls < sliceEnd_) return;
    sliceEnd_ = calls + kCallsPerSlice;
    MakeWay();
}

void Core::MakeWay() {
    if (machine->HasSeveralCores()) fiber_.Yield();
}

void Core::TakeTurn(const Turn& wanted) {
    if (!machine->HasSeveralCores() && wanted.attempt(wanted.context)) return;
    turn = wanted;
    state = State::WantsTurn;
    fiber_.Yield();
}

Finding* Core::Note(const Rule& rule, Site site, Site relatedSite) {
    // That one may yet be withdrawn.
    if (&rule != &rules::kFlagRace) machine->BreakIfAsked();
    return findings.Open(rule, site, relatedSite, static_cast<int32_t>(block));
}

void Core::Report(const Rule& rule, Site site, const char* format, ...) {
    if (!checks) return;
    va_list arguments;
    va_start(arguments, format);
    Describe(Note(rule, site), format, arguments);
    va_end(arguments);
}

void Core::Fail(const Rule& rule, Site site, const char* format, ...) {
    inThread = nullptr;
    va_list arguments;
    va_start(arguments, format);
    Describe(Note(rule, site), format, arguments);
    va_end(arguments);
    Halt();
}

void Core::Halt() {
    EndScalarRun();
    machine->halted = failed = true;
    state = State::Done;
    fiber_.Leave();
}

void Core::HaltOnStop() {
    Fail(rules::kTimeout, lastSite,
         machine->Stop() == OPKILN_STOP_CANCELLED ? "the launch was cancelled here"
                                                  : "the launch passed its time limit here");
}

void Core::Print(const std::string& text) {
    constexpr size_t kMaxOutputBytes = 1 << 20;
    // The newest text stays, since it is what a Trap reports.
    if (output.size() > kMaxOutputBytes)
        output.replace(kMaxOutputBytes / 2, std::string::npos, "\n[output left out]\n");
    lastPrint = output.size();
    output += text;
}

uint8_t* Core::Scratch(uint64_t bytes) {
    if (bytes > scratch_.Bytes() / 16)
        Fail(rules::kOutOfRange, lastSite, "one operand holds %lu bytes; the limit is %zu", bytes,
             scratch_.Bytes() / 16);
    uint8_t* data = scratch_.Data() + scratchUsed;
    scratchUsed += (bytes + kSlackBytes + 63) / 64 * 64;
    return data;
}

}  // namespace opkiln::sim
