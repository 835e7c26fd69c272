#pragma once

#include <cstddef>

#include "opkiln/engine/dtype.h"
#include "opkiln/simd/level.h"

namespace opkiln::sim {

// Source, destination, and the rounding modes on arch 2201 and on 3510. Complex types follow their parts.
#define OPKILN_VECTOR_CASTS(X)       \
    X(I4, I16, kNever, kPlain)       \
    X(I4, F16, kPlain, kPlain)       \
    X(I4, BF16, kNever, kPlain)      \
    X(I8, I16, kNever, kPlain)       \
    X(I8, I32, kNever, kPlain)       \
    X(I8, F16, kPlain, kPlain)       \
    X(U8, U16, kNever, kPlain)       \
    X(U8, U32, kNever, kPlain)       \
    X(U8, F16, kPlain, kPlain)       \
    X(I16, I4, kNever, kPlain)       \
    X(I16, U8, kNever, kPlain)       \
    X(I16, I32, kNever, kPlain)      \
    X(I16, U32, kNever, kPlain)      \
    X(I16, F16, kUsual, kUsual)      \
    X(I16, F32, kPlain, kPlain)      \
    X(U16, U8, kNever, kPlain)       \
    X(U16, U32, kNever, kPlain)      \
    X(I32, U8, kNever, kPlain)       \
    X(I32, I16, kPlain, kPlain)      \
    X(I32, U16, kNever, kPlain)      \
    X(I32, F16, kEvery, kEvery)      \
    X(I32, F32, kUsual, kUsual)      \
    X(U32, U8, kNever, kPlain)       \
    X(U32, I16, kNever, kPlain)      \
    X(U32, U16, kNever, kPlain)      \
    X(F16, I4, kUsual, kUsual)       \
    X(F16, I8, kUsual, kUsual)       \
    X(F16, U8, kUsual, kUsual)       \
    X(F16, I16, kRounded, kRounded)  \
    X(F16, I32, kRounded, kRounded)  \
    X(F16, BF16, kNever, kRounded)   \
    X(F16, F32, kPlain, kPlain)      \
    X(BF16, I32, kRounded, kRounded) \
    X(BF16, F16, kNever, kRounded)   \
    X(BF16, F32, kPlain, kPlain)     \
    X(F32, I16, kRounded, kRounded)  \
    X(F32, I32, kRounded, kRounded)  \
    X(F32, F16, kEvery, kEvery)      \
    X(F32, BF16, kRounded, kRounded) \
    X(F32, F32, kRounded, kRounded)

struct Conversion {
    Rounding rounding;
    float scale;  // from int32_t to half
    float zero;   // added from float to float: +0 turns -0 into +0, and -0 changes nothing
};

// Produces `bytes` of results.
using ConversionLoop = void (*)(uint8_t* dst, const uint8_t* src, size_t bytes, Conversion conversion);

// Null for a pair that is not in the table.
template <simd::Level>
ConversionLoop FindConversionLoop(DType from, DType to);

struct Float8 {
    int fractionBits;
    int bias;
    int most;  // the code of every magnitude from there on
    int nan;
};

// From floats, to nearest even. It converts only whole registers, and returns how many lanes those hold.
template <simd::Level>
size_t RoundToFloat8(uint8_t* dst, const uint8_t* src, size_t lanes, Float8 format);

namespace elements {
#define OPKILN_ROW(name, type, ...) using name = type;
OPKILN_DTYPES(OPKILN_ROW)
#undef OPKILN_ROW
}  // namespace elements

}  // namespace opkiln::sim
