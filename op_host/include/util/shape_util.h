#pragma once

#include "exe_graph/runtime/shape.h"

namespace Ops {
namespace Base {

// An unknown rank is the shape [-2], and an unknown dimension is -1.
void SetUnknownRank(gert::Shape& shape);
bool IsUnknownRank(const gert::Shape& shape);
void SetUnknownShape(int64_t rank, gert::Shape& shape);
bool IsUnknownShape(const gert::Shape& shape);

// A negative axis counts from the end. A scalar has the axis 0.
template <typename Rank, typename Axis>
bool CheckAxisBounds(Rank rank, Axis axis) {
    if (rank == 0) return axis == 0;
    return static_cast<int64_t>(axis) >= -static_cast<int64_t>(rank) &&
           static_cast<int64_t>(axis) < static_cast<int64_t>(rank);
}

}  // namespace Base
}  // namespace Ops
