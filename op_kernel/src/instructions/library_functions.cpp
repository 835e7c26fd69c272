#include "instructions/library_functions.h"

#include "instructions/instruction.h"

namespace opkiln::sim {

void RoundEstimates(RealFormula formula, DType dtype, uint8_t* dst, double* estimates, const double* x, const double* y,
                    uint64_t count) {
    const ElementLoops& loops = *OPKILN_BEST_LEVEL(FindElementLoops)(dtype);
    uint32_t open[kBatch];
    const size_t opened = loops.settle(dst, estimates, count, open);
    for (const uint32_t* lane = open; lane != open + opened; ++lane)
        estimates[*lane] = formula.function(x[*lane], y[*lane]);
    if (opened != 0) loops.narrow(dst, estimates, count);
}

void ComputeEstimated(Core& core, RealFormula formula, DType dtype, uint8_t* dst, const uint8_t* x, const uint8_t* y,
                      uint64_t count) {
    const ScratchScope scope{core};
    const auto widen = OPKILN_BEST_LEVEL(FindElementLoops)(dtype)->widen;
    double *const estimates = NewBatch(core), *const wideX = NewBatch(core), *const wideY = NewBatch(core);
    for (uint64_t first = 0; first < count; first += kBatch) {
        const uint64_t lanes = std::min(kBatch, count - first), offset = first * BitsOf(dtype) / 8;
        widen(wideX, x + offset, lanes);
        if (y != nullptr) widen(wideY, y + offset, lanes);
        formula.loop(estimates, wideX, wideY, wideY, lanes);
        RoundEstimates(formula, dtype, dst + offset, estimates, wideX, wideY, lanes);
    }
}

}  // namespace opkiln::sim
