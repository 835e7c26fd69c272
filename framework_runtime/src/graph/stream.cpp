#include "opkiln/graph/stream.h"

#include <cstdio>
#include <utility>

#include "ring.h"
#include "scheduler.h"

namespace opkiln::runtime {
namespace {

constexpr std::chrono::milliseconds kPollInterval{25};
constexpr TaskId kTasksPerPoll = 1 << 16;

uint64_t Chosen(const char* name, uint64_t value, uint64_t byDefault, uint64_t limit) {
    if (value <= limit) return value != 0 ? value : byDefault;
    throw Failure(Failure::Kind::kUsage,
                  std::string(name) + " is " + std::to_string(value) + "; the limit is " + std::to_string(limit));
}

}  // namespace

void Caller::Print(const std::string& text) const { std::fwrite(text.data(), 1, text.size(), stdout); }

Graph::Graph(const OpkilnGraphOptions& options, bool traced, const Caller& caller)
    : caller_(caller),
      window_(Chosen("window", options.window, OPKILN_DEFAULT_WINDOW, OPKILN_MAX_WINDOW)),
      ringBytes_(options.ring_bytes != 0 ? options.ring_bytes : OPKILN_DEFAULT_RING_BYTES),
      traced_(traced),
      scheduler_(
          std::make_shared<Scheduler>(Chosen("workers", options.workers, 0, OPKILN_MAX_WORKERS), window_, traced)) {}

Graph::~Graph() {
    if (scheduler_->IsInherited()) return;
    Drain();
    // A worker may be the last to hold the scheduler, and must not be the one to destroy these.
    for (TaskId task = retired_; task < count_; ++task) scheduler_->Slot(task) = {};
    scheduler_->Close();
}

void Graph::RequireUsable() const {
    if (scheduler_->IsRunningTaskOnThisThread()) {
        throw Failure(Failure::Kind::kUsage, "a task cannot use the graph that it is part of; make another one");
    }
    if (scheduler_->IsInherited()) {
        throw Failure(Failure::Kind::kUsage, "this graph was made before fork, in another process; make another one");
    }
}

TaskId Graph::Submit(std::unique_ptr<Work> work, const std::vector<TaskId>& after) {
    RequireEarlier(after);
    Retire();
    if (scheduler_->Cancelled()) Wait();
    if (count_ % kTasksPerPoll == kTasksPerPoll - 1) Poll();
    // Waiting for more than one slot spares a wake-up for each task.
    if (count_ - retired_ == window_) AwaitOldest((window_ + 3) / 4);

    TaskSlot& slot = scheduler_->Claim(count_);
    accesses_.clear();
    work->ListAccesses(accesses_);
    slot.after = after;
    order_.Add(count_, accesses_, slot.after);
    slot.work = std::move(work);
    scheduler_->Publish(count_);
    return count_++;
}

bool Graph::Settle(const std::vector<Access>& accesses) {
    for (const TaskId task : order_.Conflicts(accesses)) {
        if (task < retired_) continue;
        Await(task, task + 1);
        if (scheduler_->Slot(task).state != TaskState::kDone) Wait();
    }
    return true;
}

std::shared_ptr<void> Graph::Allocate(size_t bytes) {
    if (ring_ == nullptr) ring_ = std::make_shared<Ring>(ringBytes_);
    for (Retire();; AwaitOldest(1)) {
        if (std::shared_ptr<void> block = ring_->Take(bytes)) return block;
        if (retired_ == count_) return AllocateBlock(bytes);  // no wait would make room
    }
}

void Graph::Keep(std::shared_ptr<void> owner) {
    if (retired_ < count_) kept_.emplace_back(count_, std::move(owner));
}

void Graph::Wait() {
    if (retired_ < count_) Await(retired_, count_);
    if (scheduler_->Cancelled()) {
        Cancel();
        throw Failure(Failure::Kind::kInterrupted, "interrupted");
    }
    if (retired_ == count_) return;

    // Retiring stops at the first task that did not succeed, and none before it can have doomed it.
    TaskSlot& first = scheduler_->Slot(retired_);
    if (traced_) Record(retired_);
    TaskFailure failure(retired_++, std::move(first.work), std::exchange(first.failure, nullptr));
    for (TaskId task = retired_; task < count_; ++task) {
        failure.otherFailures += scheduler_->Slot(task).state == TaskState::kFailed;
        failure.skipped += scheduler_->Slot(task).state == TaskState::kSkipped;
    }
    scheduler_->Recover();
    Retire();
    throw failure;
}

void Graph::Cancel() {
    scheduler_->Cancel();
    for (TaskId task = retired_; task < count_; ++task) scheduler_->Slot(task).work->Interrupt();
    Drain();
    scheduler_->Recover();
    Retire();
}

void Graph::Await(TaskId first, TaskId end) {
    for (bool ended = false; !ended;) {
        caller_.Block([&] { ended = scheduler_->Await(first, end, kPollInterval); });
        Retire();
        if (!ended) Poll();
    }
}

// Frees at least one slot, or throws.
void Graph::AwaitOldest(TaskId count) {
    const TaskId oldest = retired_;
    Await(oldest, oldest + count);
    if (retired_ == oldest) Wait();
}

void Graph::Poll() {
    try {
        caller_.Poll();
    } catch (...) {
        Cancel();
        throw;
    }
}

void Graph::Drain() {
    if (retired_ == count_) return;
    caller_.Block([&] {
        while (!scheduler_->Await(retired_, count_, kPollInterval)) continue;
    });
}

void Graph::Retire() {
    for (const TaskId end = scheduler_->Succeeded(); retired_ < end;) {
        if (traced_) Record(retired_);
        TaskSlot& slot = scheduler_->Slot(retired_++);
        const std::unique_ptr<Work> work = std::move(slot.work);
        if (slot.failure) slot.failure = nullptr;
        if (work->printed != nullptr) caller_.Print(*work->printed);
    }
    while (!kept_.empty() && kept_.front().first <= retired_) kept_.pop_front();
    // A trace shows every edge, those from tasks that ended long ago too.
    if (!traced_) order_.ForgetBefore(retired_);
}

void Graph::Record(TaskId task) {
    const TaskSlot& slot = scheduler_->Slot(task);
    const auto seconds = [&](auto time) { return std::chrono::duration<double>(time - made_).count(); };
    records_.push_back({TitleOf(*slot.work), slot.after, slot.work->placement.needed, slot.state, slot.worker,
                        seconds(slot.start), seconds(slot.end)});
}

}  // namespace opkiln::runtime
