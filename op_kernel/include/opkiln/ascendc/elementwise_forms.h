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
inline constexpr bool kIsLocalTensor = false;
template <typename T>
inline constexpr bool kIsLocalTensor<AscendC::LocalTensor<T>> = true;

// Two sources, of which the one with no tensor is `scalar`.
struct Sides {
    VectorRef left;
    VectorRef right;
    Scalar scalar;
};

// Of two tensors, `kScalarIndex` names the one that holds the scalar.
template <int kScalarIndex, typename Left, typename Right>
Sides SidesOf(const char* call, const Left& left, const Right& right, const AscendC::UnaryRepeatParams& params,
              Site site) {
    static_assert(kIsLocalTensor<Left> || kIsLocalTensor<Right>, "one source must be a LocalTensor");
    if constexpr (kIsLocalTensor<Right> && (!kIsLocalTensor<Left> || kScalarIndex == 0)) {
        const Sides swapped = SidesOf<1>(call, right, left, params, site);
        return {{}, swapped.left, swapped.scalar};
    } else {
        const VectorRef lanes = {&left.OpkilnRef(), params.srcBlkStride, params.srcRepStride};
        if constexpr (kIsLocalTensor<Right>) {
            static_assert(std::is_same_v<Left, Right>, "the two sources must have one type");
            return {lanes, {}, LoadScalar(call, right.OpkilnRef(), site)};
        } else {
            return {lanes, {}, Scalar::Of(static_cast<typename Left::PrimType>(right))};
        }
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
#define OPKILN_EITHER_SIDE_CALL(name, lanes, params)                                                                \
    static_assert(std::is_same_v<Dst, Left> || std::is_same_v<Dst, Right>, "one source must have dst's type");      \
    const auto sides = opkiln::sim::SidesOf<kConfig.scalarTensorIndex>(#name, left, right, params, site);           \
    opkiln::sim::Elementwise(opkiln::sim::ElementwiseCall::name, lanes,                                             \
                             {&dst.OpkilnRef(), params.dstBlkStride, params.dstRepStride}, sides.left, sides.right, \
                             sides.scalar, site)
#define OPKILN_EITHER_SIDE(name)                                                                  \
    OPKILN_EITHER_SIDE_TEMPLATE                                                                   \
    void name(const Dst& dst, const Left& left, const Right& right, int64_t count, OPKILN_SITE) { \
        OPKILN_EITHER_SIDE_CALL(name, OPKILN_COUNT_LANES(true), UnaryRepeatParams());             \
    }                                                                                             \
    OPKILN_EITHER_SIDE_TEMPLATE                                                                   \
    void name(const Dst& dst, const Left& left, const Right& right, OPKILN_REPEAT_PARAMETERS,     \
              const UnaryRepeatParams& params, OPKILN_SITE) {                                     \
        OPKILN_EITHER_SIDE_CALL(name, OPKILN_REPEAT_LANES(kSetsMask), params);                    \
    }
OPKILN_EITHER_SIDE(Subs)
OPKILN_EITHER_SIDE(Divs)
OPKILN_EITHER_SIDE(Ands)
OPKILN_EITHER_SIDE(Ors)
OPKILN_EITHER_SIDE(Adds)
OPKILN_EITHER_SIDE(Muls)
OPKILN_EITHER_SIDE(Maxs)
OPKILN_EITHER_SIDE(Mins)
#undef OPKILN_EITHER_SIDE
#undef OPKILN_EITHER_SIDE_CALL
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
    const opkiln::sim::Scalar first = opkiln::sim::LoadScalar("Duplicate", src.OpkilnRef(), site);
    opkiln::sim::Elementwise(kCall, OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, {}, {}, first, site);
}

template <typename T, bool = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, OPKILN_SITE) {
    opkiln::sim::Elementwise(opkiln::sim::ElementwiseCall::Copy, OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()},
                             {&src.OpkilnRef()}, {}, {}, site);
}

#endif

}  // namespace AscendC
