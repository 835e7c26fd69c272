// Lane-by-lane arithmetic, in the count form and the repeat forms.
#pragma once

#include "opkiln/ascendc/precision.h"
#include "opkiln/ascendc/vector_params.h"
#include "opkiln/engine/elementwise.h"

namespace AscendC {

#define OPKILN_CALL(name, ...) opkiln::sim::Elementwise(opkiln::sim::ElementwiseCall::name, __VA_ARGS__, site)

// After the threshold for flushing to zero come any further template parameters.
#define OPKILN_UNARY(name, threshold, ...)                                                                          \
    template <typename T, ##__VA_ARGS__>                                                                            \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, OPKILN_SITE) {                   \
        OPKILN_CALL(name, OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, {&src.OpkilnRef()}, {}, threshold);         \
    }                                                                                                               \
    template <typename T, bool kSetsMask = true, ##__VA_ARGS__>                                                     \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKILN_REPEAT_PARAMETERS,                       \
              const UnaryRepeatParams& params, OPKILN_SITE) {                                                       \
        OPKILN_CALL(name, OPKILN_REPEAT_LANES(kSetsMask), OPKILN_STRIDED(dst), OPKILN_STRIDED(src), {}, threshold); \
    }

#define OPKILN_BINARY(name, threshold, ...) OPKILN_NAMED_BINARY(name, name, threshold, ##__VA_ARGS__)
#define OPKILN_NAMED_BINARY(name, call, threshold, ...)                                                           \
    template <typename T, ##__VA_ARGS__>                                                                          \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int64_t count,   \
              OPKILN_SITE) {                                                                                      \
        OPKILN_CALL(call, OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, {&src0.OpkilnRef()}, {&src1.OpkilnRef()}, \
                    threshold);                                                                                   \
    }                                                                                                             \
    template <typename T, bool kSetsMask = true, ##__VA_ARGS__>                                                   \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,                  \
              OPKILN_REPEAT_PARAMETERS, const BinaryRepeatParams& params, OPKILN_SITE) {                          \
        OPKILN_CALL(call, OPKILN_REPEAT_LANES(kSetsMask), OPKILN_STRIDED(dst), OPKILN_STRIDED(src0),              \
                    OPKILN_STRIDED(src1), threshold);                                                             \
    }

#if __NPU_ARCH__ == 3510
#define OPKILN_WITH_CONFIG(forms, name, NAME) \
    forms(name, opkiln::sim::FlushThreshold<PrimT<T>>(kConfig), const name##Config& kConfig = DEFAULT_##NAME##_CONFIG)
#else
#define OPKILN_WITH_CONFIG(forms, name, NAME) forms(name, {})
#endif

// The second set is for tensor traits, and for callers who spell out the scalar's type. On arch 3510 the count
// form ignores `kSetsMask`.
#define OPKILN_SCALAR_FORMS(name, Value, ...)                                                                          \
    template <__VA_ARGS__, bool kSetsMask = true, std::enable_if_t<std::is_same_v<PrimT<T>, Value>, int> = 0>          \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Value& scalar, int64_t count, OPKILN_SITE) { \
        OPKILN_CALL(name, OPKILN_COUNT_LANES(kSetsMask || __NPU_ARCH__ == 3510), {&dst.OpkilnRef()},                   \
                    {&src.OpkilnRef()}, {}, opkiln::sim::Scalar::Of(scalar));                                          \
    }                                                                                                                  \
    template <__VA_ARGS__, bool kSetsMask = true, std::enable_if_t<std::is_same_v<PrimT<T>, Value>, int> = 0>          \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Value& scalar, OPKILN_REPEAT_PARAMETERS,     \
              const UnaryRepeatParams& params, OPKILN_SITE) {                                                          \
        OPKILN_CALL(name, OPKILN_REPEAT_LANES(kSetsMask), OPKILN_STRIDED(dst), OPKILN_STRIDED(src), {},                \
                    opkiln::sim::Scalar::Of(scalar));                                                                  \
    }
#define OPKILN_WITH_SCALAR(name)             \
    OPKILN_SCALAR_FORMS(name, T, typename T) \
    OPKILN_SCALAR_FORMS(name, U, typename T, typename U)

OPKILN_UNARY(Abs, {})
OPKILN_UNARY(Not, {})
OPKILN_UNARY(Relu, {})
OPKILN_WITH_CONFIG(OPKILN_UNARY, Sqrt, SQRT)
OPKILN_WITH_CONFIG(OPKILN_UNARY, Rsqrt, RSQRT)
OPKILN_WITH_CONFIG(OPKILN_UNARY, Reciprocal, RECIPROCAL)
OPKILN_WITH_CONFIG(OPKILN_UNARY, Exp, EXP)
OPKILN_WITH_CONFIG(OPKILN_UNARY, Ln, LN)
OPKILN_BINARY(Add, {})
OPKILN_BINARY(Sub, {})
OPKILN_BINARY(Mul, {})
OPKILN_WITH_CONFIG(OPKILN_BINARY, Div, DIV)
OPKILN_BINARY(Max, {})
OPKILN_BINARY(Min, {})
OPKILN_BINARY(And, {})
OPKILN_BINARY(Or, {})
OPKILN_BINARY(AddRelu, {})
OPKILN_BINARY(SubRelu, {})
OPKILN_BINARY(FusedMulAdd, {})
OPKILN_BINARY(MulAddRelu, {})
OPKILN_NAMED_BINARY(FusedMulAddRelu, MulAddRelu, {})
#if __NPU_ARCH__ == 3510
OPKILN_BINARY(Prelu, {})
OPKILN_BINARY(AbsSub, {})
OPKILN_NAMED_BINARY(FusedAbsSub, AbsSub, {})

template <typename T>
void Neg(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, OPKILN_SITE) {
    OPKILN_CALL(Neg, OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, {&src.OpkilnRef()}, {},
                opkiln::sim::Scalar::Of(static_cast<PrimT<T>>(-1)));
}
#endif
OPKILN_WITH_SCALAR(Adds)
OPKILN_WITH_SCALAR(Muls)
OPKILN_WITH_SCALAR(Maxs)
OPKILN_WITH_SCALAR(Mins)
OPKILN_WITH_SCALAR(LeakyRelu)
OPKILN_WITH_SCALAR(ShiftLeft)
OPKILN_WITH_SCALAR(ShiftRight)

template <typename T, bool kSetsMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, OPKILN_REPEAT_PARAMETERS,
                const UnaryRepeatParams& params, bool rounds, OPKILN_SITE) {
    using Call = opkiln::sim::ElementwiseCall;
    const bool canRound = SupportType<T, int16_t, int32_t>();
    opkiln::sim::Elementwise(rounds && canRound ? Call::ShiftRightRounded : Call::ShiftRight,
                             OPKILN_REPEAT_LANES(kSetsMask), OPKILN_STRIDED(dst), OPKILN_STRIDED(src), {},
                             opkiln::sim::Scalar::Of(scalar), site);
}

#define OPKILN_ACCUMULATE(...)                                                                                 \
    static_assert(std::is_same_v<T, U> || (std::is_same_v<PrimT<T>, float> && std::is_same_v<PrimT<U>, half>), \
                  "the sources must have dst's type, or be half when dst is float");                           \
    OPKILN_CALL(__VA_ARGS__)

template <typename T, typename U>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& scalar, int64_t count, OPKILN_SITE) {
    OPKILN_ACCUMULATE(Axpy, OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, {&src.OpkilnRef()}, {},
                      opkiln::sim::Scalar::Of<T>(scalar));
}

template <typename T, typename U, bool kSetsMask = true>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& scalar, OPKILN_REPEAT_PARAMETERS,
          const UnaryRepeatParams& params, OPKILN_SITE) {
    OPKILN_ACCUMULATE(Axpy, OPKILN_REPEAT_LANES(kSetsMask), OPKILN_STRIDED(dst), OPKILN_STRIDED(src), {},
                      opkiln::sim::Scalar::Of<T>(scalar));
}

template <typename T, typename U>
void MulAddDst(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, int64_t count,
               OPKILN_SITE) {
    OPKILN_ACCUMULATE(MulAddDst, OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, {&src0.OpkilnRef()}, {&src1.OpkilnRef()},
                      {});
}

template <typename T, typename U, bool kSetsMask = true>
void MulAddDst(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,
               OPKILN_REPEAT_PARAMETERS, const BinaryRepeatParams& params, OPKILN_SITE) {
    OPKILN_ACCUMULATE(MulAddDst, OPKILN_REPEAT_LANES(kSetsMask), OPKILN_STRIDED(dst), OPKILN_STRIDED(src0),
                      OPKILN_STRIDED(src1), {});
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
#undef OPKILN_NAMED_BINARY
#undef OPKILN_WITH_CONFIG
#undef OPKILN_ACCUMULATE
#undef OPKILN_SCALAR_FORMS
#undef OPKILN_WITH_SCALAR

}  // namespace AscendC
