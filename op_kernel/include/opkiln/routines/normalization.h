#pragma once

#include "opkiln/routines/arguments.h"

namespace opkiln::sim {

// Any but `dst` and `src` may be absent.
struct Normalization {
    TensorRef dst;
    TensorRef mean;
    TensorRef spread;  // the variance, or the reciprocal of the standard deviation
    TensorRef src;
    TensorRef gamma;
    TensorRef beta;
    double epsilon;
    bool givesVariance = true;
    bool centers = true;
    TensorRef givenMean = {};
    TensorRef givenVariance = {};
    TensorRef addend = {};  // with one, what is normalised is alpha * src + addend
    double alpha = 1;
    bool twoAxes = false;  // a form for [A, R], which leaves padding alone and on arch 3510 takes bfloat16_t
};

void NormalizeRows(const RoutineCall& call, const Normalization& operands, const PaddedRows& shape);
// Gamma and beta have one element for each row.
void NormalizeColumns(const RoutineCall& call, const Normalization& operands, uint64_t rows, uint64_t columns);
// Each row is one channel of one sample.
void NormalizeGroups(const RoutineCall& call, const Normalization& operands, const PaddedRows& shape, uint64_t channels,
                     uint64_t groups);

struct LayerNormGradient {
    TensorRef dx;
    TensorRef normalized;
    TensorRef dy;
    TensorRef x;
    TensorRef variance;
    TensorRef mean;
    TensorRef gamma;
    double epsilon;
};

void InputGradient(const RoutineCall& call, const LayerNormGradient& operands, const PaddedRows& shape);
void WeightGradients(const RoutineCall& call, TensorRef dGamma, TensorRef dBeta, TensorRef normalized, TensorRef dy,
                     const PaddedRows& shape);

// Running means, and sums of squared deviations.
struct Welford {
    TensorRef mean;
    TensorRef squares;
    TensorRef earlierMean;
    TensorRef earlierSquares;
};

// With `keepsRest`, the lanes past `shape.used` are copied.
void UpdateWelford(const RoutineCall& call, const Welford& operands, TensorRef x, const PaddedRows& shape, float weight,
                   bool keepsRest);

// How many samples each lane has seen: `counts` if given, else `head` for the first `headLanes` and `tail` for the
// rest.
struct WelfordCounts {
    TensorRef counts;
    uint32_t lanes;
    uint32_t head;
    uint32_t headLanes;
    uint32_t tail;
    double meanFactor;
    double varianceFactor;
};

void FinishWelford(const RoutineCall& call, const Welford& operands, const WelfordCounts& counts);

}  // namespace opkiln::sim
