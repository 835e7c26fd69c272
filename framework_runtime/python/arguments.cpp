#include "arguments.h"

#include <algorithm>

#include "opkiln/runtime/failure.h"

namespace opkiln::python {
namespace {

[[noreturn]] void RefuseArguments(const std::string& reason) {
    throw runtime::Failure(runtime::Failure::Kind::kArgument, reason);
}

bool IsList(py::handle value) { return PyList_Check(value.ptr()) || PyTuple_Check(value.ptr()); }

// Such as "2 (x, y)".
std::string CountAndNames(const std::vector<const OpkilnParamDef*>& params) {
    std::string names;
    for (const OpkilnParamDef* param : params) names += (names.empty() ? "" : ", ") + std::string(param->name);
    return std::to_string(params.size()) + " (" + names + ")";
}

}  // namespace

Arguments::Arguments(const runtime::Operator& op, const py::tuple& inputs, py::handle out, bool tilingOnly)
    : op_(op), definition_(op.Definition()), tilingOnly_(tilingOnly) {
    tensors.inputs.reserve(definition_.input_count);
    tensors.outputs.reserve(definition_.output_count);
    inputObjects_.reserve(definition_.input_count);
    ReadInputs(inputs);
    ReadOutputs(out);
}

bool Arguments::IsAbsent(py::handle value) const {
    return tilingOnly_ && value.is(py::module_::import("opkiln.runtime.specs").attr("ABSENT"));
}

void Arguments::ReadInputs(const py::tuple& inputs) {
    if (inputs.size() > definition_.input_count) {
        RefuseArguments(std::to_string(inputs.size()) + " inputs were given, but it takes " +
                        CountAndNames({definition_.inputs, definition_.inputs + definition_.input_count}) +
                        "; attributes and out= are keywords");
    }
    for (uint32_t param = 0; param < inputs.size(); ++param) {
        const py::handle value = PyTuple_GET_ITEM(inputs.ptr(), param);
        if (!value.is_none() && !IsAbsent(value)) Read(value, param, true);
    }
}

void Arguments::ReadOutputs(py::handle out) {
    const std::vector<py::handle> values = SpreadOverOutputs(out);
    for (uint32_t param = 0; param < definition_.output_count; ++param) {
        if (values.empty() || values[param].is_none()) {
            tensors.outputs.insert(tensors.outputs.end(), DefaultOutputCount(param), runtime::Tensor(param));
        } else if (!IsAbsent(values[param])) {
            Read(values[param], param, false);
        }
    }
}

// One value per output, or none at all if `out` is None.
std::vector<py::handle> Arguments::SpreadOverOutputs(py::handle out) const {
    if (out.is_none()) return {};
    std::vector<const OpkilnParamDef*> separate;
    for (uint32_t param = 0; param < definition_.output_count; ++param) {
        if (op_.InPlaceInput(param) < 0) separate.push_back(definition_.outputs[param]);
    }
    const bool isOneList = PyList_Check(out.ptr()) && separate.size() == 1 && separate[0]->kind == OPKILN_DYNAMIC;
    std::vector<py::handle> values{out};
    if (IsList(out) && !isOneList) {
        PyObject** items = PySequence_Fast_ITEMS(out.ptr());
        values.assign(items, items + PySequence_Fast_GET_SIZE(out.ptr()));
    }
    if (values.size() == definition_.output_count) return values;
    if (values.size() != separate.size()) {
        std::string needed = CountAndNames({definition_.outputs, definition_.outputs + definition_.output_count});
        if (separate.size() != definition_.output_count) needed += " or " + CountAndNames(separate);
        RefuseArguments("out= has " + std::to_string(values.size()) + ", but it needs " + needed);
    }
    for (uint32_t param = 0; param < definition_.output_count; ++param) {
        if (op_.InPlaceInput(param) >= 0) values.insert(values.begin() + param, Py_None);
    }
    return values;
}

// An in-place output has as many tensors as its input, and any other list as many as the first list among the inputs.
size_t Arguments::DefaultOutputCount(uint32_t param) const {
    int model = op_.InPlaceInput(param);
    if (model < 0 && definition_.outputs[param]->kind != OPKILN_DYNAMIC) return 1;
    for (uint32_t input = 0; model < 0 && input < definition_.input_count; ++input) {
        if (definition_.inputs[input]->kind == OPKILN_DYNAMIC) model = static_cast<int>(input);
    }
    if (model < 0) {
        RefuseArguments(std::string("output '") + definition_.outputs[param]->name +
                        "' is a list, so out= must give its tensors, or None for each");
    }
    return std::count_if(tensors.inputs.begin(), tensors.inputs.end(),
                         [&](const runtime::Tensor& input) { return static_cast<int>(input.param) == model; });
}

void Arguments::Read(py::handle value, uint32_t param, bool isInput) {
    const OpkilnParamDef& definition = *(isInput ? definition_.inputs : definition_.outputs)[param];
    std::string member;
    const auto add = [&](py::handle source) {
        runtime::Tensor& tensor = (isInput ? tensors.inputs : tensors.outputs).emplace_back(param);
        if (!isInput && source.is_none()) return;
        py::object owner = BorrowTensor(source, tensor, tilingOnly_);
        if (!owner.is(source)) owners_.push_back(std::move(owner));
        if (isInput || op_.InPlaceInput(param) < 0) {
            (isInput ? inputObjects_ : suppliedOutputs_).push_back(py::reinterpret_borrow<py::object>(source));
        }
    };
    try {
        if (definition.kind != OPKILN_DYNAMIC) return add(value);
        if (!IsList(value)) throw Unfit{"is " + TypeName(value) + ", but it must be a list of tensors"};
        size_t index = 0;
        for (const py::handle item : value) {
            member = "[" + std::to_string(index++) + "]";
            add(item);
        }
    } catch (const Unfit& unfit) {
        RefuseArguments((isInput ? "input '" : "output '") + (definition.name + member) + "' " + unfit.reason);
    }
}

// Arranges `make(index of an output tensor)` by parameter.
template <typename Make>
py::tuple Arguments::PerOutput(Make make) const {
    py::tuple results(definition_.output_count);
    size_t next = 0;
    for (uint32_t param = 0; param < definition_.output_count; ++param) {
        const auto more = [&] { return next < tensors.outputs.size() && tensors.outputs[next].param == param; };
        if (definition_.outputs[param]->kind == OPKILN_DYNAMIC) {
            py::list members;
            while (more()) members.append(make(next++));
            results[param] = members;
        } else {
            results[param] = more() ? make(next++) : py::none();
        }
    }
    return results;
}

py::object Arguments::AllocateOutputs(const runtime::Plan& plan, const runtime::Options& options,
                                      runtime::Orchestrator* ring) {
    auto supplied = suppliedOutputs_.begin();
    py::tuple results = PerOutput([&](size_t index) -> py::object {
        const runtime::Plan::Output& planned = plan.outputs[index];
        runtime::Tensor& output = tensors.outputs[index];
        if (planned.input >= 0) return inputObjects_[planned.input];
        if (output.contents == runtime::Contents::kCallers) return *supplied++;
        if (ring == nullptr) return owners_.emplace_back(AllocateArray(output, StartsAsZeros(planned, options)));
        std::shared_ptr<void> block = ring->Allocate(ByteSize(output));
        output.data = block.get();
        output.writable = true;
        return owners_.emplace_back(ArrayOver(output, std::move(block)));
    });
    return results.size() == 1 ? py::object(results[0]) : py::object(std::move(results));
}

py::tuple Arguments::OutputShapes() const {
    return PerOutput([&](size_t index) -> py::object {
        const runtime::Tensor& output = tensors.outputs[index];
        return py::make_tuple(ShapeTuple(output), runtime::DataTypeName(output.dtype));
    });
}

}  // namespace opkiln::python
