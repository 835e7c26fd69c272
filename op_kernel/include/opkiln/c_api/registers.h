// The C API's calls on registers. Each is a call of RegBase.
#pragma once

#include "opkiln/ascendc/regbase.h"
#include "opkiln/c_api/calls.h"

#define OPKILN_ROW(T) using vector_##T = AscendC::Reg::RegTensor<T>;
// clang-format off
OPKILN_ROW(int8_t)
OPKILN_ROW(uint8_t)
OPKILN_ROW(int16_t)
OPKILN_ROW(uint16_t)
OPKILN_ROW(int32_t)
OPKILN_ROW(uint32_t)
OPKILN_ROW(int64_t)
OPKILN_ROW(uint64_t)
OPKILN_ROW(half)
OPKILN_ROW(bfloat16_t)
OPKILN_ROW(float)
OPKILN_ROW(hifloat8_t)
OPKILN_ROW(fp8_e4m3fn_t)
OPKILN_ROW(fp8_e5m2_t)
OPKILN_ROW(fp8_e8m0_t)
OPKILN_ROW(fp4x2_e2m1_t)
OPKILN_ROW(fp4x2_e1m2_t)
OPKILN_ROW(int4x2_t)
// clang-format on
#undef OPKILN_ROW

// RegBase takes its sources by plain reference, though it changes none of their lanes.
#define OPKILN_READ(source) const_cast<std::decay_t<decltype(source)>&>(source)

using vector_bool = AscendC::Reg::MaskReg;

template <AscendC::Reg::MaskPattern kPattern>
struct OpkilnPattern {};

#define OPKILN_ROW(name) inline constexpr OpkilnPattern<AscendC::Reg::MaskPattern::name> PAT_##name;
// clang-format off
OPKILN_ROW(ALL)
OPKILN_ROW(VL1)
OPKILN_ROW(VL2)
OPKILN_ROW(VL3)
OPKILN_ROW(VL4)
OPKILN_ROW(VL8)
OPKILN_ROW(VL16)
OPKILN_ROW(VL32)
OPKILN_ROW(VL64)
OPKILN_ROW(VL128)
OPKILN_ROW(M3)
OPKILN_ROW(M4)
OPKILN_ROW(H)
OPKILN_ROW(Q)
OPKILN_ROW(ALLF)
// clang-format on
#undef OPKILN_ROW

#define OPKILN_ROW(bits)                                             \
    template <AscendC::Reg::MaskPattern kPattern>                    \
    vector_bool asc_create_mask_b##bits(OpkilnPattern<kPattern>) {   \
        return AscendC::Reg::CreateMask<uint##bits##_t, kPattern>(); \
    }                                                                \
    inline vector_bool asc_update_mask_b##bits(uint32_t& count) {    \
        return AscendC::Reg::UpdateMask<uint##bits##_t>(count);      \
    }
OPKILN_ROW(8)
OPKILN_ROW(16)
OPKILN_ROW(32)
#undef OPKILN_ROW

// The kinds of access that come first, and those that follow.
// clang-format off
#define OPKILN_BARRIERS(X)              \
    X(VV_ALL, VEC_ALL, VEC_ALL)         \
    X(VST_VLD, VEC_STORE, VEC_LOAD)     \
    X(VLD_VST, VEC_LOAD, VEC_STORE)     \
    X(VST_VST, VEC_STORE, VEC_STORE)    \
    X(VS_ALL, VEC_ALL, SCALAR_ALL)      \
    X(VST_LD, VEC_STORE, SCALAR_LOAD)   \
    X(VLD_ST, VEC_LOAD, SCALAR_STORE)   \
    X(VST_ST, VEC_STORE, SCALAR_STORE)  \
    X(SV_ALL, SCALAR_ALL, VEC_ALL)      \
    X(ST_VLD, SCALAR_STORE, VEC_LOAD)   \
    X(LD_VST, SCALAR_LOAD, VEC_STORE)   \
    X(ST_VST, SCALAR_STORE, VEC_STORE)  \
    X(SS_ALL, SCALAR_ALL, SCALAR_ALL)   \
    X(ST_LD, SCALAR_STORE, SCALAR_LOAD) \
    X(LD_ST, SCALAR_LOAD, SCALAR_STORE) \
    X(ST_ST, SCALAR_STORE, SCALAR_STORE)

#define OPKILN_ROW(name, first, then) name,
enum MEM_TYPE { OPKILN_BARRIERS(OPKILN_ROW) };
#undef OPKILN_ROW
// clang-format on

inline void asc_mem_bar(MEM_TYPE type) {
    using AscendC::Reg::MemType;
#define OPKILN_ROW(name, first, then) \
    if (type == name) AscendC::Reg::LocalMemBar<MemType::first, MemType::then>();
    OPKILN_BARRIERS(OPKILN_ROW)
#undef OPKILN_ROW
}
#undef OPKILN_BARRIERS

#define OPKILN_V AscendC::Reg::RegTensor<T>
#define OPKILN_W AscendC::Reg::RegTensor<U>
#define OPKILN_VALUE opkiln::sim::c_api::Exactly<T> value
#define OPKILN_CALL(templates, name, parameters, ...) \
    template <OPKILN_LIST templates>                  \
    void name parameters {                            \
        AscendC::Reg::__VA_ARGS__;                    \
    }
#define OPKILN_OF_ONE(name, parameters, ...) OPKILN_CALL((typename T), name, parameters, __VA_ARGS__)
#define OPKILN_OF_TWO(name, parameters, ...) OPKILN_CALL((typename T, typename U), name, parameters, __VA_ARGS__)

OPKILN_C_FUNCTION((typename T), asc_load, (OPKILN_V & dst, const T* src), AscendC::Reg::Load(dst, src, site))
OPKILN_C_FUNCTION((typename T), asc_loadalign, (OPKILN_V & dst, const T* src), AscendC::Reg::LoadAlign(dst, src, site))
OPKILN_C_FUNCTION((typename T), asc_loadalign, (vector_bool & dst, const T* src),
                  AscendC::Reg::LoadAlign(dst, src, site))
OPKILN_C_FUNCTION((typename T), asc_store,
                  (T * dst, const OPKILN_V& src, uint32_t count = AscendC::VECTOR_REG_WIDTH / sizeof(T)),
                  AscendC::Reg::Store(dst, OPKILN_READ(src), count, site))
OPKILN_C_FUNCTION((typename T), asc_storealign, (T * dst, const OPKILN_V& src, vector_bool mask),
                  AscendC::Reg::StoreAlign(dst, OPKILN_READ(src), mask, site))
OPKILN_C_FUNCTION((typename T), asc_storealign, (T * dst, vector_bool src), AscendC::Reg::StoreAlign(dst, src, site))
OPKILN_C_FUNCTION((typename T, typename U, typename Element), asc_gather,
                  (OPKILN_V & dst, const Element* src, const OPKILN_W& index, vector_bool mask),
                  AscendC::Reg::Gather(dst, src, OPKILN_READ(index), mask, site))
OPKILN_OF_TWO(asc_gather, (OPKILN_V & dst, const OPKILN_V& src, const OPKILN_W& index),
              Gather(dst, OPKILN_READ(src), OPKILN_READ(index)))
OPKILN_C_FUNCTION((typename T, typename U), asc_scatter,
                  (T * dst, const OPKILN_V& src, const OPKILN_W& index, vector_bool mask),
                  AscendC::Reg::Scatter(dst, OPKILN_READ(src), OPKILN_READ(index), mask, site))

#define OPKILN_ROW(name, ...)                                                    \
    OPKILN_OF_ONE(name, (OPKILN_V & dst, const OPKILN_V& src, vector_bool mask), \
                  __VA_ARGS__(dst, OPKILN_READ(src), mask))
OPKILN_ROW(asc_abs, Abs)
OPKILN_ROW(asc_exp, Exp)
OPKILN_ROW(asc_ln, Ln)
OPKILN_ROW(asc_neg, Neg)
OPKILN_ROW(asc_not, Not)
OPKILN_ROW(asc_relu, Relu)
OPKILN_ROW(asc_sqrt, Sqrt)
OPKILN_ROW(asc_duplicate, Duplicate)
OPKILN_ROW(asc_squeeze, Squeeze)
OPKILN_ROW(asc_reduce_max, ReduceMax)
OPKILN_ROW(asc_reduce_min, ReduceMin)
OPKILN_ROW(asc_reduce_max_datablock, ReduceMaxWithDataBlock)
OPKILN_ROW(asc_reduce_min_datablock, ReduceMinWithDataBlock)
OPKILN_ROW(asc_pair_reduce_sum, PairReduceSum)
OPKILN_ROW(asc_rint, Truncate<T, AscendC::RoundMode::CAST_RINT>)
OPKILN_ROW(asc_round, Truncate<T, AscendC::RoundMode::CAST_ROUND>)
OPKILN_ROW(asc_floor, Truncate<T, AscendC::RoundMode::CAST_FLOOR>)
OPKILN_ROW(asc_ceil, Truncate<T, AscendC::RoundMode::CAST_CEIL>)
OPKILN_ROW(asc_trunc, Truncate<T, AscendC::RoundMode::CAST_TRUNC>)
#undef OPKILN_ROW

OPKILN_OF_TWO(asc_reduce_sum, (OPKILN_W & dst, const OPKILN_V& src, vector_bool mask),
              ReduceSum(dst, OPKILN_READ(src), mask))
OPKILN_OF_TWO(asc_reduce_sum_datablock, (OPKILN_W & dst, const OPKILN_V& src, vector_bool mask),
              ReduceSumWithDataBlock(dst, OPKILN_READ(src), mask))

#define OPKILN_ROW(name, call)                                                                          \
    OPKILN_OF_ONE(name, (OPKILN_V & dst, const OPKILN_V& src0, const OPKILN_V& src1, vector_bool mask), \
                  call(dst, OPKILN_READ(src0), OPKILN_READ(src1), mask))
#define OPKILN_ALSO_MASKS(name, call)                                                                       \
    OPKILN_ROW(name, call)                                                                                  \
    OPKILN_CALL((int = 0), name, (vector_bool & dst, vector_bool src0, vector_bool src1, vector_bool mask), \
                call(dst, src0, src1, mask))
OPKILN_ROW(asc_add, Add)
OPKILN_ROW(asc_sub, Sub)
OPKILN_ROW(asc_mul, Mul)
OPKILN_ROW(asc_div, Div)
OPKILN_ROW(asc_max, Max)
OPKILN_ROW(asc_min, Min)
OPKILN_ROW(asc_prelu, Prelu)
OPKILN_ROW(asc_abs_sub, AbsSub)
OPKILN_ROW(asc_madd, MulDstAdd)
OPKILN_ALSO_MASKS(asc_and, And)
OPKILN_ALSO_MASKS(asc_or, Or)
OPKILN_ALSO_MASKS(asc_xor, Xor)
OPKILN_ALSO_MASKS(asc_select, Select)
#undef OPKILN_ALSO_MASKS
#undef OPKILN_ROW

OPKILN_CALL((int = 0), asc_not, (vector_bool & dst, vector_bool src, vector_bool mask), Not(dst, src, mask))
OPKILN_OF_TWO(asc_shiftleft, (OPKILN_V & dst, const OPKILN_V& src, const OPKILN_W& bits, vector_bool mask),
              ShiftLeft(dst, OPKILN_READ(src), OPKILN_READ(bits), mask))
OPKILN_OF_TWO(asc_shiftright, (OPKILN_V & dst, const OPKILN_V& src, const OPKILN_W& bits, vector_bool mask),
              ShiftRight(dst, OPKILN_READ(src), OPKILN_READ(bits), mask))

#define OPKILN_ROW(name, call)                                                                 \
    OPKILN_OF_ONE(name, (OPKILN_V & dst, const OPKILN_V& src, OPKILN_VALUE, vector_bool mask), \
                  call(dst, OPKILN_READ(src), value, mask))
OPKILN_ROW(asc_add_scalar, Adds)
OPKILN_ROW(asc_mul_scalar, Muls)
OPKILN_ROW(asc_max_scalar, Maxs)
OPKILN_ROW(asc_min_scalar, Mins)
OPKILN_ROW(asc_leakyrelu, LeakyRelu)
OPKILN_ROW(asc_axpy, Axpy)
OPKILN_ROW(asc_shiftleft_scalar, ShiftLefts)
OPKILN_ROW(asc_shiftright_scalar, ShiftRights)
#undef OPKILN_ROW

#define OPKILN_ROW(name, mode)                                                                             \
    OPKILN_OF_ONE(name, (vector_bool & dst, const OPKILN_V& src0, const OPKILN_V& src1, vector_bool mask), \
                  Compare<T, AscendC::CMPMODE::mode>(dst, OPKILN_READ(src0), OPKILN_READ(src1), mask))     \
    OPKILN_OF_ONE(name##_scalar, (vector_bool & dst, const OPKILN_V& src, OPKILN_VALUE, vector_bool mask), \
                  Compares<T, AscendC::CMPMODE::mode>(dst, OPKILN_READ(src), value, mask))
OPKILN_COMPARISONS(OPKILN_ROW)
#undef OPKILN_ROW

OPKILN_OF_ONE(asc_duplicate_scalar, (OPKILN_V & dst, OPKILN_VALUE), Duplicate(dst, value))
OPKILN_OF_ONE(asc_duplicate_scalar, (OPKILN_V & dst, OPKILN_VALUE, vector_bool mask), Duplicate(dst, value, mask))
OPKILN_OF_ONE(asc_arange, (OPKILN_V & dst, OPKILN_VALUE), Arange(dst, value))
OPKILN_OF_ONE(asc_arange_descend, (OPKILN_V & dst, OPKILN_VALUE),
              Arange<T, AscendC::Reg::IndexOrder::DECREASE_ORDER>(dst, value))
OPKILN_OF_ONE(asc_intlv, (OPKILN_V & dst0, OPKILN_V& dst1, const OPKILN_V& src0, const OPKILN_V& src1),
              Interleave(dst0, dst1, OPKILN_READ(src0), OPKILN_READ(src1)))
OPKILN_OF_ONE(asc_deintlv, (OPKILN_V & dst0, OPKILN_V& dst1, const OPKILN_V& src0, const OPKILN_V& src1),
              DeInterleave(dst0, dst1, OPKILN_READ(src0), OPKILN_READ(src1)))

#undef OPKILN_V
#undef OPKILN_W
#undef OPKILN_VALUE
#undef OPKILN_CALL
#undef OPKILN_OF_ONE
#undef OPKILN_OF_TWO
