// What the C API's OpkilnGraph is, for a program that lends it a graph of its own.
#ifndef OPKILN_GRAPH_HANDLE_H
#define OPKILN_GRAPH_HANDLE_H

#include "opkiln/graph/orchestrator.h"

struct OpkilnGraph {
    explicit OpkilnGraph(std::shared_ptr<opkiln::runtime::Orchestrator> lent) : orchestrator(std::move(lent)) {}
    OpkilnGraph(const OpkilnGraph&) = delete;
    ~OpkilnGraph() {
        for (std::shared_ptr<void>& block : blocks) orchestrator->Keep(std::move(block));
    }

    std::shared_ptr<opkiln::runtime::Orchestrator> orchestrator;
    std::vector<std::shared_ptr<void>> blocks;  // of the open scopes
    std::vector<size_t> scopes;                 // where in `blocks` each begins
    std::vector<OpkilnTaskId> after;            // for the next task
    std::exception_ptr failure;                 // the last
    std::string error;
};

#endif  // OPKILN_GRAPH_HANDLE_H
