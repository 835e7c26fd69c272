// Copies between global memory and the unified buffer that change the layout. The parameters are Ascend C's own.
#pragma once

#include "opkiln/engine/memory.h"

namespace opkiln::sim {

inline constexpr int kMaxSliceAxes = 8;
inline constexpr int kMaxDmaAxes = 5;

// These have constructors, as the vendor's do, so that braces convert their arguments in the same way.
struct SliceInfo {
    SliceInfo() {}
    SliceInfo(uint32_t first, uint32_t last, uint32_t gap, uint32_t blocks, uint32_t size = 0)
        : startIndex(first), endIndex(last), stride(gap), burstLen(blocks), shapeValue(size) {}

    uint32_t startIndex = 0;
    uint32_t endIndex = kBlockBytes - 1;
    uint32_t stride = 0;
    uint32_t burstLen = kBlockBytes;
    uint32_t shapeValue = 0;
};

struct Nd2NzParams {
    Nd2NzParams() {}
    Nd2NzParams(uint16_t matrices, uint16_t rows, uint32_t columns, uint64_t srcMatrixStride, uint64_t srcRowStride,
                uint16_t dstColumnStride, uint16_t dstRowStride, uint32_t dstMatrixStride)
        : ndNum(matrices),
          nValue(rows),
          dValue(columns),
          srcNdMatrixStride(srcMatrixStride),
          srcDValue(srcRowStride),
          dstNzC0Stride(dstColumnStride),
          dstNzNStride(dstRowStride),
          dstNzMatrixStride(dstMatrixStride) {}

    uint16_t ndNum = 0;
    uint16_t nValue = 0;
    uint32_t dValue = 0;
    uint64_t srcNdMatrixStride = 0;
    uint64_t srcDValue = 0;
    uint16_t dstNzC0Stride = 0;
    uint16_t dstNzNStride = 0;
    uint32_t dstNzMatrixStride = 0;
};

struct Nz2NdParamsFull {
    Nz2NdParamsFull() {}
    Nz2NdParamsFull(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t srcMatrixStride,
                    uint16_t srcColumnStride, uint16_t dstRowStride, uint16_t dstMatrixStride)
        : ndNum(matrices),
          nValue(rows),
          dValue(columns),
          srcNdMatrixStride(srcMatrixStride),
          srcNStride(srcColumnStride),
          dstDStride(dstRowStride),
          dstNdMatrixStride(dstMatrixStride) {}

    uint16_t ndNum = 1;
    uint16_t nValue = 0;
    uint16_t dValue = 0;
    uint16_t srcNdMatrixStride = 1;
    uint16_t srcNStride = 0;
    uint16_t dstDStride = 0;
    uint16_t dstNdMatrixStride = 1;
};

// The innermost axis comes first.
void CopySlices(const LocalRef& dst, const GlobalRef& src, const SliceInfo* dstAxes, const SliceInfo* srcAxes,
                uint32_t rank, Site site);
void CopySlices(const GlobalRef& dst, const LocalRef& src, const SliceInfo* dstAxes, const SliceInfo* srcAxes,
                uint32_t rank, Site site);

void CopyFromFractals(const GlobalRef& dst, const LocalRef& src, const Nz2NdParamsFull& params, Site site);

// All in elements.
struct DmaAxis {
    uint64_t srcStride = 0;
    uint32_t dstStride = 0;
    uint32_t size = 1;
    uint32_t left = 0;
    uint32_t right = 0;
};

// Padding is `value`, or with `repeatsEdge` the nearest element. The innermost axis comes first.
void CopyAxes(const LocalRef& dst, const GlobalRef& src, const DmaAxis (&axes)[kMaxDmaAxes], bool repeatsEdge,
              Scalar value, Site site);

}  // namespace opkiln::sim
