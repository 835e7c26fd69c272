// Registers of doubles, two for each register of floats. Compilers make poor code of the portable conversions.
#pragma once

#include "opkiln/simd/vector.h"

namespace opkiln::simd {
namespace {

using Doubles = Vector<double>;
constexpr size_t kDoubleLanes = kVectorBytes / sizeof(double);

// Half kHalf (0 or 1) of the lanes.
template <int kHalf>
OPKILN_INLINE Doubles ToDoubles(Floats x) {
#if defined(__AVX512VBMI2__)
    return _mm512_maskz_cvtps_pd(0xFF, _mm512_maskz_extractf32x8_ps(0xFF, x, kHalf));
#elif defined(__AVX2__)
    return _mm256_cvtps_pd(_mm256_extractf128_ps(x, kHalf));
#elif defined(__x86_64__)
    return _mm_cvtps_pd(kHalf == 0 ? x : _mm_movehl_ps(x, x));
#else
    return vcvt_f64_f32(kHalf == 0 ? vget_low_f32(x) : vget_high_f32(x));
#endif
}

// Rounds to nearest even.
OPKILN_INLINE Floats ToFloats(Doubles low, Doubles high) {
#if defined(__AVX512VBMI2__)
    return _mm512_maskz_insertf32x8(0xFFFF, _mm512_castps256_ps512(_mm512_maskz_cvtpd_ps(0xFF, low)),
                                    _mm512_maskz_cvtpd_ps(0xFF, high), 1);
#elif defined(__AVX2__)
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
#elif defined(__x86_64__)
    return _mm_movelh_ps(_mm_cvtpd_ps(low), _mm_cvtpd_ps(high));
#else
    return vcvt_high_f32_f64(vcvt_f32_f64(low), high);
#endif
}

OPKILN_INLINE Doubles Sqrt(Doubles x) {
#if defined(__AVX512VBMI2__)
    return _mm512_maskz_sqrt_pd(0xFF, x);
#elif defined(__AVX2__)
    return _mm256_sqrt_pd(x);
#elif defined(__x86_64__)
    return _mm_sqrt_pd(x);
#else
    return vsqrtq_f64(x);
#endif
}

}  // namespace
}  // namespace opkiln::simd
