#pragma once

#include <cstdint>

#include "exe_graph/runtime/continuous_vector.h"

namespace gert {

// Attributes in OpDef order. An index past the last gives null.
class RuntimeAttrs {
public:
    RuntimeAttrs() = default;
    // Each value is a scalar, a string's characters or a ContinuousVector.
    RuntimeAttrs(const void* const* values, size_t count) : values_(values), count_(count) {}

    size_t GetAttrNum() const { return count_; }
    template <typename T>
    const T* GetAttrPointer(size_t index) const {
        return index < count_ ? static_cast<const T*>(values_[index]) : nullptr;
    }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    const TypedContinuousVector<int64_t>* GetListInt(size_t index) const {
        return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
    }
    const TypedContinuousVector<float>* GetListFloat(size_t index) const {
        return GetAttrPointer<TypedContinuousVector<float>>(index);
    }
    const ContinuousVectorVector* GetListListInt(size_t index) const {
        return GetAttrPointer<ContinuousVectorVector>(index);
    }

private:
    const void* const* values_ = nullptr;
    size_t count_ = 0;
};

}  // namespace gert
