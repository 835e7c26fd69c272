// The host's functions that fill the high-level API's tiling structs. They set the fields that describe the shape,
// which are all that the simulator reads. Each takes the plain struct, or the class of the same name in `optiling`.
#pragma once

#include "opkiln/high_level/size_queries.h"
#include "opkiln/high_level/tiling_structs.h"
#include "register/tilingdata_base.h"

namespace optiling {

#define OPKILN_WORD(name) TILING_DATA_FIELD_DEF(uint32_t, name)
#define OPKILN_ROW(name)                                                                                     \
    BEGIN_TILING_DATA_DEF(name)                                                                              \
    OPKILN_FIELDS_OF_##name(OPKILN_WORD, TILING_DATA_FIELD_DEF) END_TILING_DATA_DEF inline void OpkilnStore( \
        name& to, const AscendC::tiling::name& from) {                                                       \
        std::memcpy(static_cast<void*>(&to), &from, sizeof(from));                                           \
    }
OPKILN_TILING_STRUCTS(OPKILN_ROW)
#undef OPKILN_ROW
#undef OPKILN_WORD

}  // namespace optiling

namespace AscendC {
namespace tiling {

template <typename Tiling>
void OpkilnStore(Tiling& to, const Tiling& from) {
    to = from;
}

template <typename Plain>
Plain OpkilnSoftmax(const ge::Shape& shape, uint32_t statisticSize, uint32_t bytes, bool compact = false) {
    const uint32_t rows = opkiln_sizes::Rows(shape), columns = opkiln_sizes::Columns(shape);
    return opkiln::SplitSoftmax<Plain>(rows, columns, opkiln::CopiesOfStatistic(statisticSize, compact),
                                       opkiln::RowsAtOnce(rows, columns, bytes));
}

template <typename Plain>
Plain OpkilnSequences(const ge::Shape& shape, uint32_t unpadded) {
    Plain plain;
    plain.bLength = opkiln_sizes::Axis(shape, 0);
    plain.sLength = opkiln_sizes::Axis(shape, 1);
    plain.hLength = opkiln_sizes::Axis(shape, 2);
    plain.originalHLength = unpadded;
    return plain;
}

template <typename Plain>
Plain OpkilnLayerNorm(const ge::Shape& shape, uint32_t unpadded) {
    Plain plain = OpkilnSequences<Plain>(shape, unpadded);
    plain.meanVarSize = plain.bLength * plain.sLength;
    plain.inputXSize = plain.meanVarSize * plain.hLength;
    plain.lastDimValueBack = 1.0f / static_cast<float>(unpadded);
    return plain;
}

}  // namespace tiling

template <typename Tiling>
void SoftMaxTilingFunc(OPKILN_SHAPE, uint32_t typeSize, uint32_t bytes, Tiling& out) {
    OpkilnStore(out, tiling::OpkilnSoftmax<tiling::SoftMaxTiling>(shape, typeSize, bytes));
}
template <typename Tiling>
void LogSoftMaxTilingFunc(OPKILN_SHAPE, uint32_t typeSize, uint32_t bytes, Tiling& out) {
    OpkilnStore(out, tiling::OpkilnSoftmax<tiling::LogSoftMaxTiling>(shape, typeSize, bytes));
}
template <typename Tiling>
void SoftMaxFlashTilingFunc(OPKILN_SHAPE, uint32_t typeSize, uint32_t bytes, Tiling& out, bool = false) {
    SoftMaxTilingFunc(shape, typeSize, bytes, out);
}
template <typename Tiling>
void SoftMaxGradTilingFunc(OPKILN_SHAPE, uint32_t typeSize, uint32_t bytes, Tiling& out, bool = false) {
    SoftMaxTilingFunc(shape, typeSize, bytes, out);
}
template <typename Tiling>
void SoftMaxFlashV2TilingFunc(OPKILN_SHAPE, uint32_t, uint32_t statisticSize, uint32_t bytes, Tiling& out, bool,
                              bool = false, bool compact = false) {
    OpkilnStore(out, tiling::OpkilnSoftmax<tiling::SoftMaxTiling>(shape, statisticSize, bytes, compact));
}
template <typename Tiling>
void SoftMaxFlashV3TilingFunc(OPKILN_SHAPE, uint32_t, uint32_t statisticSize, uint32_t bytes, Tiling& out, bool,
                              bool = false) {
    SoftMaxTilingFunc(shape, statisticSize, bytes, out);
}

inline bool IsBasicBlockInSoftMax(const tiling::SoftMaxTiling& split, uint32_t typeSize = 2) {
    return split.splitM % 8 == 0 && split.tailM % 8 == 0 && split.srcK % 64 == 0 && split.srcK < 2048 &&
           split.srcK * typeSize >= 256;
}
inline bool IsBasicBlockInSoftMax(const optiling::SoftMaxTiling& split, uint32_t typeSize = 2) {
    tiling::SoftMaxTiling plain;
    std::memcpy(static_cast<void*>(&plain), &split, sizeof(plain));
    return IsBasicBlockInSoftMax(plain, typeSize);
}

template <typename Tiling>
void GetLayerNormNDTilingInfo(OPKILN_SHAPE, uint32_t, uint32_t, bool, Tiling& out) {
    OpkilnStore(out, tiling::OpkilnLayerNorm<tiling::LayerNormTiling>(shape, opkiln_sizes::Columns(shape)));
}
template <typename Tiling>
void GetLayerNormNDTillingInfo(OPKILN_SHAPE, uint32_t bytes, uint32_t typeSize, bool reuses, Tiling& out) {
    GetLayerNormNDTilingInfo(shape, bytes, typeSize, reuses, out);
}
template <typename Tiling>
void GetLayerNormNDTilingInfo(OPKILN_SHAPE, uint32_t, uint32_t, bool, bool, Tiling& out) {
    tiling::LayerNormSeparateTiling plain;
    plain.aLength = opkiln_sizes::Axis(shape, 0);
    plain.rLength = opkiln_sizes::Axis(shape, 1);
    OpkilnStore(out, plain);
}
template <typename Tiling>
void GetLayerNormGradNDTilingInfo(OPKILN_SHAPE, uint32_t, uint32_t, bool, Tiling& out) {
    OpkilnStore(out, tiling::OpkilnSequences<tiling::LayerNormGradTiling>(shape, opkiln_sizes::Columns(shape)));
}
template <typename Tiling>
void GetLayerNormGradBetaNDTilingInfo(OPKILN_SHAPE, uint32_t, uint32_t, bool, Tiling& out) {
    auto plain = tiling::OpkilnSequences<tiling::LayerNormGradBetaTiling>(shape, opkiln_sizes::Columns(shape));
    plain.bsLength = plain.bLength * plain.sLength;
    plain.bshLength = plain.bsLength * plain.hLength;
    OpkilnStore(out, plain);
}
template <typename Tiling>
bool GetDeepNormTilingInfo(OPKILN_SHAPE, const ge::Shape& unpadded, uint32_t bytes, uint32_t, bool, bool, Tiling& out) {
    OpkilnStore(out, tiling::OpkilnLayerNorm<tiling::DeepNormTiling>(shape, opkiln_sizes::Columns(unpadded)));
    return bytes >= opkiln_sizes::OfRows(shape).least;
}
template <typename Tiling>
bool GetRmsNormTilingInfo(OPKILN_SHAPE, const ge::Shape& unpadded, uint32_t bytes, uint32_t, Tiling& out,
                          bool = false) {
    auto plain = tiling::OpkilnSequences<tiling::RmsNormTiling>(shape, opkiln_sizes::Columns(unpadded));
    plain.reciprocalOfHLength = 1.0f / static_cast<float>(plain.originalHLength);
    OpkilnStore(out, plain);
    return bytes >= opkiln_sizes::OfRows(shape).least;
}
template <typename Tiling>
bool GetBatchNormNDTilingInfo(OPKILN_SHAPE, const ge::Shape& unpadded, uint32_t bytes, uint32_t, bool, Tiling& out,
                              bool = false) {
    tiling::BatchNormTiling plain;
    plain.originalBLength = opkiln_sizes::Axis(unpadded, 0);
    plain.meanVarSize = opkiln_sizes::Axis(shape, 1) * opkiln_sizes::Axis(shape, 2);
    OpkilnStore(out, plain);
    return bytes >= opkiln_sizes::OfElements(shape).least;
}
template <typename Tiling>
void GetGroupNormNDTilingInfo(OPKILN_SHAPE, uint32_t, uint32_t typeSize, bool, uint32_t groups, Tiling& out) {
    tiling::GroupNormTiling plain;
    plain.n = opkiln_sizes::Axis(shape, 0);
    plain.c = opkiln_sizes::Axis(shape, 1);
    plain.hw = opkiln_sizes::Axis(shape, 2) * opkiln_sizes::Axis(shape, 3);
    plain.g = groups;
    plain.d = plain.c / std::max(groups, 1u);
    plain.hwAlignSize = opkiln_sizes::Narrow(opkiln_sizes::RoundUp(plain.hw, typeSize == 2 ? 16 : 8));
    plain.dhwAlignSize = plain.d * plain.hwAlignSize;
    plain.inputXSize = plain.n * plain.c * plain.hwAlignSize;
    plain.meanVarSize = plain.n * groups;
    OpkilnStore(out, plain);
}

template <typename Tiling>
bool TopKTilingFunc(OPKILN_PLATFORM, int32_t columns, int32_t rows, int32_t k, uint32_t, bool, TopKMode, bool,
                    Tiling& out) {
    tiling::TopkTiling plain;
    plain.allDataSize = rows * columns;
    plain.kAlignFourBytes = (k + 7) / 8 * 8;
    plain.kAlignTwoBytes = (k + 15) / 16 * 16;
    OpkilnStore(out, plain);
    return k >= 1 && k <= columns && columns % 32 == 0;
}

template <typename Tiling>
void PadTilingFunc(OPKILN_SHAPE, const ge::Shape& unpadded, uint32_t, uint32_t, Tiling& out) {
    tiling::PadTiling plain;
    plain.srcHeight = opkiln_sizes::Axis(shape, 0);
    plain.srcWidth = opkiln_sizes::Axis(shape, 1);
    plain.srcOriWidth = opkiln_sizes::Axis(unpadded, 1);
    OpkilnStore(out, plain);
}
template <typename Tiling>
void UnPadTilingFunc(OPKILN_SHAPE, uint32_t, uint32_t, Tiling& out) {
    tiling::UnPadTiling plain;
    plain.srcHeight = opkiln_sizes::Axis(shape, 0);
    plain.srcWidth = opkiln_sizes::Axis(shape, 1);
    OpkilnStore(out, plain);
}

// The first four fields hold the shape, with ones in front.
template <typename Tiling>
void GetTransposeTilingInfo(OPKILN_SHAPE, uint32_t, uint32_t, uint32_t, Tiling& out) {
    tiling::ConfusionTransposeTiling plain;
    size_t rank = opkiln_sizes::Rank(shape, 4);
    for (uint32_t* field : {&plain.param3, &plain.param2, &plain.param1, &plain.param0})
        *field = rank == 0 ? 1 : opkiln_sizes::Axis(shape, --rank);
    OpkilnStore(out, plain);
}
template <typename Tiling>
void GetConfusionTransposeTilingInfo(OPKILN_SHAPE, uint32_t bytes, uint32_t typeSize, uint32_t type, Tiling& out) {
    GetTransposeTilingInfo(shape, bytes, typeSize, type, out);
}
template <typename Tiling>
void GetConfusionTransposeOnlyTilingInfo(OPKILN_SHAPE, uint32_t bytes, uint32_t typeSize, Tiling& out) {
    GetTransposeTilingInfo(shape, bytes, typeSize, 0, out);
}

}  // namespace AscendC
