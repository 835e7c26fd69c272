#include "simt/thread_block.h"

#include "machine/code_sites.h"

namespace opkiln::sim {
namespace {

using simt::kWarpLanes;
using simt::Scope;

constexpr Rule kSplitBarrier{"deadlock", "let every thread of the block reach the same barrier, equally often"};
constexpr Rule kNoStacks{"capacity", "raise `ulimit -v`, or let the host overcommit memory"};
constexpr Rule kThreadCount{"out-of-range", "start fewer threads, or raise __launch_bounds__, to at most 2048"};
constexpr Rule kEndlessWait{"timeout",
                            "wait only for other threads: the code after the call runs once they have ended"};
constexpr Rule kThreadStack{"capacity", "keep large arrays in the unified buffer"};

int Sign(uint32_t a, uint32_t b) { return (a > b) - (a < b); }

// Negative if a device passes `a` first. A thread that is still inside a scope is behind one that has left it.
int CompareProgress(const Scope* a, const Scope* b) {
    const uint32_t depthA = a != nullptr ? a->depth : 0, depthB = b != nullptr ? b->depth : 0;
    if (depthA == 0 || depthB == 0) return Sign(depthB, depthA);
    if (const int outer = CompareProgress(depthA >= depthB ? a->parent : a, depthB >= depthA ? b->parent : b))
        return outer;
    if (depthA != depthB) return Sign(depthB, depthA);
    return a->ordinal != b->ordinal ? Sign(a->ordinal, b->ordinal) : Sign(a->place, b->place);
}

}  // namespace

ThreadBlock& ThreadBlock::Running(const char* call, Site site) {
    ThreadBlock* const block = RunningOrNull();
    if (block == nullptr)
        Core::Current().Fail(rules::kUnsupported, site, "%s is for SIMT threads, and none is running", call);
    ++block->operations;
    return *block;
}

ThreadBlock::Entered::Entered(const char* call, Site site) : Entered(Running(call, site)) {}

ThreadBlock& ThreadBlock::Of(Core& core) {
    if (core.threadBlock == nullptr) core.threadBlock = std::make_shared<ThreadBlock>(core);
    return *core.threadBlock;
}

std::string ThreadBlock::NameOf(uint32_t rank) const {
    const simt::Dim3 index = threads.indices[rank];
    return threads.shape.x == threads.count ? Format("thread %u", rank)
                                            : Format("thread (%u, %u, %u)", index.x, index.y, index.z);
}

void ThreadBlock::SetShape(simt::Dim3 shape, Site site) {
    const uint32_t count = shape.OpkilnCount();
    if (count == 0 || count > simt::kMostThreads) {
        core.Fail(kThreadCount, site, "a block of %u by %u by %u threads is started; it needs 1 to %u threads", shape.x,
                  shape.y, shape.z, simt::kMostThreads);
    }
    // No valid shape leaves the first index other than 0.
    const simt::Dim3 old = std::exchange(threads.shape, shape);
    if (old.x != shape.x || old.y != shape.y || old.z != shape.z || threads.indices[0].x != 0) {
        for (uint32_t rank = 0; rank < count; ++rank)
            threads.indices[rank] = {rank % shape.x, rank / shape.x % shape.y, rank / shape.x / shape.y};
    }
    threads.count = count;
}

void ThreadBlock::Run(const simt::Function& function, simt::Dim3 shape, const simt::Grid* grid, Site site) {
    if (core.inThread != nullptr) core.Fail(rules::kUnsupported, site, "a SIMT thread cannot start a SIMT function");
    const Instruction whole("SIMT function", Pipe::V, core.profiled != nullptr ? Resolve(site) : site);
    if (!whole.IsFor(CoreKind::Vector)) return;
    SetShape(shape, site);
    const simt::Dim3 extent = threads.grid = grid != nullptr ? grid->shape : simt::Dim3(core.machine->VectorCores());
    threads.block = {core.block % extent.x, core.block / extent.x % extent.y, core.block / extent.x / extent.y};
    function_ = function;
    site_ = site;
    started_ = looks_ = 0;
    operations = threads.count;
    warps_ = {};
    core.wroteGlobal = true;
    core.memory.loans.Close();
    // A core that failed in a thread still has its set.
    stacks_.reset();
    try {
        stacks_ = simt::Spares<simt::Stacks>::Borrow();
    } catch (const std::bad_alloc&) {
        // A core must not leave its fiber while it handles an exception.
    }
    if (stacks_ == nullptr)
        core.Fail(kNoStacks, site, "the host refuses %zu MiB of address space for the stacks of this block's threads",
                  simt::Stacks::kSetBytes >> 20);
    stacks_->LendTo(core);
    watched = (core.checks || core.profiled != nullptr) && function.runWatched != nullptr;
    if (watched) order.Reset(threads.count);
    watch.Start(grid, &whole);

    const uint32_t warps = (threads.count + kWarpLanes - 1) / kWarpLanes;
    for (;;) {
        uint32_t behind = 0, polling = 0, atBarrier = 0;
        for (uint32_t index = 0; index < warps; ++index) {
            RunWarp(index);
            const Warp& warp = warps_[index];
            behind |= warp.behind;
            polling |= warp.polling | warp.stepping;
            atBarrier |= warp.atBarrier;
        }
        if ((behind | polling | atBarrier) == 0) break;
        const int32_t stop = core.machine->Stop();
        if (polling != 0 && stop != OPKILN_STOP_NONE && stop != OPKILN_STOP_CANCELLED)
            core.Fail(kEndlessWait, site,
                      "the launch passed its time limit while threads of this function polled memory");
        if (polling == 0 || stop != OPKILN_STOP_NONE) Core::Enter(site);
        watch.Relieve();
        // They may be waiting for another block.
        if (polling != 0) core.TakeTurn("its turn", site, [] { return true; });
        if ((behind | polling) == 0) OpenBarrier();
    }

    watch.Finish(site);
    whole.Performs(sim::Work::ThreadOps, operations);
    whole.Performs(sim::Work::GlobalBytes, watch.globalBytes);
    stacks_.reset();
    threads.count = 0;
}

void ThreadBlock::RunWarp(uint32_t index) {
    Warp& warp = warps_[warp_ = index];
    warp.ready |= std::exchange(warp.behind, 0) | std::exchange(warp.polling, 0);
    for (;;) {
        if (void* first = TakeNext()) {
            core.inThread = this;
            opkiln_switch_stack(&scheduler_, first);
            if (stacks_->HasOverflowed(running_)) {
                core.Fail(kThreadStack, site_, "%s needs more than the %zu bytes of stack that the simulator gives it",
                          NameOf(threads.Rank()).c_str(), simt::Stacks::kBytes);
            }
        }
        if (warp.behind != 0) return;
        if (warp.stepping == 0) {
            if (warp.polling != 0 || warp.meeting == 0) return;
            HoldMeeting(index, warp.meeting);
        } else if (++warp.steps % kLooksPerPause == 0) {
            return;
        } else if (warp.steps % kStepsPerRelease == kStepsPerRelease - 1) {
            // Those in front may hold what the others are waiting for.
            warp.ready = std::exchange(warp.stepping, 0);
        } else {
            HoldMeeting(index, warp.stepping);
        }
    }
}

// Makes the next thread of the warp that can run the current one, and gives its stack. Null if there is none.
OPKILN_IN_THREAD void* ThreadBlock::TakeNext() {
    Warp& warp = warps_[warp_];
    const uint32_t first = warp_ * kWarpLanes, warpEnd = std::min(threads.count, first + kWarpLanes);
    if (started_ < warpEnd) {
        // While no thread waits for the warp, one loop runs on into the next warps.
        threads.end = threads.indices + ((warp.stepping | warp.meeting) != 0 ? warpEnd : threads.count);
        threads.current = threads.indices + started_;
        threads.scope = nullptr;
        return running_ = stacks_->Start(Work);
    }
    if (warp.ready == 0) return nullptr;
    const uint32_t rank = first + static_cast<uint32_t>(__builtin_ctz(warp.ready));
    warp.ready &= warp.ready - 1;
    simt::Stacks::Prefetch(waiters_[(rank + 2) % simt::kMostThreads].stack);
    threads.end = threads.indices;
    threads.current = threads.indices + rank;
    threads.scope = waiters_[rank].scope;
    return running_ = waiters_[rank].stack;
}

// The stack to go to from the running thread. The threads of a warp pass the core straight to each other.
OPKILN_IN_THREAD void* ThreadBlock::Leave() {
    core.inThread = nullptr;
    started_ = std::max(started_, threads.Rank() + 1);
    void* const next = stacks_->HasOverflowed(running_) ? nullptr : TakeNext();
    if (next == nullptr) return scheduler_;
    core.inThread = this;
    return next;
}

void ThreadBlock::Work() {
    ThreadBlock& block = *RunningOrNull();
    const simt::Function& function = block.function_;
    try {
        // It does not return.
        (block.watched || function.runPlain == nullptr ? function.runWatched : function.runPlain)(function.arguments);
    } catch (...) {
    }
    block.core.Fail(rules::kCrash, block.site_, "the kernel threw a C++ exception");
}

OPKILN_HOT_PATH void ThreadBlock::End() {
    void* const own = running_;
    void* const next = Leave();
    stacks_->Free(own);
    opkiln_jump_to_stack(&ended_, next);
}

OPKILN_HOT_PATH void ThreadBlock::Wait(uint32_t Warp::* state, Site site, Scalar value) {
    const uint32_t rank = threads.Rank();
    Waiter& waiter = waiters_[rank];
    waiter = {nullptr, threads.scope, site, value};
    warps_[rank / kWarpLanes].*state |= 1u << rank % kWarpLanes;
    void* const next = Leave();
    if (threads.end != threads.indices) return opkiln_jump_to_stack(&waiter.stack, next);
    opkiln_switch_stack(&waiter.stack, next);
}

// A thread comes back from a wait with its call-outs on, so these two need no frame.
void ThreadBlock::WaitAtBarrier(Site site) { Wait(&Warp::atBarrier, site); }
void ThreadBlock::MakeWay() { Wait(&Warp::behind, site_); }

void ThreadBlock::WaitInEngine(uint32_t Warp::* state, Site site, Scalar value) {
    Wait(state, site, value);
    core.inThread = nullptr;
}

ThreadBlock::Meeting& ThreadBlock::Meet(Scalar value, Site site) {
    WaitInEngine(&Warp::meeting, site, value);
    return meeting_;
}

void ThreadBlock::Look() {
    // Only many looks by one thread count.
    const uint32_t first = threads.Rank() * kLooksPerPause;
    looks_ = looks_ - first < kLooksPerPause ? looks_ + 1 : first;
    if (looks_ == first + kLooksPerPause) WaitInEngine(&Warp::polling, site_);
}

void ThreadBlock::KeepInStep(Site site) { WaitInEngine(&Warp::stepping, site); }

// Of the waiting threads, those that a device would have furthest back go on together.
void ThreadBlock::HoldMeeting(uint32_t index, uint32_t& waiting) {
    Warp& warp = warps_[index];
    const Waiter* last = nullptr;
    uint32_t lanes = 0;
    for (uint32_t rest = waiting; rest != 0; rest &= rest - 1) {
        const auto lane = static_cast<uint32_t>(__builtin_ctz(rest));
        const Waiter& waiter = waiters_[index * kWarpLanes + lane];
        int progress = last != nullptr ? CompareProgress(waiter.scope, last->scope) : -1;
        if (progress == 0) progress = Sign(waiter.site.line, last->site.line);
        if (progress < 0) {
            last = &waiter;
            lanes = 0;
        }
        lanes |= uint32_t{progress <= 0} << lane;
        meeting_.values[lane] = waiter.value;
    }
    meeting_.lanes = warp.ready = lanes;
    meeting_.result.reset();
    waiting &= ~lanes;
    if (watched) order.PassMeeting(index, lanes);
}

void ThreadBlock::OpenBarrier() {
    const auto waits = [&](uint32_t rank) {
        return (warps_[rank / kWarpLanes].atBarrier >> rank % kWarpLanes & 1) != 0;
    };
    if (core.checks) {
        uint32_t first = 0, arrived = 0, absent = 0;
        while (!waits(first)) ++first;
        const Site site = waiters_[first].site;
        for (uint32_t rank = threads.count; rank-- > 0;)
            waits(rank) && waiters_[rank].site == site ? void(++arrived) : void(absent = rank);
        const Site other = waits(absent) ? waiters_[absent].site : Site();
        if (Finding* finding = arrived != threads.count ? core.Note(kSplitBarrier, site, other) : nullptr) {
            finding->message = Format("%u of %u threads reach this barrier; %s %s", arrived, threads.count,
                                      NameOf(absent).c_str(), waits(absent) ? "waits at another" : "has ended");
            if (waits(absent)) finding->related = NameOf(absent) + " waits";
        }
    }
    for (Warp& warp : warps_) warp.ready = std::exchange(warp.atBarrier, 0);
    order.PassBarrier();
}

void simt::RunThreads(const Function& function, Dim3 shape, const Grid* grid) {
    const Site site = grid != nullptr ? grid->site : SiteOfCall(__builtin_return_address(0));
    ThreadBlock::Of(Core::Current()).Run(function, shape, grid, site);
}

void simt::FailBounds(uint64_t bounds, Site site) {
    const uint32_t count = CurrentThreads().count;
    Core::Current().Fail(kThreadCount, site,
                         "this function is started with %u threads, and its launch bounds allow %lu", count, bounds);
}

}  // namespace opkiln::sim
