#pragma once

#include <cstddef>

namespace gert {

// A kFollowing tensor's values lie right after the Tensor.
enum TensorPlacement { kOnDeviceHbm, kOnHost, kFollowing, kOnDeviceP2p, kTensorPlacementEnd };

// Where a tensor's values are. It never owns them, so the manager that CANN takes here can only be null.
class TensorData {
public:
    explicit TensorData(void* address = nullptr, std::nullptr_t = nullptr) : address_(address) {}

    void* GetAddr() const { return address_; }
    TensorPlacement GetPlacement() const { return placement_; }
    void SetPlacement(TensorPlacement placement) { placement_ = placement; }

private:
    void* address_;
    TensorPlacement placement_ = kTensorPlacementEnd;
};

}  // namespace gert
