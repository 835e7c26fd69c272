// Tensors of other libraries, borrowed through DLPack.
#ifndef OPKILN_PYTHON_DLPACK_H
#define OPKILN_PYTHON_DLPACK_H

#include <pybind11/pybind11.h>

#include "opkiln/runtime/tensor.h"

namespace opkiln::python {

// Describes `source` in `tensor`, and returns what keeps its memory alive. Throws Unfit.
pybind11::object BorrowDlpack(pybind11::handle source, runtime::Tensor& tensor);

}  // namespace opkiln::python

#endif  // OPKILN_PYTHON_DLPACK_H
