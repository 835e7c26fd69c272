#include <algorithm>
#include <new>

#include "exe_graph/runtime/continuous_vector.h"
#include "exe_graph/runtime/tensor.h"

namespace opkiln {

OwnedBytes::OwnedBytes(size_t headerBytes, size_t count, size_t itemBytes) {
    ptrdiff_t total = 0;
    if (ge::MulOverflow(count, itemBytes, total) || ge::AddOverflow(total, headerBytes, total)) return;
    bytes_ = new (std::nothrow) uint8_t[total]();
}

}  // namespace opkiln

namespace gert {

opkiln::OwnedBytes ContinuousVector::Create(size_t capacity, size_t itemBytes) {
    opkiln::OwnedBytes bytes(sizeof(ContinuousVector), capacity, itemBytes);
    if (bytes) (new (bytes.get()) ContinuousVector(bytes.get() + sizeof(ContinuousVector), capacity))->SetSize(0);
    return bytes;
}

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

opkiln::OwnedBytes Tensor::CreateFollowing(int64_t count, ge::DataType type, size_t& totalBytes) {
    const auto valueBytes = static_cast<size_t>(ge::GetSizeInBytes(count, type));
    opkiln::OwnedBytes bytes(sizeof(Tensor), valueBytes, 1);
    if (bytes) {
        new (bytes.get()) Tensor({}, {}, kFollowing, type, nullptr);
        totalBytes = sizeof(Tensor) + valueBytes;
    }
    return bytes;
}

size_t Tensor::GetSize() const {
    return static_cast<size_t>(std::max<int64_t>(ge::GetSizeInBytes(GetShapeSize(), GetDataType()), 0));
}

}  // namespace gert
