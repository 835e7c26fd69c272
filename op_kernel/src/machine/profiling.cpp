#include "machine/profiling.h"

#include "instructions/instruction.h"
#include "machine/arrays.h"
#include "opkiln/abi/profile.h"

namespace opkiln::sim::profiling {
namespace {

static_assert(static_cast<int>(Pipe::All) == OPKILN_PIPE_ALL && static_cast<int>(Pipe::MTE2) == OPKILN_PIPE_MTE2);
static_assert(static_cast<int>(Work::ScalarOps) == OPKILN_WORK_SCALAR_OPS);

const OpkilnProfiler* ProfilerOf(const Machine& machine) {
    return machine.launch.size > offsetof(OpkilnLaunch, profiler) ? machine.launch.profiler : nullptr;
}

OpkilnStep StepOf(OpkilnStepKind kind, Pipe pipe = Pipe::S, Site site = Site(), uint64_t id = 0, uint64_t count = 0) {
    OpkilnStep step = {};
    step.size = sizeof step;
    step.kind = kind;
    step.pipe = static_cast<uint32_t>(pipe);
    step.file = site.file;
    step.line = site.line;
    step.id = id;
    step.count = count;
    return step;
}

void Tell(const Core& core, OpkilnStep step, DType dtype = DType::Other) {
    step.calls = core.calls;
    if (dtype != DType::Other) {
        step.dtype = NameOf(dtype);
        step.element_bits = BitsOf(dtype);
    }
    core.machine->launch.profiler->step(core.profiled, &step);
}

OpkilnOperand Described(const Operand& operand) {
    const Footprint& shape = operand.footprint;
    const bool onChip = operand.local != nullptr;
    const uint64_t place = onChip ? operand.memory->Locate(operand.address) : 0;
    uint32_t flags = 0;
    if (operand.kind != Access::Kind::Read) flags |= OPKILN_OPERAND_WRITTEN;
    if (operand.kind == Access::Kind::Atomic) flags |= OPKILN_OPERAND_ATOMIC;
    return {static_cast<uint32_t>(place / LocalMemory::kWindowBytes),
            flags,
            onChip ? place % LocalMemory::kWindowBytes : reinterpret_cast<uintptr_t>(operand.address),
            operand.extent,
            shape.bytes,
            shape.rowBytes,
            shape.rowStride,
            shape.pieceBytes,
            shape.pieceStride};
}

// What a kernel uses through bare addresses shows only in its operands. The unified buffer's arrays count apart.
void NoteUse(const Core& core, const Operand& operand, const OpkilnOperand& described) {
    const auto memory = static_cast<OpkilnMemory>(described.memory);
    const uint64_t end = described.address + described.extent;
    if (end <= operand.memory->Used(memory) || end > operand.memory->Claimed(memory)) return;
    if (memory != OPKILN_MEMORY_UB || end <= ArraysStart(core)) operand.memory->NoteUse(memory, end);
}

}  // namespace

void StartLaunch(const Machine& machine) {
    if (const OpkilnProfiler* profiler = ProfilerOf(machine))
        profiler->start_launch(profiler->context, machine.entry.site.file, machine.entry.site.line);
}

void StartBlock(Core& core) {
    const Machine& machine = *core.machine;
    const OpkilnProfiler* profiler = ProfilerOf(machine);
    core.profiled = nullptr;
    if (profiler == nullptr) return;
    const uint32_t seat = core.group % machine.SeatCount();
    const OpkilnProfiledBlock block = {sizeof block, core.cube,
                                       core.cube ? seat : seat * machine.type.vector + core.subBlock, core.autoSync};
    core.profiled = profiler->start_block(profiler->context, &block);
}

void FinishBlock(Core& core) {
    if (core.profiled == nullptr) return;
    uint64_t used[kMemoryCount], capacity[kMemoryCount];
    for (int index = 0; index < kMemoryCount; ++index) {
        const auto memory = static_cast<OpkilnMemory>(index);
        capacity[memory] = core.memory.Capacity(memory);
        used[memory] =
            std::min(core.memory.Used(memory) + (memory == OPKILN_MEMORY_UB ? ArrayBytes(core) : 0), capacity[memory]);
    }
    core.machine->launch.profiler->finish_block(core.profiled, kMemoryCount, used, capacity);
}

void Start(const Core& core, const char* name, Pipe pipe, Site site) {
    OpkilnStep step = StepOf(OPKILN_STEP_START, pipe, site);
    step.name = name;
    Tell(core, step);
}

void Perform(const Core& core, Work work, uint64_t count, DType dtype) {
    Tell(core, StepOf(OPKILN_STEP_WORK, Pipe::S, Site(), static_cast<uint64_t>(work), count), dtype);
}

void Finish(const Core& core, const Operand* operands, int count) {
    for (const Operand* operand = operands; operand != operands + count; ++operand) {
        if (operand->extent == 0) continue;
        const OpkilnOperand described = Described(*operand);
        if (operand->local != nullptr) NoteUse(core, *operand, described);
        OpkilnStep step = StepOf(OPKILN_STEP_OPERAND);
        step.operand = &described;
        Tell(core, step, operand->local != nullptr ? operand->dtype : DType::Other);
    }
    Tell(core, StepOf(OPKILN_STEP_FINISH));
}

void Set(const Core& core, Pipe pipe, uint32_t flag, Site site) {
    Tell(core, StepOf(OPKILN_STEP_SET, pipe, site, flag));
}

void Wait(const Core& core, Pipe pipe, uint32_t flag, Site site) {
    Tell(core, StepOf(OPKILN_STEP_WAIT, pipe, site, flag));
}

void Barrier(const Core& core, Pipe pipe, Site site) { Tell(core, StepOf(OPKILN_STEP_BARRIER, pipe, site)); }

void Trail(const Core& core, Pipe pipe, Pipe leader) {
    Tell(core, StepOf(OPKILN_STEP_TRAIL, pipe, core.lastSite, static_cast<uint64_t>(leader)));
}

void Arrive(const Core& core, Pipe pipe, uint64_t point) {
    Tell(core, StepOf(OPKILN_STEP_ARRIVE, pipe, core.lastSite, point));
}

void Await(const Core& core, Pipe pipe, uint64_t point, uint32_t arrivals, uint32_t waiters) {
    OpkilnStep step = StepOf(OPKILN_STEP_AWAIT, pipe, core.lastSite, point, arrivals);
    step.waiters = waiters;
    Tell(core, step);
}

}  // namespace opkiln::sim::profiling

void opkiln::sim::HintL2Cache(const GlobalRef& tensor, uint32_t accesses, bool cached) {
    const Core& core = Core::Current();
    if (core.profiled == nullptr) return;
    const GlobalBuffer* buffer = core.machine->global.Find(tensor.anchor, tensor.data, 1, false);
    if (buffer == nullptr) return;
    OpkilnOperand whole = {};
    whole.address = reinterpret_cast<uintptr_t>(buffer->data);
    whole.extent = buffer->bytes;
    OpkilnStep step = profiling::StepOf(OPKILN_STEP_CACHE, Pipe::S, Site(), accesses, cached);
    step.operand = &whole;
    profiling::Tell(core, step);
}
