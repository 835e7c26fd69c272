// The instruction sets that hot loops are built for, and the choice between them.
//
// A loop source is compiled once per level and specialises `template <Level> Function` for its own `kLevel`. Callers
// reach the best one with OPKILN_BEST_LEVEL(Function).
#pragma once

namespace opkiln::simd {

// Baseline is SSE2 on x86-64 and NEON on aarch64. Avx512 includes VBMI and VBMI2.
enum class Level { Baseline, Avx2, Avx512 };

// The highest level of this processor, or a lower one named by OPKILN_SIMD (baseline, avx2 or avx512).
extern const Level kActiveLevel;

}  // namespace opkiln::simd

#if defined(__x86_64__)
#define OPKILN_BEST_LEVEL(function)                                                                          \
    (::opkiln::simd::kActiveLevel == ::opkiln::simd::Level::Avx512 ? function<::opkiln::simd::Level::Avx512> \
     : ::opkiln::simd::kActiveLevel == ::opkiln::simd::Level::Avx2 ? function<::opkiln::simd::Level::Avx2>   \
                                                                   : function<::opkiln::simd::Level::Baseline>)
#else
#define OPKILN_BEST_LEVEL(function) function<::opkiln::simd::Level::Baseline>
#endif
