// The arguments of an aclnn call, as the call path takes them.
#pragma once

#include <list>

#include "operands.h"
#include "opkiln/runtime/call.h"

namespace opkiln::acl {

class AclnnArguments {
public:
    // `arguments` is as for opkiln_aclnn_prepare. What they hold is copied.
    AclnnArguments(const runtime::Operator& op, const void* const* arguments);

    // Calls `visit(tensor, name, isOutput)` for each that is in device memory.
    void ForEachOnDevice(const std::function<void(runtime::Tensor&, const char*, bool)>& visit);

    runtime::Tensors tensors;
    runtime::Attributes attributes;

private:
    // An input that came as scalars or an array.
    struct HostValues {
        size_t input;
        std::vector<const Operand*> parts;
    };

    void AddParameter(std::vector<runtime::Tensor>& list, const OpkilnParamDef& param, uint32_t index,
                      const void* handle);
    void SetAttribute(uint32_t index, const void* argument);
    void ConvertHostValues();

    const OpkilnOpDef& definition_;
    std::vector<HostValues> hostValues_;
    std::list<std::vector<char>> converted_;
};

}  // namespace opkiln::acl
