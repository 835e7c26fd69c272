// How the calls of the C API are declared.
#pragma once

#include "kernel_operator.h"
#include "opkiln/engine/pointer_calls.h"

namespace opkiln::sim::c_api {

// Untyped memory is bytes.
template <typename T>
inline constexpr DType kElementOf = std::is_void_v<T> ? DType::U8 : kDTypeOf<std::remove_cv_t<T>>;

// A parameter of this type is converted, as it is for the vendor's overloads.
template <typename T>
using Exactly = std::enable_if_t<true, T>;

template <typename T>
LocalRef In(Position position, T* pointer, Site site) {
    return TensorAt(pointer, position, kElementOf<T>, site);
}

inline GlobalRef InGlobal(const void* pointer) {
    auto* const data = static_cast<uint8_t*>(const_cast<void*>(pointer));
    return {data, data};
}

// The operand of a vector call. It is a temporary, which outlives the call.
struct Lanes {
    template <typename T>
    Lanes(T* pointer, Site site, int64_t blocks = 1, int64_t repeats = kBlocksPerRepeat)
        : tensor(In(Position::VECCALC, pointer, site)), blockStride(blocks), repeatStride(repeats) {}

    operator VectorRef() const { return {&tensor, blockStride, repeatStride}; }

    LocalRef tensor;
    int64_t blockStride;
    int64_t repeatStride;
};

// A repeat form takes its lanes from the mask register.
constexpr LaneRequest Repeats(int64_t repeats) { return LaneRequest::Repeats(0, repeats, false); }

}  // namespace opkiln::sim::c_api

#define OPKILN_LIST(...) __VA_ARGS__

// A function, and its twin that then waits for every pipe. The first two lists are in brackets.
#define OPKILN_C_CALL(templates, name, parameters, ...)         \
    OPKILN_C_FUNCTION(templates, name, parameters, __VA_ARGS__) \
    OPKILN_C_FUNCTION(templates, name##_sync, parameters, __VA_ARGS__; pipe_barrier(PIPE_ALL, site))

#define OPKILN_C_FUNCTION(templates, name, parameters, ...) \
    template <OPKILN_LIST templates>                        \
    void name(OPKILN_LIST parameters, OPKILN_SITE) {        \
        site = site.Named(#name);                           \
        using namespace opkiln::sim;                        \
        __VA_ARGS__;                                        \
    }

// The parameters of a copy that counts in blocks, and its shape.
#define OPKILN_GAPS uint16_t n_burst, uint16_t len_burst, uint16_t src_gap, uint16_t dst_gap
#define OPKILN_BLOCKS \
    CopyShape { CopyShape::Unit::Blocks, n_burst, len_burst, src_gap, dst_gap }

#define OPKILN_COMPARISONS(X) X(asc_lt, LT) X(asc_gt, GT) X(asc_eq, EQ) X(asc_le, LE) X(asc_ge, GE) X(asc_ne, NE)
