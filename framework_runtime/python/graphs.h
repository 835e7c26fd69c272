// Graphs and recordings in the extension module.
#ifndef OPKILN_PYTHON_GRAPHS_H
#define OPKILN_PYTHON_GRAPHS_H

#include "opkiln/graph/stream.h"
#include "tensors.h"

namespace opkiln::python {

void BindGraphs(py::module_& module);

py::dict TaskFailureDetails(const runtime::TaskFailure& failure);

}  // namespace opkiln::python

#endif  // OPKILN_PYTHON_GRAPHS_H
