// An OpDef's InitValue.
#ifndef OPKILN_RUNTIME_SRC_INITIAL_VALUE_H
#define OPKILN_RUNTIME_SRC_INITIAL_VALUE_H

#include <cstddef>
#include <cstdint>

namespace opkiln::runtime {

// Sets every element to `value`: rounded to nearest in a floating-point type, and clamped in an integer type.
void FillWithValue(void* data, size_t bytes, int32_t dtype, double value);

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_SRC_INITIAL_VALUE_H
