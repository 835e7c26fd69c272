// The C library's functions of float, half and bfloat16_t, each rounded once, at the speed of their estimates.
#pragma once

#include <cmath>

#include "loops/estimates.h"
#include "machine/core.h"

namespace opkiln::sim {

// A loop alone gives the values, and a function alone is called for each lane. With both, the loop estimates.
struct RealFormula {
    FormulaLoop loop;
    double (*function)(double x, double y) = nullptr;
};

#define OPKILN_FUNCTION(...) [](double x, [[maybe_unused]] double y) { return __VA_ARGS__; }

namespace estimated {
#define OPKILN_ROW(name, estimate, exact) \
    inline RealFormula name() { return {OPKILN_BEST_LEVEL(FindEstimateLoops)().name, OPKILN_FUNCTION(std::exact)}; }
OPKILN_ESTIMATES(OPKILN_ROW)
#undef OPKILN_ROW
}  // namespace estimated

// So many lanes of every operand fit the first cache together.
inline constexpr uint64_t kBatch = 512;

inline double* NewBatch(Core& core) { return reinterpret_cast<double*>(core.Scratch(kBatch * sizeof(double))); }

// Gives a batch's results from its estimates, which it spoils.
void RoundEstimates(RealFormula formula, DType dtype, uint8_t* dst, double* estimates, const double* x, const double* y,
                    uint64_t count);

// For any number of elements. `dst` may be a source, and `y` is null if the function has no use for it.
void ComputeEstimated(Core& core, RealFormula formula, DType dtype, uint8_t* dst, const uint8_t* x, const uint8_t* y,
                      uint64_t count);

}  // namespace opkiln::sim
