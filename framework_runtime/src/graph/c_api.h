// What the functions of the C API share.
#ifndef OPKILN_RUNTIME_SRC_GRAPH_C_API_H
#define OPKILN_RUNTIME_SRC_GRAPH_C_API_H

#include "opkiln/graph/handle.h"
#include "opkiln/runtime/failure.h"

namespace opkiln::runtime {

// Keeps the exception that is being handled.
void NoteFailure(OpkilnGraph& graph);

template <typename Step>
OpkilnStatus Attempt(OpkilnGraph& graph, Step step) {
    try {
        graph.orchestrator->RequireUsable();
        step();
        return OPKILN_OK;
    } catch (...) {
        NoteFailure(graph);
        return OPKILN_FAILED;
    }
}

[[noreturn]] inline void RefuseCall(const std::string& reason) { throw Failure(Failure::Kind::kUsage, reason); }

inline void RequireAddressable(const Access& access) {
    if (access.bytes <= UINTPTR_MAX - reinterpret_cast<uintptr_t>(access.data)) return;
    RefuseCall("an access of " + std::to_string(access.bytes) + " bytes runs past the end of memory");
}

inline void SubmitTo(OpkilnGraph& graph, std::unique_ptr<Work> work) {
    graph.orchestrator->Submit(std::move(work), graph.after);
    graph.after.clear();
}

inline void* AllocateInScope(OpkilnGraph& graph, size_t bytes) {
    return graph.blocks.emplace_back(graph.orchestrator->Allocate(bytes)).get();
}

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_SRC_GRAPH_C_API_H
