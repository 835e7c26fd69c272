#pragma once

#include "opkiln/high_level/options.h"
#include "opkiln/routines/arguments.h"

namespace opkiln::sim {

// With `padded`, each row starts a block.
void ReduceAxis(const RoutineCall& call, AxisReduction kind, AscendC::ReducePattern pattern, TensorRef dst,
                TensorRef src, const uint32_t* shape, bool padded);
// Adds neighbours in a tree, rounding to `sumType` at each node.
void SumRows(const RoutineCall& call, TensorRef dst, TensorRef src, const PaddedRows& shape, DType sumType,
             bool averages);
void SumXor(const RoutineCall& call, TensorRef dst, TensorRef src0, TensorRef src1, int64_t count);

struct RunningSum {
    TensorRef dst;
    TensorRef lastRow;  // may be absent
    TensorRef src;
    uint32_t rows;
    uint32_t columns;
    bool alongRows;
    bool inTree;
};

void Accumulate(const RoutineCall& call, const RunningSum& operands);

}  // namespace opkiln::sim
