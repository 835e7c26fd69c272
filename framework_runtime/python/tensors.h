// Between Python's tensors and the runtime's.
#ifndef OPKILN_PYTHON_TENSORS_H
#define OPKILN_PYTHON_TENSORS_H

#include <pybind11/pybind11.h>

#include "opkiln/runtime/data_types.h"
#include "opkiln/runtime/tensor.h"

namespace opkiln::python {

namespace py = pybind11;

// Why a value cannot be used. The catcher puts the value's name in front.
struct Unfit {
    std::string reason;
};

// Describes an array, a DLPack tensor or, if `allowSpec`, a TensorSpec. Returns what keeps its memory alive.
py::object BorrowTensor(py::handle source, runtime::Tensor& tensor, bool allowSpec);

// A new array with the tensor's shape and dtype, which the tensor then describes.
py::object AllocateArray(runtime::Tensor& tensor, bool zeroed);

// An array over the tensor's memory, which holds `owner`.
py::object ArrayOver(const runtime::Tensor& tensor, std::shared_ptr<void> owner);

const runtime::DataType& RequireDataType(const std::string& name, bool hasMemory);
void SetShape(runtime::Tensor& tensor, const int64_t* dims, int64_t rank);
py::tuple ShapeTuple(const OpkilnTensor& tensor);
std::string TypeName(py::handle value);

}  // namespace opkiln::python

#endif  // OPKILN_PYTHON_TENSORS_H
