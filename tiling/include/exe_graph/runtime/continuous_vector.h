#pragma once

#include <cstddef>

namespace gert {

// A view of a list attribute's values.
class ContinuousVector {
public:
    ContinuousVector() = default;
    ContinuousVector(const void* data, size_t size) : data_(data), size_(size) {}

    size_t GetSize() const { return size_; }
    size_t GetCapacity() const { return size_; }
    const void* GetData() const { return data_; }

private:
    const void* data_ = nullptr;
    size_t size_ = 0;
};

// Operators read one attribute through either class, hence may_alias.
template <typename T>
class __attribute__((may_alias)) TypedContinuousVector : public ContinuousVector {
public:
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

class __attribute__((may_alias)) ContinuousVectorVector : private ContinuousVector {
public:
    using ContinuousVector::GetSize;
    const ContinuousVector* Get(size_t index) const {
        return index < GetSize() ? static_cast<const ContinuousVector*>(GetData()) + index : nullptr;
    }
};

}  // namespace gert
