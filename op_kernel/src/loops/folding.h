#pragma once

#include <cstddef>

#include "opkiln/engine/reduce.h"
#include "opkiln/simd/level.h"

namespace opkiln::sim {

// One level of a reduction's tree: `bytes` of results, each from two neighbouring lanes. `dst` may be `src`.
using FoldLoop = void (*)(uint8_t* dst, const uint8_t* src, size_t bytes);

// Null if no reduction takes the type.
template <simd::Level>
FoldLoop FindFoldLoop(ReduceType type, DType dtype);

}  // namespace opkiln::sim
