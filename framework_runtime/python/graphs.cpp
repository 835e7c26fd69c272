#include "graphs.h"

#include <mutex>

#include "arguments.h"
#include "attribute_values.h"
#include "opkiln/graph/handle.h"
#include "opkiln/graph/operator_work.h"
#include "opkiln/graph/recording.h"
#include "python_work.h"
#include "text.h"

namespace opkiln::python {
namespace {

using runtime::Failure;

// Compiled orchestration uses a graph without the GIL, and Python with it.
class PythonCaller final : public runtime::Caller {
public:
    void Block(const std::function<void()>& wait) const override {
        if (PyGILState_Check() == 0) return wait();
        const py::gil_scoped_release unlocked;
        wait();
    }

    void Poll() const override {
        const py::gil_scoped_acquire locked;
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    }

    void Print(const std::string& text) const override {
        const py::gil_scoped_acquire locked;
        python::Print(text);
    }
};

const PythonCaller kPythonCaller;

// Describes a tensor that is known by its first byte and its size. Returns what keeps it alive.
py::object BorrowContiguous(py::handle source, runtime::Tensor& tensor, const std::string& name) {
    try {
        py::object owner = BorrowTensor(source, tensor, false);
        if (tensor.strided) throw Unfit{"must be contiguous and aligned to its elements"};
        return owner;
    } catch (const Unfit& unfit) {
        throw Failure(Failure::Kind::kArgument, name + " " + unfit.reason);
    }
}

runtime::Relocation ReadReplacements(const py::list& pairs) {
    std::vector<OpkilnMove> moves;
    std::vector<size_t> readOnly;
    py::list owners;
    for (size_t i = 0; i < pairs.size(); ++i) {
        const std::string name = "replacement " + std::to_string(i);
        const auto pair = py::reinterpret_borrow<py::tuple>(pairs[i]);
        runtime::Tensor from(0);
        runtime::Tensor to(0);
        BorrowContiguous(pair[0], from, "the old tensor of " + name);
        owners.append(BorrowContiguous(pair[1], to, "the new tensor of " + name));
        const auto kind = [](auto& tensor) { return runtime::DataTypeName(tensor.dtype) + " " + ShapeText(tensor); };
        if (kind(from) != kind(to)) {
            throw Failure(Failure::Kind::kArgument, name + " is " + kind(to) + ", but it must be " + kind(from));
        }
        moves.push_back({from.data, to.data, static_cast<uint64_t>(ByteSize(from))});
        if (!to.writable) readOnly.push_back(i);
    }
    return {std::move(moves), std::move(readOnly), ShareUnderGil(new py::object(std::move(owners)))};
}

// A graph or a recording. Python's threads take turns at it.
class BoundGraph {
public:
    BoundGraph() : orchestrator_(std::make_shared<runtime::Recording>()) {}
    BoundGraph(uint32_t workers, uint32_t window, uint64_t ringBytes, bool traced)
        : orchestrator_(std::make_shared<runtime::Graph>(OpkilnGraphOptions{workers, window, ringBytes}, traced,
                                                         kPythonCaller)) {}

    // The collector may run inside one of the graph's own tasks, which cannot wait for itself.
    ~BoundGraph() {
        if (!IsUsable()) new std::shared_ptr<void>(std::move(orchestrator_));
    }

    bool IsUsable() const {
        try {
            orchestrator_->RequireUsable();
            return true;
        } catch (const Failure&) {
            return false;
        }
    }

    py::object SubmitOperator(const runtime::Callee& callee, const py::tuple& inputs, py::handle out,
                              const py::dict& attrs, py::handle notes, bool fromRing) {
        const Turn turn(*this);
        const auto arguments = ShareUnderGil(new Arguments(callee.op, inputs, out, false));
        auto attributes = std::make_shared<runtime::Attributes>(ReadAttributes(callee.op.Definition(), attrs));
        runtime::Plan plan = PrepareTask(*orchestrator_, callee, arguments->tensors, *attributes);
        py::object result = arguments->AllocateOutputs(plan, callee.options, fromRing ? orchestrator_.get() : nullptr);
        auto work = std::make_unique<runtime::OperatorWork>(callee.shared_from_this(), std::move(arguments->tensors),
                                                            std::move(attributes), std::move(plan));
        work->owner = arguments;
        Submit(std::move(work), notes);
        return result;
    }

    void SubmitFunction(py::object function, const py::list& tensors, size_t written, std::string name,
                        py::handle notes) {
        const Turn turn(*this);
        Submit(MakeFunctionWork(std::move(function), tensors, written, std::move(name)), notes);
    }

    void Replay(BoundGraph& recording, const py::list& pairs) {
        const Turn recordingsTurn(recording);
        const Turn turn(*this);
        dynamic_cast<runtime::Recording&>(*recording.orchestrator_).Replay(*orchestrator_, ReadReplacements(pairs));
    }

    // Calls `invoke` with the addresses of an OpkilnGraph and, for each value, of an OpkilnOperator or OpkilnTensor.
    int Orchestrate(py::handle invoke, const py::list& values) {
        const Turn turn(*this);
        OpkilnGraph handle(orchestrator_);
        handle.blocks.push_back(ShareUnderGil(new py::object(values)));
        std::deque<runtime::Tensor> tensors;
        py::list addresses;
        for (const py::handle value : values) {
            const void* address = nullptr;
            if (py::isinstance<runtime::Callee>(value)) {
                address = value.cast<runtime::Callee*>();
            } else {
                py::object owner = BorrowContiguous(value, tensors.emplace_back(0), "an argument");
                handle.blocks.push_back(ShareUnderGil(new py::object(std::move(owner))));
                address = static_cast<OpkilnTensor*>(&tensors.back());
            }
            addresses.append(reinterpret_cast<uintptr_t>(address));
        }
        const int status = invoke(reinterpret_cast<uintptr_t>(&handle), addresses).cast<int>();
        // Even one that the function has ignored, since the graph reports a failure only once.
        if (handle.failure) std::rethrow_exception(handle.failure);
        return status;
    }

    void Wait(const py::tuple& tensors) {
        const Turn turn(*this);
        if (tensors.empty()) return dynamic_cast<runtime::Graph&>(*orchestrator_).Wait();
        std::vector<runtime::Access> accesses;
        MakeFunctionWork(py::none(), py::list(tensors), 0, {})->ListAccesses(accesses);
        for (runtime::Access& access : accesses) access.writes = true;
        orchestrator_->Settle(accesses);
    }

    void Cancel() {
        const Turn turn(*this);
        dynamic_cast<runtime::Graph&>(*orchestrator_).Cancel();
    }

    runtime::TaskId Count() {
        const Turn turn(*this);
        return orchestrator_->Count();
    }

    py::list Records() {
        const Turn turn(*this);
        constexpr const char* kStates[] = {"recorded", "done", "failed", "skipped"};
        py::list records;
        for (const runtime::TaskRecord& task : orchestrator_->Records()) {  // in the order of opkiln.Task's fields
            py::list after;
            for (const runtime::TaskId earlier : task.after) after.append(earlier);
            records.append(py::make_tuple(records.size(), Text(task.name), py::tuple(after), task.cores.cube,
                                          task.cores.vector, kStates[static_cast<int>(task.state)], task.worker,
                                          task.start, task.end));
        }
        return records;
    }

private:
    class Turn {
    public:
        explicit Turn(BoundGraph& graph) : graph_(graph) {
            graph.orchestrator_->RequireUsable();
            const unsigned long thread = PyThread_get_thread_ident();
            if (graph.user_ == thread) {
                throw Failure(Failure::Kind::kUsage, "it cannot be used from within one of its own calls");
            }
            if (!graph.mutex_.try_lock()) kPythonCaller.Block([&] { graph.mutex_.lock(); });
            graph.user_ = thread;
        }

        ~Turn() {
            graph_.user_ = 0;
            graph_.mutex_.unlock();
        }

    private:
        BoundGraph& graph_;
    };

    // `notes` is None, or the tasks to follow and a label or None.
    void Submit(std::unique_ptr<runtime::Work> work, py::handle notes) {
        std::vector<runtime::TaskId> after;
        if (!notes.is_none()) {
            const auto pair = py::reinterpret_borrow<py::tuple>(notes);
            for (const py::handle task : pair[0]) after.push_back(task.cast<runtime::TaskId>());
            if (!pair[1].is_none()) work->label = std::make_unique<std::string>(pair[1].cast<std::string>());
        }
        orchestrator_->Submit(std::move(work), after);
    }

    std::shared_ptr<runtime::Orchestrator> orchestrator_;
    std::mutex mutex_;
    unsigned long user_ = 0;  // the thread whose turn it is; the GIL guards this
};

py::object AsPythonException(const std::exception_ptr& thrown) {
    try {
        return py::cpp_function([&] { std::rethrow_exception(thrown); })();
    } catch (const py::error_already_set& error) {
        if (error.trace()) PyException_SetTraceback(error.value().ptr(), error.trace().ptr());
        return error.value();
    }
}

}  // namespace

py::dict TaskFailureDetails(const runtime::TaskFailure& failure) {
    using namespace py::literals;
    const auto* call = dynamic_cast<const runtime::OperatorWork*>(failure.work.get());
    return py::dict("task"_a = failure.task, "cause"_a = AsPythonException(failure.cause),
                    "subject"_a = Text(failure.work->Name()),
                    "sources"_a = py::bytes(call != nullptr ? call->callee->sources : ""),
                    "other_failures"_a = failure.otherFailures, "skipped"_a = failure.skipped);
}

void BindGraphs(py::module_& module) {
    module.attr("MAX_WORKERS") = OPKILN_MAX_WORKERS;
    module.attr("MAX_WINDOW") = OPKILN_MAX_WINDOW;
    module.def("delegating_host", MakeDelegatingHost);
    py::class_<BoundGraph>(module, "Graph")
        .def(py::init<>())
        .def(py::init<uint32_t, uint32_t, uint64_t, bool>())
        .def("is_usable", &BoundGraph::IsUsable)
        .def("submit_operator", &BoundGraph::SubmitOperator)
        .def("submit_function", &BoundGraph::SubmitFunction)
        .def("replay", &BoundGraph::Replay)
        .def("orchestrate", &BoundGraph::Orchestrate)
        .def("wait", &BoundGraph::Wait)
        .def("cancel", &BoundGraph::Cancel)
        .def("count", &BoundGraph::Count)
        .def("records", &BoundGraph::Records);
}

}  // namespace opkiln::python
