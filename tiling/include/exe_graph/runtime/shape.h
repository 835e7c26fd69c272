#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "utils/extern_math_util.h"

namespace gert {

class Shape {
public:
    // Enumerators, unlike static members, need no definition when C++11 code binds them to a reference.
    enum : size_t { kMaxDimNum = 25 };
    enum : int64_t { kInvalidDimValue = INT64_MIN };

    Shape() = default;
    Shape(const std::initializer_list<int64_t>& dims) {
        if (dims.size() > kMaxDimNum) return;
        for (const int64_t dim : dims) dims_[dimNum_++] = dim;
    }

    // The scalar shape that an output has before shape inference, told apart from one that inference has set.
    static Shape Unset() {
        Shape shape;
        shape.unset_ = true;
        return shape;
    }
    bool IsUnset() const { return unset_; }

    size_t GetDimNum() const { return dimNum_; }
    bool IsScalar() const { return dimNum_ == 0; }
    int64_t GetDim(size_t index) const { return index < kMaxDimNum ? dims_[index] : int64_t{kInvalidDimValue}; }
    // The number of elements, or kInvalidDimValue if that overflows.
    int64_t GetShapeSize() const;

    void SetDimNum(size_t dimNum) {
        dimNum_ = dimNum;
        unset_ = false;
    }
    void SetScalar() { SetDimNum(0); }
    // As in CANN, a dimension past the rank raises the rank to `index`, not to `index + 1`.
    void SetDim(size_t index, int64_t dim) {
        if (index >= kMaxDimNum) return;
        dims_[index] = dim;
        if (dimNum_ < index) SetDimNum(index);
    }
    Shape& AppendDim(int64_t dim) {
        if (dimNum_ < kMaxDimNum) {
            dims_[dimNum_] = dim;
            SetDimNum(dimNum_ + 1);
        }
        return *this;
    }

    const int64_t& operator[](size_t index) const { return dims_[index]; }
    int64_t& operator[](size_t index) { return dims_[index]; }
    bool operator==(const Shape& other) const;
    bool operator!=(const Shape& other) const { return !(*this == other); }

private:
    size_t dimNum_ = 0;
    int64_t dims_[kMaxDimNum] = {};
    bool unset_ = false;
};

}  // namespace gert
