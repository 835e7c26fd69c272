// The SoftMax family. Read twice: see opkiln/ascendc/high_level.h.

// Rows have the type D, and their statistics S.
#define OPKILN_SOFTMAX_OPTIONS                                             \
    bool kReuses = false, bool kBasicBlock = false, bool kFractal = false, \
         const SoftmaxConfig &kConfig = SOFTMAX_DEFAULT_CFG
#define OPKILN_SOFTMAX_SHAPE const SoftMaxShapeInfo &info = {}, OPKILN_SITE
#define OPKILN_SOFTMAX(name, result, fractal, config, ...)              \
    opkiln::sim::Softmax(OPKILN_ROUTINE(name, false),                   \
                         {opkiln::sim::SoftmaxOperands::Result::result, \
                          opkiln::sim::ShapeOf(info, src, split, fractal, config), dst, src, __VA_ARGS__})

namespace AscendC {

template <typename = void, OPKILN_SOFTMAX_OPTIONS, typename D, typename S>
void SoftMax(const LocalTensor<D>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max, const LocalTensor<D>& src,
             OPKILN_TMP const tiling::SoftMaxTiling& split, OPKILN_SOFTMAX_SHAPE) {
    OPKILN_SOFTMAX(SoftMax, Probabilities, kFractal, kConfig, {sum, max});
}

template <typename T, bool kReuses = false, bool kBasicBlock = false,
          const SoftmaxConfig& kConfig = SOFTMAX_DEFAULT_CFG>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKILN_TMP const tiling::SoftMaxTiling& split,
             OPKILN_SOFTMAX_SHAPE) {
    OPKILN_SOFTMAX(SoftMax, Probabilities, false, kConfig, {});
}

template <typename = void, OPKILN_SOFTMAX_OPTIONS, typename D, typename S>
void SimpleSoftMax(const LocalTensor<D>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max,
                   const LocalTensor<D>& src, OPKILN_TMP const tiling::SoftMaxTiling& split, OPKILN_SOFTMAX_SHAPE) {
    OPKILN_SOFTMAX(SimpleSoftMax, WithGivenStatistics, kFractal, kConfig, {}, true, {sum, max});
}

template <typename T, bool kReuses = false, bool kFractal = false>
void LogSoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sum, const LocalTensor<T>& max,
                const LocalTensor<T>& src, OPKILN_TMP const tiling::LogSoftMaxTiling& split, OPKILN_SOFTMAX_SHAPE) {
    OPKILN_SOFTMAX(LogSoftMax, Logarithms, kFractal, SOFTMAX_DEFAULT_CFG, {sum, max});
}

template <typename = void, bool kReuses = false, bool kBasicBlock = false, typename D, typename S>
void SoftmaxFlash(const LocalTensor<D>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max,
                  const LocalTensor<D>& src, const LocalTensor<D>& expMax, const LocalTensor<S>& inSum,
                  const LocalTensor<S>& inMax, OPKILN_TMP const tiling::SoftMaxTiling& split, bool updates = false,
                  OPKILN_SOFTMAX_SHAPE) {
    OPKILN_SOFTMAX(SoftmaxFlash, Probabilities, false, SOFTMAX_DEFAULT_CFG, {sum, max}, updates, {inSum, inMax},
                   expMax);
}

template <typename = void, bool kUpdates = false, OPKILN_SOFTMAX_OPTIONS, typename D, typename S>
void SoftmaxFlashV2(const LocalTensor<D>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max,
                    const LocalTensor<D>& src, const LocalTensor<D>& expMax, const LocalTensor<S>& inSum,
                    const LocalTensor<S>& inMax, OPKILN_TMP const tiling::SoftMaxTiling& split, OPKILN_SOFTMAX_SHAPE) {
    OPKILN_SOFTMAX(SoftmaxFlashV2, Exponentials, kFractal, kConfig, {sum, max}, kUpdates, {inSum, inMax}, expMax);
}

template <typename T, bool kUpdates = false, OPKILN_SOFTMAX_OPTIONS>
void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<T>& partMax, const LocalTensor<T>& sum,
                    const LocalTensor<T>& max, const LocalTensor<T>& src, const LocalTensor<T>& expMax,
                    const LocalTensor<T>& inSum, const LocalTensor<T>& inMax,
                    OPKILN_TMP const tiling::SoftMaxTiling& split, OPKILN_SOFTMAX_SHAPE) {
    static_assert(kConfig.mode == SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC,
                  "with outReduceMax, a device computes nothing unless the mode is SOFTMAX_OUTPUT_WITHOUT_BRC");
    OPKILN_SOFTMAX(SoftmaxFlashV2, Exponentials, kFractal, kConfig, {sum, max}, kUpdates, {inSum, inMax}, expMax,
                   partMax);
}

template <typename D, typename S, bool kUpdates = false, OPKILN_SOFTMAX_OPTIONS>
void SoftmaxFlashV3(const LocalTensor<D>& dst, const LocalTensor<S>& mean, const LocalTensor<S>& sum,
                    const LocalTensor<S>& max, const LocalTensor<D>& src, const LocalTensor<D>& expMax,
                    const LocalTensor<S>& inMean, const LocalTensor<S>& inSum, const LocalTensor<S>& inMax,
                    OPKILN_TMP const tiling::SoftMaxTiling& split, const SoftMaxParams& params, OPKILN_SITE) {
    const auto shape =
        opkiln::sim::ShapeOf({params.srcM, params.srcK, params.oriSrcM, params.oriSrcK}, src, split, kFractal, kConfig);
    opkiln::sim::ShiftedSoftmax(OPKILN_ROUTINE(SoftmaxFlashV3, false),
                                {opkiln::sim::SoftmaxOperands::Result::Exponentials,
                                 shape,
                                 dst,
                                 src,
                                 {sum, max, mean},
                                 kUpdates,
                                 {inSum, inMax, inMean},
                                 expMax},
                                params.loopCnt, params.splitMeanCnt, params.alpha);
}

template <typename T, bool kReuses = false, bool kFractal = false>
void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,
                 OPKILN_TMP const tiling::SoftMaxTiling& split, bool onlySums = false, OPKILN_SOFTMAX_SHAPE) {
    opkiln::sim::SoftmaxGradient(OPKILN_ROUTINE(SoftmaxGrad, false), opkiln::sim::ShapeOf(info, src, split, kFractal),
                                 dst, grad, src, onlySums);
}

template <typename T, bool kBasicBlock = false, bool kFractal = false>
void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,
                      OPKILN_TMP const tiling::SoftMaxTiling& split, OPKILN_SOFTMAX_SHAPE) {
    opkiln::sim::SoftmaxGradient(OPKILN_ROUTINE(SoftmaxGradFront, false),
                                 opkiln::sim::ShapeOf(info, src, split, kFractal), dst, grad, src, true);
}

}  // namespace AscendC
