#pragma once

#include "exe_graph/runtime/shape.h"

namespace gert {

// A view's strides, in elements.
class Stride : private Shape {
public:
    using Shape::GetDimNum;
    using Shape::Shape;
    using Shape::operator[];
    int64_t GetStride(size_t axis) const { return GetDim(axis); }
};

}  // namespace gert
