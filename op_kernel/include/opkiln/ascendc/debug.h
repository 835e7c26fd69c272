// printf, DumpTensor, assertions and Trap.
#pragma once

#include <cassert>
#include <cstdio>

#include "opkiln/ascendc/tensor.h"
#include "opkiln/engine/debug.h"

template <typename... Arguments>
int OpkilnPrintf(const char* format, const Arguments&... arguments) {
    return opkiln::sim::Print(format, {arguments...});
}

template <typename... Arguments>
[[noreturn]] void OpkilnFailAssertion(opkiln::sim::Site site, const char* condition, const char* format = "",
                                      const Arguments&... arguments) {
    opkiln::sim::FailAssertion(condition, site, format, {arguments...});
}

// Kernels say printf, AscendC::printf or std::printf. An overload could not win against the C library's for a lone
// format, so the name is replaced.
#define printf(...) OpkilnPrintf(__VA_ARGS__)
#define PRINTF(...) OpkilnPrintf(__VA_ARGS__)

namespace std {
using ::OpkilnPrintf;
}

#define ascendc_assert(condition, ...) \
    ((condition) ? void() : OpkilnFailAssertion(::opkiln::sim::Site::Here(), #condition, ##__VA_ARGS__))
#undef assert
#define assert ascendc_assert

#define KERNEL_LOG(level, format, ...) OpkilnPrintf(format "\n", ##__VA_ARGS__)
#define ASCENDC_ASSERT(condition, ...) \
    do {                               \
        if (!(condition)) {            \
            __VA_ARGS__;               \
            ::AscendC::Trap();         \
        }                              \
    } while (false)

namespace AscendC {

using ::OpkilnPrintf;

[[noreturn]] inline void Trap(OPKILN_SITE) { opkiln::sim::Trap(site); }

constexpr uint8_t K_MAX_SHAPE_DIM = 8;

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC };

struct ShapeInfo {
    ShapeInfo() {}
    ShapeInfo(uint8_t rank, const uint32_t* dims, DataFormat format = DataFormat::ND)
        : ShapeInfo(rank, dims, rank, dims, format) {}
    ShapeInfo(uint8_t rank, const uint32_t* dims, uint8_t originalRank, const uint32_t* originalDims, DataFormat format)
        : shapeDim(rank), originalShapeDim(originalRank), dataFormat(format) {
        ascendc_assert(rank <= K_MAX_SHAPE_DIM && originalRank <= K_MAX_SHAPE_DIM);
        __builtin_memcpy(shape, dims, rank * sizeof(uint32_t));
        __builtin_memcpy(originalShape, originalDims, originalRank * sizeof(uint32_t));
    }

    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    uint32_t shape[K_MAX_SHAPE_DIM];
    uint32_t originalShape[K_MAX_SHAPE_DIM];
    DataFormat dataFormat = DataFormat::ND;
};

template <template <typename> class Tensor, typename T>
void DumpTensor(const Tensor<T>& tensor, uint32_t label, uint32_t count, const ShapeInfo& shape = {}, OPKILN_SITE) {
    opkiln::sim::Dump(tensor.OpkilnRef(), {opkiln::sim::kDTypeOf<T>, label, count, shape.shapeDim, shape.shape}, site);
}

template <template <typename> class Tensor, typename T>
void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t label, uint32_t offset, uint32_t count, OPKILN_SITE) {
    DumpTensor(tensor[offset], label, count, {}, site);
}

}  // namespace AscendC
