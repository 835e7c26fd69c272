// One function for each pointwise call, so that a kernel links only those that it uses.
#pragma once

#include "opkiln/high_level/pointwise_calls.h"
#include "opkiln/routines/arguments.h"

namespace opkiln::sim::pointwise {

struct Operands {
    TensorRef dst;
    int64_t count;
    Argument x;
    Argument y = {};
    Argument z = {};
    TensorRef secondDst = {};
    bool wholeRange = false;  // of Sin and Cos
};

#define OPKILN_ROW(name, ...) void name(const RoutineCall& call, const Operands& operands);
OPKILN_POINTWISE_CALLS(OPKILN_ROW)
#undef OPKILN_ROW

}  // namespace opkiln::sim::pointwise
