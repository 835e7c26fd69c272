// The regular families of PTO instructions. The front end makes its templates from these rows, and the engine its
// rules. opkiln/pto/lanewise.h defines the forms of operands, and tiles/call_rows.h the formulas.
#pragma once

#include <cstdint>

// Name; whether its first template parameter is a precision; its operands; what it computes, and what it then does to
// the result; element types on arch 2201, and those that 3510 adds.
#define OPKILN_LANEWISE_TILE_CALLS(X)                                                  \
    X(TABS, Plain, Unary, Abs, Identity, kFloats, I8 | I16 | I32)                      \
    X(TNOT, Plain, Unary, Not, Identity, kBits, kNone)                                 \
    X(TRELU, Plain, Unary, Relu, Identity, kFloats | I32, kNone)                       \
    X(TEXP, Precise, Unary, Exp, Identity, kFloats, kNone)                             \
    X(TLOG, Precise, Unary, Ln, Identity, kFloats, kNone)                              \
    X(TSQRT, Precise, Unary, Sqrt, Identity, kFloats, kNone)                           \
    X(TRSQRT, Precise, Unary, Rsqrt, Identity, kFloats, kNone)                         \
    X(TNEG, Plain, Negated, Mul, Identity, kCommon, kWords)                            \
    X(TRECIP, Precise, Inverted, Div, Identity, kCommon, kNone)                        \
    X(TADD, Plain, Binary, Add, Identity, kCommon, kAll)                               \
    X(TSUB, Plain, Binary, Sub, Identity, kCommon, kAll)                               \
    X(TMUL, Plain, Binary, Mul, Identity, kCommon, kWords | kInt64s)                   \
    X(TDIV, Precise, Binary, Div, Identity, kFloats, kDivisible)                       \
    X(TMAX, Plain, Binary, Max, Identity, kCommon, kAll)                               \
    X(TMIN, Plain, Binary, Min, Identity, kCommon, kAll)                               \
    X(TAND, Plain, Binary, And, Identity, kBits, kNone)                                \
    X(TOR, Plain, Binary, Or, Identity, kBits, kNone)                                  \
    X(TSHL, Plain, Binary, ShiftLeft, Identity, kBits, kInt64s)                        \
    X(TSHR, Plain, Binary, ShiftRight, Identity, kBits, kInt64s)                       \
    X(TFMOD, Precise, Binary, Fmod, Identity, F32, kSummable)                          \
    X(TSUBRELU, Plain, Binary, Sub, Relu, kFloats, kNone)                              \
    X(TXOR, Plain, BinaryTmp, Xor, Identity, kBits, kNone)                             \
    X(TPRELU, Plain, BinaryTmp, LeakyRelu, Identity, kFloats, kNone)                   \
    X(TREM, Precise, BinaryTmp, Remainder, Identity, F32 | I32, kDivisible)            \
    X(TPOW, Precise, BinaryTmp, Power, Identity, kBits | F32, kWords)                  \
    X(TADDC, Plain, Ternary, Add, Add, kCommon, kNone)                                 \
    X(TSUBC, Plain, Ternary, Sub, Add, kCommon, kNone)                                 \
    X(TMULADDDST, Plain, AddsDst, MulAdd, Identity, kFloats, kNone)                    \
    X(TFUSEDMULADD, Plain, ScalesDst, MulAdd, Identity, kFloats, kNone)                \
    X(TFUSEDMULADDRELU, Plain, ScalesDst, MulAdd, Relu, kFloats, kNone)                \
    X(TADDS, Plain, Scalar, Add, Identity, kCommon, kAll)                              \
    X(TSUBS, Plain, Scalar, Sub, Identity, kCommon, kAll)                              \
    X(TMULS, Plain, Scalar, Mul, Identity, kCommon, kWords | kInt64s)                  \
    X(TDIVS, Precise, Scalar, Div, Identity, kCommon, kDivisible)                      \
    X(TMAXS, Plain, Scalar, Max, Identity, kCommon, kAll)                              \
    X(TMINS, Plain, Scalar, Min, Identity, kCommon, kAll)                              \
    X(TANDS, Plain, Scalar, And, Identity, kBits, kNone)                               \
    X(TORS, Plain, Scalar, Or, Identity, kBits, kNone)                                 \
    X(TSHLS, Plain, Scalar, ShiftLeft, Identity, kInt16s | kInt32s, kInt8s | kInt64s)  \
    X(TSHRS, Plain, Scalar, ShiftRight, Identity, kInt16s | kInt32s, kInt8s | kInt64s) \
    X(TFMODS, Precise, Scalar, Fmod, Identity, F32, kSummable)                         \
    X(TLRELU, Plain, Scalar, LeakyRelu, Identity, kFloats, kNone)                      \
    X(TXORS, Plain, ScalarTmp, Xor, Identity, kBits, kNone)                            \
    X(TREMS, Precise, ScalarTmp, Remainder, Identity, F32 | I32, kDivisible)           \
    X(TPOWS, Precise, ScalarTmp, Power, Identity, kBits | F32, kWords)                 \
    X(TADDSC, Plain, ScalarBetween, Add, Add, kCommon, kNone)                          \
    X(TSUBSC, Plain, ScalarBetween, Sub, Add, kCommon, kNone)                          \
    X(TAXPY, Plain, ScalarAddsDst, MulAdd, Identity, kFloats, kNone)                   \
    X(TPARTADD, Plain, Partial, Add, Identity, kCommon, kAll)                          \
    X(TPARTMUL, Plain, Partial, Mul, Identity, kCommon, kWords | kInt8s)               \
    X(TPARTMAX, Plain, Partial, Max, Identity, kCommon, kAll)                          \
    X(TPARTMIN, Plain, Partial, Min, Identity, kCommon, kAll)                          \
    OPKILN_EXPANDING_TILE_CALLS(X, ROW, ByRow)                                         \
    OPKILN_EXPANDING_TILE_CALLS(X, COL, ByColumn)

#define OPKILN_EXPANDING_TILE_CALLS(X, AXIS, form)                                \
    X(T##AXIS##EXPANDADD, Plain, form, Add, Identity, kCommon, kWords | kInt8s)   \
    X(T##AXIS##EXPANDSUB, Plain, form, Sub, Identity, kCommon, kWords | kInt8s)   \
    X(T##AXIS##EXPANDMUL, Plain, form, Mul, Identity, kCommon, kWords | kInt8s)   \
    X(T##AXIS##EXPANDDIV, Precise, form, Div, Identity, kFloats, kWords | kInt8s) \
    X(T##AXIS##EXPANDMAX, Plain, form, Max, Identity, kCommon, kWords | kInt8s)   \
    X(T##AXIS##EXPANDMIN, Plain, form, Min, Identity, kCommon, kWords | kInt8s)   \
    X(T##AXIS##EXPANDEXPDIF, Plain, form, Sub, Exp, kFloats, kNone)

// Name; its operands; what it computes; and element types as above.
#define OPKILN_REDUCING_TILE_CALLS(X)                              \
    X(TROWSUM, OfRows, Add, kCommon, kInt64s)                      \
    X(TROWPROD, OfRows, Mul, kCommon, kNone)                       \
    X(TROWMAX, OfRows, Max, kCommon, kInt8s | kInt64s)             \
    X(TROWMIN, OfRows, Min, kCommon, kInt8s | kInt64s)             \
    X(TCOLSUM, OfColumns, Add, kCommon, kAll)                      \
    X(TCOLPROD, OfColumns, Mul, kCommon, kWords)                   \
    X(TCOLMAX, OfColumns, Max, kCommon, kAll)                      \
    X(TCOLMIN, OfColumns, Min, kCommon, kAll)                      \
    X(TROWARGMAX, IndexInRows, Max, kCommon, kWords)               \
    X(TROWARGMIN, IndexInRows, Min, kCommon, kWords)               \
    X(TCOLARGMAX, IndexInColumns, Max, kFloats | U16 | U32, kBits) \
    X(TCOLARGMIN, IndexInColumns, Min, kFloats | U16 | U32, kBits)

namespace opkiln::sim::tiles {

#define OPKILN_ROW(name, ...) name,
enum class LanewiseCall : uint8_t { OPKILN_LANEWISE_TILE_CALLS(OPKILN_ROW) };
enum class ReducingCall : uint8_t { OPKILN_REDUCING_TILE_CALLS(OPKILN_ROW) };
#undef OPKILN_ROW

}  // namespace opkiln::sim::tiles
