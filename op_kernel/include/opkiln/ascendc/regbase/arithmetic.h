// RegBase: the calls whose result lane comes from the same lane of each source. Some have an older name too.
#pragma once

#include "opkiln/ascendc/regbase/registers.h"

namespace AscendC {

using LogAlgo = LnAlgo;
using Log2Algo = LnAlgo;
using Log10Algo = LnAlgo;

namespace Reg {

// Of an algorithm, only its treatment of subnormals is modelled.
#define OPKILN_MODE(name, kind, ...)                                                                 \
    struct name##SpecificMode {                                                                      \
        constexpr bool OpkilnFlushes() const { return !kind##Config{algo}.OpkilnKeepsSubnormals(); } \
        MaskMergeMode mrgMode = MaskMergeMode::ZEROING;                                              \
        __VA_ARGS__                                                                                  \
        name##Algo algo = name##Algo::INTRINSIC;                                                     \
    };
OPKILN_MODE(Exp, Exp, )
OPKILN_MODE(Ln, Ln, )
OPKILN_MODE(Log, Ln, )
OPKILN_MODE(Log2, Ln, )
OPKILN_MODE(Log10, Ln, )
OPKILN_MODE(Div, Div, bool precisionMode = false;)
OPKILN_MODE(Sqrt, Sqrt, bool precisionMode = false;)
#undef OPKILN_MODE

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};
inline constexpr CastTrait castTrait = {};

enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };

}  // namespace Reg
}  // namespace AscendC

namespace opkiln::sim::reg {

// A call's mode is a MaskMergeMode, or points to one of the structs above.
template <typename Mode>
constexpr bool Merges(const Mode* mode) {
    return Merges(mode->mrgMode);
}

template <typename Mode>
constexpr bool FlushesIn(Mode mode) {
    if constexpr (std::is_pointer_v<Mode>) return mode->OpkilnFlushes();
    return true;
}

template <Arithmetic kArithmetic, auto kMode, typename U>
inline void Apply(U& dst, U& a, Source b, const Predicate& mask) {
    constexpr bool kFlushes =
        kArithmetic == Arithmetic::Div || (kArithmetic >= Arithmetic::Sqrt && kArithmetic <= Arithmetic::Ln);
    static constexpr Operation kOperation = {kArithmetic, kLaneType<U>, U::REG_NUM, Merges(kMode),
                                             kFlushes && FlushesIn(kMode)};
    if (U::REG_NUM == 1 && !kFlushes && b.parts != nullptr)
        return ComputePlain(kOperation, dst.reg, a.reg, b.parts, mask);
    Compute(kOperation, dst.reg, a.reg, b, mask);
}

// Every shift past the lane's width is alike.
template <typename S>
Source ShiftFor(int64_t bits) {
    return ScalarFor<S>(bits < 0 || bits > 64 ? 64 : bits);
}

}  // namespace opkiln::sim::reg

namespace AscendC::Reg {

#define OPKILN_MERGE MaskMergeMode kMode = MaskMergeMode::ZEROING
#define OPKILN_ANY_MODE auto kMode = MaskMergeMode::ZEROING
#define OPKILN_APPLY(arithmetic) engine::Apply<opkiln::sim::Arithmetic::arithmetic, kMode>

#define OPKILN_UNARY(name, MODE, set, ...)                \
    template <typename T = DefaultType, MODE, typename U> \
    void name(U& dstReg, U& srcReg, MaskReg& mask) {      \
        OPKILN_TAKES(name, U, set);                       \
        __VA_ARGS__;                                      \
    }
#define OPKILN_ON_ITSELF(arithmetic) OPKILN_APPLY(arithmetic)(dstReg, srcReg, engine::SourceOf(srcReg), mask)
#define OPKILN_LOGARITHM(base)                                                                           \
    engine::LogarithmTo(base, engine::RefTo(dstReg), engine::RefTo(srcReg), mask, engine::Merges(kMode), \
                        engine::FlushesIn(kMode))
OPKILN_UNARY(Abs, OPKILN_MERGE, (OPKILN_SIGNED, OPKILN_FLOATS), OPKILN_ON_ITSELF(Abs))
OPKILN_UNARY(Relu, OPKILN_MERGE, (int32_t, int64_t, OPKILN_FLOATS), OPKILN_ON_ITSELF(Relu))
OPKILN_UNARY(Not, OPKILN_MERGE, (OPKILN_INTEGERS, OPKILN_FLOATS), OPKILN_ON_ITSELF(Not))
OPKILN_UNARY(Neg, OPKILN_MERGE, (OPKILN_SIGNED, OPKILN_FLOATS),
             OPKILN_APPLY(Mul)(dstReg, srcReg, engine::ScalarFor<U>(-1), mask))
OPKILN_UNARY(Exp, OPKILN_ANY_MODE, (OPKILN_FLOATS), OPKILN_ON_ITSELF(Exp))
OPKILN_UNARY(Sqrt, OPKILN_ANY_MODE, (OPKILN_FLOATS), OPKILN_ON_ITSELF(Sqrt))
OPKILN_UNARY(Ln, OPKILN_ANY_MODE, (OPKILN_FLOATS), OPKILN_ON_ITSELF(Ln))
OPKILN_UNARY(Log, OPKILN_ANY_MODE, (OPKILN_FLOATS), OPKILN_ON_ITSELF(Ln))
OPKILN_UNARY(Log2, OPKILN_ANY_MODE, (OPKILN_FLOATS), OPKILN_LOGARITHM(2))
OPKILN_UNARY(Log10, OPKILN_ANY_MODE, (OPKILN_FLOATS), OPKILN_LOGARITHM(10))

template <typename T = DefaultType, typename U = DefaultType, OPKILN_MERGE, typename S, typename V,
          std::enable_if_t<!std::is_same_v<S, V>, int> = 0>
void Abs(S& dstReg, V& srcReg, MaskReg& mask) {
    static_assert(std::is_same_v<engine::ElementOf<V>, Complex<engine::ElementOf<S>>>,
                  "Abs of complex32 gives half, and of complex64 float");
    engine::Magnitude(engine::RefTo(dstReg), engine::RefTo(srcReg), mask, engine::Merges(kMode));
}

#define OPKILN_BINARY(name, MODE, set, ...)                       \
    template <typename T = DefaultType, MODE, typename U>         \
    void name(U& dstReg, U& srcReg0, U& srcReg1, MaskReg& mask) { \
        OPKILN_TAKES(name, U, set);                               \
        __VA_ARGS__;                                              \
    }
#define OPKILN_ON_BOTH(arithmetic) OPKILN_APPLY(arithmetic)(dstReg, srcReg0, engine::SourceOf(srcReg1), mask)
#define OPKILN_FUSED(a, b, addend) \
    engine::MultiplyAdd(engine::RefTo(dstReg), engine::RefTo(a), b, engine::RefTo(addend), mask, engine::Merges(kMode))
OPKILN_BINARY(Add, OPKILN_MERGE, (OPKILN_REALS, complex32, complex64), OPKILN_ON_BOTH(Add))
OPKILN_BINARY(Sub, OPKILN_MERGE, (OPKILN_REALS, complex32, complex64), OPKILN_ON_BOTH(Sub))
OPKILN_BINARY(Mul, OPKILN_MERGE, (OPKILN_16_AND_32, OPKILN_FLOATS, bfloat16_t, OPKILN_LONGS, complex32, complex64),
              OPKILN_ON_BOTH(Mul))
OPKILN_BINARY(Div, OPKILN_ANY_MODE, (OPKILN_16_AND_32, OPKILN_FLOATS, OPKILN_LONGS, complex32, complex64),
              OPKILN_ON_BOTH(Div))
OPKILN_BINARY(Max, OPKILN_MERGE, (OPKILN_REALS), OPKILN_ON_BOTH(Max))
OPKILN_BINARY(Min, OPKILN_MERGE, (OPKILN_REALS), OPKILN_ON_BOTH(Min))
OPKILN_BINARY(And, OPKILN_MERGE, (OPKILN_INTEGERS, bool), OPKILN_ON_BOTH(And))
OPKILN_BINARY(Or, OPKILN_MERGE, (OPKILN_INTEGERS, bool), OPKILN_ON_BOTH(Or))
OPKILN_BINARY(Xor, OPKILN_MERGE, (OPKILN_INTEGERS, bool),
              engine::ExclusiveOr(engine::RefTo(dstReg), engine::RefTo(srcReg0), engine::RefTo(srcReg1), mask,
                                  engine::Merges(kMode)))
OPKILN_BINARY(Prelu, OPKILN_MERGE, (OPKILN_FLOATS), OPKILN_ON_BOTH(LeakyRelu))
OPKILN_BINARY(AbsSub, OPKILN_MERGE, (OPKILN_FLOATS, int64_t), OPKILN_ON_BOTH(AbsSub))
OPKILN_BINARY(FusedAbsSub, OPKILN_MERGE, (OPKILN_FLOATS, int64_t), OPKILN_ON_BOTH(AbsSub))
OPKILN_BINARY(MulAddDst, OPKILN_MERGE, (OPKILN_16_AND_32, OPKILN_FLOATS, bfloat16_t, OPKILN_LONGS),
              OPKILN_FUSED(srcReg0, engine::SourceOf(srcReg1), dstReg))
OPKILN_BINARY(Mula, OPKILN_MERGE, (OPKILN_16_AND_32, OPKILN_FLOATS, bfloat16_t, OPKILN_LONGS),
              OPKILN_FUSED(srcReg0, engine::SourceOf(srcReg1), dstReg))
OPKILN_BINARY(MulDstAdd, OPKILN_MERGE, (OPKILN_FLOATS, bfloat16_t),
              OPKILN_FUSED(dstReg, engine::SourceOf(srcReg0), srcReg1))
OPKILN_BINARY(FusedMulDstAdd, OPKILN_MERGE, (OPKILN_FLOATS, bfloat16_t),
              OPKILN_FUSED(dstReg, engine::SourceOf(srcReg0), srcReg1))

#define OPKILN_WITH_SCALAR(name, set, ...)                                    \
    template <typename T = DefaultType, typename U, OPKILN_MERGE, typename S> \
    void name(S& dstReg, S& srcReg, U scalar, MaskReg& mask) {                \
        OPKILN_TAKES(name, S, set);                                           \
        __VA_ARGS__;                                                          \
    }
#define OPKILN_ON_SCALAR(arithmetic, convert) OPKILN_APPLY(arithmetic)(dstReg, srcReg, engine::convert<S>(scalar), mask)
OPKILN_WITH_SCALAR(Adds, (OPKILN_REALS, complex32, complex64), OPKILN_ON_SCALAR(Add, ScalarFor))
OPKILN_WITH_SCALAR(Muls, (OPKILN_16_AND_32, OPKILN_FLOATS, OPKILN_LONGS, complex32, complex64),
                   OPKILN_ON_SCALAR(Mul, ScalarFor))
OPKILN_WITH_SCALAR(Maxs, (OPKILN_REALS), OPKILN_ON_SCALAR(Max, ScalarFor))
OPKILN_WITH_SCALAR(Mins, (OPKILN_REALS), OPKILN_ON_SCALAR(Min, ScalarFor))
OPKILN_WITH_SCALAR(LeakyRelu, (OPKILN_FLOATS), OPKILN_ON_SCALAR(LeakyRelu, ScalarFor))
OPKILN_WITH_SCALAR(ShiftLefts, (OPKILN_INTEGERS), OPKILN_ON_SCALAR(ShiftLeft, ShiftFor))
OPKILN_WITH_SCALAR(ShiftRights, (OPKILN_INTEGERS), OPKILN_ON_SCALAR(ShiftRight, ShiftFor))
OPKILN_WITH_SCALAR(Axpy, (OPKILN_FLOATS, OPKILN_LONGS), OPKILN_FUSED(srcReg, engine::ScalarFor<S>(scalar), dstReg))

#define OPKILN_SHIFT(name)                                                                                      \
    template <typename T = DefaultType, typename U = DefaultType, OPKILN_MERGE, typename S, typename V>         \
    void name(S& dstReg, S& srcReg0, V& srcReg1, MaskReg& mask) {                                               \
        OPKILN_TAKES(name, S, (OPKILN_INTEGERS));                                                               \
        static_assert(sizeof(engine::ElementOf<S>) == sizeof(engine::ElementOf<V>) && S::REG_NUM == V::REG_NUM, \
                      #name " takes shifts in lanes of the same width");                                        \
        OPKILN_ON_BOTH(name);                                                                                   \
    }
OPKILN_SHIFT(ShiftLeft)
OPKILN_SHIFT(ShiftRight)

#define OPKILN_CARRY(name, chained, subtracts)                                                                        \
    template <typename T = DefaultType, typename U>                                                                   \
    void name(MaskReg& carry, U& dstReg, U& srcReg0, U& srcReg1, MaskReg& mask) {                                     \
        OPKILN_TAKES(name, U, (int32_t, uint32_t));                                                                   \
        engine::AddWithCarry(subtracts, carry, engine::RefTo(dstReg), engine::RefTo(srcReg0), engine::RefTo(srcReg1), \
                             nullptr, mask);                                                                          \
    }                                                                                                                 \
    template <typename T = DefaultType, typename U>                                                                   \
    void chained(MaskReg& carry, U& dstReg, U& srcReg0, U& srcReg1, MaskReg& carrySrc, MaskReg& mask) {               \
        OPKILN_TAKES(chained, U, (int32_t, uint32_t));                                                                \
        engine::AddWithCarry(subtracts, carry, engine::RefTo(dstReg), engine::RefTo(srcReg0), engine::RefTo(srcReg1), \
                             &carrySrc, mask);                                                                        \
    }
OPKILN_CARRY(Add, AddC, false)
OPKILN_CARRY(Sub, SubC, true)
OPKILN_CARRY(AddCarryOut, AddCarryOuts, false)
OPKILN_CARRY(SubCarryOut, SubCarryOuts, true)

template <typename T = DefaultType, typename U>
void Mull(U& dstReg0, U& dstReg1, U& srcReg0, U& srcReg1, MaskReg& mask) {
    OPKILN_TAKES(Mull, U, (int32_t, uint32_t));
    engine::MultiplyWide(engine::RefTo(dstReg0), engine::RefTo(dstReg1), engine::RefTo(srcReg0), engine::RefTo(srcReg1),
                         mask);
}

template <typename T = DefaultType, CMPMODE kMode = CMPMODE::EQ, typename U>
void Compare(MaskReg& dst, U& srcReg0, U& srcReg1, MaskReg& mask) {
    OPKILN_TAKES(Compare, U, (OPKILN_REALS));
    engine::CompareInto(kMode, dst, engine::RefTo(srcReg0), engine::SourceOf(srcReg1), mask);
}

template <typename T = DefaultType, typename U>
void Select(U& dstReg, U& srcReg0, U& srcReg1, MaskReg& mask) {
    engine::Choose(engine::RefTo(dstReg), engine::SourceOf(srcReg0), engine::SourceOf(srcReg1), mask);
}

#define OPKILN_RENAMED(compares, move, expSub, mulsCast)                                                             \
    template <typename T = DefaultType, CMPMODE kMode = CMPMODE::EQ, typename U, typename S>                         \
    void compares(MaskReg& dst, U& srcReg, S scalar, MaskReg& mask) {                                                \
        OPKILN_TAKES(compares, U, (OPKILN_REALS));                                                                   \
        engine::CompareInto(kMode, dst, engine::RefTo(srcReg), engine::ScalarFor<U>(scalar), mask);                  \
    }                                                                                                                \
    template <typename T = DefaultType, MaskMergeMode kMode = MaskMergeMode::MERGING, typename U,                    \
              typename = engine::ElementOf<U>>                                                                       \
    void move(U& dstReg, U& srcReg, const MaskReg& mask = engine::kEveryLane) {                                      \
        engine::Choose(engine::RefTo(dstReg), engine::SourceOf(srcReg),                                              \
                       engine::Merges(kMode) ? engine::SourceOf(dstReg) : engine::Source{}, mask);                   \
    }                                                                                                                \
    template <typename T = DefaultType, typename U = DefaultType, RegLayout kLayout = RegLayout::ZERO, OPKILN_MERGE, \
              typename S, typename V>                                                                                \
    void expSub(S& dstReg, V& srcReg0, V& srcReg1, MaskReg& mask) {                                                  \
        OPKILN_TAKES(expSub, S, (float));                                                                            \
        OPKILN_TAKES(expSub, V, (OPKILN_FLOATS));                                                                    \
        engine::ExpOfDifference(engine::RefTo(dstReg), engine::RefTo(srcReg0), engine::RefTo(srcReg1), mask,         \
                                engine::PlaceOf(kLayout), engine::Merges(kMode));                                    \
    }                                                                                                                \
    template <typename = DefaultType, typename = DefaultType, typename U, RegLayout kLayout = RegLayout::ZERO,       \
              typename S, typename V>                                                                                \
    void mulsCast(S& dstReg, V& srcReg, U scalar, MaskReg& mask) {                                                   \
        OPKILN_TAKES(mulsCast, S, (half));                                                                           \
        OPKILN_TAKES(mulsCast, V, (float));                                                                          \
        engine::ScaleToHalf(engine::RefTo(dstReg), engine::RefTo(srcReg), static_cast<float>(scalar), mask,          \
                            engine::PlaceOf(kLayout));                                                               \
    }
OPKILN_RENAMED(Compares, Move, ExpSub, MulsCast)
OPKILN_RENAMED(CompareScalar, Copy, FusedExpSub, FusedMulsCast)

template <typename T = DefaultType, typename U, typename S>
void Duplicate(S& dstReg, U scalar) {
    engine::Choose(engine::RefTo(dstReg), engine::ScalarFor<S>(scalar), {}, engine::kEveryLane);
}

template <typename T = DefaultType, OPKILN_MERGE, typename U, typename S,
          std::enable_if_t<!std::is_same_v<U, S>, int> = 0>
void Duplicate(S& dstReg, U scalar, MaskReg& mask) {
    engine::Choose(engine::RefTo(dstReg), engine::ScalarFor<S>(scalar),
                   engine::Merges(kMode) ? engine::SourceOf(dstReg) : engine::Source{}, mask);
}

template <typename T = DefaultType, HighLowPart kPart = HighLowPart::LOWEST, OPKILN_MERGE, typename S>
void Duplicate(S& dstReg, S& srcReg, MaskReg& mask) {
    engine::BroadcastLane(engine::RefTo(dstReg), engine::RefTo(srcReg), engine::IsHigh(kPart), mask,
                          engine::Merges(kMode));
}

template <typename T = DefaultType, IndexOrder kOrder = IndexOrder::INCREASE_ORDER, typename U, typename S>
void Arange(S& dstReg, U scalar) {
    OPKILN_TAKES(Arange, S, (OPKILN_SIGNED, OPKILN_FLOATS));
    engine::Count(engine::RefTo(dstReg), engine::ScalarFor<S>(scalar).scalar, kOrder == IndexOrder::DECREASE_ORDER);
}

template <typename T = DefaultType, typename U = DefaultType, const CastTrait& kTrait = castTrait, typename S,
          typename V>
void Cast(S& dstReg, V& srcReg, MaskReg& mask, OPKILN_SITE) {
    constexpr engine::Recast kRecast = {engine::PlaceOf(kTrait.layoutMode), kTrait.satMode, kTrait.roundMode,
                                        engine::Merges(kTrait.mrgMode)};
    engine::Convert(engine::RefTo(dstReg), engine::RefTo(srcReg), mask, kRecast, site);
}

template <typename T = DefaultType, RoundMode kRounding = RoundMode::CAST_NONE, OPKILN_MERGE, typename S>
void Truncate(S& dstReg, S& srcReg, MaskReg& mask) {
    OPKILN_TAKES(Truncate, S, (OPKILN_FLOATS, bfloat16_t));
    static_assert(kRounding <= RoundMode::CAST_TRUNC,
                  "Truncate takes CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND or CAST_TRUNC");
    engine::RoundToWhole(engine::RefTo(dstReg), engine::RefTo(srcReg), mask, kRounding, engine::Merges(kMode));
}

#undef OPKILN_MERGE
#undef OPKILN_ANY_MODE
#undef OPKILN_APPLY
#undef OPKILN_UNARY
#undef OPKILN_ON_ITSELF
#undef OPKILN_LOGARITHM
#undef OPKILN_BINARY
#undef OPKILN_ON_BOTH
#undef OPKILN_FUSED
#undef OPKILN_WITH_SCALAR
#undef OPKILN_ON_SCALAR
#undef OPKILN_SHIFT
#undef OPKILN_CARRY
#undef OPKILN_RENAMED

}  // namespace AscendC::Reg
