#pragma once

#include "instructions/support.h"

namespace opkiln::sim {

// Finishes a copy to global memory under the core's atomic mode.
void StoreAtomically(Instruction& instruction, const Operand& source, const GlobalRef& dst, const Footprint& footprint);

// Makes the core's stores atomic while it lives. Without a mode, they stay as they are.
class AtomicScope {
public:
    AtomicScope(const Instruction& call, Atomic mode, DType dtype, Support types = support::kAtomicCopy)
        : registers_(call.core.registers), mode_(registers_.atomic), dtype_(registers_.atomicType) {
        if (mode == Atomic::None) return;
        RequireType(call, dtype, types);
        registers_.atomic = mode;
        registers_.atomicType = dtype;
    }
    ~AtomicScope() { registers_.atomic = mode_, registers_.atomicType = dtype_; }

private:
    Registers& registers_;
    const Atomic mode_;
    const DType dtype_;
};

}  // namespace opkiln::sim
