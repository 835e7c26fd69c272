// The C API's conversions of registers. A name ends in its rounding, then `_sat`, then `_v2` for the odd lanes.
#pragma once

#include "opkiln/c_api/registers.h"

#define OPKILN_CONVERT(name, From, To, rounding, saturation, place)                        \
    template <int = 0>                                                                     \
    void name(vector_##To& dst, const vector_##From& src, vector_bool mask, OPKILN_SITE) { \
        using namespace opkiln::sim::reg;                                                  \
        Convert(RefTo(dst), RefTo(OPKILN_READ(src)), mask,                                 \
                {place, SatMode::saturation, AscendC::RoundMode::rounding, false}, site);  \
    }

// Each of these adds one part of the name, or none, and hands on to the next.
#define OPKILN_WHOLE(name, ...) OPKILN_CONVERT(name, __VA_ARGS__, 0)
#define OPKILN_HALVES(name, ...) OPKILN_WHOLE(name, __VA_ARGS__) OPKILN_CONVERT(name##_v2, __VA_ARGS__, 1)
#define OPKILN_FITS(next, name, ...) OPKILN_##next(name, __VA_ARGS__, UNKNOWN)
#define OPKILN_SATURATES(next, name, ...) \
    OPKILN_##next(name, __VA_ARGS__, NO_SAT) OPKILN_##next(name##_sat, __VA_ARGS__, SAT)
#define OPKILN_EXACT(name, From, To, next, last) OPKILN_##next(last, name, From, To, UNKNOWN)
#define OPKILN_ROUNDED(name, From, To, next, last)                                                               \
    OPKILN_##next(last, name##_rn, From, To, CAST_RINT) OPKILN_##next(last, name##_rna, From, To, CAST_ROUND)    \
        OPKILN_##next(last, name##_rd, From, To, CAST_FLOOR) OPKILN_##next(last, name##_ru, From, To, CAST_CEIL) \
            OPKILN_##next(last, name##_rz, From, To, CAST_TRUNC)

OPKILN_EXACT(asc_bfloat162float, bfloat16_t, float, FITS, HALVES)
OPKILN_ROUNDED(asc_bfloat162half, bfloat16_t, half, SATURATES, WHOLE)
OPKILN_ROUNDED(asc_bfloat162int32, bfloat16_t, int32_t, SATURATES, HALVES)
OPKILN_ROUNDED(asc_float2bfloat16, float, bfloat16_t, SATURATES, HALVES)
OPKILN_ROUNDED(asc_float2half, float, half, SATURATES, HALVES)
OPKILN_SATURATES(HALVES, asc_float2half_ro, float, half, CAST_ODD)
OPKILN_ROUNDED(asc_float2int16, float, int16_t, SATURATES, HALVES)
OPKILN_ROUNDED(asc_float2int32, float, int32_t, SATURATES, WHOLE)
OPKILN_ROUNDED(asc_float2int64, float, int64_t, SATURATES, HALVES)
OPKILN_ROUNDED(asc_half2bfloat16, half, bfloat16_t, FITS, WHOLE)
OPKILN_EXACT(asc_half2float, half, float, FITS, HALVES)
OPKILN_ROUNDED(asc_half2int8, half, int8_t, SATURATES, HALVES)
OPKILN_ROUNDED(asc_half2uint8, half, uint8_t, SATURATES, HALVES)
OPKILN_ROUNDED(asc_half2int16, half, int16_t, SATURATES, WHOLE)
OPKILN_ROUNDED(asc_half2int32, half, int32_t, FITS, HALVES)
OPKILN_EXACT(asc_int82half, int8_t, half, FITS, HALVES)
OPKILN_EXACT(asc_int82int16, int8_t, int16_t, FITS, HALVES)
OPKILN_EXACT(asc_uint82half, uint8_t, half, FITS, HALVES)
OPKILN_EXACT(asc_uint82uint16, uint8_t, uint16_t, FITS, HALVES)
OPKILN_EXACT(asc_int162float, int16_t, float, FITS, HALVES)
OPKILN_ROUNDED(asc_int162half, int16_t, half, FITS, WHOLE)
OPKILN_EXACT(asc_int162int32, int16_t, int32_t, FITS, HALVES)
OPKILN_EXACT(asc_int162uint32, int16_t, uint32_t, FITS, HALVES)
OPKILN_EXACT(asc_int162uint8, int16_t, uint8_t, SATURATES, HALVES)
OPKILN_EXACT(asc_uint162uint32, uint16_t, uint32_t, FITS, HALVES)
OPKILN_EXACT(asc_uint162uint8, uint16_t, uint8_t, SATURATES, HALVES)
OPKILN_ROUNDED(asc_int322float, int32_t, float, FITS, WHOLE)
OPKILN_EXACT(asc_int322int16, int32_t, int16_t, SATURATES, HALVES)
OPKILN_EXACT(asc_int322int64, int32_t, int64_t, FITS, HALVES)
OPKILN_EXACT(asc_int322uint16, int32_t, uint16_t, SATURATES, HALVES)
OPKILN_EXACT(asc_uint322int16, uint32_t, int16_t, SATURATES, HALVES)
OPKILN_EXACT(asc_uint322uint16, uint32_t, uint16_t, SATURATES, HALVES)
OPKILN_ROUNDED(asc_int642float, int64_t, float, FITS, HALVES)
OPKILN_EXACT(asc_int642int32, int64_t, int32_t, SATURATES, HALVES)

#undef OPKILN_CONVERT
#undef OPKILN_WHOLE
#undef OPKILN_HALVES
#undef OPKILN_FITS
#undef OPKILN_SATURATES
#undef OPKILN_EXACT
#undef OPKILN_ROUNDED
