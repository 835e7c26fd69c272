#pragma once

#include <cstdint>

// The length that the operator infers for an input of `length` elements.
int64_t InferredLength(const char* type, int64_t length);
const char* BuiltFor();
