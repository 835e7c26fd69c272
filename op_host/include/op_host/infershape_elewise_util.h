#pragma once

#include "exe_graph/runtime/infer_shape_context.h"

namespace Ops {
namespace Base {

// Gives the first output the shape of the first input.
ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context);

}  // namespace Base
}  // namespace Ops
