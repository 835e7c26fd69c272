// Further spellings of the elementwise calls: operators on whole tensors, and the operands that Ascend950 adds.
#pragma once

#include "opkiln/ascendc/elementwise.h"

namespace opkiln::sim {

// The right side of `dst = a + b`, which LocalTensor's assignment carries out.
template <typename Call>
struct WholeTensorCall {
    Call OpkilnStore;
};

template <typename Call>
WholeTensorCall(Call) -> WholeTensorCall<Call>;

template <typename T>
Scalar ScalarOperand(ElementwiseCall, const T& value, Site) {
    return Scalar::Of(value);
}

template <typename T>
Scalar ScalarOperand(ElementwiseCall call, const AscendC::LocalTensor<T>& tensor, Site site) {
    return LoadScalar(call, tensor.OpkilnRef(), site);
}

// For a commutative call. Of two tensors, `kScalarIndex` names the one that holds the scalar.
template <int kScalarIndex, typename T, typename Left, typename Right>
void ScalarOnEitherSide(ElementwiseCall call, const LaneRequest& lanes, const AscendC::LocalTensor<T>& dst,
                        const Left& left, const Right& right, const AscendC::UnaryRepeatParams& params, Site site) {
    constexpr bool kLeftIsTensor = std::is_same_v<Left, AscendC::LocalTensor<T>>;
    constexpr bool kRightIsTensor = std::is_same_v<Right, AscendC::LocalTensor<T>>;
    static_assert(kLeftIsTensor || kRightIsTensor, "one source must be a LocalTensor of dst's type");
    if constexpr (kRightIsTensor && (!kLeftIsTensor || kScalarIndex == 0)) {
        ScalarOnEitherSide<1>(call, lanes, dst, right, left, params, site);
    } else {
        const Scalar scalar = ScalarOperand<T>(call, right, site);
        Elementwise(call, lanes, OPKILN_STRIDED(dst), {&left.OpkilnRef(), params.srcBlkStride, params.srcRepStride}, {},
                    scalar, site);
    }
}

}  // namespace opkiln::sim

namespace AscendC {

#define OPKILN_OPERATOR(symbol, name)                                                                     \
    template <typename T>                                                                                 \
    auto operator symbol(const LocalTensor<T>& a, opkiln::sim::Located<std::decay_t<LocalTensor<T>>> b) { \
        return opkiln::sim::WholeTensorCall{                                                              \
            [=](const LocalTensor<T>& dst) { name(dst, a, b.value, dst.GetSize(), b.site); }};            \
    }
OPKILN_OPERATOR(+, Add)
OPKILN_OPERATOR(-, Sub)
OPKILN_OPERATOR(*, Mul)
OPKILN_OPERATOR(/, Div)
OPKILN_OPERATOR(&, And)
OPKILN_OPERATOR(|, Or)
#undef OPKILN_OPERATOR

#if __NPU_ARCH__ == 3510

struct BinaryDefaultType {};

struct BinaryConfig {
    int8_t scalarTensorIndex = 1;
};

inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG = {};

#define OPKILN_EITHER_SIDE_TEMPLATE                                \
    template <typename = BinaryDefaultType, bool kSetsMask = true, \
              const BinaryConfig& kConfig = DEFAULT_BINARY_CONFIG, typename Dst, typename Left, typename Right>
#define OPKILN_EITHER_SIDE(name)                                                                                 \
    OPKILN_EITHER_SIDE_TEMPLATE                                                                                  \
    void name(const Dst& dst, const Left& left, const Right& right, int64_t count, OPKILN_SITE) {                \
        opkiln::sim::ScalarOnEitherSide<kConfig.scalarTensorIndex>(                                              \
            opkiln::sim::ElementwiseCall::name, OPKILN_COUNT_LANES(true), dst, left, right, {}, site);           \
    }                                                                                                            \
    OPKILN_EITHER_SIDE_TEMPLATE                                                                                  \
    void name(const Dst& dst, const Left& left, const Right& right, OPKILN_REPEAT_PARAMETERS,                    \
              const UnaryRepeatParams& params, OPKILN_SITE) {                                                    \
        opkiln::sim::ScalarOnEitherSide<kConfig.scalarTensorIndex>(                                              \
            opkiln::sim::ElementwiseCall::name, OPKILN_REPEAT_LANES(kSetsMask), dst, left, right, params, site); \
    }
OPKILN_EITHER_SIDE(Adds)
OPKILN_EITHER_SIDE(Muls)
OPKILN_EITHER_SIDE(Maxs)
OPKILN_EITHER_SIDE(Mins)
#undef OPKILN_EITHER_SIDE
#undef OPKILN_EITHER_SIDE_TEMPLATE

#define OPKILN_SHIFT_BY_TENSOR(name)                                                                               \
    template <typename T, typename U>                                                                              \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& shifts, int64_t count,   \
              OPKILN_SITE) {                                                                                       \
        static_assert(sizeof(U) == sizeof(T) && std::is_integral_v<U> && std::is_signed_v<U>,                      \
                      "the shifts must be signed integers as wide as the elements");                               \
        opkiln::sim::Elementwise(opkiln::sim::ElementwiseCall::name, OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, \
                                 {&src.OpkilnRef()}, {&shifts.OpkilnRef()}, {}, site);                             \
    }
OPKILN_SHIFT_BY_TENSOR(ShiftLeft)
OPKILN_SHIFT_BY_TENSOR(ShiftRight)
#undef OPKILN_SHIFT_BY_TENSOR

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, OPKILN_SITE) {
    constexpr auto kCall = opkiln::sim::ElementwiseCall::Duplicate;
    const opkiln::sim::Scalar first = opkiln::sim::LoadScalar(kCall, src.OpkilnRef(), site);
    opkiln::sim::Elementwise(kCall, OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, {}, {}, first, site);
}

template <typename T, bool = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, OPKILN_SITE) {
    opkiln::sim::Elementwise(opkiln::sim::ElementwiseCall::Copy, OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()},
                             {&src.OpkilnRef()}, {}, {}, site);
}

#endif

}  // namespace AscendC
