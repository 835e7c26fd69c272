// Normalisation. Read twice: see opkiln/ascendc/high_level.h.

namespace AscendC {

template <typename T, bool kReuses = false>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,
               OPKILN_TMP const T epsilon, const tiling::LayerNormTiling& shape, OPKILN_SITE) {
    opkiln::sim::NormalizeRows(OPKILN_ROUTINE(LayerNorm, kReuses), {dst, mean, variance, src, gamma, beta, epsilon},
                               opkiln::sim::SequencesOf(shape));
}

template <typename U, typename T, bool kReuses = false, const LayerNormConfig& kConfig = LNCFG_NORM>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<float>& mean, const LocalTensor<float>& spread,
               const LocalTensor<T>& src, const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,
               OPKILN_TMP const LayerNormPara& para, const tiling::LayerNormSeparateTiling&, OPKILN_SITE) {
    static_assert(!kConfig.isOnlyOutput, "isOnlyOutput must be false");
    static_assert(kConfig.isOutputRstd || __NPU_ARCH__ == 3510, "only Ascend950 gives the variance");
    opkiln::sim::Normalization operands{dst,
                                        mean,
                                        spread,
                                        src,
                                        OPKILN_IF(!kConfig.isNoGamma, gamma),
                                        OPKILN_IF(!kConfig.isNoBeta, beta),
                                        epsilon,
                                        !kConfig.isOutputRstd};
    operands.twoAxes = true;
    opkiln::sim::NormalizeRows(OPKILN_ROUTINE(LayerNorm, false), operands,
                               {para.aLength, para.rLengthWithPadding, para.rLength});
}

template <typename U, typename T, bool kReuses = false, const NormalizeConfig& kConfig = NLCFG_NORM>
void Normalize(const LocalTensor<T>& dst, const LocalTensor<float>& rstd, const LocalTensor<float>& mean,
               const LocalTensor<float>& variance, const LocalTensor<T>& src, const LocalTensor<U>& gamma,
               const LocalTensor<U>& beta, OPKILN_TMP float epsilon, const NormalizePara& para, OPKILN_SITE) {
    static_assert(!kConfig.isOnlyOutput && kConfig.reducePattern == ReducePattern::AR,
                  "isOnlyOutput must be false, and reducePattern AR");
    opkiln::sim::Normalization operands{
        dst,   {},   rstd, src,     OPKILN_IF(!kConfig.isNoGamma, gamma), OPKILN_IF(!kConfig.isNoBeta, beta), epsilon,
        false, true, mean, variance};
    operands.twoAxes = true;
    opkiln::sim::NormalizeRows(OPKILN_ROUTINE(Normalize, false), operands,
                               {para.aLength, para.rLengthWithPadding, para.rLength});
}

template <typename T, bool kBasicBlock = false>
void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma,
             OPKILN_TMP const T epsilon, const tiling::RmsNormTiling& shape, OPKILN_SITE) {
    opkiln::sim::NormalizeRows(OPKILN_ROUTINE(RmsNorm, false), {dst, {}, {}, src, gamma, {}, epsilon, true, false},
                               opkiln::sim::SequencesOf(shape));
}

// The reference calls the third result rstd, but its example has the variance there.
template <typename T, bool kReuses = false, bool kBasicBlock = false>
void DeepNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
              const LocalTensor<T>& src, const LocalTensor<T>& gx, const LocalTensor<T>& beta,
              const LocalTensor<T>& gamma, OPKILN_TMP const T alpha, const T epsilon,
              const tiling::DeepNormTiling& shape, OPKILN_SITE) {
    opkiln::sim::NormalizeRows(OPKILN_ROUTINE(DeepNorm, kReuses),
                               {dst, mean, variance, src, gamma, beta, epsilon, true, true, {}, {}, gx, alpha},
                               opkiln::sim::SequencesOf(shape));
}

template <typename T, bool kReuses = false, bool kBasicBlock = false>
void BatchNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,
               OPKILN_TMP const T epsilon, const tiling::BatchNormTiling& shape, OPKILN_SITE) {
    opkiln::sim::NormalizeColumns(OPKILN_ROUTINE(BatchNorm, false), {dst, mean, variance, src, gamma, beta, epsilon},
                                  shape.originalBLength, shape.meanVarSize);
}

template <typename T, bool kReuses = false>
void GroupNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,
               OPKILN_TMP const T epsilon, const tiling::GroupNormTiling& shape, OPKILN_SITE) {
    opkiln::sim::NormalizeGroups(OPKILN_ROUTINE(GroupNorm, kReuses), {dst, mean, variance, src, gamma, beta, epsilon},
                                 {uint64_t{shape.n} * shape.c, shape.hwAlignSize, shape.hw}, shape.c, shape.g);
}

template <typename T, bool kReuses = false>
void LayerNormGrad(const LocalTensor<T>& dx, const LocalTensor<T>& normalized, const LocalTensor<T>& dy,
                   const LocalTensor<T>& x, const LocalTensor<T>& variance, const LocalTensor<T>& mean,
                   const LocalTensor<T>& gamma, OPKILN_TMP T epsilon, const tiling::LayerNormGradTiling& shape,
                   const LayerNormGradShapeInfo& info = {}, OPKILN_SITE) {
    if (info.dataFormat != DataFormat::ND) opkiln::sim::Unsupported("LayerNormGrad takes only the format ND", site);
    opkiln::sim::InputGradient(OPKILN_ROUTINE(LayerNormGrad, kReuses),
                               {dx, normalized, dy, x, variance, mean, gamma, epsilon},
                               opkiln::sim::SequencesOf(shape));
}

template <typename T, bool kReuses = false>
void LayerNormGradBeta(const LocalTensor<T>& dGamma, const LocalTensor<T>& dBeta, const LocalTensor<T>& normalized,
                       const LocalTensor<T>& dy, OPKILN_TMP const tiling::LayerNormGradBetaTiling& shape, OPKILN_SITE) {
    opkiln::sim::WeightGradients(OPKILN_ROUTINE(LayerNormGradBeta, kReuses), dGamma, dBeta, normalized, dy,
                                 opkiln::sim::SequencesOf(shape));
}

template <typename T, typename U, bool kReuses = false, const WelfordUpdateConfig& kConfig = WFUPDATE_DEFAULT_CFG>
void WelfordUpdate(const LocalTensor<U>& mean, const LocalTensor<U>& squares, const LocalTensor<U>& inMean,
                   const LocalTensor<U>& inSquares, const LocalTensor<T>& x, OPKILN_TMP const WelfordUpdateParam& para,
                   OPKILN_SITE) {
    opkiln::sim::UpdateWelford(OPKILN_ROUTINE(WelfordUpdate, kReuses), {mean, squares, inMean, inSquares}, x,
                               {para.rnLength, para.abLength, para.abComputeLength}, para.nRec, kConfig.isInplace);
}

template <bool kReuses = false, const WelfordFinalizeConfig& kConfig = WFFINALIZE_DEFAULT_CFG>
void WelfordFinalize(const LocalTensor<float>& mean, const LocalTensor<float>& variance,
                     const LocalTensor<float>& inMean, const LocalTensor<float>& inSquares,
                     OPKILN_TMP const WelfordFinalizePara& para, OPKILN_SITE) {
    opkiln::sim::FinishWelford(OPKILN_ROUTINE(WelfordFinalize, false), {mean, variance, inMean, inSquares},
                               opkiln::sim::CountsOf({}, para, kConfig.isCorrection));
}

template <bool kReuses = false, const WelfordFinalizeConfig& kConfig = WFFINALIZE_DEFAULT_CFG>
void WelfordFinalize(const LocalTensor<float>& mean, const LocalTensor<float>& variance,
                     const LocalTensor<float>& inMean, const LocalTensor<float>& inSquares,
                     const LocalTensor<int32_t>& counts, OPKILN_TMP const WelfordFinalizePara& para, OPKILN_SITE) {
    opkiln::sim::FinishWelford(OPKILN_ROUTINE(WelfordFinalize, false), {mean, variance, inMean, inSquares},
                               opkiln::sim::CountsOf(counts, para, kConfig.isCorrection));
}

}  // namespace AscendC
