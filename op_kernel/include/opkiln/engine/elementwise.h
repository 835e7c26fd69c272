// Vector instructions whose result lane comes from the same lane of each source.
#pragma once

#include "opkiln/engine/lanes.h"

namespace opkiln::sim {

enum class Arithmetic : uint8_t {
    Identity,
    Abs,
    Not,
    Relu,
    Sqrt,
    Rsqrt,
    Reciprocal,
    Exp,
    Ln,
    Add,
    Sub,
    Mul,
    Div,
    Max,
    Min,
    And,
    Or,
    LeakyRelu,
    ShiftLeft,
    ShiftRight,
    ShiftRightRounded,
    MulAdd,  // the first source times the second, plus the destination
    // These have no loop of their own, and are made of those above.
    FusedMulAdd,  // the first source times the destination, plus the second
    MulAddRelu,
    AddRelu,
    SubRelu,
    AbsSub,
    FlushedDiv,  // Div with subnormals as zero
};

// The calls of the basic API: name, arithmetic, and element types on arch 2201, on 3510, and on 3510 in the count form.
#define OPKILN_ELEMENTWISE_CALLS(X)                                                                    \
    X(Add, Add, I16 | I32 | kFloats, kInt16s | kInt32s | kFloats | BF16, kInt8s | kInt64s | C32 | C64) \
    X(Sub, Sub, I16 | I32 | kFloats, kInt16s | kInt32s | kFloats | BF16, kInt8s | kInt64s | C32 | C64) \
    X(Mul, Mul, I16 | I32 | kFloats, kInt16s | kInt32s | kFloats | BF16, kInt64s | C32 | C64)          \
    X(Div, Div, kFloats, kInt16s | kInt32s | kFloats, kInt64s | C32 | C64)                             \
    X(Max, Max, I16 | I32 | kFloats, kInt16s | kInt32s | kFloats | BF16, kInt8s | kInt64s)             \
    X(Min, Min, I16 | I32 | kFloats, kInt16s | kInt32s | kFloats | BF16, kInt8s | kInt64s)             \
    X(And, And, kInt16s, kInt16s | kInt32s, kInt8s | kInt64s)                                          \
    X(Or, Or, kInt16s, kInt16s | kInt32s, kInt8s | kInt64s)                                            \
    X(Adds, Add, I16 | I32 | kFloats, I16 | I32 | kFloats | BF16, kInt8s | kInt64s | C32 | C64)        \
    X(Muls, Mul, I16 | I32 | kFloats, I16 | I32 | kFloats | BF16, kInt64s | C32 | C64)                 \
    X(Maxs, Max, I16 | I32 | kFloats, I16 | I32 | kFloats | BF16, kInt8s | kInt64s)                    \
    X(Mins, Min, I16 | I32 | kFloats, I16 | I32 | kFloats | BF16, kInt8s | kInt64s)                    \
    X(Subs, Sub, kNone, I16 | I32 | kFloats | BF16, kInt64s | C32 | C64)                               \
    X(Divs, FlushedDiv, kNone, kFloats, kInt64s | C32 | C64)                                           \
    X(Ands, And, kNone, kInt16s, kInt64s)                                                              \
    X(Ors, Or, kNone, kInt16s, kInt64s)                                                                \
    X(Neg, Mul, kNone, kNone, I8 | I16 | I32 | I64 | kFloats)                                          \
    X(Prelu, LeakyRelu, kNone, kNone, kFloats)                                                         \
    X(AddRelu, AddRelu, I16 | kFloats, I16 | kFloats, kInt64s)                                         \
    X(SubRelu, SubRelu, I16 | kFloats, I16 | kFloats, kInt64s)                                         \
    X(AbsSub, AbsSub, kNone, kNone, kFloats)                                                           \
    X(FusedMulAdd, FusedMulAdd, kFloats, kFloats | BF16, kInt64s)                                      \
    X(MulAddRelu, MulAddRelu, kFloats, kFloats, kInt64s)                                               \
    X(LeakyRelu, LeakyRelu, kFloats, kFloats, kNone)                                                   \
    X(ShiftLeft, ShiftLeft, kInt16s | kInt32s, kInt16s | kInt32s, kInt8s | kInt64s)                    \
    X(ShiftRight, ShiftRight, kInt16s | kInt32s, kInt16s | kInt32s, kInt8s | kInt64s)                  \
    X(ShiftRightRounded, ShiftRightRounded, I16 | I32, kNone, kNone)                                   \
    X(Abs, Abs, kFloats, I16 | I32 | kFloats, I8 | I64)                                                \
    X(Not, Not, kInt16s, kInt16s | kInt32s | kFloats, kInt8s | kInt64s)                                \
    X(Relu, Relu, I32 | kFloats, I32 | kFloats, I64)                                                   \
    X(Sqrt, Sqrt, kFloats, kFloats, kNone)                                                             \
    X(Rsqrt, Rsqrt, kFloats, kFloats, kNone)                                                           \
    X(Reciprocal, Reciprocal, kFloats, kFloats, kInt64s)                                               \
    X(Exp, Exp, kFloats, kFloats, kNone)                                                               \
    X(Ln, Ln, kFloats, kFloats, kNone)                                                                 \
    X(Axpy, MulAdd, kFloats, kFloats | BF16, kInt64s)                                                  \
    X(MulAddDst, MulAdd, kFloats, kFloats, kInt64s)                                                    \
    X(Duplicate, Identity, kWords, kWords, Bool | kInt8s | kFloat8s | kInt64s | C32 | C64)             \
    X(Copy, Identity, kWords, kWords | kInt8s | kFloat8s | kInt64s, kNone)

enum class ElementwiseCall : uint8_t {
#define OPKILN_ROW(name, ...) name,
    OPKILN_ELEMENTWISE_CALLS(OPKILN_ROW)
#undef OPKILN_ROW
};

// `scalar` stands in for the first source that has no tensor, if the arithmetic needs one more. For Div and for Sqrt to
// Ln, it is the magnitude below which floats count as zero. MulAdd's sources may be half when `dst` is float.
void Elementwise(ElementwiseCall call, const LaneRequest& lanes, const VectorRef& dst, const VectorRef& src0,
                 const VectorRef& src1, Scalar scalar, Site site);

// The first element of `tensor`, which the vector unit reads as the scalar of `call`.
Scalar LoadScalar(const char* call, const LocalRef& tensor, Site site);

}  // namespace opkiln::sim
