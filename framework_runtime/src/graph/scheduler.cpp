#include "scheduler.h"

#include <sched.h>
#include <time.h>

#include <algorithm>
#include <utility>

#include "../per_process.h"
#include "opkiln/runtime/failure.h"

namespace opkiln::runtime {
namespace {

constexpr std::chrono::microseconds kNap{100};
constexpr std::chrono::microseconds kBriskTask{1};
constexpr TaskId kBriskTasksPerTiming = 32;

thread_local const Scheduler* runningFor = nullptr;

uint32_t DefaultWorkers() {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    sched_getaffinity(0, sizeof cpus, &cpus);
    return std::max(CPU_COUNT(&cpus), 2);
}

// Cheap enough to read after every task.
std::chrono::nanoseconds CoarseTime() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

Scheduler::Scheduler(uint32_t workers, TaskId window, bool timed)
    : timed_(timed),
      workersFixed_(workers != 0),
      pool_(PerProcess<WorkerPool>()),
      workers_(workers != 0 ? workers : DefaultWorkers()) {
    while (slotMask_ + 1 < window) slotMask_ = 2 * slotMask_ + 1;
    chunks_.resize((slotMask_ + 1) / kChunkSlots);
}

TaskSlot& Scheduler::Claim(TaskId task) {
    auto& chunk = chunks_[(task & slotMask_) / kChunkSlots];
    if (chunk == nullptr) chunk = std::make_unique<TaskSlot[]>(kChunkSlots);
    return Slot(task);
}

// The lookout gives up its post before it last admits tasks, so either it sees this task or this sees it gone.
void Scheduler::Publish(TaskId task) {
    published_.store(task + 1);
    if (hasLookout_.load()) return;
    const Lock lock(mutex_);
    Summon(false);
}

bool Scheduler::Await(TaskId first, TaskId end, std::chrono::milliseconds patience) {
    const auto deadline = CoarseTime() + patience;
    Lock lock(mutex_);
    Admit();
    goalNext_ = first;
    goalEnd_ = end;
    while (!GoalReached() && CoarseTime() < deadline) {
        if (!Crowded() && RunNext(lock, first, end)) continue;
        Recruit();
        goalSleeps_ = true;
        goalWake_.wait_for(lock, patience, [this] { return GoalReached(); });
        goalSleeps_ = false;
        break;
    }
    Recruit();
    return GoalReached();
}

bool Scheduler::GoalReached() {
    goalNext_ = std::max(goalNext_, succeeded_.load(std::memory_order_relaxed));
    while (goalNext_ < goalEnd_ && Slot(goalNext_).state != TaskState::kPending) ++goalNext_;
    return goalNext_ >= goalEnd_;
}

void Scheduler::Recover() {
    const Lock lock(mutex_);
    succeeded_.store(admitted_);
    cancelled_.store(false);
}

void Scheduler::Close() {
    const Lock lock(mutex_);
    closed_ = true;
    pool_.Withdraw(*this);
    lookoutWake_.notify_one();
}

bool Scheduler::IsRunningTaskOnThisThread() const { return runningFor == this; }

bool Scheduler::IsInherited() const { return &pool_ != &PerProcess<WorkerPool>(); }

void Scheduler::Serve() {
    Lock lock(mutex_);
    while (LookOut(lock)) {
        while (!Crowded() && RunNext(lock, 0, INT64_MAX)) continue;
        if (hasLookout_.exchange(true)) return;
    }
}

// Keeps the post until there is a task to run, or a whole nap has brought none. Returns which.
bool Scheduler::LookOut(Lock& lock) {
    for (;;) {
        const TaskId admitted = admitted_;
        const TaskId ended = ended_;
        const bool woken = lookoutWake_.wait_for(lock, kNap, [this] { return urgent_ || closed_; });
        urgent_ = false;
        if (!woken && running_ > 0 && ended_ == ended) brisk_ = false;
        Admit();
        if (Startable() != nullptr ? Crowded() : admitted_ != admitted && !closed_) continue;
        hasLookout_.store(false);
        Admit();
        return Startable() != nullptr;
    }
}

void Scheduler::Summon(bool urgent) {
    const bool wakes = urgent && !std::exchange(urgent_, true);
    if (!hasLookout_.load(std::memory_order_relaxed)) {
        hasLookout_.store(true);
        pool_.Call(shared_from_this());
    } else if (wakes) {
        lookoutWake_.notify_one();
    }
}

void Scheduler::Recruit() {
    if (Startable() != nullptr) Summon(!Crowded());
}

void Scheduler::Admit() {
    const TaskId succeeded = succeeded_.load(std::memory_order_relaxed);
    for (const TaskId published = published_.load(); admitted_ < published; ++admitted_) {
        TaskSlot& slot = Slot(admitted_);
        slot.state = TaskState::kPending;
        slot.doomed = false;
        for (const TaskId task : slot.after) {
            if (task < succeeded) continue;  // and its slot may be another's by now
            TaskSlot& earlier = Slot(task);
            if (earlier.state == TaskState::kPending) {
                earlier.followers.push_back(admitted_);
                ++slot.awaited;
            } else if (earlier.state != TaskState::kDone) {
                slot.doomed = true;
            }
        }
        if (slot.awaited == 0) MakeReady(admitted_);
    }
}

void Scheduler::MakeReady(TaskId task) {
    const Placement& placement = Slot(task).work->placement;
    const Cores needed = placement.needed;
    chip_.cube = std::max({chip_.cube, placement.chip.cube, needed.cube});
    chip_.vector = std::max({chip_.vector, placement.chip.vector, needed.vector});
    if (!workersFixed_) workers_ = std::max(workers_, placement.workers);
    const auto queue = std::find_if(ready_.begin(), ready_.end(), [&](auto& each) { return each.needed == needed; });
    (queue != ready_.end() ? *queue : ready_.emplace_back(ReadyQueue{needed, {}})).tasks.push(task);
}

// The queue of the oldest task that fits. Smaller tasks may overtake a large one, but only until the window is full.
Scheduler::ReadyQueue* Scheduler::Startable() {
    if (running_ >= workers_) return nullptr;
    ReadyQueue* oldest = nullptr;
    for (ReadyQueue& queue : ready_) {
        if (queue.tasks.empty() || busy_.cube + queue.needed.cube > chip_.cube ||
            busy_.vector + queue.needed.vector > chip_.vector) {
            continue;
        }
        if (oldest == nullptr || queue.tasks.top() < oldest->tasks.top()) oldest = &queue;
    }
    return oldest;
}

// Runs the task whose turn it is, if that is in [first, end).
bool Scheduler::RunNext(Lock& lock, TaskId first, TaskId end) {
    ReadyQueue* queue = Startable();
    if (queue == nullptr) {
        Admit();
        queue = Startable();
    }
    if (queue == nullptr || queue->tasks.top() < first || queue->tasks.top() >= end) return false;
    const TaskId task = queue->tasks.top();
    const Cores needed = queue->needed;
    queue->tasks.pop();
    TaskSlot& slot = Slot(task);
    if (freeWorkers_.empty()) freeWorkers_.push_back(static_cast<uint16_t>(running_));
    slot.worker = freeWorkers_.back();
    freeWorkers_.pop_back();
    ++running_;
    busy_ = {busy_.cube + needed.cube, busy_.vector + needed.vector};
    const bool timed = timed_ || !brisk_ || ended_ % kBriskTasksPerTiming == 0;
    Recruit();

    lock.unlock();
    if (timed) slot.start = TaskSlot::Clock::now();
    const TaskState state = Execute(slot);
    if (timed) slot.end = TaskSlot::Clock::now();
    lock.lock();

    if (timed) brisk_ = slot.end - slot.start < kBriskTask;
    busy_ = {busy_.cube - needed.cube, busy_.vector - needed.vector};
    --running_;
    freeWorkers_.push_back(slot.worker);
    End(task, state);
    return true;
}

TaskState Scheduler::Execute(TaskSlot& slot) {
    if (slot.doomed || Cancelled()) return TaskState::kSkipped;
    const Scheduler* outer = std::exchange(runningFor, this);
    try {
        slot.work->Run(cancelled_);
    } catch (const Failure& failure) {
        if (failure.kind == Failure::Kind::kInterrupted) Cancel();
        slot.failure = std::current_exception();
    } catch (...) {
        slot.failure = std::current_exception();
    }
    runningFor = outer;
    return slot.failure ? TaskState::kFailed : TaskState::kDone;
}

void Scheduler::End(TaskId task, TaskState state) {
    TaskSlot& slot = Slot(task);
    slot.state = state;
    for (const TaskId follower : slot.followers) {
        TaskSlot& later = Slot(follower);
        later.doomed |= state != TaskState::kDone;
        if (--later.awaited == 0) MakeReady(follower);
    }
    slot.followers.clear();
    ++ended_;
    TaskId next = succeeded_.load(std::memory_order_relaxed);
    if (next == task) {
        while (next < admitted_ && Slot(next).state == TaskState::kDone) ++next;
        succeeded_.store(next, std::memory_order_release);
    }
    if (goalSleeps_ && GoalReached()) {
        goalSleeps_ = false;
        goalWake_.notify_one();
    }
}

}  // namespace opkiln::runtime
