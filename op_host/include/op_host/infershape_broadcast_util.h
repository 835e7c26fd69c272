// Broadcasting by NumPy's rule, with unknown dimensions and ranks carried through.
#pragma once

#include <vector>

#include "exe_graph/runtime/infer_shape_context.h"

namespace Ops {
namespace Base {

// `result` may be one of the inputs. False, with a message, if the shapes do not broadcast.
bool BroadcastShape(const gert::Shape* first, const gert::Shape* second, gert::Shape* result);
bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result);

// Gives the first output the shape that the first two, or the first `inputCount`, inputs broadcast to.
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputCount);

}  // namespace Base
}  // namespace Ops
