#include "opkiln/simd/level.h"

#include <cstdlib>
#include <string_view>

namespace opkiln::simd {
namespace {

Level ProcessorLevel() {
#if defined(__x86_64__)
    __builtin_cpu_init();
    // Every processor with AVX2 and BMI2 has F16C, which older Clang cannot ask for.
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2")) return Level::Baseline;
    const bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
                        __builtin_cpu_supports("avx512vbmi2");
    return avx512 ? Level::Avx512 : Level::Avx2;
#else
    return Level::Baseline;
#endif
}

Level ChooseLevel() {
    const char* variable = std::getenv("OPKILN_SIMD");
    const std::string_view name = variable != nullptr ? variable : "";
    const Level limit = name == "baseline" ? Level::Baseline : name == "avx2" ? Level::Avx2 : Level::Avx512;
    const Level best = ProcessorLevel();
    return limit < best ? limit : best;
}

}  // namespace

const Level kActiveLevel = ChooseLevel();

}  // namespace opkiln::simd
