#pragma once

#include "exe_graph/runtime/storage_format.h"
#include "exe_graph/runtime/storage_shape.h"
#include "exe_graph/runtime/tensor_data.h"
#include "opkiln/owned_bytes.h"

namespace opkiln {

// The first thing in a Tensor, as in CANN: tests pass a StorageShape where only a tensor's shape will be read.
class LeadingShape {
protected:
    gert::StorageShape shape_;
};

}  // namespace opkiln

namespace gert {

// Host code sees the values of an input only if the operator declares that it depends on them.
class Tensor : private opkiln::LeadingShape, public CompileTimeTensorDesc {
public:
    Tensor() = default;
    Tensor(const StorageShape& shape, const StorageFormat& format, ge::DataType type)
        : Tensor(shape, format, kOnDeviceHbm, type, nullptr) {}
    Tensor(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement, ge::DataType type,
           void* address)
        : data_(address) {
        shape_ = shape;
        SetPlacement(placement);
        MutableFormat() = format;
        SetDataType(type);
    }

    // A kFollowing tensor with room for `count` values, whose shape is still to be set.
    static opkiln::OwnedBytes CreateFollowing(int64_t count, ge::DataType type, size_t& totalBytes);

    const StorageShape& GetShape() const { return shape_; }
    StorageShape& GetShape() { return shape_; }
    const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
    Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
    Shape& MutableStorageShape() { return shape_.MutableStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const;  // in bytes

    TensorPlacement GetPlacement() const { return data_.GetPlacement(); }
    void SetPlacement(TensorPlacement placement) { data_.SetPlacement(placement); }
    const TensorData& GetTensorData() const { return data_; }
    void SetData(const TensorData& data) { data_ = data; }
    const void* GetAddr() const { return const_cast<Tensor*>(this)->GetAddr(); }
    void* GetAddr() { return GetPlacement() == kFollowing ? this + 1 : data_.GetAddr(); }
    template <typename T>
    const T* GetData() const {
        return static_cast<const T*>(GetAddr());
    }
    template <typename T>
    T* GetData() {
        return static_cast<T*>(GetAddr());
    }
    void SetHostData(void* address) {
        SetData(TensorData(address));
        SetPlacement(kOnHost);
    }

private:
    TensorData data_;
};

}  // namespace gert
