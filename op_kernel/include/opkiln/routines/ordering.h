// Every sort is stable, and the two zeros are equal.
#pragma once

#include "opkiln/high_level/options.h"
#include "opkiln/routines/arguments.h"

namespace opkiln::sim {

// These two work on the records of opkiln/engine/sort.h, 32 to a repeat.
void SortRecords(const RoutineCall& call, TensorRef dst, TensorRef scores, TensorRef indices, int64_t repeats);
void SplitRecords(Site site, TensorRef scores, TensorRef indices, TensorRef records, int64_t repeats);

// Without `srcIndex`, indices count from 0.
struct Ordering {
    TensorRef dst;
    TensorRef dstIndex;
    TensorRef src;
    TensorRef srcIndex;
};

void SortValues(const RoutineCall& call, const Ordering& operands, int64_t count, const AscendC::SortConfig& config);

struct Leaders {
    int64_t k;
    int64_t rows;
    int64_t columns;
    int64_t used;
    bool largest;
    AscendC::TopKMode mode;
    AscendC::TopKAlgo algorithm;
    TensorRef finished;  // may be absent
};

void SelectLeaders(const RoutineCall& call, const Ordering& operands, const Leaders& leaders);

}  // namespace opkiln::sim
