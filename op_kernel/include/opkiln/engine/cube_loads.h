// What brings matrices into L1 and on to L0A, L0B and the tables. The parameters are Ascend C's own, with its
// constructors, so that braces convert their arguments in the same way.
#pragma once

#include "opkiln/engine/copy.h"
#include "opkiln/engine/layout_copy.h"

namespace opkiln::sim {

struct Dn2NzParams {
    Dn2NzParams() {}
    Dn2NzParams(uint16_t dnNum, uint16_t nValue, uint32_t dValue, uint64_t srcDnMatrixStride, uint64_t srcDValue,
                uint16_t dstNzC0Stride, uint16_t dstNzNStride, uint32_t dstNzMatrixStride)
        : dnNum(dnNum),
          nValue(nValue),
          dValue(dValue),
          srcDnMatrixStride(srcDnMatrixStride),
          srcDValue(srcDValue),
          dstNzC0Stride(dstNzC0Stride),
          dstNzNStride(dstNzNStride),
          dstNzMatrixStride(dstNzMatrixStride) {}

    uint16_t dnNum = 0;
    uint16_t nValue = 0;
    uint32_t dValue = 0;
    uint64_t srcDnMatrixStride = 0;
    uint64_t srcDValue = 0;
    uint16_t dstNzC0Stride = 0;
    uint16_t dstNzNStride = 0;
    uint32_t dstNzMatrixStride = 0;
};

struct LoadData2DParams {
    LoadData2DParams() {}
    LoadData2DParams(uint16_t startIndex, uint8_t repeatTimes, uint16_t srcStride, uint8_t sid, uint16_t dstGap,
                     bool ifTranspose, uint8_t addrMode)
        : startIndex(startIndex),
          repeatTimes(repeatTimes),
          srcStride(srcStride),
          sid(sid),
          dstGap(dstGap),
          ifTranspose(ifTranspose),
          addrMode(addrMode) {}

    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0;
    uint8_t sid = 0;
    uint16_t dstGap = 0;
    bool ifTranspose = false;
    uint8_t addrMode = 0;
};

struct LoadData2DParamsV2 {
    LoadData2DParamsV2() {}
    LoadData2DParamsV2(uint32_t mStartPosition, uint32_t kStartPosition, uint16_t mStep, uint16_t kStep,
                       int32_t srcStride, uint16_t dstStride, bool ifTranspose, uint8_t sid)
        : mStartPosition(mStartPosition),
          kStartPosition(kStartPosition),
          mStep(mStep),
          kStep(kStep),
          srcStride(srcStride),
          dstStride(dstStride),
          ifTranspose(ifTranspose),
          sid(sid) {}

    uint32_t mStartPosition = 0;
    uint32_t kStartPosition = 0;
    uint16_t mStep = 0;
    uint16_t kStep = 0;
    int32_t srcStride = 0;
    uint16_t dstStride = 0;
    bool ifTranspose = false;
    uint8_t sid = 0;
};

struct LoadData2DMxParams {
    LoadData2DMxParams() {}
    LoadData2DMxParams(uint16_t xStartPosition, uint16_t yStartPosition, uint8_t xStep, uint8_t yStep,
                       uint16_t srcStride, uint16_t dstStride)
        : xStartPosition(xStartPosition),
          yStartPosition(yStartPosition),
          xStep(xStep),
          yStep(yStep),
          srcStride(srcStride),
          dstStride(dstStride) {}

    uint16_t xStartPosition = 0;
    uint16_t yStartPosition = 0;
    uint8_t xStep = 0;
    uint8_t yStep = 0;
    uint16_t srcStride = 0;
    uint16_t dstStride = 0;
};

struct LoadData2dTransposeParams {
    LoadData2dTransposeParams() {}
    LoadData2dTransposeParams(uint16_t startIndex, uint8_t repeatTimes, uint16_t srcStride, uint16_t dstGap,
                              uint16_t dstFracGap, uint8_t addrMode = 0)
        : startIndex(startIndex),
          repeatTimes(repeatTimes),
          srcStride(srcStride),
          dstGap(dstGap),
          dstFracGap(dstFracGap),
          addrMode(addrMode) {}

    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0;
    uint16_t dstGap = 0;
    uint16_t dstFracGap = 0;
    uint8_t addrMode = 0;
};

struct LoadData2dTransposeParamsV2 {
    LoadData2dTransposeParamsV2() {}
    LoadData2dTransposeParamsV2(uint16_t startIndex, uint8_t repeatTimes, uint16_t srcStride, uint16_t dstGap,
                                uint16_t dstFracGap, uint16_t srcFracGap, uint8_t addrMode = 0)
        : startIndex(startIndex),
          repeatTimes(repeatTimes),
          srcStride(srcStride),
          dstGap(dstGap),
          dstFracGap(dstFracGap),
          srcFracGap(srcFracGap),
          addrMode(addrMode) {}

    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0;
    uint16_t dstGap = 0;
    uint16_t dstFracGap = 0;
    uint16_t srcFracGap = 0;
    uint8_t addrMode = 0;
};

struct LoadDataRepeatParam {
    LoadDataRepeatParam() {}
    LoadDataRepeatParam(uint16_t repeatStride, uint8_t repeatTime, uint8_t repeatMode, uint16_t dstStride = 0)
        : repeatStride(repeatStride), repeatTime(repeatTime), repeatMode(repeatMode), dstStride(dstStride) {}

    uint16_t repeatStride = 0;
    uint8_t repeatTime = 1;
    uint8_t repeatMode = 0;
    uint16_t dstStride = 0;
};

// The image that a 3D load reads.
struct FeatureMap {
    uint8_t padList[4] = {};  // left, right, top, bottom
    uint16_t l1H = 0;
    uint16_t l1W = 0;
};

// The filter that slides over it, and the part of the unfolded matrix that is wanted.
struct Unfolding {
    uint16_t channelSize = 0;
    uint16_t kExtension = 0;
    uint16_t mExtension = 0;
    uint16_t kStartPt = 0;
    uint16_t mStartPt = 0;
    uint8_t strideW = 1;
    uint8_t strideH = 1;
    uint8_t filterW = 1;
    uint8_t filterH = 1;
    uint8_t dilationFilterW = 1;
    uint8_t dilationFilterH = 1;
    bool enTranspose = false;
    bool enSmallK = false;
    bool filterSizeW = false;
    bool filterSizeH = false;
    bool fMatrixCtrl = false;
};

// With `smallC0`, rows of up to four elements take four and not a block.
void CopyToFractals(const LocalRef& dst, const GlobalRef& src, const Nd2NzParams& params, bool smallC0, Site site);
void CopyToFractals(const LocalRef& dst, const GlobalRef& src, const Dn2NzParams& params, bool smallC0, Site site);
void CopyToFractals(const LocalRef& dst, const LocalRef& src, const Nd2NzParams& params, Site site);
// A copy between two on-chip memories. One into a unified buffer goes to the vector core `subBlock`.
void CopyAcross(const LocalRef& dst, const LocalRef& src, const CopyShape& shape, uint32_t subBlock, Site site);
void FillBlocks(const LocalRef& dst, uint32_t repeats, uint32_t blocks, uint32_t gap, Scalar value, Site site);

template <typename Source>
void LoadFractals(const LocalRef& dst, const Source& src, const LoadData2DParams& params, Site site);
template <typename Source>
void LoadFractals(const LocalRef& dst, const Source& src, const LoadData2DParamsV2& params, Site site);
void LoadTransposed(const LocalRef& dst, const LocalRef& src, const LoadData2dTransposeParams& params, Site site);
void LoadTransposed(const LocalRef& dst, const LocalRef& src, const LoadData2dTransposeParamsV2& params, Site site);
// These fill the buffers that go with `matrix` in L0A or L0B.
void LoadScales(const LocalRef& matrix, const LocalRef& src, const LoadData2DMxParams& params, Site site);
void LoadSparse(const LocalRef& matrix, const LocalRef& src, const LocalRef& indices, const LoadData2DParams& params,
                Site site);

void SetFeatureMap(const FeatureMap& map, bool right, Site site);
void SetImagePadding(Scalar value, Site site);
void SetImageRepeat(const LoadDataRepeatParam& repeat, Site site);
void SetImageBoundary(uint32_t bytes, Site site);
// With `strided`, arch 3510 spaces the result's columns as SetImageRepeat has said.
void LoadImage(const LocalRef& dst, const LocalRef& src, const Unfolding& params, bool strided, Site site);

}  // namespace opkiln::sim
