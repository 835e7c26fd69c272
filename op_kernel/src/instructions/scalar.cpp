// The scalar unit's loads and stores. The front end makes the access itself, once it is checked here.
#include <cstring>
#include <utility>

#include "checker/watch.h"

namespace opkiln::sim {
namespace {

const char* CallName(ScalarAccess access) {
    static constexpr const char* kNames[] = {"GetValue", "SetValue", "operator()", "ReadGmByPassDCache",
                                             "WriteGmByPassDCache"};
    return kNames[static_cast<int>(access)];
}

uint32_t AlignmentFor(uint32_t bytes) { return std::min(bytes & -bytes, 8u); }

template <typename Ref>
const Operand& Load(Instruction& instruction, const Ref& element, uint32_t bytes) {
    const Operand& source = instruction.Read("element", element, Footprint::Contiguous(bytes), AlignmentFor(bytes));
    instruction.RequireDefined(source, "read by the scalar unit");
    return source;
}

template <typename Ref>
void Store(Instruction& instruction, const Ref& element, uint32_t bytes) {
    if constexpr (std::is_same_v<Ref, LocalRef>) {
        instruction.Write("element", element, Footprint::Contiguous(bytes), Overlap::Checked, AlignmentFor(bytes));
    } else {
        instruction.Write("element", element, Footprint::Contiguous(bytes), AlignmentFor(bytes));
    }
    instruction.Retire();
}

// Only the bounds can be checked yet. An undefined element is poisoned, so that a store to it shows.
template <typename Ref>
void OpenFor(Instruction& instruction, const Ref& element, uint32_t bytes) {
    Core& core = instruction.core;
    const bool checks = std::exchange(core.checks, false);
    const Operand& operand = Load(instruction, element, bytes);
    core.checks = checks;
    if (!checks) return;
    OpenReference& reference = core.reference;
    reference.local = operand.local != nullptr ? *operand.local : LocalRef();
    reference.global = {operand.address, operand.global != nullptr ? operand.global->data : nullptr};
    reference.site = instruction.site;
    reference.bytes = bytes;
    const uint8_t* undefined = LoadUndefined(core, operand);
    reference.undefined = undefined != nullptr;
    for (uint32_t i = 0; undefined != nullptr && i < bytes; ++i) {
        if (undefined[i] == 0xFF) operand.address[i] = OPKILN_POISON_BYTE;
    }
    reference.before.assign(operand.address, operand.address + bytes);
    core.nextLook = 0;
}

template <typename Ref>
void* Perform(Instruction& instruction, const Ref& element, uint32_t bytes, ScalarAccess access) {
    if (access == ScalarAccess::Load || access == ScalarAccess::LoadUncached)
        return Load(instruction, element, bytes).data;
    access == ScalarAccess::Either ? OpenFor(instruction, element, bytes) : Store(instruction, element, bytes);
    return element.data;
}

}  // namespace

void CloseReference(Core& core) {
    OpenReference& reference = core.reference;
    const uint32_t bytes = std::exchange(reference.bytes, 0);
    const bool onChip = reference.local.data != nullptr;
    // Real data is often the poison's value in one byte, and now and then in two.
    const bool mayStorePoison = bytes == 1 || (bytes == 2 && reference.site == reference.lastStore);
    const bool stored = std::memcmp(reference.before.data(), reference.global.data, bytes) != 0 ||
                        (reference.undefined && mayStorePoison);
    Instruction instruction(core, CallName(ScalarAccess::Either), Pipe::S, reference.site);
    instruction.cached = !onChip;
    if (stored) {
        reference.lastStore = reference.site;
        onChip ? Store(instruction, reference.local, bytes) : Store(instruction, reference.global, bytes);
    } else if (onChip) {
        Load(instruction, reference.local, bytes);
    } else if (const Operand& element = Load(instruction, reference.global, bytes);
               element.global->region != nullptr && element.undefined == nullptr) {
        // It may have been a store of the value that was there, which covers that part of an output.
        StoreUndefined(instruction, element);
    }
    ++core.calls;
}

void* AccessScalar(const LocalRef& tensor, int64_t offset, uint32_t bytes, ScalarAccess access, Site site) {
    Instruction instruction(CallName(access), Pipe::S, site);
    LocalRef element = tensor;
    element.data += offset;
    element.bytes -= offset;
    // No rounding to blocks here: an index past the tensor's size is wrong even inside its buffer.
    if (element.bytes < bytes && tensor.position != Position::MAX) {
        instruction.core.Fail(rules::kLocalBounds, site, "%s's index is %ld, and the tensor has %ld elements",
                              instruction.name, offset / bytes, std::max<int64_t>(tensor.bytes, 0) / bytes);
    }
    if (access == ScalarAccess::Either) instruction.core.memory.loans.End(element.data, bytes, false);
    return Perform(instruction, element, bytes, access);
}

void* AccessScalar(const GlobalRef& tensor, int64_t offset, uint32_t bytes, ScalarAccess access, Site site) {
    Instruction instruction(CallName(access), Pipe::S, site);
    instruction.cached = access < ScalarAccess::LoadUncached;
    return Perform(instruction, GlobalRef{tensor.data + offset, tensor.anchor}, bytes, access);
}

}  // namespace opkiln::sim
