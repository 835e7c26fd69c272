#include "instructions/support.h"

namespace opkiln::sim {

void RefuseType(const Instruction& instruction, DType dtype, uint32_t accepted) {
    Core& core = instruction.core;
    if (Finding* finding = core.Note(rules::kUnsupported, instruction.site)) {
        std::string list;
        for (; accepted != 0; accepted &= accepted - 1) {
            list += list.empty() ? "" : ", ";
            list += NameOf(static_cast<DType>(__builtin_ctz(accepted)));
        }
        const char* family = core.machine->soc.family;
        finding->message = list.empty() ? Format("%s has no %s", family, instruction.name)
                                        : Format("on %s this form of %s does not take %s; it takes %s", family,
                                                 instruction.name, NameOf(dtype), list.c_str());
    }
    core.Halt();
}

}  // namespace opkiln::sim
