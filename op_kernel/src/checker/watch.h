// What the checker does with each operand of an instruction, once its bounds are known to hold.
#pragma once

#include "instructions/instruction.h"

namespace opkiln::sim {

// With auto-sync, whatever follows a scalar access to the chip is ordered after it, so there is no need to.
inline bool RemembersScalarAccesses(const Core& core) {
    return !core.autoSync || core.strict || core.machine->type.IsMixed();
}

// These report races and misuse, and remember the access.
void WatchLocal(const Instruction& instruction, const Operand& operand);
void WatchGlobal(const Instruction& instruction, Operand& operand);

// For a read of `bytes` at each of `places`, which count from `address` and lie in a watched buffer. False unless they
// are plainly in order and defined; then nothing is remembered, and each is to be stated as an operand.
bool WatchScatteredRead(const Instruction& instruction, const GlobalBuffer& buffer, const uint8_t* address,
                        std::vector<uint32_t> places, uint64_t bytes);

// For the stores or atomics that SIMT threads have made to many pieces of one buffer, all within the `whole` operand.
// They leave those defined. Unless they are `ordered`, nothing is to race with them.
struct Piece {
    uint64_t begin, end;  // from the operand's address
};
void WatchScatteredStore(const Instruction& threads, const Operand& whole, const std::vector<Piece>& pieces,
                         bool ordered);

// Fails the launch if CheckLocalMemoryIA forbids the access.
void SpringAccessTraps(const Instruction& instruction, const Operand& operand);

// False may be because the range has over `mostParts` parts. The buffer's region must be locked.
bool IsPlainlyDefined(const GlobalBuffer& buffer, uint64_t begin, uint64_t end, uint64_t mostParts);
// The packed undefined bits of an operand, in scratch memory, or null if it has none.
uint8_t* LoadUndefined(Core& core, const Operand& operand);
void StoreUndefined(const Instruction& instruction, const Operand& result);
// The same for a run of on-chip bytes. Null `bits` are all defined.
void LoadUndefined(const LocalMemory& memory, const uint8_t* address, uint64_t bytes, uint8_t* bits);
void StoreUndefined(LocalMemory& memory, uint8_t* address, uint64_t bytes, const uint8_t* bits);
// Lets the stores of raw pointers show from here on.
void PoisonUndefined(LocalMemory& memory, uint8_t* address, uint64_t bytes);

// "Add on pipe V reads", and the core if it is another.
std::string Describe(const Access& access, const Core& from);

}  // namespace opkiln::sim
