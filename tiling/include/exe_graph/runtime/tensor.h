#pragma once

#include "exe_graph/runtime/storage_format.h"
#include "exe_graph/runtime/storage_shape.h"

namespace gert {

enum TensorPlacement { kOnDeviceHbm, kOnHost, kFollowing, kOnDeviceP2p, kTensorPlacementEnd };

// Host code sees the values of an input only if the operator declares that it depends on them.
class Tensor : public CompileTimeTensorDesc {
public:
    Tensor() = default;
    Tensor(const StorageShape& shape, const StorageFormat& format, ge::DataType type)
        : Tensor(shape, format, kOnDeviceHbm, type, nullptr) {}
    Tensor(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement, ge::DataType type,
           void* address)
        : shape_(shape), placement_(placement), address_(address) {
        MutableFormat() = format;
        SetDataType(type);
    }

    const StorageShape& GetShape() const { return shape_; }
    StorageShape& GetShape() { return shape_; }
    const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
    Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
    Shape& MutableStorageShape() { return shape_.MutableStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const;  // in bytes

    TensorPlacement GetPlacement() const { return placement_; }
    const void* GetAddr() const { return address_; }
    void* GetAddr() { return address_; }
    template <typename T>
    const T* GetData() const {
        return static_cast<const T*>(address_);
    }
    template <typename T>
    T* GetData() {
        return static_cast<T*>(address_);
    }
    void SetHostData(void* address) {
        placement_ = kOnHost;
        address_ = address;
    }

private:
    StorageShape shape_;
    TensorPlacement placement_ = kOnDeviceHbm;
    void* address_ = nullptr;
};

}  // namespace gert
