// Operator calls in the C API.
#include <algorithm>
#include <cstring>

#include "c_api.h"
#include "opkiln/graph/operator_work.h"
#include "opkiln/runtime/data_types.h"

namespace opkiln::runtime {
namespace {

[[noreturn]] void RefuseTask(const Callee& callee, const std::string& reason) {
    throw Failure(Failure::Kind::kArgument, callee.name + ": " + reason);
}

std::vector<Tensor> ReadTensors(const Callee& callee, const OpkilnTensor* given, uint32_t count, bool areOutputs) {
    const OpkilnOpDef& definition = callee.op.Definition();
    const OpkilnParamDef* const* params = areOutputs ? definition.outputs : definition.inputs;
    const uint32_t paramCount = areOutputs ? definition.output_count : definition.input_count;
    std::vector<Tensor> tensors;
    uint32_t lowest = 0;
    for (uint32_t i = 0; i < count; ++i) {
        const auto refuse = [&](const std::string& reason) {
            RefuseTask(callee, (areOutputs ? "outputs[" : "inputs[") + std::to_string(i) + "] " + reason);
        };
        const uint32_t param = given[i].param;
        if (param < lowest || param >= paramCount) {
            refuse("has param " + std::to_string(param) + ", but it must be at least " + std::to_string(lowest) +
                   " and below " + std::to_string(paramCount));
        }
        lowest = params[param]->kind == OPKILN_DYNAMIC ? param : param + 1;
        Tensor& tensor = tensors.emplace_back(param);
        if (areOutputs && given[i].rank == kUnsized) continue;
        static_cast<OpkilnTensor&>(tensor) = given[i];
        if (tensor.rank < 0 || tensor.rank > OPKILN_MAX_RANK) {
            refuse("has rank " + std::to_string(tensor.rank) + ", but it must be from 0 to " +
                   std::to_string(OPKILN_MAX_RANK));
        }
        const DataType* type = FindDataType(tensor.dtype);
        if (type == nullptr || type->bits < 8 || ByteSize(tensor) < 0) {
            refuse("has dtype " + DataTypeName(tensor.dtype) + " and shape " + ShapeText(tensor) +
                   ", which no tensor in memory can have");
        }
        tensor.writable = true;
        tensor.SetByteStrides(nullptr);
    }
    return tensors;
}

std::shared_ptr<Attributes> ReadNamedAttrs(const OpkilnOperatorTask& task) {
    const OpkilnOpDef& definition = task.op->op.Definition();
    const auto attributes = std::make_shared<Attributes>(definition);
    const OpkilnAttrDef* const* end = definition.attrs + definition.attr_count;
    for (uint32_t i = 0; i < task.attr_count; ++i) {
        const auto& [name, value] = task.attrs[i];
        const OpkilnAttrDef* const* attr = definition.attrs;
        while (attr != end && std::strcmp((*attr)->name, name) != 0) ++attr;
        if (attr == end) RefuseTask(*task.op, std::string("unknown attribute '") + name + "'");
        const uint32_t kind = (*attr)->default_value.kind;
        if (value.kind != kind) {
            RefuseTask(*task.op, std::string("attribute '") + name + "' has kind " + std::to_string(value.kind) +
                                     ", but it must have kind " + std::to_string(kind));
        }
        attributes->Set(attr - definition.attrs, value.values, kind < OPKILN_ATTR_STRING ? 1 : value.count);
    }
    return attributes;
}

}  // namespace
}  // namespace opkiln::runtime

OpkilnStatus opkiln_graph_submit_operator(OpkilnGraph* graph, const OpkilnOperatorTask* task) {
    using namespace opkiln::runtime;
    return Attempt(*graph, [&] {
        const Callee& callee = *task->op;
        Tensors tensors{ReadTensors(callee, task->inputs, task->input_count, false),
                        ReadTensors(callee, task->outputs, task->output_count, true)};
        std::shared_ptr<Attributes> attributes = ReadNamedAttrs(*task);
        Plan plan = PrepareTask(*graph->orchestrator, callee, tensors, *attributes);
        OpkilnTensor* described = task->outputs;
        for (Tensor& output : tensors.outputs) {
            if (output.contents != Contents::kCallers) {
                output.data = AllocateInScope(*graph, ByteSize(output));
                output.writable = true;
            }
            while (described->param != output.param) ++described;
            *described++ = output;
        }
        SubmitTo(*graph, std::make_unique<OperatorWork>(callee.shared_from_this(), std::move(tensors),
                                                        std::move(attributes), std::move(plan)));
    });
}
