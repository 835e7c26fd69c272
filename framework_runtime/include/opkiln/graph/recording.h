// A graph that is built whole, and runs only when it is replayed.
#ifndef OPKILN_GRAPH_RECORDING_H
#define OPKILN_GRAPH_RECORDING_H

#include "opkiln/graph/memory_order.h"
#include "opkiln/graph/orchestrator.h"

namespace opkiln::runtime {

class Recording final : public Orchestrator {
public:
    TaskId Submit(std::unique_ptr<Work> work, const std::vector<TaskId>& after) override;
    bool Settle(const std::vector<Access>& accesses) override { return writers_.Conflicts(accesses).empty(); }
    std::shared_ptr<void> Allocate(size_t bytes) override;
    void Keep(std::shared_ptr<void> owner) override { kept_->push_back(std::move(owner)); }
    std::vector<TaskRecord> Records() const override;

    // Submits the tasks to `target`, which orders them afresh, since new memory may overlap in new ways.
    void Replay(Orchestrator& target, const Relocation& relocation) const;

private:
    struct Step {
        std::unique_ptr<Work> work;
        std::vector<TaskId> after;
    };

    void CheckMoves(const Relocation& relocation) const;

    std::vector<Step> steps_;
    MemoryOrder writers_;
    std::shared_ptr<std::vector<std::shared_ptr<void>>> kept_ = std::make_shared<std::vector<std::shared_ptr<void>>>();
};

}  // namespace opkiln::runtime

#endif  // OPKILN_GRAPH_RECORDING_H
