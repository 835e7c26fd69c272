#pragma once

#include <cstddef>
#include <cstdint>

#include "graph/ge_error_codes.h"
#include "opkiln/owned_bytes.h"

namespace gert {

// A view of a list attribute's values, or of workspace sizes.
class __attribute__((may_alias)) ContinuousVector {
public:
    ContinuousVector() = default;
    ContinuousVector(const void* data, size_t size) : data_(const_cast<void*>(data)), size_(size), capacity_(size) {}

    // An empty vector followed by room for `capacity` values.
    template <typename T>
    static opkiln::OwnedBytes Create(size_t capacity) {
        return Create(capacity, sizeof(T));
    }

    size_t GetSize() const { return size_; }
    size_t GetCapacity() const { return capacity_; }
    const void* GetData() const { return data_; }
    void* MutableData() { return data_; }
    ge::graphStatus SetSize(size_t size) {
        if (size > capacity_) return ge::GRAPH_PARAM_OUT_OF_RANGE;
        size_ = size;
        return ge::GRAPH_SUCCESS;
    }

private:
    static opkiln::OwnedBytes Create(size_t capacity, size_t itemBytes);

    void* data_ = nullptr;
    size_t size_ = 0;
    size_t capacity_ = 0;
};

// Operators read one attribute through either class, hence may_alias.
template <typename T>
class __attribute__((may_alias)) TypedContinuousVector : public ContinuousVector {
public:
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
    T* MutableData() { return static_cast<T*>(ContinuousVector::MutableData()); }
};

class __attribute__((may_alias)) ContinuousVectorVector : private ContinuousVector {
public:
    using ContinuousVector::GetSize;
    const ContinuousVector* Get(size_t index) const {
        return index < GetSize() ? static_cast<const ContinuousVector*>(GetData()) + index : nullptr;
    }
};

}  // namespace gert
