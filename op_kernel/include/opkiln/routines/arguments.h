// The engine's routines carry out the high-level API. This is what all of them are given.
#pragma once

#include "opkiln/engine/memory.h"

namespace opkiln::sim {

// Any front end's on-chip tensor, or none.
struct TensorRef {
    TensorRef() {}
    template <typename Tensor, typename = decltype(&Tensor::OpkilnRef)>
    TensorRef(const Tensor& tensor) : ref(&tensor.OpkilnRef()) {}

    explicit operator bool() const { return ref != nullptr; }
    const LocalRef* operator->() const { return ref; }

    const LocalRef* ref = nullptr;
};

// A tensor, a scalar, or nothing.
struct Argument {
    Argument() {}
    template <typename Tensor, typename = decltype(&Tensor::OpkilnRef)>
    Argument(const Tensor& given, bool onlyFirst = false) : tensor(given), dtype(tensor->dtype), single(onlyFirst) {}
    Argument(Scalar value, DType type) : scalar(value), dtype(type), single(true) {}

    // A scalar is converted to `T`.
    template <typename T, typename Given>
    static Argument As(const Given& given, bool onlyFirst = false) {
        if constexpr (std::is_convertible_v<Given, TensorRef>) {
            return {given, onlyFirst};
        } else {
            return {Scalar::Of(static_cast<T>(given)), kDTypeOf<T>};
        }
    }

    explicit operator bool() const { return tensor || single; }

    TensorRef tensor;
    Scalar scalar;
    DType dtype = DType::Other;
    bool single = false;  // one value serves every lane
};

// The count of a call that was given none.
inline constexpr int64_t kWholeTensor = INT64_MIN;

struct RoutineCall {
    const char* name;
    TensorRef temporary;  // without one, the routine takes what the TPipe has not given out
    Site site;
    bool reusesSource = false;
};

// `columns` includes the padding that follows the first `used` of each row.
struct PaddedRows {
    uint64_t rows;
    uint64_t columns;
    uint64_t used;
};

}  // namespace opkiln::sim
