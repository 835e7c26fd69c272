// DataCopy and DataCopyPad.
#pragma once

#include "opkiln/ascendc/tensor.h"
#include "opkiln/engine/copy.h"

namespace AscendC {

// These have constructors, as the vendor's do, so that braces convert their arguments in the same way.
struct DataCopyParams {
    DataCopyParams() {}
    DataCopyParams(uint16_t count, uint16_t length, uint16_t sourceGap, uint16_t destinationGap)
        : blockCount(count), blockLen(length), srcStride(sourceGap), dstStride(destinationGap) {}

    uint16_t blockCount = 1;
    uint16_t blockLen = 0;
    union {
        uint16_t srcStride = 0;
        uint16_t srcGap;
    };
    union {
        uint16_t dstStride = 0;
        uint16_t dstGap;
    };
};

struct DataCopyExtParams {
    using Stride = std::conditional_t<__NPU_ARCH__ == 2201, uint32_t, int64_t>;

    DataCopyExtParams() {}
    DataCopyExtParams(uint16_t count, uint32_t bytes, Stride sourceGap, Stride destinationGap, uint32_t reserved)
        : blockCount(count), blockLen(bytes), srcStride(sourceGap), dstStride(destinationGap), rsv(reserved) {}

    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    Stride srcStride = 0;
    Stride dstStride = 0;
    uint32_t rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
    DataCopyPadExtParams() {}
    DataCopyPadExtParams(bool pads, uint8_t left, uint8_t right, T value)
        : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}

    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    T paddingValue{};
};

// Its value is the bits of an element.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};

enum class PaddingMode : uint8_t { Normal, Compact };

}  // namespace AscendC

namespace opkiln::sim {

inline CopyShape ElementShape(int64_t count) { return {CopyShape::Unit::Elements, 1, count}; }

inline CopyShape BlockShape(const AscendC::DataCopyParams& params) {
    return {CopyShape::Unit::Blocks, params.blockCount, params.blockLen, params.srcStride, params.dstStride};
}

template <typename Params>
CopyShape ByteShape(const Params& params, AscendC::PaddingMode mode) {
    const auto unit = mode == AscendC::PaddingMode::Compact ? CopyShape::Unit::Compact : CopyShape::Unit::Bytes;
    return {unit, params.blockCount, params.blockLen, params.srcStride, params.dstStride};
}

template <typename T>
RowPadding PaddingOf(const AscendC::DataCopyPadExtParams<T>& params) {
    return {params.leftPadding, params.rightPadding, params.isPad, Scalar::Of(params.paddingValue)};
}

}  // namespace opkiln::sim

namespace AscendC {

#define OPKILN_DATA_COPY(Size, shapeOf)                                                            \
    template <typename T>                                                                          \
    void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, Size size, OPKILN_SITE) { \
        opkiln::sim::Copy(dst.OpkilnRef(), src.OpkilnRef(), opkiln::sim::shapeOf(size), {}, site); \
    }                                                                                              \
    template <typename T>                                                                          \
    void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, Size size, OPKILN_SITE) { \
        opkiln::sim::Copy(dst.OpkilnRef(), src.OpkilnRef(), opkiln::sim::shapeOf(size), site);     \
    }                                                                                              \
    template <typename T>                                                                          \
    void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, Size size, OPKILN_SITE) {  \
        opkiln::sim::Copy(dst.OpkilnRef(), src.OpkilnRef(), opkiln::sim::shapeOf(size), site);     \
    }
OPKILN_DATA_COPY(int64_t, ElementShape)
OPKILN_DATA_COPY(const DataCopyParams&, BlockShape)
#undef OPKILN_DATA_COPY

#define OPKILN_DATA_COPY_PAD(Params, Padding)                                                                    \
    template <typename T, PaddingMode kMode = PaddingMode::Normal>                                               \
    void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params,                \
                     const Padding& padding, OPKILN_SITE) {                                                      \
        opkiln::sim::Copy(dst.OpkilnRef(), src.OpkilnRef(), opkiln::sim::ByteShape(params, kMode),               \
                          opkiln::sim::PaddingOf(padding), site);                                                \
    }                                                                                                            \
    template <typename T, PaddingMode kMode = PaddingMode::Normal>                                               \
    void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params, OPKILN_SITE) { \
        opkiln::sim::Copy(dst.OpkilnRef(), src.OpkilnRef(), opkiln::sim::ByteShape(params, kMode), site);        \
    }
OPKILN_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<T>)
OPKILN_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
#undef OPKILN_DATA_COPY_PAD

template <typename T, TPosition = TPosition::MAX>
void SetPadValue(T value, OPKILN_SITE) {
    opkiln::sim::SetPadValue(opkiln::sim::Scalar::Of(value), site);
}

}  // namespace AscendC
