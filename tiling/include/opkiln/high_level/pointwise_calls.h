// The high-level calls whose result lane comes from the same lane of each source. Their overloads, size queries and
// type checks are all made from this table:
//
//   name; the form of its overloads; the form of its size queries;
//   its temporary space, in copies of the source: for half, for float, and for float when it may overwrite the source;
//   its element types on arch 2201, and on 3510.
#pragma once

#define OPKILN_POINTWISE_CALLS(X)                                               \
    X(Acos, Unary, Plain, 6, 2, 2, kFloats, kFloats)                            \
    X(Acosh, Unary, Plain, 2, 1, 1, kFloats, kFloats)                           \
    X(Asin, Unary, Plain, 6, 2, 2, kFloats, kFloats)                            \
    X(Asinh, Unary, Plain, 3, 3, 3, kFloats, kFloats)                           \
    X(Atan, Unary, Plain, 12, 5, 5, kFloats, kFloats)                           \
    X(Atanh, Unary, Plain, 4, 1, 1, kFloats, kFloats)                           \
    X(Ceil, Unary, Plain, 2, 1, 1, kFloats, kFloats)                            \
    X(Cos, Unary, Periodic, 8, 3, 2, kFloats, kFloats)                          \
    X(Cosh, Unary, Plain, 6, 2, 2, kFloats, kFloats)                            \
    X(Digamma, Unary, Plain, 16, 7, 6, kFloats, kFloats)                        \
    X(Erf, Unary, Plain, 8, 3, 3, kFloats, kFloats)                             \
    X(Erfc, Unary, Plain, 16, 7, 7, kFloats, kFloats)                           \
    X(Floor, Unary, Plain, 2, 0, 0, kFloats, kFloats)                           \
    X(Frac, Unary, Plain, 4, 0, 0, kFloats, kFloats)                            \
    X(Lgamma, Unary, Plain, 13, 8, 7, kFloats, kFloats)                         \
    X(Log, Unary, Plain, 0, 0, 0, kFloats, kFloats)                             \
    X(Log10, Unary, Plain, 0, 0, 0, kFloats, kFloats)                           \
    X(Log2, Unary, Plain, 2, 0, 0, kFloats, kFloats)                            \
    X(Round, Unary, Platform, 2, 0, 0, kFloats, kFloats)                        \
    X(Sigmoid, Unary, Plain, 1, 1, 1, kFloats, kFloats)                         \
    X(Sign, Unary, Plain, 3, 3, 3, kFloats, kFloats | I64)                      \
    X(Silu, Unary, Own, 0, 0, 0, kFloats, kFloats)                              \
    X(Sin, Unary, Periodic, 8, 3, 2, kFloats, kFloats)                          \
    X(Sinh, Unary, Plain, 4, 1, 1, kFloats, kFloats)                            \
    X(Tan, Unary, Plain, 10, 4, 4, kFloats, kFloats)                            \
    X(Tanh, Unary, Plain, 4, 1, 1, kFloats, kFloats)                            \
    X(Trunc, Unary, Plain, 2, 1, 1, kFloats, kFloats)                           \
    X(Gelu, Gelu, Own, 3, 3, 3, kFloats, kFloats)                               \
    X(FasterGelu, Gelu, Own, 3, 3, 3, kFloats, kFloats)                         \
    X(FasterGeluV2, Gelu, Own, 3, 3, 3, kFloats, kFloats)                       \
    X(Fmod, Binary, Plain, 8, 1, 1, kFloats, kFloats)                           \
    X(GeGLU, Binary, Plain, 4, 0, 0, kFloats, kFloats)                          \
    X(Hypot, Binary, Plain, 0, 0, 0, kNone, kFloats | BF16)                     \
    X(Power, Binary, Own, 14, 4, 4, kFloats | I32, kWords | kInt8s)             \
    X(ReGlu, Binary, Plain, 6, 0, 0, kFloats | BF16, kFloats | BF16)            \
    X(Xor, Binary, Plain, 1, 1, 1, kInt16s, kInt16s)                            \
    X(ClampMax, Bounded, Own, 0, 0, 0, kFloats, kFloats)                        \
    X(ClampMin, Bounded, Own, 0, 0, 0, kFloats, kFloats)                        \
    X(BitwiseNot, ConfiguredUnary, Platform, 0, 0, 0, kNone, kWholeNumbers)     \
    X(IsInf, ConfiguredUnary, Platform, 0, 0, 0, kNone, kFloats)                \
    X(IsNan, ConfiguredUnary, Platform, 0, 0, 0, kNone, kFloats)                \
    X(LogicalNot, ConfiguredUnary, Platform, 0, 0, 0, kNone, kNumbers | Bool)   \
    X(Rint, ConfiguredUnary, Platform, 0, 0, 0, kNone, kFloats)                 \
    X(BitwiseAnd, ConfiguredBinary, Platform, 0, 0, 0, kNone, kWholeNumbers)    \
    X(BitwiseOr, ConfiguredBinary, Platform, 0, 0, 0, kNone, kWholeNumbers)     \
    X(BitwiseXor, ConfiguredBinary, Platform, 0, 0, 0, kNone, kWholeNumbers)    \
    X(LogicalAnd, ConfiguredBinary, Platform, 0, 0, 0, kNone, kNumbers | Bool)  \
    X(LogicalOr, ConfiguredBinary, Platform, 0, 0, 0, kNone, kNumbers | Bool)   \
    X(LogicalXor, ConfiguredBinary, Platform, 0, 0, 0, kNone, kNumbers | Bool)  \
    X(LogicalAnds, ConfiguredScalar, Platform, 0, 0, 0, kNone, kNumbers | Bool) \
    X(LogicalOrs, ConfiguredScalar, Platform, 0, 0, 0, kNone, kNumbers | Bool)  \
    X(Axpy, Own, Plain, 4, 1, 1, kFloats, kFloats)                              \
    X(Clamp, Own, Plain, 0, 0, 0, kNone, kNumbers)                              \
    X(Exp, Own, Own, 8, 3, 2, kFloats, kFloats)                                 \
    X(Fma, Own, Platform, 0, 0, 0, kNone, kFloats)                              \
    X(IsFinite, Own, Own, 0, 0, 0, kNone, kFloats | BF16)                       \
    X(SinCos, Own, Platform, 4, 2, 2, kNone, kFloats)                           \
    X(SwiGLU, Own, Own, 6, 0, 0, kFloats, kFloats)                              \
    X(Swish, Own, Own, 0, 0, 0, kFloats, kFloats)                               \
    X(Where, Own, Platform, 0, 0, 0, kNone, kNumbers | Bool)
