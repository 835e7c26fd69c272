// The scalar unit's loads and stores. The front end makes the access itself, once it is checked here.
#include "instructions/instruction.h"

namespace opkiln::sim {
namespace {

const char* CallName(ScalarAccess access) {
    static constexpr const char* kNames[] = {"GetValue", "SetValue", "operator()", "ReadGmByPassDCache",
                                             "WriteGmByPassDCache"};
    return kNames[static_cast<int>(access)];
}

template <typename Ref>
void State(Instruction& instruction, const Ref& element, uint32_t bytes, ScalarAccess access) {
    const Footprint footprint = Footprint::Contiguous(bytes);
    const uint32_t alignment = std::min(bytes & -bytes, 8u);
    if (access != ScalarAccess::Store && access != ScalarAccess::StoreUncached) {
        const Operand& source = instruction.Read("element", element, footprint, alignment);
        // A reference does not say what it is for. Only a store makes sense of an undefined element.
        if (access != ScalarAccess::Either) return instruction.RequireDefined(source, "read by the scalar unit");
        if (source.undefined == nullptr) return;
    }
    if constexpr (std::is_same_v<Ref, LocalRef>) {
        instruction.Write("element", element, footprint, Overlap::Checked, alignment).undefined = nullptr;
    } else {
        instruction.Write("element", element, footprint, alignment).undefined = nullptr;
    }
    instruction.Retire();
}

}  // namespace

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
    if (access != ScalarAccess::Load) instruction.core.memory.loans.End(element.data, bytes, false);
    State(instruction, element, bytes, access);
    return instruction.core.memory.loans.Find(element.data, bytes);
}

void* AccessScalar(const GlobalRef& tensor, int64_t offset, uint32_t bytes, ScalarAccess access, Site site) {
    Instruction instruction(CallName(access), Pipe::S, site);
    instruction.cached = access < ScalarAccess::LoadUncached;
    const GlobalRef element{tensor.data + offset, tensor.anchor};
    State(instruction, element, bytes, access);
    return element.data;
}

}  // namespace opkiln::sim
