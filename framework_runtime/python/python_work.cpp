#include "python_work.h"

#include "attribute_values.h"
#include "opkiln/graph/operator_work.h"
#include "opkiln/runtime/failure.h"

namespace opkiln::python {
namespace {

[[noreturn]] void ThrowInterrupted() { throw runtime::Failure(runtime::Failure::Kind::kInterrupted, "interrupted"); }

// Ctrl-C in one task stops the whole graph.
template <typename... Arguments>
py::object CallInterruptibly(py::handle function, Arguments&&... arguments) {
    try {
        return function(std::forward<Arguments>(arguments)...);
    } catch (const py::error_already_set& error) {
        if (error.matches(PyExc_KeyboardInterrupt)) ThrowInterrupted();
        throw;
    }
}

class PythonWork final : public runtime::Work {
public:
    struct Call {
        py::object function;
        py::list arguments;
        std::vector<runtime::Tensor> tensors;  // one per argument
        size_t firstWritten;
        std::string name;
    };

    explicit PythonWork(Call call) : call_(ShareUnderGil(new Call(std::move(call)))) {}

    void Run(const std::atomic<bool>& cancelled) override {
        const py::gil_scoped_acquire locked;
        if (cancelled.load()) ThrowInterrupted();
        const std::unique_ptr<PythonWork, void (*)(PythonWork*)> running(this, [](auto* self) { self->thread_ = 0; });
        thread_ = PyThread_get_thread_ident();
        CallInterruptibly(call_->function, call_->arguments);
    }

    void Interrupt() override {
        const py::gil_scoped_acquire locked;
        if (thread_ != 0) PyThreadState_SetAsyncExc(thread_, PyExc_KeyboardInterrupt);
    }

    void ForEachOperand(const runtime::OperandVisitor& visit) const override {
        for (size_t i = 0; i < call_->tensors.size(); ++i) {
            VisitTensor(call_->tensors[i], i >= call_->firstWritten, visit);
        }
    }

    std::unique_ptr<Work> Moved(const runtime::Relocation& relocation, runtime::Orchestrator&) const override {
        const py::gil_scoped_acquire locked;
        Call call = *call_;
        call.arguments = py::list();
        for (size_t i = 0; i < call.tensors.size(); ++i) {
            const bool moved = Relocate(call.tensors[i], relocation);
            call.arguments.append(moved ? ArrayOver(call.tensors[i], relocation.owner) : call_->arguments[i]);
        }
        return std::make_unique<PythonWork>(std::move(call));
    }

    std::string Name() const override { return call_->name; }

private:
    std::shared_ptr<Call> call_;
    unsigned long thread_ = 0;  // that is running it; the GIL guards this
};

class DelegatingHost final : public runtime::Host {
public:
    DelegatingHost(py::object launch, uint32_t workers)
        : launch_(ShareUnderGil(new py::object(std::move(launch)))), workers_(workers) {}

    runtime::Placement Place(const runtime::Operator&, const runtime::Plan&) const override {
        return {{}, {}, workers_};
    }

    std::string Launch(const runtime::PreparedCall& call) const override {
        const py::gil_scoped_acquire locked;
        py::list inputs;
        for (const runtime::Tensor& input : call.tensors.inputs) {
            inputs.append(py::make_tuple(input.param, ArrayOver(input, nullptr)));
        }
        py::list outputs;
        for (size_t i = 0; i < call.tensors.outputs.size(); ++i) {
            const runtime::Plan::Output& planned = call.plan.outputs[i];
            const runtime::Tensor& output = call.tensors.outputs[i];
            const bool isNew = output.contents != runtime::Contents::kCallers;
            const py::object array =
                ArrayOver(planned.input < 0 ? output : call.tensors.inputs[planned.input], nullptr);
            outputs.append(py::make_tuple(output.param, array, isNew, isNew || planned.use != OPKILN_OUTPUT_UNTOUCHED));
        }
        const OpkilnOpDef& definition = call.op.Definition();
        py::dict attrs;
        for (uint32_t i = 0; i < definition.attr_count; ++i) {
            attrs[definition.attrs[i]->name] = AttributeToPython(call.attributes.Values()[i]);
        }
        const py::cpp_function isCancelled([flag = call.options.cancelled] { return flag != nullptr && flag->load(); });
        return py::str(CallInterruptibly(*launch_, inputs, outputs, attrs, isCancelled));
    }

private:
    std::shared_ptr<py::object> launch_;
    uint32_t workers_;
};

}  // namespace

std::unique_ptr<runtime::Work> MakeFunctionWork(py::object function, const py::list& tensors, size_t written,
                                                std::string name) {
    PythonWork::Call call{std::move(function), tensors, {}, tensors.size() - written, std::move(name)};
    py::list owners;
    for (size_t i = 0; i < tensors.size(); ++i) {
        const bool isOutput = i >= call.firstWritten;
        try {
            owners.append(BorrowTensor(tensors[i], call.tensors.emplace_back(0), false));
            if (isOutput && !call.tensors.back().writable) throw Unfit{"is read-only"};
        } catch (const Unfit& unfit) {
            throw runtime::Failure(runtime::Failure::Kind::kArgument,
                                   (isOutput ? "an output " : "an input ") + unfit.reason);
        }
    }
    auto work = std::make_unique<PythonWork>(std::move(call));
    work->owner = ShareUnderGil(new py::object(std::move(owners)));
    return work;
}

std::shared_ptr<runtime::Host> MakeDelegatingHost(py::object launch, uint32_t workers) {
    return std::make_shared<DelegatingHost>(std::move(launch), workers);
}

}  // namespace opkiln::python
