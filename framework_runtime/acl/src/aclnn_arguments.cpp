#include "aclnn_arguments.h"

#include <cstring>

#include "aclnn/acl_meta.h"
#include "initial_value.h"

namespace opkiln::acl {

AclnnArguments::AclnnArguments(const runtime::Operator& op, const void* const* arguments)
    : attributes(op.Definition()), definition_(op.Definition()) {
    const void* const* next = arguments;
    for (uint32_t i = 0; i < definition_.input_count; ++i)
        AddParameter(tensors.inputs, *definition_.inputs[i], i, *next++);
    for (uint32_t i = 0; i < definition_.attr_count; ++i) SetAttribute(i, *next++);
    for (uint32_t i = 0; i < definition_.output_count; ++i) {
        const int input = op.InPlaceInput(i);
        AddParameter(tensors.outputs, *definition_.outputs[i], i, input >= 0 ? arguments[input] : *next++);
    }
    ConvertHostValues();
}

void AclnnArguments::AddParameter(std::vector<runtime::Tensor>& list, const OpkilnParamDef& param, uint32_t index,
                                  const void* handle) {
    if (handle == nullptr && param.kind == OPKILN_OPTIONAL) return;
    const std::string name = std::string("'") + param.name + "'";
    const Operand& operand = RequireOperand(handle, name.c_str());
    std::vector<const Operand*> parts;
    for (const void* member : operand.members)
        parts.push_back(&RequireOperand(member, ("a member of " + name).c_str()));
    const auto add = [&](runtime::Tensor tensor) -> runtime::Tensor& {
        tensor.param = index;
        return list.emplace_back(tensor);
    };
    if (param.aclnn_form == OPKILN_ACLNN_TENSOR) {
        RequireOperand(handle, name.c_str(),
                       param.kind == OPKILN_DYNAMIC ? Operand::Kind::kTensorList : Operand::Kind::kTensor);
    }
    if (operand.kind == Operand::Kind::kTensor) {
        add(operand.tensor);
    } else if (operand.kind == Operand::Kind::kTensorList) {
        for (const Operand* part : parts) add(part->tensor);
    } else if (operand.kind == Operand::Kind::kScalarList) {
        hostValues_.push_back({list.size(), parts});
        runtime::Tensor& tensor = add(parts.empty() ? operand.tensor : parts[0]->tensor);
        tensor.rank = 1;
        tensor.dims[0] = static_cast<int64_t>(parts.size());
    } else {
        hostValues_.push_back({list.size(), {&operand}});
        add(operand.tensor);
    }
}

void AclnnArguments::SetAttribute(uint32_t index, const void* argument) {
    const OpkilnAttrDef& attr = *definition_.attrs[index];
    if (argument == nullptr && !attr.required) return;
    const std::string name = std::string("'") + attr.name + "'";
    const auto setList = [&](Operand::Kind kind) {
        const Operand& list = RequireOperand(argument, name.c_str(), kind);
        attributes.Set(index, list.values.data(), static_cast<uint32_t>(list.tensor.dims[0]));
    };
    switch (attr.default_value.kind) {
        case OPKILN_ATTR_FLOAT: {
            const auto narrow = static_cast<float>(*static_cast<const double*>(argument));
            return attributes.Set(index, &narrow, 1);
        }
        case OPKILN_ATTR_STRING: {
            const char* text = &NotNull(static_cast<const char*>(argument), name.c_str(), ACLNN_ERR_PARAM_NULLPTR);
            return attributes.Set(index, text, static_cast<uint32_t>(std::strlen(text)));
        }
        case OPKILN_ATTR_LIST_BOOL:
            return setList(Operand::Kind::kBoolArray);
        case OPKILN_ATTR_LIST_INT:
            return setList(Operand::Kind::kIntArray);
        case OPKILN_ATTR_LIST_FLOAT:
            return setList(Operand::Kind::kFloatArray);
        default:
            return attributes.Set(index, argument, 1);
    }
}

void AclnnArguments::ForEachOnDevice(const std::function<void(runtime::Tensor&, const char*, bool)>& visit) {
    for (size_t i = 0; i < tensors.inputs.size(); ++i) {
        const auto isThis = [&](const HostValues& values) { return values.input == i; };
        if (std::any_of(hostValues_.begin(), hostValues_.end(), isThis)) continue;
        visit(tensors.inputs[i], definition_.inputs[tensors.inputs[i].param]->name, false);
    }
    for (runtime::Tensor& output : tensors.outputs) visit(output, definition_.outputs[output.param]->name, true);
}

// Values take the dtypes of the combination that the tensors select, and keep their own where there is a choice.
void AclnnArguments::ConvertHostValues() {
    std::pair<int, int> fewest{INT32_MAX, 0};
    uint32_t chosen = 0;
    for (uint32_t combination = 0; !hostValues_.empty() && combination < definition_.combination_count; ++combination) {
        const auto misfit = [&](const runtime::Tensor& tensor, bool isOutput) {
            return tensor.dtype !=
                   (isOutput ? definition_.outputs : definition_.inputs)[tensor.param]->dtypes[combination];
        };
        std::pair<int, int> misfits{0, 0};
        ForEachOnDevice(
            [&](runtime::Tensor& tensor, const char*, bool isOutput) { misfits.first += misfit(tensor, isOutput); });
        for (const HostValues& values : hostValues_) misfits.second += misfit(tensors.inputs[values.input], false);
        if (misfits >= fewest) continue;
        fewest = misfits;
        chosen = combination;
    }
    for (HostValues& values : hostValues_) {
        runtime::Tensor& input = tensors.inputs[values.input];
        std::vector<char>& bytes = converted_.emplace_back();
        input.dtype = definition_.inputs[input.param]->dtypes[chosen];
        for (const Operand* part : std::exchange(values.parts, {})) {
            const std::vector<char> more = runtime::ConvertValues(part->values.data(), part->tensor, input.dtype);
            bytes.insert(bytes.end(), more.begin(), more.end());
        }
        input.data = bytes.data();
    }
}

}  // namespace opkiln::acl
