// High-level calls that have one form. The helpers of the paired forms are here too.
#pragma once

#include "opkiln/ascendc/high_level/parameters.h"
#include "opkiln/ascendc/sort.h"
#include "opkiln/ascendc/transpose.h"
#include "opkiln/engine/core.h"
#include "opkiln/high_level/tiling_structs.h"
#include "opkiln/routines/movement.h"
#include "opkiln/routines/normalization.h"
#include "opkiln/routines/ordering.h"
#include "opkiln/routines/pointwise.h"
#include "opkiln/routines/quantization.h"
#include "opkiln/routines/reduction.h"
#include "opkiln/routines/softmax.h"

#define OPKILN_ROUTINE(name, reusesSource) \
    opkiln::sim::RoutineCall { #name, OPKILN_TMP_REF, site, reusesSource }
#define OPKILN_AS(T, value) opkiln::sim::Argument::As<T>(value)
#define OPKILN_IF(condition, tensor) (condition ? opkiln::sim::TensorRef(tensor) : opkiln::sim::TensorRef())

namespace opkiln::sim {

// A template argument that was left out.
inline constexpr AscendC::LogicalAndsConfig kNoConfig = {false};

template <typename Config>
constexpr bool CoversWholeRange(const Config& config) {
    if constexpr (AscendC::SupportType<Config, AscendC::SinConfig, AscendC::CosConfig>())
        return config.algo == decltype(config.algo)::RADIAN_REDUCTION;
    return false;
}

// The call's own shape comes first, then that of its source, then a constant one, and last the tiling's.
template <typename Tiling>
SoftmaxShape ShapeOf(const AscendC::SoftMaxShapeInfo& info, const Shaped& src, const Tiling& tiling, bool fractal,
                     const AscendC::SoftmaxConfig& config = AscendC::SOFTMAX_DEFAULT_CFG) {
    const bool compact = config.mode == AscendC::SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC;
    if (info.srcM != 0 && info.srcK != 0) return {{info.srcM, info.srcK, info.oriSrcK}, fractal, compact};
    const AscendC::ShapeInfo own = src.GetShapeInfo();
    if (own.shapeDim != 0 && own.originalShapeDim != 0 && own.shape[own.shapeDim - 1] != 0) {
        const uint32_t columns = own.shape[own.shapeDim - 1];
        return {{GetShapeSize(own) / columns, columns, own.originalShape[own.originalShapeDim - 1]}, fractal, compact};
    }
    return {{tiling.srcM, tiling.srcK, config.oriSrcK != 0 ? config.oriSrcK : tiling.srcK}, fractal, compact};
}

template <typename Tiling>
PaddedRows SequencesOf(const Tiling& tiling) {
    return {uint64_t{tiling.bLength} * tiling.sLength, tiling.hLength, tiling.originalHLength};
}

inline WelfordCounts CountsOf(TensorRef counts, const AscendC::WelfordFinalizePara& para, bool corrects) {
    const double varianceFactor = corrects ? para.rRecWithCorrection : para.rRec;
    if (counts || (para.tailCount != 0 && para.tailCountLength != 0))
        return {counts, para.abLength, para.headCount, para.headCountLength, para.tailCount, para.rRec, varianceFactor};
    return {{}, para.abLength, para.rnLength, para.abLength, 0, double{para.abRec} / para.rnLength, varianceFactor};
}

constexpr ScaleSharing SharingOf(AscendC::QuantizePolicy policy, bool groupsRows, uint32_t groupSize) {
    return {static_cast<ScaleSharing::Policy>(policy), groupsRows, groupSize};
}

// Whether the configuration's counts stand in for those of the call.
constexpr bool FixesCount(const AscendC::AscendQuantConfig& config) {
    return config.calcCount != 0 && config.workLocalSize != 0;
}

// How many scales there are along k.
template <typename Scale>
uint32_t GroupsOf(const AscendC::AntiQuantShapeInfo& info, bool transposed, const Scale& scale, const Scale& offset) {
    if constexpr (std::is_convertible_v<Scale, TensorRef>) {
        const uint32_t stated[] = {transposed ? info.scaleWidth : info.scaleHeight,
                                   transposed ? info.offsetWidth : info.offsetHeight,
                                   scale.GetShapeInfo().shape[transposed], offset.GetShapeInfo().shape[transposed]};
        for (const uint32_t groups : stated) {
            if (groups != 0) return groups;
        }
    }
    return 0;
}

// A scalar keeps its own type, unless the engine has no such type.
template <typename Given>
Argument Factor(const Given& given, bool present = true) {
    return present ? Argument::As<std::conditional_t<kDTypeOf<Given> == DType::Other, float, Given>>(given)
                   : Argument();
}

}  // namespace opkiln::sim

namespace AscendC {

template <typename T>
void Arange(const LocalTensor<T>& dst, T first, T step, int64_t count, OPKILN_SITE) {
    opkiln::sim::FillProgression({"Arange", {}, site}, dst, opkiln::sim::Scalar::Of(first),
                                 opkiln::sim::Scalar::Of(step), count);
}

template <typename T>
void ArithProgression(const LocalTensor<T>& dst, T first, T step, int64_t count, OPKILN_SITE) {
    opkiln::sim::FillProgression({"ArithProgression", {}, site}, dst, opkiln::sim::Scalar::Of(first),
                                 opkiln::sim::Scalar::Of(step), count);
}

template <uint16_t kRounds = 7, typename T>
void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter, uint64_t count,
                  OPKILN_SITE) {
    opkiln::sim::FillRandom(site, dst, kRounds, key, counter, {1, count, count}, false);
}

template <uint16_t kRounds = 7, typename T>
void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter,
                  const PhiloxRandomParams& params, OPKILN_SITE) {
    opkiln::sim::FillRandom(site, dst, kRounds, key, counter, {params.row, params.stride, params.column}, true);
}

template <typename T, typename U, bool kFractal = false, uint8_t kCompact = 0>
bool AdjustSoftMaxRes(const LocalTensor<T>& rows, const LocalTensor<U>& max, uint32_t from, T to,
                      const SoftMaxShapeInfo& info, OPKILN_SITE) {
    return opkiln::sim::AdjustSoftmax(site, {{info.srcM, info.srcK, info.srcK}, kFractal, kCompact != 0}, rows, max,
                                      from, to);
}

constexpr tiling::SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& info, uint32_t, uint32_t statisticSize,
                                                         uint32_t bytes, bool = false, bool = false, bool = false,
                                                         bool compact = false) {
    return opkiln::SplitSoftmax<tiling::SoftMaxTiling>(info.srcM, info.srcK,
                                                       opkiln::CopiesOfStatistic(statisticSize, compact),
                                                       opkiln::RowsAtOnce(info.srcM, info.srcK, bytes));
}

// Scores are sorted as they are, so nothing is copied.
template <typename T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>&, int32_t) {
    concat = src;
}

template <typename T, bool kWhole>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& concat, const LocalTensor<uint32_t>& index,
          const LocalTensor<T>& tmp, int64_t repeatTime, OPKILN_SITE) {
    kWhole ? opkiln::sim::SortRecords({"Sort", tmp, site}, dst, concat, index, repeatTime)
           : Sort32(dst, concat, index, repeatTime, site);
}

template <typename T, bool kStops = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const uint16_t* lengths, uint32_t* taken,
             uint16_t validBit, int32_t repeatTime, OPKILN_SITE) {
    MrgSort(dst, lists, MrgSort4Info(lengths, kStops, validBit, static_cast<uint16_t>(repeatTime)), site);
    for (int list = 0; kStops && list < MRG_SORT_ELEMENT_LEN; ++list)
        taken[list] = opkiln::sim::MergedCounts(site)[list];
}

template <typename T>
void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& sorted,
             int64_t repeatTime, OPKILN_SITE) {
    opkiln::sim::SplitRecords(site, scores, indices, sorted, repeatTime);
}

// Both count elements of T.
template <typename T>
constexpr uint32_t GetSortLen(uint32_t records) {
    return records * (8 / sizeof(T));
}

template <typename T>
constexpr uint32_t GetSortOffset(uint32_t record) {
    return GetSortLen<T>(record);
}

#define OPKILN_MASKED_SELECT(name, First, Second)                                                                     \
    template <typename T, typename U, bool kReusesMask = true>                                                        \
    void name(const LocalTensor<T>& dst, const First& src0, const Second& src1, const LocalTensor<U>& mask,           \
              const LocalTensor<uint8_t>& tmp, const SelectWithBytesMaskShapeInfo& info, OPKILN_SITE) {               \
        opkiln::sim::SelectByMask({#name, tmp, site, kReusesMask}, dst, OPKILN_AS(T, src0), OPKILN_AS(T, src1), mask, \
                                  {info.firstAxis, info.srcLastAxis, info.maskLastAxis});                             \
    }
OPKILN_MASKED_SELECT(Select, LocalTensor<T>, T)
OPKILN_MASKED_SELECT(Select, T, LocalTensor<T>)
OPKILN_MASKED_SELECT(SelectWithBytesMask, LocalTensor<T>, T)
OPKILN_MASKED_SELECT(SelectWithBytesMask, T, LocalTensor<T>)

template <typename T, typename U, bool = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U scalar, const LocalTensor<uint8_t>& tmp,
          int64_t count, OPKILN_SITE) {
    opkiln::sim::pointwise::Axpy({"Axpy", tmp, site}, {dst, count, src, OPKILN_AS(U, scalar), dst});
}

template <typename T, bool = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, const T beta, OPKILN_SITE) {
    opkiln::sim::pointwise::Swish({"Swish", {}, site}, {dst, count, src, OPKILN_AS(T, beta)});
}

template <const ClampConfig& = DEFAULT_CLAMP_CONFIG, typename T, typename Least, typename Most>
void Clamp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Least& least, const Most& most, int64_t count,
           OPKILN_SITE) {
    opkiln::sim::pointwise::Clamp({"Clamp", {}, site}, {dst, count, src, OPKILN_AS(T, least), OPKILN_AS(T, most)});
}

template <typename T, typename U>
void IsFinite(const LocalTensor<U>& dst, const LocalTensor<T>& src, int64_t count, OPKILN_SITE) {
    opkiln::sim::pointwise::IsFinite({"IsFinite", {}, site}, {dst, count, src});
}

template <typename T, typename First, typename Second, typename U>
void Where(const LocalTensor<T>& dst, const First& src0, const Second& src1, const LocalTensor<U>& condition,
           int64_t count, OPKILN_SITE) {
    opkiln::sim::pointwise::Where({"Where", {}, site}, {dst, count, OPKILN_AS(T, src0), OPKILN_AS(T, src1), condition});
}

#if __NPU_ARCH__ == 3510
template <typename T, int kRank = -1, uint32_t* = nullptr, uint32_t* = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t*, const uint32_t*, bool padded, BroadcastTiling& tiling,
                            OPKILN_SITE) {
    if (padded) opkiln::sim::Unsupported("GetBroadcastTilingInfo's srcInnerPad must be false", site);
    tiling.rank = rank;
}

template <typename T, int kRank = -1, uint32_t* = nullptr, uint32_t* = nullptr, bool = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, const uint32_t* srcShape,
               BroadcastTiling* tiling, OPKILN_SITE) {
    opkiln::sim::Broadcast({"Broadcast", {}, site}, dst, src, dstShape, srcShape, tiling->rank, -1);
}
#endif

}  // namespace AscendC
