// Atomics take turns, so even float sums come out the same on every run.
#include "instructions/atomic.h"

#include <cstring>

#include "instructions/flow.h"
#include "instructions/support.h"
#include "loops/arithmetic.h"

namespace opkiln::sim {
namespace {

void Combine(Atomic mode, DType dtype, uint8_t* inMemory, const uint8_t* operand, uint64_t bytes) {
    const Arithmetic arithmetic = mode == Atomic::Add   ? Arithmetic::Add
                                  : mode == Atomic::Max ? Arithmetic::Max
                                                        : Arithmetic::Min;
    const LoopSource sources[] = {{inMemory, LoopSource::kLanes}, {operand, LoopSource::kLanes}};
    OPKILN_BEST_LEVEL(FindArithmeticLoop)(arithmetic, dtype)(inMemory, sources, bytes);
}

}  // namespace

void SetAtomicMode(Atomic mode, Site site) {
    Registers& registers = Core::Enter(site).registers;
    registers.atomic = mode;
    registers.atomicSite = site;
}

void SetAtomicType(DType dtype, Site site) {
    const Instruction instruction("atomic mode", Pipe::S, site);
    RequireType(instruction, dtype, support::kAtomicCopy);
    instruction.core.registers.atomicType = dtype;
}

uint8_t& StoreAtomicType(Site site) { return Core::Enter(site).registers.storeAtomicType; }

void StoreAtomically(Instruction& instruction, const Operand& source, const GlobalRef& dst,
                     const Footprint& footprint) {
    Core& core = instruction.core;
    const DType dtype = core.registers.atomicType;
    const uint32_t bits = BitsOf(dtype);
    if (footprint.rowBytes % (bits / 8) != 0) {
        core.Fail(rules::kMisaligned, instruction.site, "%s moves rows of %lu bytes, and atomic mode is set for %s",
                  instruction.name, footprint.rowBytes, NameOf(dtype));
    }
    Operand& result = instruction.Write("dst", dst, footprint, bits / 8, true);
    core.TakeTurn("its turn", instruction.site, [&] {
        instruction.LoadAtomic(result);
        if (source.undefined != nullptr)
            FlowLanes(source.undefined, bits, instruction.UndefinedBits(result), bits, footprint.bytes * 8 / bits);
        Combine(core.registers.atomic, dtype, result.data, source.data, footprint.bytes);
        instruction.Retire();
        return true;
    });
}

Scalar ScalarAtomic(Atomic mode, DType dtype, void* address, Scalar value, Scalar expected, Site site) {
    static constexpr const char* kNames[] = {"", "AtomicAdd", "AtomicMax", "AtomicMin", "AtomicExch", "AtomicCas"};
    Instruction instruction(kNames[static_cast<int>(mode)], Pipe::S, site);
    Core& core = instruction.core;
    const bool swaps = mode == Atomic::Exchange || mode == Atomic::CompareAndSwap;
    RequireType(instruction, dtype, swaps ? support::kAtomicSwap : support::kAtomicArithmetic);
    const uint32_t bytes = BitsOf(dtype) / 8;
    auto* at = static_cast<uint8_t*>(address);
    Operand& result = instruction.Write("address", GlobalRef{at, at}, Footprint::Contiguous(bytes), bytes, true);
    auto* operand = static_cast<uint8_t*>(std::memcpy(core.Scratch(bytes), &value.bits, bytes));
    Scalar old;
    core.TakeTurn("its turn", site, [&] {
        instruction.LoadAtomic(result);
        std::memcpy(&old.bits, result.data, bytes);
        if (!swaps) Combine(mode, dtype, result.data, operand, bytes);
        if (mode == Atomic::Exchange || (swaps && old.bits == expected.bits)) std::memcpy(result.data, operand, bytes);
        if (mode == Atomic::Exchange) result.undefined = nullptr;
        instruction.Retire();
        if (core.checks) {
            core.order.ReleaseTo(core.machine->signals.atomics, Pipe::S);
            core.order.AcquireFrom(core.machine->signals.atomics);
        }
        return true;
    });
    return old;
}

}  // namespace opkiln::sim
