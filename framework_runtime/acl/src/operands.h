// What the handles of aclnn stand for.
#pragma once

#include <vector>

#include "calls.h"
#include "opkiln/runtime/tensor.h"

namespace opkiln::acl {

struct Operand {
    enum class Kind { kTensor, kTensorList, kScalar, kScalarList, kIntArray, kFloatArray, kBoolArray };

    Kind kind;
    runtime::Tensor tensor{0};              // of all but a list; only an aclTensor's has memory
    std::vector<char> values = {};          // of a scalar or an array
    std::vector<const void*> members = {};  // of a list
};

// `name` is what the caller knows it as.
const Operand& RequireOperand(const void* handle, const char* name);
const Operand& RequireOperand(const void* handle, const char* name, Operand::Kind kind);

// The bytes that a tensor reaches, as offsets from its `data`: the first, and one past the last.
std::pair<int64_t, int64_t> Reach(const runtime::Tensor& tensor);

}  // namespace opkiln::acl
