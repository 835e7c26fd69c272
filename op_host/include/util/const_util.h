// Reads the values of an input that host code depends on. Each function returns false, with a message, if it cannot.
#pragma once

#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/tiling_context.h"
#include "log/log.h"

namespace opkiln {
// The tensor may be null. It needs a 32-bit or 64-bit integer dtype.
bool ReadFirstInteger(const gert::Tensor* tensor, int64_t& value);
bool ReadShape(const gert::Tensor* tensor, gert::Shape& shape);
// Whether the tensor's values are at hand, and number from `fewest` to `most`.
bool HasValues(const gert::Tensor* tensor, int64_t fewest, int64_t most);
}  // namespace opkiln

namespace Ops {
namespace Base {

using namespace ge;  // as in CANN

template <typename Element>
bool GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape) {
    if (!opkiln::HasValues(tensor, 0, gert::Shape::kMaxDimNum)) return false;
    shape.SetScalar();
    for (int64_t index = 0; index < tensor->GetShapeSize(); ++index) {
        shape.AppendDim(static_cast<int64_t>(tensor->GetData<Element>()[index]));
    }
    return true;
}

template <typename Context, typename T>
bool GetConstInt(const Context* context, int64_t input, T& value) {
    int64_t wide = 0;
    if (!opkiln::ReadFirstInteger(context->GetInputTensor(input), wide)) return false;
    value = static_cast<T>(wide);
    return true;
}

template <typename Context>
bool GetConstIntToShape(const Context* context, int64_t input, gert::Shape& shape) {
    return opkiln::ReadShape(context->GetInputTensor(input), shape);
}

}  // namespace Base
}  // namespace Ops
