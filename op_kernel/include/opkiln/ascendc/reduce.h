// Reductions, under their present names and their earlier ones.
#pragma once

#include "opkiln/ascendc/vector_params.h"
#include "opkiln/engine/reduce.h"

namespace AscendC {

using opkiln::sim::ReduceOrder;
using opkiln::sim::ReduceType;

#define OPKILN_STRIDES int64_t dstRepStride, int64_t srcBlkStride, int64_t srcRepStride
#define OPKILN_ORDER ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX
#define OPKILN_EACH(name, type, span, order)                                                                     \
    opkiln::sim::ReduceEach({#name, type, order}, opkiln::sim::ReduceSpan::span, OPKILN_REPEAT_LANES(kSetsMask), \
                            dst.OpkilnRef(), dstRepStride, {&src.OpkilnRef(), srcBlkStride, srcRepStride}, site)

template <ReduceType kType, typename T, typename U, bool kSetsMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, OPKILN_REPEAT_PARAMETERS, OPKILN_STRIDES,
                  OPKILN_ORDER, OPKILN_SITE) {
    static_assert(kType != ReduceType::NONE, "ReduceRepeat takes ReduceType::SUM, MAX or MIN");
    OPKILN_EACH(ReduceRepeat, kType, Repeat, order);
}

template <ReduceType kType, typename T, typename U, bool kSetsMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, OPKILN_REPEAT_PARAMETERS, OPKILN_STRIDES,
                     OPKILN_SITE) {
    static_assert(kType != ReduceType::NONE, "ReduceDataBlock takes ReduceType::SUM, MAX or MIN");
    OPKILN_EACH(ReduceDataBlock, kType, Block, {});
}

template <ReduceType kType, typename T, typename U, bool kSetsMask = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, OPKILN_REPEAT_PARAMETERS, OPKILN_STRIDES,
                    OPKILN_SITE) {
    static_assert(kType == ReduceType::SUM, "ReducePairElem takes only ReduceType::SUM");
    OPKILN_EACH(ReducePairElem, kType, Pair, {});
}

template <typename T, bool kSetsMask = true, typename U = T>
void WholeReduceSum(const LocalTensor<U>& dst, const LocalTensor<T>& src, OPKILN_REPEAT_PARAMETERS, OPKILN_STRIDES,
                    OPKILN_SITE) {
    OPKILN_EACH(WholeReduceSum, ReduceType::SUM, Repeat, {});
}

// The unnamed parameter is dstBlkStride, which has no effect.
template <typename T, bool kSetsMask = true, typename U = T>
void RepeatReduceSum(const LocalTensor<U>& dst, const LocalTensor<T>& src, int64_t repeatTime, int64_t mask, int64_t,
                     int64_t srcBlkStride, int64_t dstRepStride, int64_t srcRepStride, OPKILN_SITE) {
    OPKILN_EACH(RepeatReduceSum, ReduceType::SUM, Repeat, {});
}

#define OPKILN_REPEATS_FIRST(name, type, span)                                          \
    template <typename T, bool kSetsMask = true>                                        \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeatTime, \
              opkiln::sim::MaskArgument mask, OPKILN_STRIDES, OPKILN_SITE) {            \
        OPKILN_EACH(name, ReduceType::type, span, {});                                  \
    }

OPKILN_REPEATS_FIRST(BlockReduceSum, SUM, Block)
OPKILN_REPEATS_FIRST(BlockReduceMax, MAX, Block)
OPKILN_REPEATS_FIRST(BlockReduceMin, MIN, Block)
OPKILN_REPEATS_FIRST(PairReduceSum, SUM, Pair)

#define OPKILN_TENSORS const LocalTensor<T>&dst, const LocalTensor<T>&src, const LocalTensor<T>&sharedTmpBuffer
#define OPKILN_ALL(name, type, indexed, lanes, repeatStride)                                                        \
    opkiln::sim::ReduceAll(                                                                                         \
        {#name, ReduceType::type, indexed ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE}, lanes, \
        dst.OpkilnRef(), {&src.OpkilnRef(), DEFAULT_BLK_STRIDE, repeatStride}, sharedTmpBuffer.OpkilnRef(), site)

template <typename T, bool kSetsMask = true>
void ReduceSum(OPKILN_TENSORS, int64_t count, OPKILN_SITE) {
    // Only arch 2201 heeds the template parameter.
    OPKILN_ALL(ReduceSum, SUM, false, OPKILN_COUNT_LANES(kSetsMask || __NPU_ARCH__ != 2201), DEFAULT_REPEAT_STRIDE);
}

template <typename T>
void ReduceSum(OPKILN_TENSORS, OPKILN_REPEAT_PARAMETERS, int64_t srcRepStride, OPKILN_SITE) {
    OPKILN_ALL(ReduceSum, SUM, false, OPKILN_REPEAT_LANES(true), srcRepStride);
}

#define OPKILN_EXTREME(name, type)                                                                                   \
    template <typename T, bool kSetsMask = true>                                                                     \
    void Whole##name(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKILN_REPEAT_PARAMETERS, OPKILN_STRIDES, \
                     OPKILN_ORDER, OPKILN_SITE) {                                                                    \
        OPKILN_EACH(Whole##name, ReduceType::type, Repeat, order);                                                   \
    }                                                                                                                \
    template <typename T>                                                                                            \
    void name(OPKILN_TENSORS, int64_t count, bool calIndex = false, OPKILN_SITE) {                                   \
        OPKILN_ALL(name, type, calIndex, OPKILN_COUNT_LANES(true), DEFAULT_REPEAT_STRIDE);                           \
    }                                                                                                                \
    template <typename T>                                                                                            \
    void name(OPKILN_TENSORS, OPKILN_REPEAT_PARAMETERS, int64_t srcRepStride, bool calIndex = false, OPKILN_SITE) {  \
        OPKILN_ALL(name, type, calIndex, OPKILN_REPEAT_LANES(true), srcRepStride);                                   \
    }

OPKILN_EXTREME(ReduceMax, MAX)
OPKILN_EXTREME(ReduceMin, MIN)

#define OPKILN_GETTERS(sum, extreme)                                                                          \
    template <typename T>                                                                                     \
    T sum(OPKILN_SITE) {                                                                                      \
        return opkiln::sim::LastSum(#sum, opkiln::sim::kDTypeOf<T>, site).value.template As<T>();             \
    }                                                                                                         \
    template <typename T>                                                                                     \
    void extreme(T& value, T& index, OPKILN_SITE) {                                                           \
        const opkiln::sim::Reduced last = opkiln::sim::LastExtreme(#extreme, opkiln::sim::kDTypeOf<T>, site); \
        value = last.value.As<T>();                                                                           \
        index = last.index.As<T>();                                                                           \
    }

OPKILN_GETTERS(GetReduceRepeatSumSpr, GetReduceRepeatMaxMinSpr)
OPKILN_GETTERS(GetAccVal, GetReduceMaxMinCount)

#undef OPKILN_STRIDES
#undef OPKILN_ORDER
#undef OPKILN_EACH
#undef OPKILN_REPEATS_FIRST
#undef OPKILN_TENSORS
#undef OPKILN_ALL
#undef OPKILN_EXTREME
#undef OPKILN_GETTERS

}  // namespace AscendC
