// Further spellings of Compare and Select: operators on whole tensors, and Ascend950's scalar on either side.
#pragma once

#include "opkiln/ascendc/elementwise_forms.h"
#include "opkiln/ascendc/selection.h"

namespace opkiln::sim {

// Source `kIndex` of a call with one vector and one scalar. Of two tensors, `kScalarIndex` names the scalar's.
template <int kIndex, int kScalarIndex, typename Own, typename Other>
LaneSource EitherSide(const Own& own, const Other&, int64_t blockStride = 1, int64_t repeatStride = kBlocksPerRepeat) {
    static_assert(kIsLocalTensor<Own> || kIsLocalTensor<Other>, "one source must be a LocalTensor");
    if constexpr (!kIsLocalTensor<Own>) {
        return LaneSource::Of(Scalar::Of(static_cast<typename Other::PrimType>(own)));
    } else {
        static_assert(!kIsLocalTensor<Other> || std::is_same_v<Own, Other>, "both sources must have one element type");
        const bool holdsScalar = kIsLocalTensor<Other> && kIndex == kScalarIndex;
        return {holdsScalar ? LaneSource::Kind::FirstElement : LaneSource::Kind::Vector,
                {&own.OpkilnRef(), blockStride, repeatStride},
                {}};
    }
}

}  // namespace opkiln::sim

namespace AscendC {

#define OPKILN_OPERATOR(symbol, mode)                                                                     \
    template <typename T>                                                                                 \
    auto operator symbol(const LocalTensor<T>& a, opkiln::sim::Located<std::decay_t<LocalTensor<T>>> b) { \
        return opkiln::sim::WholeTensorCall{                                                              \
            [=](const auto& dst) { Compare(dst, a, b.value, CMPMODE::mode, a.GetSize(), b.site); }};      \
    }
OPKILN_OPERATOR(<, LT)
OPKILN_OPERATOR(>, GT)
OPKILN_OPERATOR(==, EQ)
OPKILN_OPERATOR(<=, LE)
OPKILN_OPERATOR(>=, GE)
OPKILN_OPERATOR(!=, NE)
#undef OPKILN_OPERATOR

#if __NPU_ARCH__ == 3510

#define OPKILN_SIDES const BinaryConfig &kConfig = DEFAULT_BINARY_CONFIG, typename Dst, typename Left, typename Right
#define OPKILN_LEFT(...) opkiln::sim::EitherSide<0, kConfig.scalarTensorIndex>(__VA_ARGS__)
#define OPKILN_RIGHT(...) opkiln::sim::EitherSide<1, kConfig.scalarTensorIndex>(__VA_ARGS__)

#define OPKILN_COMPARE_EITHER_SIDE(name)                                                                        \
    template <typename = BinaryDefaultType, typename = BinaryDefaultType, bool = true, OPKILN_SIDES>            \
    void name(const Dst& dst, const Left& left, const Right& right, CMPMODE mode, int64_t count, OPKILN_SITE) { \
        opkiln::sim::Compare(OPKILN_COUNT_LANES(true), dst.OpkilnRef(), OPKILN_LEFT(left, right),               \
                             OPKILN_RIGHT(right, left), mode, site);                                            \
    }                                                                                                           \
    template <typename = BinaryDefaultType, typename = BinaryDefaultType, bool kSetsMask = true, OPKILN_SIDES>  \
    void name(const Dst& dst, const Left& left, const Right& right, CMPMODE mode, OPKILN_REPEAT_PARAMETERS,     \
              const UnaryRepeatParams& params, OPKILN_SITE) {                                                   \
        opkiln::sim::Compare(OPKILN_REPEAT_LANES(kSetsMask), dst.OpkilnRef(),                                   \
                             OPKILN_LEFT(left, right, params.srcBlkStride, params.srcRepStride),                \
                             OPKILN_RIGHT(right, left, params.srcBlkStride, params.srcRepStride), mode, site);  \
    }
OPKILN_COMPARE_EITHER_SIDE(Compares)
OPKILN_COMPARE_EITHER_SIDE(CompareScalar)

template <typename = BinaryDefaultType, typename U = BinaryDefaultType, OPKILN_SIDES>
void Select(const Dst& dst, const LocalTensor<U>& bits, const Left& left, const Right& right, SELMODE mode,
            int64_t count, OPKILN_SITE) {
    opkiln::sim::Select(OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, &bits.OpkilnRef(), OPKILN_LEFT(left, right),
                        OPKILN_RIGHT(right, left), mode, site);
}

template <typename = BinaryDefaultType, typename U = BinaryDefaultType, bool kSetsMask = true, OPKILN_SIDES>
void Select(const Dst& dst, const LocalTensor<U>& bits, const Left& left, const Right& right, SELMODE mode,
            OPKILN_REPEAT_PARAMETERS, const BinaryRepeatParams& params, OPKILN_SITE) {
    opkiln::sim::Select(OPKILN_REPEAT_LANES(kSetsMask), OPKILN_STRIDED(dst), &bits.OpkilnRef(),
                        OPKILN_LEFT(left, right, params.src0BlkStride, params.src0RepStride),
                        OPKILN_RIGHT(right, left, params.src1BlkStride, params.src1RepStride), mode, site);
}

#undef OPKILN_COMPARE_EITHER_SIDE
#undef OPKILN_RIGHT
#undef OPKILN_LEFT
#undef OPKILN_SIDES

#endif

}  // namespace AscendC
