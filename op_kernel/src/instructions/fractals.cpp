#include "instructions/fractals.h"

#include "instructions/atomic.h"
#include "instructions/flow.h"
#include "instructions/matrix.h"

namespace opkiln::sim {
namespace {

template <typename Ref>
Bytes ReadKeeping(const Instruction& call, const char* role, const Ref& tensor, const Footprint& footprint,
                  uint32_t alignment) {
    Bytes bytes;
    size_t used;
    {
        Instruction step(call.core, call.name, call.pipe, call.site);
        const Operand& source = step.Read(role, tensor, footprint, alignment);
        bytes = {source.data, source.undefined};
        used = call.core.scratchUsed;
    }
    call.core.scratchUsed = used;
    return bytes;
}

Operand AsSource(const Bytes& bytes, const Footprint& footprint) {
    Operand source{};
    source.data = bytes.data;
    source.undefined = bytes.undefined;
    source.footprint = footprint;
    return source;
}

}  // namespace

Bytes ReadStep(const Instruction& call, const char* role, const LocalRef& tensor, const Footprint& footprint) {
    return ReadKeeping(call, role, tensor, footprint, kBlockBytes);
}

Bytes ReadStep(const Instruction& call, const char* role, const GlobalRef& tensor, const Footprint& footprint) {
    return ReadKeeping(call, role, tensor, footprint, 1);
}

void WriteStep(const Instruction& call, const LocalRef& dst, const Footprint& footprint, const Bytes& bytes,
               Core* owner) {
    Instruction step(call.core, call.name, call.pipe, call.site);
    const LocalRef place = owner != nullptr ? step.CrossTo(*owner, dst) : dst;
    step.Forward(AsSource(bytes, footprint), step.Write("dst", place, footprint, Overlap::Checked));
    step.Retire();
}

void WriteStep(const Instruction& call, const GlobalRef& dst, const Footprint& footprint, const Bytes& bytes, Core*) {
    Instruction step(call.core, call.name, call.pipe, call.site);
    const Operand source = AsSource(bytes, footprint);
    if (call.core.registers.atomic != Atomic::None) return StoreAtomically(step, source, dst, footprint);
    step.Forward(source, step.Write("dst", dst, footprint, 1));
    step.Retire();
}

void RequirePlace(const Instruction& call, const char* role, const LocalRef& tensor,
                  std::initializer_list<OpkilnMemory> memories) {
    Core& core = call.core;
    if (tensor.position == Position::MAX)
        core.Fail(rules::kNoMemory, call.site, "%s's %s is a LocalTensor with no memory", call.name, role);
    const OpkilnMemory memory = MemoryOf(tensor.position);
    if (std::find(memories.begin(), memories.end(), memory) == memories.end()) {
        std::string list;
        for (const OpkilnMemory each : memories) list += (list.empty() ? "" : " or ") + std::string(NameOf(each));
        core.Fail(rules::kUnsupported, call.site, "%s's %s is in %s; it must be in %s", call.name, role, NameOf(memory),
                  list.c_str());
    }
    // Mmad works on whole fractals of L0C, and Fixpipe on rows.
    const uint64_t alignment =
        memory == OPKILN_MEMORY_L0C && call.pipe == Pipe::M ? kFractalRows * kResultRowBytes : AlignmentOf(memory);
    if (const uint64_t excess = AddressOf(tensor) % alignment) {
        core.Fail(rules::kOffFractal, call.site, "%s's %s starts %lu bytes past a %lu-byte boundary of %s", call.name,
                  role, excess, alignment, NameOf(memory));
    }
}

Core& VectorCoreFor(const Instruction& call, uint32_t subBlock) {
    Machine& machine = *call.core.machine;
    if (subBlock >= machine.type.vector) {
        call.core.Fail(rules::kOtherCore, call.site, "%s writes to vector core %u of its block, which has %u",
                       call.name, subBlock, machine.type.vector);
    }
    return machine.VectorCoreOf(call.core, subBlock);
}

Bytes Widened(Core& core, DType dtype, const Bytes& elements, uint64_t count) {
    if (BitsOf(dtype) == 32) return elements;
    const Bytes wide = ScratchLike(core, elements, count * 4);
    Widen(dtype, elements.data, count, wide.data);
    if (wide.undefined != nullptr) std::memset(wide.undefined, 0, count * 4);
    FlowLanes(elements.undefined, BitsOf(dtype), wide.undefined, 32, count);
    return wide;
}

LocalRef AnnexOf(Core& core, const LocalRef& matrix, uint64_t ratio) {
    const OpkilnMemory memory = MemoryOf(matrix.position);
    const uint64_t address = AddressOf(matrix) / ratio, bytes = core.memory.Capacity(memory) / ratio;
    return {
        core.memory.Annex(memory) + address, static_cast<int64_t>(bytes - address), 0, 0, matrix.position, DType::U8};
}

}  // namespace opkiln::sim
