#pragma once

#include <vector>

#include "op_def_spec.h"

namespace opkiln {

constexpr size_t kMaxCombinations = 1 << 16;

// Rewrites the dtypes and formats of every parameter to one value per combination, and returns how many there are.
// The first `inputCount` parameters are inputs. Throws a Refusal for a malformed definition.
size_t ExpandCombinations(std::vector<ops::OpParamDef::Spec>& params, size_t inputCount);

}  // namespace opkiln
