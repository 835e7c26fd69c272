#include <algorithm>

#include "call_node.h"
#include "refusal.h"
#include "steps.h"

namespace opkiln {
namespace {

bool HasUnsizedOutput(const OpkilnCall& call) {
    return std::any_of(call.outputs, call.outputs + call.output_count,
                       [](const OpkilnTensor& output) { return output.rank < 0; });
}

// A shape that is unset, or has a dimension that is still unknown, leaves the output unsized.
void Size(OpkilnTensor& output, const gert::Shape& shape, const char* name) {
    if (shape.IsUnset()) return;
    if (shape.GetDimNum() > OPKILN_MAX_RANK) {
        Refuse("shape inference gave '%s' %zu dimensions; at most %d are supported", name, shape.GetDimNum(),
               OPKILN_MAX_RANK);
    }
    const int64_t* dims = &shape[0];
    if (std::any_of(dims, dims + shape.GetDimNum(), [](int64_t dim) { return dim < 0; })) return;
    std::copy_n(dims, shape.GetDimNum(), output.dims);
    output.rank = static_cast<int32_t>(shape.GetDimNum());
}

}  // namespace

void InferShapes(const Operator& op, OpkilnCall& call) {
    if (!HasUnsizedOutput(call)) return;
    CallNode node(op, call);
    for (uint32_t index = 0; index < call.output_count; ++index) {
        node.Output(index).MutableOriginShape() = gert::Shape::Unset();
    }
    if (op.Impl().inferShape != nullptr) {
        gert::InferShapeContext context(node.Info());
        Require(op.Impl().inferShape(&context), "shape inference");
    }
    size_t instance = 0;
    for (uint32_t index = 0; index < call.output_count; ++index) {
        OpkilnTensor& output = call.outputs[index];
        instance = index > 0 && call.outputs[index - 1].param == output.param ? instance + 1 : 0;
        const Operator::Param& param = op.Outputs()[output.param];
        if (output.rank >= 0 || param.shapedByKernel) continue;
        const gert::Tensor* source = &node.Output(index);
        if (source->GetOriginShape().IsUnset() && param.shapedAs) {
            source = node.Info().Inputs().OfParam(*param.shapedAs, instance);
        }
        if (source != nullptr) Size(output, source->GetOriginShape(), param.abi.name);
    }
}

void InferDataTypes(const Operator& op, OpkilnCall& call) {
    if (op.Impl().inferDataType == nullptr || !HasUnsizedOutput(call)) return;
    CallNode node(op, call);
    gert::InferDataTypeContext context(node.Info());
    Require(op.Impl().inferDataType(&context), "dtype inference");
    for (uint32_t index = 0; index < call.output_count; ++index) {
        if (call.outputs[index].rank < 0) call.outputs[index].dtype = node.Output(index).GetDataType();
    }
}

}  // namespace opkiln
