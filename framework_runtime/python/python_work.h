// Python code that a graph's workers run.
#ifndef OPKILN_PYTHON_PYTHON_WORK_H
#define OPKILN_PYTHON_PYTHON_WORK_H

#include "opkiln/graph/work.h"
#include "opkiln/runtime/host.h"
#include "tensors.h"

namespace opkiln::python {

// Holds an object for code that may let go of it without the GIL.
template <typename T>
std::shared_ptr<T> ShareUnderGil(T* object) {
    return {object, [](T* held) {
                const py::gil_scoped_acquire locked;
                delete held;
            }};
}

// Calls `function(tensors)`. The last `written` of the tensors are written, and the others only read.
std::unique_ptr<runtime::Work> MakeFunctionWork(py::object function, const py::list& tensors, size_t written,
                                                std::string name);

// Leaves each launch to `launch(inputs, outputs, attrs, is_cancelled)`, which returns what the kernel printed. Each
// input is (param, array), and each output (param, array, is_new, is_written).
std::shared_ptr<runtime::Host> MakeDelegatingHost(py::object launch, uint32_t workers);

}  // namespace opkiln::python

#endif  // OPKILN_PYTHON_PYTHON_WORK_H
