// Reductions, sorting and changes of shape. Read twice: see opkiln/ascendc/high_level.h.

namespace AscendC {

#define OPKILN_ROW(kind)                                                                                              \
    template <typename T, typename Axes, bool kReuses = false>                                                        \
    void Reduce##kind(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKILN_TMP const uint32_t* shape,         \
                      bool padded, OPKILN_SITE) {                                                                     \
        opkiln::sim::ReduceAxis(OPKILN_ROUTINE(Reduce##kind, kReuses), opkiln::AxisReduction::kind, Axes::value, dst, \
                                src, shape, padded);                                                                  \
    }
OPKILN_AXIS_REDUCTIONS(OPKILN_ROW)
#undef OPKILN_ROW

template <typename T, int32_t kAxis = -1, bool kReuses = false, bool kBasicBlock = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKILN_TMP const SumParams& params, OPKILN_SITE) {
    opkiln::sim::SumRows(OPKILN_ROUTINE(Sum, false), dst, src, {params.outter, params.inner, params.n},
                         opkiln::sim::kDTypeOf<T>, false);
}

template <typename T, typename Total = T, bool kReuses = false, bool kBasicBlock = false, int32_t kAxis = -1>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKILN_TMP const MeanParams& params, OPKILN_SITE) {
    static_assert(std::is_same_v<Total, T> || std::is_same_v<Total, float>, "accType must be T or float");
    opkiln::sim::SumRows(OPKILN_ROUTINE(Mean, false), dst, src, {params.outter, params.inner, params.n},
                         opkiln::sim::kDTypeOf<Total>, true);
}

template <typename T, bool kReuses = false>
void ReduceXorSum(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                  OPKILN_TMP int64_t count, OPKILN_SITE) {
    opkiln::sim::SumXor(OPKILN_ROUTINE(ReduceXorSum, kReuses), dst, src0, src1, count);
}

template <typename T, const CumSumConfig& kConfig = defaultCumSumConfig>
void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src,
            OPKILN_TMP const CumSumInfo& info, OPKILN_SITE) {
    opkiln::sim::Accumulate(OPKILN_ROUTINE(CumSum, kConfig.isReuseSource),
                            {dst, OPKILN_IF(kConfig.outputLastRow, lastRow), src, info.outter, info.inner,
                             kConfig.isLastAxis, kConfig.algorithm == CumSumAlgorithm::CUMSUM_ALGORITHM_SKLANSKY});
}

template <typename T, bool kHasIndex = false, bool kHasFinish = false, bool kReuses = false,
          TopKMode kMode = TopKMode::TOPK_NORMAL, const TopKConfig& kConfig = defaultTopKConfig>
void TopK(const LocalTensor<T>& dst, const LocalTensor<int32_t>& dstIndex, const LocalTensor<T>& src,
          const LocalTensor<int32_t>& srcIndex, const LocalTensor<bool>& finished, OPKILN_TMP int32_t k,
          const tiling::TopkTiling&, const TopKInfo& info, bool largest = true, OPKILN_SITE) {
    if (kConfig.order != TopKOrder::UNSET) largest = kConfig.order == TopKOrder::LARGEST;
    opkiln::sim::SelectLeaders(
        OPKILN_ROUTINE(TopK, kReuses), {dst, dstIndex, src, OPKILN_IF(kHasIndex, srcIndex)},
        {k, info.outter, info.inner, info.n, largest, kMode, kConfig.algo, OPKILN_IF(kHasFinish, finished)});
}

#if __NPU_ARCH__ == 3510
template <typename T, bool kReuses = false, const SortConfig& kConfig = DEFAULT_SORT_CONFIG>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKILN_TMP int64_t count, OPKILN_SITE) {
    opkiln::sim::SortValues(OPKILN_ROUTINE(Sort, kReuses), {dst, {}, src, {}}, count, kConfig);
}

template <typename T, bool kReuses = false, const SortConfig& kConfig = DEFAULT_SORT_CONFIG>
void Sort(const LocalTensor<T>& dst, const LocalTensor<uint32_t>& dstIndex, const LocalTensor<T>& src,
          OPKILN_TMP int64_t count, OPKILN_SITE) {
    opkiln::sim::SortValues(OPKILN_ROUTINE(Sort, kReuses), {dst, dstIndex, src, {}}, count, kConfig);
}

template <typename T, typename U, bool kReuses = false, const SortConfig& kConfig = DEFAULT_SORT_CONFIG>
void Sort(const LocalTensor<T>& dst, const LocalTensor<U>& dstIndex, const LocalTensor<T>& src,
          const LocalTensor<U>& srcIndex, OPKILN_TMP int64_t count, OPKILN_SITE) {
    opkiln::sim::SortValues(OPKILN_ROUTINE(Sort, kReuses), {dst, dstIndex, src, srcIndex}, count, kConfig);
}
#endif

// Each has an earlier name too.
#define OPKILN_BROADCAST(name)                                                                   \
    template <typename T, int32_t kRank, int32_t kAxis, bool kReuses = false>                    \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,    \
              const uint32_t* srcShape, OPKILN_TMP OPKILN_SITE) {                                \
        static_assert((kRank == 1 || kRank == 2) && (kAxis == 0 || kAxis == 1),                  \
                      "dim must be 1 or 2, and axis 0 or 1");                                    \
        opkiln::sim::Broadcast(OPKILN_ROUTINE(name, false), dst, src, dstShape, srcShape, kRank, \
                               kRank == 1 ? 0 : kAxis);                                          \
    }
OPKILN_BROADCAST(Broadcast)
OPKILN_BROADCAST(BroadCast)

#define OPKILN_PERMUTE(name)                                                                       \
    template <typename T>                                                                          \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKILN_TMP TransposeType type, \
              const tiling::ConfusionTransposeTiling& shape, OPKILN_SITE) {                        \
        opkiln::sim::Permute(OPKILN_ROUTINE(name, false), dst, src, type,                          \
                             {shape.param0, shape.param1, shape.param2, shape.param3});            \
    }
OPKILN_PERMUTE(Transpose)
OPKILN_PERMUTE(ConfusionTranspose)

template <typename T>
void Pad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& params,
         OPKILN_TMP const tiling::PadTiling& shape, OPKILN_SITE) {
    opkiln::sim::PadRows(OPKILN_ROUTINE(Pad, false), dst, src, {shape.srcHeight, shape.srcWidth, shape.srcOriWidth},
                         params.leftPad, params.rightPad, opkiln::sim::Scalar::Of(static_cast<T>(params.padValue)));
}

// As on a device, leftPad has no effect.
template <typename T>
void UnPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& params,
           OPKILN_TMP const tiling::UnPadTiling& shape, OPKILN_SITE) {
    opkiln::sim::TrimRows(OPKILN_ROUTINE(UnPad, false), dst, src, shape.srcHeight, shape.srcWidth, params.rightPad);
}

template <const TransDataConfig& kConfig, typename T, typename Source, typename Result>
void TransData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               OPKILN_TMP const TransDataParams<Source, Result>& params, OPKILN_SITE) {
    const auto& [n, c, d, h, w] =
        std::get < kConfig.srcFormat != DataFormat::NCDHW > (std::tie(params.srcLayout, params.dstLayout)).GetShape();
    opkiln::sim::ChangeFormat(OPKILN_ROUTINE(TransData, false), dst, src, kConfig,
                              {int64_t(n), int64_t(c), int64_t(d), int64_t(h), int64_t(w)});
}

template <typename T, bool kInitializes = false, uint32_t kMode = 0>
void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask,
             OPKILN_TMP float keep, const DropOutShapeInfo& info, OPKILN_SITE) {
    opkiln::sim::DropOut(OPKILN_ROUTINE(DropOut, false), dst, src, mask,
                         {info.firstAxis, info.srcLastAxis, info.maskLastAxis}, keep, kMode);
}

}  // namespace AscendC
