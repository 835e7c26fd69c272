// LoadData in its forms, and the copies and fills that only the cube core's memories have.
#pragma once

#include "opkiln/ascendc/copy.h"
#include "opkiln/engine/cube_loads.h"

namespace AscendC {

using opkiln::sim::Dn2NzParams;
using opkiln::sim::LoadData2DMxParams;
using opkiln::sim::LoadData2DParams;
using opkiln::sim::LoadData2DParamsV2;
using opkiln::sim::LoadData2dTransposeParams;
using opkiln::sim::LoadData2dTransposeParamsV2;
using opkiln::sim::LoadDataRepeatParam;
using LoadData2dParams = LoadData2DParams;
using LoadDataRepeatParamWithStride = LoadDataRepeatParam;

constexpr int32_t BLOCK_CUBE = 16;
constexpr int32_t CUBE_MAX_SIZE = 256;
constexpr int32_t PAD_SIZE = 4;

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const opkiln::sim::Nd2NzParams& params,
              OPKILN_SITE) {
    opkiln::sim::CopyToFractals(dst.OpkilnRef(), src.OpkilnRef(), params, site);
}

// To the bias table, which widens 16-bit floats.
template <typename T, typename U, typename = std::enable_if_t<!std::is_same_v<T, U>>>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params, OPKILN_SITE) {
    opkiln::sim::CopyAcross(dst.OpkilnRef(), src.OpkilnRef(), opkiln::sim::BlockShape(params), 0, site);
}

template <typename T>
struct InitConstValueParams {
    InitConstValueParams() {}
    InitConstValueParams(uint16_t repeatTimes, uint16_t blockNum, uint16_t dstGap, T initValue)
        : repeatTimes(repeatTimes), blockNum(blockNum), dstGap(dstGap), initValue(initValue) {}
    InitConstValueParams(uint16_t repeatTimes, T initValue) : repeatTimes(repeatTimes), initValue(initValue) {}

    uint16_t repeatTimes = 0;
    uint16_t blockNum = 0;
    uint16_t dstGap = 0;
    T initValue = {};
};

template <typename T, typename U = PrimT<T>>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& params, OPKILN_SITE) {
    static_assert(std::is_same_v<PrimT<T>, U>, "the value must have the tensor's element type");
    opkiln::sim::FillBlocks(dst.OpkilnRef(), params.repeatTimes, params.blockNum, params.dstGap,
                            opkiln::sim::Scalar::Of(params.initValue), site);
}

template <typename T, typename U = PrimT<T>>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<U>& params, OPKILN_SITE) {
    Fill(dst, params, site);
}

#define OPKILN_LOAD(Name, Source, Params, load)                                                     \
    template <typename T>                                                                           \
    void Name(const LocalTensor<T>& dst, const Source<T>& src, const Params& params, OPKILN_SITE) { \
        opkiln::sim::load(dst.OpkilnRef(), src.OpkilnRef(), params, site);                          \
    }
OPKILN_LOAD(LoadData, LocalTensor, LoadData2DParams, LoadFractals)
OPKILN_LOAD(LoadData, GlobalTensor, LoadData2DParams, LoadFractals)
OPKILN_LOAD(LoadDataWithTranspose, LocalTensor, LoadData2dTransposeParams, LoadTransposed)
#if __NPU_ARCH__ == 3510
OPKILN_LOAD(LoadData, LocalTensor, LoadData2DParamsV2, LoadFractals)
OPKILN_LOAD(LoadData, GlobalTensor, LoadData2DParamsV2, LoadFractals)
OPKILN_LOAD(LoadDataWithTranspose, LocalTensor, LoadData2dTransposeParamsV2, LoadTransposed)
#endif
#undef OPKILN_LOAD

template <typename T = int8_t, typename U = uint8_t>
void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& indices,
                        const LoadData2DParams& params, OPKILN_SITE) {
    opkiln::sim::LoadSparse(dst.OpkilnRef(), src.OpkilnRef(), indices.OpkilnRef(), params, site);
}

template <typename T>
struct LoadData3DParamsV2 : opkiln::sim::FeatureMap, opkiln::sim::Unfolding {
    LoadData3DParamsV2() {}
    LoadData3DParamsV2(const uint8_t pads[PAD_SIZE], uint16_t height, uint16_t width, uint16_t channels,
                       uint16_t kLength, uint16_t mLength, uint16_t kStart, uint16_t mStart, uint8_t stepW,
                       uint8_t stepH, uint8_t sizeW, uint8_t sizeH, uint8_t dilationW, uint8_t dilationH,
                       bool transposes, bool smallK, T padding, bool widerFilter = false, bool higherFilter = false,
                       bool rightMap = false)
        : FeatureMap{{pads[0], pads[1], pads[2], pads[3]}, height, width},
          Unfolding{channels, kLength,   mLength,   kStart,     mStart, stepW,       stepH,        sizeW,
                    sizeH,    dilationW, dilationH, transposes, smallK, widerFilter, higherFilter, rightMap},
          padValue(padding) {}

    T padValue{};
};

struct LoadData3DParamsV2Pro {
    uint16_t channelSize = 0;
    bool enTranspose = false;
    bool enSmallK = false;
    bool filterSizeW = false;
    bool filterSizeH = false;
    bool fMatrixCtrl = false;
    uint64_t extConfig = 0;
    uint64_t filterConfig = 0x010101010101;
};

struct IsResetLoad3dConfig {
    bool isSetFMatrix = true;
    bool isSetPadding = true;
};

inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

inline void SetFmatrix(uint16_t height, uint16_t width, const uint8_t pads[PAD_SIZE], FmatrixMode mode, OPKILN_SITE) {
    opkiln::sim::SetFeatureMap({{pads[0], pads[1], pads[2], pads[3]}, height, width},
                               mode == FmatrixMode::FMATRIX_RIGHT, site);
}

template <typename T>
void SetLoadDataPaddingValue(T value, OPKILN_SITE) {
    opkiln::sim::SetImagePadding(opkiln::sim::Scalar::Of(value), site);
}

inline void SetLoadDataRepeat(const LoadDataRepeatParam& repeat, OPKILN_SITE) {
    opkiln::sim::SetImageRepeat(repeat, site);
}
inline void SetLoadDataBoundary(uint32_t bytes, OPKILN_SITE) { opkiln::sim::SetImageBoundary(bytes, site); }

#define OPKILN_LOAD_IMAGE(Name, strided)                                                                              \
    template <typename T, const IsResetLoad3dConfig& kConfig = IS_RESER_LOAD3D_DEFAULT_CONFIG, typename U = PrimT<T>> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& params,              \
              OPKILN_SITE) {                                                                                          \
        if (kConfig.isSetFMatrix) opkiln::sim::SetFeatureMap(params, params.fMatrixCtrl, site);                       \
        if (kConfig.isSetPadding) SetLoadDataPaddingValue(params.padValue, site);                                     \
        opkiln::sim::LoadImage(dst.OpkilnRef(), src.OpkilnRef(), params, strided, site);                              \
    }
OPKILN_LOAD_IMAGE(LoadData, false)

template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& params, OPKILN_SITE) {
    const auto extent = [&](int field) { return static_cast<uint16_t>(params.extConfig >> 16 * field); };
    const auto filter = [&](int field) { return static_cast<uint8_t>(params.filterConfig >> 8 * field); };
    opkiln::sim::LoadImage(dst.OpkilnRef(), src.OpkilnRef(),
                           {params.channelSize, extent(0), extent(1), extent(2), extent(3), filter(0), filter(1),
                            filter(2), filter(3), filter(4), filter(5), params.enTranspose, params.enSmallK,
                            params.filterSizeW, params.filterSizeH, params.fMatrixCtrl},
                           true, site);
}

#if __NPU_ARCH__ == 3510

OPKILN_LOAD_IMAGE(LoadDataWithStride, true)

inline void SetLoadDataRepeatWithStride(const LoadDataRepeatParam& repeat, OPKILN_SITE) {
    SetLoadDataRepeat(repeat, site);
}

template <typename T, typename U, typename Scale>
void LoadData(const LocalTensor<U>& dst, const LocalTensor<T>& src, const LocalTensor<Scale>& scales,
              const LoadData2DParamsV2& params, const LoadData2DMxParams& scaleParams, OPKILN_SITE) {
    opkiln::sim::LoadFractals(dst.OpkilnRef(), src.OpkilnRef(), params, site);
    opkiln::sim::LoadScales(dst.OpkilnRef(), scales.OpkilnRef(), scaleParams, site);
}

template <typename T, bool kSmallC0 = false>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Dn2NzParams& params, OPKILN_SITE) {
    opkiln::sim::CopyToFractals(dst.OpkilnRef(), src.OpkilnRef(), params, kSmallC0, site);
}

template <typename T, uint8_t kSubBlock = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params, OPKILN_SITE) {
    opkiln::sim::CopyAcross(dst.OpkilnRef(), src.OpkilnRef(), opkiln::sim::BlockShape(params), kSubBlock, site);
}

template <typename T, uint8_t kSubBlock = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, OPKILN_SITE) {
    opkiln::sim::CopyAcross(dst.OpkilnRef(), src.OpkilnRef(), opkiln::sim::ElementShape(count), kSubBlock, site);
}

#endif
#undef OPKILN_LOAD_IMAGE

}  // namespace AscendC
