// RegBase: reductions, histograms and rearrangements. Some have an older name too.
#pragma once

#include "opkiln/ascendc/regbase/registers.h"

namespace AscendC::Reg {

enum class PairReduce { SUM };
enum class HistogramsBinType { BIN0, BIN1 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };

#define OPKILN_ZEROING MaskMergeMode = MaskMergeMode::ZEROING

#define OPKILN_FOLD(name, type, span, set)                                                                           \
    void name(S& dstReg, const V& srcReg, const MaskReg& mask) {                                                     \
        OPKILN_TAKES(name, V, set);                                                                                  \
        static_assert(                                                                                               \
            std::is_same_v<S, V> || (type == ReduceType::SUM && sizeof(engine::ElementOf<S>) == 4 &&                 \
                                     std::is_integral_v<engine::ElementOf<S>> &&                                     \
                                     std::is_integral_v<engine::ElementOf<V>> && sizeof(engine::ElementOf<V>) == 2), \
            #name " gives the type that it takes, but sums of 16-bit integers have 32 bits");                        \
        engine::Fold(type, opkiln::sim::ReduceSpan::span, engine::RefTo(dstReg), engine::RefTo(srcReg), mask);       \
    }
#define OPKILN_ONE_TYPE typename T = DefaultType, OPKILN_ZEROING, typename S, typename V
#define OPKILN_TWO_TYPES typename T = DefaultType, typename U = DefaultType, OPKILN_ZEROING, typename S, typename V

template <ReduceType kType = ReduceType::SUM, OPKILN_TWO_TYPES>
OPKILN_FOLD(Reduce, kType, Repeat, (OPKILN_16_AND_32, OPKILN_FLOATS, OPKILN_LONGS))
template <ReduceType kType = ReduceType::SUM, OPKILN_TWO_TYPES>
OPKILN_FOLD(ReduceDataBlock, kType, Block, (OPKILN_16_AND_32, OPKILN_FLOATS))
template <ReduceType kType, typename T, MaskMergeMode, typename S, typename V>
OPKILN_FOLD(ReduceDataBlock, kType, Block, (OPKILN_16_AND_32, OPKILN_FLOATS))
template <PairReduce = PairReduce::SUM, OPKILN_ONE_TYPE>
OPKILN_FOLD(PairReduceElem, ReduceType::SUM, Pair, (OPKILN_FLOATS))
template <OPKILN_TWO_TYPES>
OPKILN_FOLD(ReduceSum, ReduceType::SUM, Repeat, (OPKILN_16_AND_32, OPKILN_FLOATS, OPKILN_LONGS))
template <OPKILN_ONE_TYPE>
OPKILN_FOLD(ReduceMax, ReduceType::MAX, Repeat, (OPKILN_16_AND_32, OPKILN_FLOATS, OPKILN_LONGS))
template <OPKILN_ONE_TYPE>
OPKILN_FOLD(ReduceMin, ReduceType::MIN, Repeat, (OPKILN_16_AND_32, OPKILN_FLOATS, OPKILN_LONGS))
template <OPKILN_ONE_TYPE>
OPKILN_FOLD(ReduceSumWithDataBlock, ReduceType::SUM, Block, (OPKILN_16_AND_32, OPKILN_FLOATS))
template <OPKILN_ONE_TYPE>
OPKILN_FOLD(ReduceMaxWithDataBlock, ReduceType::MAX, Block, (OPKILN_16_AND_32, OPKILN_FLOATS))
template <OPKILN_ONE_TYPE>
OPKILN_FOLD(ReduceMinWithDataBlock, ReduceType::MIN, Block, (OPKILN_16_AND_32, OPKILN_FLOATS))
template <OPKILN_ONE_TYPE>
OPKILN_FOLD(PairReduceSum, ReduceType::SUM, Pair, (OPKILN_FLOATS))

template <typename T = DefaultType, typename U = DefaultType, HistogramsBinType kBins, HistogramsType kType, typename S,
          typename V>
void Histograms(V& dstReg, S& srcReg, MaskReg& mask) {
    OPKILN_TAKES(Histograms, S, (uint8_t));
    OPKILN_TAKES(Histograms, V, (uint16_t));
    engine::AddHistogram(engine::RefTo(dstReg), engine::RefTo(srcReg), mask, kBins == HistogramsBinType::BIN1,
                         kType == HistogramsType::ACCUMULATE);
}

#define OPKILN_SHUFFLE(name, zips)                                                                    \
    template <typename T = DefaultType, typename U, typename = engine::ElementOf<U>>                  \
    void name(U& dstReg0, U& dstReg1, U& srcReg0, U& srcReg1) {                                       \
        engine::Shuffle(zips, engine::RefTo(dstReg0), engine::RefTo(dstReg1), engine::RefTo(srcReg0), \
                        engine::RefTo(srcReg1));                                                      \
    }
OPKILN_SHUFFLE(Interleave, true)
OPKILN_SHUFFLE(DeInterleave, false)

#define OPKILN_RESIZE(name, resize, Narrow, Wide)                                                                      \
    template <typename T = DefaultType, typename U = DefaultType, HighLowPart kPart = HighLowPart::LOWEST, typename S, \
              typename V, typename = engine::ElementOf<S>>                                                             \
    void name(S& dstReg, V& srcReg) {                                                                                  \
        OPKILN_TAKES(name, V, (OPKILN_INTEGERS));                                                                      \
        static_assert(sizeof(engine::ElementOf<Wide>) == 2 * sizeof(engine::ElementOf<Narrow>),                        \
                      #name " goes between lanes of one width and of twice that");                                     \
        engine::resize(engine::RefTo(dstReg), engine::RefTo(srcReg), engine::IsHigh(kPart));                           \
    }
OPKILN_RESIZE(Pack, PackHalves, S, V)
OPKILN_RESIZE(UnPack, UnpackHalves, V, S)

template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>
void Gather(S& dstReg, S& srcReg, V& indexReg) {
    static_assert(sizeof(engine::ElementOf<S>) == sizeof(engine::ElementOf<V>) && sizeof(engine::ElementOf<S>) <= 4 &&
                      S::REG_NUM == 1,
                  "Gather within a register takes lanes and indices of one width, up to 32 bits");
    engine::Permute(engine::RefTo(dstReg), engine::RefTo(srcReg), engine::RefTo(indexReg));
}

#define OPKILN_SQUEEZE(squeeze, unsqueeze)                                                               \
    template <typename T = DefaultType, GatherMaskMode kMode = GatherMaskMode::NO_STORE_REG, typename U> \
    void squeeze(U& dstReg, U& srcReg, MaskReg& mask, OPKILN_SITE) {                                     \
        OPKILN_TAKES(squeeze, U, (int8_t, uint8_t, OPKILN_16_AND_32, OPKILN_FLOATS));                    \
        const engine::Call call{#squeeze, site};                                                         \
        engine::Compact(engine::RefTo(dstReg), engine::RefTo(srcReg), mask,                              \
                        kMode == GatherMaskMode::STORE_REG ? &call : nullptr);                           \
    }                                                                                                    \
    template <typename T = DefaultType, typename U>                                                      \
    void unsqueeze(U& dstReg, MaskReg& mask) {                                                           \
        OPKILN_TAKES(unsqueeze, U, (int8_t, uint8_t, OPKILN_16_AND_32));                                 \
        engine::CountBefore(engine::RefTo(dstReg), mask);                                                \
    }
OPKILN_SQUEEZE(Squeeze, Unsqueeze)
OPKILN_SQUEEZE(GatherMask, PrefixSum)

#undef OPKILN_ZEROING
#undef OPKILN_FOLD
#undef OPKILN_ONE_TYPE
#undef OPKILN_TWO_TYPES
#undef OPKILN_SHUFFLE
#undef OPKILN_RESIZE
#undef OPKILN_SQUEEZE

}  // namespace AscendC::Reg
