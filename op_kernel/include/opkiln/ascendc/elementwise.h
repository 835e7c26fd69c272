// Lane-by-lane arithmetic, in the count form and the repeat forms.
#pragma once

#include "opkiln/ascendc/vector_params.h"
#include "opkiln/engine/elementwise.h"

namespace AscendC {

#define OPKILN_CALL(name, ...) opkiln::sim::Elementwise(opkiln::sim::ElementwiseCall::name, __VA_ARGS__, site)

#define OPKILN_UNARY(name)                                                                                   \
    template <typename T>                                                                                    \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, OPKILN_SITE) {            \
        OPKILN_CALL(name, OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, {&src.OpkilnRef()}, {}, {});         \
    }                                                                                                        \
    template <typename T, bool kSetsMask = true>                                                             \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKILN_REPEAT_PARAMETERS,                \
              const UnaryRepeatParams& params, OPKILN_SITE) {                                                \
        OPKILN_CALL(name, OPKILN_REPEAT_LANES(kSetsMask), OPKILN_STRIDED(dst), OPKILN_STRIDED(src), {}, {}); \
    }

#define OPKILN_BINARY(name)                                                                                            \
    template <typename T>                                                                                              \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int64_t count,        \
              OPKILN_SITE) {                                                                                           \
        OPKILN_CALL(name, OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, {&src0.OpkilnRef()}, {&src1.OpkilnRef()}, {}); \
    }                                                                                                                  \
    template <typename T, bool kSetsMask = true>                                                                       \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,                       \
              OPKILN_REPEAT_PARAMETERS, const BinaryRepeatParams& params, OPKILN_SITE) {                               \
        OPKILN_CALL(name, OPKILN_REPEAT_LANES(kSetsMask), OPKILN_STRIDED(dst), OPKILN_STRIDED(src0),                   \
                    OPKILN_STRIDED(src1), {});                                                                         \
    }

// The extra template parameters are for callers who spell out the scalar's type.
#define OPKILN_SCALAR_FORMS(name, ...)                                                                             \
    template <__VA_ARGS__, bool kSetsMask = true>                                                                  \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, int64_t count, OPKILN_SITE) { \
        OPKILN_CALL(name, OPKILN_COUNT_LANES(kSetsMask), {&dst.OpkilnRef()}, {&src.OpkilnRef()}, {},               \
                    opkiln::sim::Scalar::Of(scalar));                                                              \
    }                                                                                                              \
    template <__VA_ARGS__, bool kSetsMask = true>                                                                  \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, OPKILN_REPEAT_PARAMETERS,     \
              const UnaryRepeatParams& params, OPKILN_SITE) {                                                      \
        OPKILN_CALL(name, OPKILN_REPEAT_LANES(kSetsMask), OPKILN_STRIDED(dst), OPKILN_STRIDED(src), {},            \
                    opkiln::sim::Scalar::Of(scalar));                                                              \
    }
#define OPKILN_WITH_SCALAR(name)          \
    OPKILN_SCALAR_FORMS(name, typename T) \
    OPKILN_SCALAR_FORMS(name, typename T, typename U)

OPKILN_UNARY(Abs)
OPKILN_UNARY(Not)
OPKILN_UNARY(Relu)
OPKILN_UNARY(Sqrt)
OPKILN_UNARY(Rsqrt)
OPKILN_UNARY(Reciprocal)
OPKILN_UNARY(Exp)
OPKILN_UNARY(Ln)
OPKILN_BINARY(Add)
OPKILN_BINARY(Sub)
OPKILN_BINARY(Mul)
OPKILN_BINARY(Div)
OPKILN_BINARY(Max)
OPKILN_BINARY(Min)
OPKILN_BINARY(And)
OPKILN_BINARY(Or)
OPKILN_BINARY(MulAddDst)
OPKILN_WITH_SCALAR(Adds)
OPKILN_WITH_SCALAR(Muls)
OPKILN_WITH_SCALAR(Maxs)
OPKILN_WITH_SCALAR(Mins)
OPKILN_WITH_SCALAR(LeakyRelu)
OPKILN_WITH_SCALAR(ShiftLeft)
OPKILN_WITH_SCALAR(ShiftRight)
OPKILN_WITH_SCALAR(Axpy)

template <typename T, bool kSetsMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, OPKILN_REPEAT_PARAMETERS,
                const UnaryRepeatParams& params, bool rounds, OPKILN_SITE) {
    using Call = opkiln::sim::ElementwiseCall;
    const bool canRound = SupportType<T, int16_t, int32_t>();
    opkiln::sim::Elementwise(rounds && canRound ? Call::ShiftRightRounded : Call::ShiftRight,
                             OPKILN_REPEAT_LANES(kSetsMask), OPKILN_STRIDED(dst), OPKILN_STRIDED(src), {},
                             opkiln::sim::Scalar::Of(scalar), site);
}

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, int64_t count, OPKILN_SITE) {
    OPKILN_CALL(Duplicate, OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, {}, {}, opkiln::sim::Scalar::Of(scalar));
}

template <typename T, bool kSetsMask = true>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, OPKILN_REPEAT_PARAMETERS, uint16_t blockStride,
               uint8_t repeatStride, OPKILN_SITE) {
    OPKILN_CALL(Duplicate, OPKILN_REPEAT_LANES(kSetsMask), {&dst.OpkilnRef(), blockStride, repeatStride}, {}, {},
                opkiln::sim::Scalar::Of(scalar));
}

struct CopyRepeatParams {
    CopyRepeatParams() {}
    CopyRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint16_t dstRepeat, uint16_t srcRepeat)
        : dstStride(dstBlock), srcStride(srcBlock), dstRepeatSize(dstRepeat), srcRepeatSize(srcRepeat) {}

    uint16_t dstStride = DEFAULT_BLK_STRIDE;
    uint16_t srcStride = DEFAULT_BLK_STRIDE;
    uint16_t dstRepeatSize = DEFAULT_REPEAT_STRIDE;
    uint16_t srcRepeatSize = DEFAULT_REPEAT_STRIDE;
};

template <typename T, bool kSetsMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKILN_REPEAT_PARAMETERS,
          const CopyRepeatParams& params, OPKILN_SITE) {
    OPKILN_CALL(Copy, OPKILN_REPEAT_LANES(kSetsMask), {&dst.OpkilnRef(), params.dstStride, params.dstRepeatSize},
                {&src.OpkilnRef(), params.srcStride, params.srcRepeatSize}, {}, {});
}

#undef OPKILN_CALL
#undef OPKILN_UNARY
#undef OPKILN_BINARY
#undef OPKILN_SCALAR_FORMS
#undef OPKILN_WITH_SCALAR

}  // namespace AscendC
