// The tensors of one call from Python.
#ifndef OPKILN_PYTHON_ARGUMENTS_H
#define OPKILN_PYTHON_ARGUMENTS_H

#include "opkiln/graph/orchestrator.h"
#include "opkiln/runtime/call.h"
#include "tensors.h"

namespace opkiln::python {

// Keeps the tensors' memory alive for as long as it lives.
class Arguments {
public:
    // Only tiling takes a TensorSpec or ABSENT in place of a tensor.
    Arguments(const runtime::Operator& op, const py::tuple& inputs, py::handle out, bool tilingOnly);

    // Gives memory to the outputs that Prepare has sized. Returns the call's result: the one output, or a tuple of all.
    // The memory is NumPy's, or that of `ring` if there is one.
    py::object AllocateOutputs(const runtime::Plan& plan, const runtime::Options& options,
                               runtime::Orchestrator* ring = nullptr);
    // A (shape, dtype) pair, None or a list of pairs for each output.
    py::tuple OutputShapes() const;

    runtime::Tensors tensors;

private:
    void ReadInputs(const py::tuple& inputs);
    void ReadOutputs(py::handle out);
    std::vector<py::handle> SpreadOverOutputs(py::handle out) const;
    void Read(py::handle value, uint32_t param, bool isInput);
    size_t DefaultOutputCount(uint32_t param) const;
    bool IsAbsent(py::handle value) const;
    template <typename Make>
    py::tuple PerOutput(Make make) const;

    const runtime::Operator& op_;
    const OpkilnOpDef& definition_;
    bool tilingOnly_;
    std::vector<py::object> inputObjects_;     // by tensor
    std::vector<py::object> suppliedOutputs_;  // in order
    std::vector<py::object> owners_;           // DLPack capsules and new outputs
};

}  // namespace opkiln::python

#endif  // OPKILN_PYTHON_ARGUMENTS_H
