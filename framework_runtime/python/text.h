// Text from operators, for Python.
#ifndef OPKILN_PYTHON_TEXT_H
#define OPKILN_PYTHON_TEXT_H

#include <string_view>

#include "tensors.h"

namespace opkiln::python {

// Operators and file names may hold any bytes.
inline py::str Text(std::string_view bytes) {
    return py::reinterpret_steal<py::str>(PyUnicode_DecodeUTF8(bytes.data(), bytes.size(), "replace"));
}

inline void Print(const std::string& output) {
    if (!output.empty()) py::print(Text(output), py::arg("end") = "");
}

}  // namespace opkiln::python

#endif  // OPKILN_PYTHON_TEXT_H
