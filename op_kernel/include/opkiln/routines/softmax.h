#pragma once

#include "opkiln/routines/arguments.h"

namespace opkiln::sim {

struct SoftmaxShape : PaddedRows {
    bool fractal;  // stored as strips of 16 columns
    bool compact;  // a row's statistic is one element, not a block of copies
};

// For each row, its largest element and the sum of the exponentials of what lies below that. Either may be absent.
struct SoftmaxStatistics {
    TensorRef sum;
    TensorRef max;
    TensorRef mean = {};
};

struct SoftmaxOperands {
    enum class Result { Probabilities, Logarithms, Exponentials, WithGivenStatistics };

    Result result;
    SoftmaxShape shape;
    TensorRef dst;
    TensorRef src;
    SoftmaxStatistics statistics = {};
    // To go on from the earlier parts of the rows: their statistics, and the factor that corrects their results.
    bool updates = false;
    SoftmaxStatistics earlier = {};
    TensorRef correction = {};
    TensorRef partMax = {};
};

void Softmax(const RoutineCall& call, const SoftmaxOperands& operands);
// Moves the parts of each row towards their mean first. `step` counts the parts of the rows so far.
void ShiftedSoftmax(const RoutineCall& call, const SoftmaxOperands& operands, uint32_t step, uint32_t parts,
                    float alpha);
void SoftmaxGradient(const RoutineCall& call, const SoftmaxShape& shape, TensorRef dst, TensorRef grad, TensorRef src,
                     bool onlySums);
// Fills the rows whose maximum has the bits `from`, and tells whether there were any.
bool AdjustSoftmax(Site site, const SoftmaxShape& shape, TensorRef rows, TensorRef max, uint32_t from, double to);

}  // namespace opkiln::sim
