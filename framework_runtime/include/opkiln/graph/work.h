// What a task does, and which memory it touches.
#ifndef OPKILN_GRAPH_WORK_H
#define OPKILN_GRAPH_WORK_H

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "opkiln/graph.h"
#include "opkiln/runtime/cores.h"

namespace opkiln::runtime {

using TaskId = OpkilnTaskId;
using Access = OpkilnAccess;
using OperandVisitor = std::function<void(const Access* accesses, size_t count)>;

class Orchestrator;

// The memory that a replay uses in place of what was recorded.
class Relocation {
public:
    // `readOnly` are the indices, rising, of the moves to memory that must not be written. Throws if two moves overlap.
    Relocation(std::vector<OpkilnMove> moves, std::vector<size_t> readOnly, std::shared_ptr<void> owner);

    // The move of the bytes that `accesses` span, or null. Throws if it has only some, or for a write to read-only
    // memory.
    const OpkilnMove* Find(const Access* accesses, size_t count) const;
    // How far those bytes have moved.
    ptrdiff_t Shift(const Access* accesses, size_t count) const;

    const std::vector<OpkilnMove> moves;
    const std::shared_ptr<void> owner;  // of the new memory

private:
    std::vector<size_t> readOnly_;
    std::vector<size_t> byAddress_;  // the indices of the moves that have bytes
};

// Run is called on any thread. All else, the destructor included, is called on the one that uses the graph.
class Work {
public:
    virtual ~Work() = default;

    // Throws to fail the task.
    virtual void Run(const std::atomic<bool>& cancelled) = 0;
    // Asks a Run that may be under way, and does not watch `cancelled`, to end.
    virtual void Interrupt() {}
    // The bytes of each operand in turn. A strided tensor has several ranges, which can only move together.
    virtual void ForEachOperand(const OperandVisitor& visit) const = 0;
    // The same work on other memory, about to be submitted to `target`. The caller sets its label and owner.
    virtual std::unique_ptr<Work> Moved(const Relocation& relocation, Orchestrator& target) const = 0;
    virtual std::string Name() const = 0;

    void ListAccesses(std::vector<Access>& all) const {
        ForEachOperand([&](const Access* some, size_t count) { all.insert(all.end(), some, some + count); });
    }

    Placement placement;
    std::shared_ptr<void> owner;  // of the memory
    // Most tasks have neither, and are the smaller for it.
    std::unique_ptr<std::string> label;    // shown in place of the name
    std::unique_ptr<std::string> printed;  // by Run
};

inline std::string TitleOf(const Work& work) { return work.label != nullptr ? *work.label : work.Name(); }

}  // namespace opkiln::runtime

#endif  // OPKILN_GRAPH_WORK_H
