// Sums and extremes over lanes. Sums follow the documented trees, and round at every node.
#pragma once

#include "opkiln/engine/lanes.h"

namespace opkiln::sim {

// Both in Ascend C's order and spelling.
enum class ReduceType { NONE = -1, SUM, MAX, MIN };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

// The lanes that give one result.
enum class ReduceSpan : uint8_t { Pair, Block, Repeat };

struct Reduction {
    const char* name;
    ReduceType type;
    ReduceOrder order;  // a sum, and any span shorter than a repeat, gives only values
};

// `dstStride` counts in the results of one repeat. Among equal extremes the first wins, and a NaN beats any number.
void ReduceEach(const Reduction& call, ReduceSpan span, const LaneRequest& lanes, const LocalRef& dst,
                int64_t dstStride, const VectorRef& src, Site site);
// Gives one result, whose index counts elements from the start of `src`. What it uses of `work` becomes undefined.
void ReduceAll(const Reduction& call, const LaneRequest& lanes, const LocalRef& dst, const VectorRef& src,
               const LocalRef& work, Site site);

// What a reduction leaves in a register for the scalar unit.
struct Reduced {
    Scalar value;
    Scalar index;
    DType dtype = DType::Other;  // while there is nothing to read
    bool undefined = false;
};

Reduced LastSum(const char* name, DType dtype, Site site);
Reduced LastExtreme(const char* name, DType dtype, Site site);

}  // namespace opkiln::sim
