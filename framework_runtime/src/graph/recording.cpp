#include "opkiln/graph/recording.h"

#include <algorithm>
#include <array>

#include "opkiln/runtime/failure.h"
#include "ring.h"

namespace opkiln::runtime {
namespace {

uintptr_t AddressOf(const void* data) { return reinterpret_cast<uintptr_t>(data); }

uintptr_t EndOf(const OpkilnMove& move) { return AddressOf(move.from) + move.bytes; }

[[noreturn]] void RefuseMove(size_t index, const std::string& reason) {
    throw Failure(Failure::Kind::kArgument, "replacement " + std::to_string(index) + " " + reason);
}

}  // namespace

Relocation::Relocation(std::vector<OpkilnMove> given, std::vector<size_t> readOnly, std::shared_ptr<void> owner)
    : moves(std::move(given)), owner(std::move(owner)), readOnly_(std::move(readOnly)) {
    for (size_t i = 0; i < moves.size(); ++i) {
        if (moves[i].bytes > 0) byAddress_.push_back(i);
    }
    std::sort(byAddress_.begin(), byAddress_.end(),
              [&](size_t a, size_t b) { return AddressOf(moves[a].from) < AddressOf(moves[b].from); });
    for (size_t i = 1; i < byAddress_.size(); ++i) {
        if (EndOf(moves[byAddress_[i - 1]]) <= AddressOf(moves[byAddress_[i]].from)) continue;
        const auto [first, second] = std::minmax(byAddress_[i - 1], byAddress_[i]);
        RefuseMove(second, "replaces memory that replacement " + std::to_string(first) + " replaces too");
    }
}

const OpkilnMove* Relocation::Find(const Access* accesses, size_t count) const {
    for (const Access* access = accesses; access != accesses + count && !moves.empty(); ++access) {
        const uintptr_t begin = AddressOf(access->data);
        const auto next = std::partition_point(byAddress_.begin(), byAddress_.end(),
                                               [&](size_t index) { return EndOf(moves[index]) <= begin; });
        if (next == byAddress_.end()) continue;
        const OpkilnMove& move = moves[*next];
        if (std::max(AddressOf(move.from), begin) >= begin + access->bytes) continue;
        const auto within = [&](const Access& each) {
            return AddressOf(each.data) >= AddressOf(move.from) && AddressOf(each.data) + each.bytes <= EndOf(move);
        };
        if (!std::all_of(accesses, accesses + count, within)) {
            RefuseMove(*next, "replaces only a part of a tensor that a task uses; replace all of it");
        }
        if (accesses->writes && std::binary_search(readOnly_.begin(), readOnly_.end(), *next)) {
            RefuseMove(*next, "is read-only, but a task writes it");
        }
        return &move;
    }
    return nullptr;
}

ptrdiff_t Relocation::Shift(const Access* accesses, size_t count) const {
    const OpkilnMove* move = Find(accesses, count);
    return move != nullptr ? static_cast<ptrdiff_t>(AddressOf(move->to) - AddressOf(move->from)) : 0;
}

void Orchestrator::RequireEarlier(const std::vector<TaskId>& after) const {
    for (const TaskId task : after) {
        if (task >= 0 && task < count_) continue;
        throw Failure(Failure::Kind::kUsage, "after names task " + std::to_string(task) + ", but only " +
                                                 std::to_string(count_) + " have been submitted, numbered from 0");
    }
}

TaskId Recording::Submit(std::unique_ptr<Work> work, const std::vector<TaskId>& after) {
    RequireEarlier(after);
    std::vector<Access> writes;
    work->ListAccesses(writes);
    writes.erase(std::remove_if(writes.begin(), writes.end(), [](const Access& each) { return !each.writes; }),
                 writes.end());
    std::vector<TaskId> unused;
    writers_.Add(count_, writes, unused);
    steps_.push_back({std::move(work), after});
    return count_++;
}

std::shared_ptr<void> Recording::Allocate(size_t bytes) { return AllocateBlock(bytes); }

std::vector<TaskRecord> Recording::Records() const {
    MemoryOrder order;
    std::vector<TaskRecord> records;
    for (const Step& step : steps_) {
        std::vector<Access> accesses;
        step.work->ListAccesses(accesses);
        std::vector<TaskId> after = step.after;
        order.Add(static_cast<TaskId>(records.size()), accesses, after);
        records.push_back({TitleOf(*step.work), std::move(after), step.work->placement.needed});
    }
    return records;
}

// Before anything is submitted, so that a refused replay has changed nothing.
void Recording::CheckMoves(const Relocation& relocation) const {
    const std::vector<OpkilnMove>& moves = relocation.moves;
    if (moves.empty()) return;
    std::vector<bool> used(moves.size());
    for (const Step& step : steps_) {
        step.work->ForEachOperand([&](const Access* accesses, size_t count) {
            if (const OpkilnMove* move = relocation.Find(accesses, count)) used[move - moves.data()] = true;
        });
    }
    for (size_t i = 0; i < moves.size(); ++i) {
        if (!used[i] && moves[i].bytes > 0) RefuseMove(i, "replaces memory that no recorded task uses");
    }
}

void Recording::Replay(Orchestrator& target, const Relocation& relocation) const {
    if (&target == this) throw Failure(Failure::Kind::kUsage, "a recording cannot be replayed into itself");
    CheckMoves(relocation);
    using Owners = std::array<std::shared_ptr<void>, 3>;
    const TaskId first = target.Count();
    std::vector<TaskId> after;
    for (const Step& step : steps_) {
        std::unique_ptr<Work> work = step.work->Moved(relocation, target);
        work->owner = std::make_shared<Owners>(Owners{step.work->owner, relocation.owner, kept_});
        if (step.work->label != nullptr) work->label = std::make_unique<std::string>(*step.work->label);
        after = step.after;
        for (TaskId& task : after) task += first;
        target.Submit(std::move(work), after);
    }
}

}  // namespace opkiln::runtime
