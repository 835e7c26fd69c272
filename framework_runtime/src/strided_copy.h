// Copies between a strided tensor and its contiguous form.
#ifndef OPKILN_RUNTIME_SRC_STRIDED_COPY_H
#define OPKILN_RUNTIME_SRC_STRIDED_COPY_H

#include "opkiln/runtime/tensor.h"

namespace opkiln::runtime {

void Pack(const Tensor& tensor, char* packed);
void Unpack(const char* packed, const Tensor& tensor);

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_SRC_STRIDED_COPY_H
