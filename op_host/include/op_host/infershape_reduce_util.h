// The shape of a reduction. A negative axis counts from the end, and an unknown rank is carried through.
#pragma once

#include "exe_graph/runtime/infer_shape_context.h"
#include "log/log.h"
#include "util/shape_util.h"

namespace opkiln {
// Fails, with a message, if an axis is out of range.
ge::graphStatus ReduceShape(const gert::Shape& shape, const std::vector<int64_t>& axes, bool keepDims,
                            gert::Shape& result);
}  // namespace opkiln

namespace Ops {
namespace Base {

template <typename Axis>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* shape, const Axis* axes, int32_t count, gert::Shape* result) {
    return opkiln::ReduceShape(*shape, std::vector<int64_t>(axes, axes + count), true, *result);
}

template <typename Axis>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* shape, const Axis* axes, int32_t count,
                                          gert::Shape* result) {
    return opkiln::ReduceShape(*shape, std::vector<int64_t>(axes, axes + count), false, *result);
}

template <typename Axis>
ge::graphStatus ReduceDims(const gert::Shape* shape, const gert::Tensor* axes, int32_t count, bool keepDims,
                           gert::Shape* result) {
    const auto reduce = keepDims ? ReduceDimsWithKeepDims<Axis> : ReduceDimsWithoutKeepDims<Axis>;
    return reduce(shape, axes->GetData<Axis>(), count, result);
}

// Reduces the first input over the axes in the second, keeping them if the first attribute is true.
ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context);

}  // namespace Base
}  // namespace Ops
