// Graphs, recordings, scopes and functions in the C API.
#include "c_api.h"

#include "opkiln/graph/recording.h"
#include "opkiln/graph/stream.h"

namespace opkiln::runtime {
namespace {

thread_local std::string creationError;

class FunctionWork final : public Work {
public:
    explicit FunctionWork(const OpkilnFunctionTask& task) : task_(task) {
        if (task.access_count > std::size(few_)) many_ = std::make_unique<Access[]>(task.access_count);
        task_.accesses = Accesses();
        std::copy_n(task.accesses, task.access_count, Accesses());
    }

    void Run(const std::atomic<bool>&) override {
        if (const char* reason = task_.run(task_.context, task_.accesses)) throw std::runtime_error(reason);
    }

    void ForEachOperand(const OperandVisitor& visit) const override {
        for (uint32_t i = 0; i < task_.access_count; ++i) visit(task_.accesses + i, 1);
    }

    std::unique_ptr<Work> Moved(const Relocation& relocation, Orchestrator&) const override {
        auto moved = std::make_unique<FunctionWork>(task_);
        for (uint32_t i = 0; i < task_.access_count; ++i) {
            Access& access = moved->Accesses()[i];
            access.data = static_cast<char*>(access.data) + relocation.Shift(&access, 1);
        }
        return moved;
    }

    std::string Name() const override { return task_.name != nullptr ? task_.name : "function"; }

private:
    Access* Accesses() { return many_ != nullptr ? many_.get() : few_; }

    OpkilnFunctionTask task_;
    std::unique_ptr<Access[]> many_;
    Access few_[3];
};

std::string FailureText(const std::exception_ptr& thrown) {
    try {
        std::rethrow_exception(thrown);
    } catch (const TaskFailure& failure) {
        return failure.what() + (": " + FailureText(failure.cause));
    } catch (const LaunchFailure& failure) {
        std::string text;
        for (const Finding& found : failure.findings) {
            text +=
                "\n" + found.file + ":" + std::to_string(found.line) + ": error: " + found.kind + ": " + found.message;
        }
        return text;
    } catch (const std::exception& error) {
        return error.what();
    } catch (...) {
        return "it threw something that is not a std::exception";
    }
}

[[noreturn]] void RefuseToWait() { RefuseCall("a recording runs nothing, so there is nothing to wait for"); }

}  // namespace

void NoteFailure(OpkilnGraph& graph) {
    graph.failure = std::current_exception();
    graph.error = FailureText(graph.failure);
    graph.after.clear();
}

}  // namespace opkiln::runtime

using namespace opkiln::runtime;

OpkilnGraph* opkiln_graph_create(const OpkilnGraphOptions* options) {
    static const Caller* const caller = new Caller;
    try {
        return new OpkilnGraph(
            std::make_shared<Graph>(options != nullptr ? *options : OpkilnGraphOptions{}, false, *caller));
    } catch (const std::exception& error) {
        creationError = error.what();
        return nullptr;
    }
}

OpkilnGraph* opkiln_graph_create_recording() { return new OpkilnGraph(std::make_shared<Recording>()); }

void opkiln_graph_destroy(OpkilnGraph* graph) { delete graph; }

const char* opkiln_graph_error(const OpkilnGraph* graph) {
    return (graph != nullptr ? graph->error : creationError).c_str();
}

OpkilnStatus opkiln_graph_submit_function(OpkilnGraph* graph, const OpkilnFunctionTask* task) {
    return Attempt(*graph, [&] {
        if (task->run == nullptr) RefuseCall("the task's `run` is null");
        for (uint32_t i = 0; i < task->access_count; ++i) RequireAddressable(task->accesses[i]);
        SubmitTo(*graph, std::make_unique<FunctionWork>(*task));
    });
}

OpkilnTaskId opkiln_graph_last_task(const OpkilnGraph* graph) { return graph->orchestrator->Count() - 1; }

void opkiln_graph_after(OpkilnGraph* graph, OpkilnTaskId task) { graph->after.push_back(task); }

OpkilnStatus opkiln_graph_replay(OpkilnGraph* graph, const OpkilnGraph* recording, const OpkilnMove* moves,
                                 uint32_t move_count) {
    return Attempt(*graph, [&] {
        const auto* recorded = dynamic_cast<const Recording*>(recording->orchestrator.get());
        if (recorded == nullptr) RefuseCall("only a recording can be replayed");
        if (!graph->after.empty()) RefuseCall("opkiln_graph_after applies to one task, and not to a replay");
        // The recording may be destroyed while its tasks still use what it allocated.
        const auto blocks = std::make_shared<std::vector<std::shared_ptr<void>>>(recording->blocks);
        recorded->Replay(*graph->orchestrator, {{moves, moves + move_count}, {}, blocks});
    });
}

void opkiln_graph_begin_scope(OpkilnGraph* graph) { graph->scopes.push_back(graph->blocks.size()); }

OpkilnStatus opkiln_graph_end_scope(OpkilnGraph* graph) {
    return Attempt(*graph, [&] {
        if (graph->scopes.empty()) RefuseCall("no scope is open");
        for (; graph->blocks.size() > graph->scopes.back(); graph->blocks.pop_back()) {
            graph->orchestrator->Keep(std::move(graph->blocks.back()));
        }
        graph->scopes.pop_back();
    });
}

void* opkiln_graph_allocate(OpkilnGraph* graph, uint64_t bytes) {
    void* data = nullptr;
    Attempt(*graph, [&] { data = AllocateInScope(*graph, bytes); });
    return data;
}

OpkilnStatus opkiln_graph_wait(OpkilnGraph* graph) {
    return Attempt(*graph, [&] {
        auto* running = dynamic_cast<Graph*>(graph->orchestrator.get());
        if (running == nullptr) RefuseToWait();
        running->Wait();
    });
}

OpkilnStatus opkiln_graph_wait_for(OpkilnGraph* graph, OpkilnAccess access) {
    return Attempt(*graph, [&] {
        RequireAddressable(access);
        if (!graph->orchestrator->Settle({access})) RefuseToWait();
    });
}
