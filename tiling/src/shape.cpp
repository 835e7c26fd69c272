#include <algorithm>

#include "exe_graph/runtime/tensor.h"

namespace gert {

int64_t Shape::GetShapeSize() const {
    if (dimNum_ > kMaxDimNum) return kInvalidDimValue;
    int64_t size = 1;
    for (size_t index = 0; index < dimNum_; ++index) {
        if (ge::MulOverflow(size, dims_[index], size)) return kInvalidDimValue;
    }
    return size;
}

bool Shape::operator==(const Shape& other) const {
    return dimNum_ == other.dimNum_ && std::equal(dims_, dims_ + std::min<size_t>(dimNum_, kMaxDimNum), other.dims_);
}

size_t Tensor::GetSize() const {
    return static_cast<size_t>(std::max<int64_t>(ge::GetSizeInBytes(GetShapeSize(), GetDataType()), 0));
}

}  // namespace gert
