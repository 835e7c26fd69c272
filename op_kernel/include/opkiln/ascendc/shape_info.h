// The shape that a kernel may attach to a tensor.
#pragma once

#include "opkiln/ascendc/language.h"
#include "opkiln/data_format.h"
#include "opkiln/engine/core.h"

// Kernels lower this to make their tensors smaller on a device.
#ifndef K_MAX_SHAPE_DIM
#define K_MAX_SHAPE_DIM 8
#endif

namespace AscendC {

constexpr int32_t K_MAX_DIM = 8;

struct ShapeInfo {
    ShapeInfo() {}
    ShapeInfo(uint8_t rank, const uint32_t* dims, DataFormat format = DataFormat::ND, OPKILN_SITE)
        : ShapeInfo(rank, dims, rank, dims, format, site) {}
    ShapeInfo(uint8_t rank, const uint32_t* dims, uint8_t originalRank, const uint32_t* originalDims, DataFormat format,
              OPKILN_SITE)
        : shapeDim(rank), originalShapeDim(originalRank), dataFormat(format) {
        opkiln::sim::RequireRange("ShapeInfo", "rank", rank > originalRank ? rank : originalRank, 0, K_MAX_DIM, site);
        __builtin_memcpy(shape, dims, rank * sizeof(uint32_t));
        __builtin_memcpy(originalShape, originalDims, originalRank * sizeof(uint32_t));
    }

    uint32_t shape[K_MAX_DIM] = {};
    uint32_t originalShape[K_MAX_DIM] = {};
    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    DataFormat dataFormat = DataFormat::ND;
};

inline uint64_t GetShapeSize(const ShapeInfo& info) {
    uint64_t size = 1;
    for (int axis = 0; axis < info.shapeDim; ++axis) size *= info.shape[axis];
    return size;
}

}  // namespace AscendC

namespace opkiln::sim {

// Few tensors have a shape and all are copied often, so the core keeps the shapes.
class Shaped {
    static constexpr size_t kUnpaddedBytes = offsetof(AscendC::ShapeInfo, dataFormat) + 1;

public:
    void SetShapeInfo(const AscendC::ShapeInfo& info) { shape_ = Intern(&info, kUnpaddedBytes); }

    AscendC::ShapeInfo GetShapeInfo() const {
        AscendC::ShapeInfo info;
        if (shape_ != nullptr) __builtin_memcpy(static_cast<void*>(&info), shape_, kUnpaddedBytes);
        return info;
    }

private:
    const void* shape_ = nullptr;
};

}  // namespace opkiln::sim
