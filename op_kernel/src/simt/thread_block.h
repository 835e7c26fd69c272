// Runs the threads of one SIMT function: warp after warp, each until all its threads have ended or reached a barrier.
#pragma once

#include <utility>

#include "instructions/instruction.h"
#include "simt/spares.h"
#include "simt/stacks.h"
#include "simt/thread_order.h"
#include "simt/watch.h"

namespace opkiln::sim {

class ThreadBlock {
public:
    // What the threads that met in a warp call brought. It stands until all of them have gone on.
    struct Meeting {
        uint32_t lanes;
        std::array<Scalar, simt::kWarpLanes> values;
        std::optional<Scalar> result;  // whoever goes on first computes it
    };

    // The engine's work for a thread. Library code that it shares with the kernel may have call-outs, which this mutes.
    class Entered {
    public:
        Entered(const char* call, Site site);
        explicit Entered(ThreadBlock& running) : block(running) { block.core.inThread = nullptr; }
        ~Entered() { block.core.inThread = &block; }

        ThreadBlock& block;
    };

    // Null outside a thread, and while the engine works for one.
    static OPKILN_IN_THREAD ThreadBlock* RunningOrNull() {
        const Core* const core = simt::Stacks::CoreOfCaller();
        return core != nullptr ? core->inThread : nullptr;
    }
    // Fails outside a thread.
    static ThreadBlock& Running(const char* call, Site site);
    explicit ThreadBlock(Core& owner) : core(owner), watch(*this) {}
    static ThreadBlock& Of(Core& core);

    void Run(const simt::Function& function, simt::Dim3 shape, const simt::Grid* grid, Site site);

    // These are for the running thread.
    void End();
    void WaitAtBarrier(Site site);
    Meeting& Meet(Scalar value, Site site);
    void Look();
    void MakeWay();
    // Waits for the threads of the warp that come to the same volatile access.
    void KeepInStep(Site site);

    OPKILN_IN_THREAD simt::Mark MarkFor(uint16_t origin) const {
        return {order.Now(), static_cast<uint16_t>(threads.Rank()), origin};
    }
    bool OnStack(const void* address) const { return stacks_->Holds(address); }
    bool IsPrivate(const void* address) const {
        return OnStack(address) ||
               reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(&threads) < sizeof threads;
    }
    // "thread 5" or "thread (5, 1, 0)".
    std::string NameOf(uint32_t rank) const;

    Core& core;
    simt::Threads threads;
    simt::ThreadOrder order;
    simt::Watch watch;
    bool watched = false;
    uint64_t operations = 0;

private:
    struct Waiter {
        void* stack;
        simt::Scope* scope;
        Site site;
        Scalar value;
    };

    // One bit for each of its threads in that state. Those that have started and are in none have ended.
    struct Warp {
        uint32_t ready;
        uint32_t behind;    // in a long loop, and letting the others catch up
        uint32_t polling;   // on an atomic or a load that does not change
        uint32_t stepping;  // at a volatile access
        uint32_t meeting;   // in a warp call
        uint32_t atBarrier;
        uint32_t steps;  // not a set: how many volatile accesses it has made
    };

    static constexpr uint32_t kLooksPerPause = 256;
    static constexpr uint32_t kStepsPerRelease = 64 * kLooksPerPause;

    [[noreturn]] static void Work();
    void SetShape(simt::Dim3 shape, Site site);
    void RunWarp(uint32_t index);
    void* TakeNext();
    void* Leave();
    void Wait(uint32_t Warp::* state, Site site, Scalar value = {});
    void WaitInEngine(uint32_t Warp::* state, Site site, Scalar value = {});
    void HoldMeeting(uint32_t index, uint32_t& waiting);
    void OpenBarrier();

    simt::Function function_{};
    Site site_;
    simt::Spares<simt::Stacks>::Loan stacks_;
    void* scheduler_ = nullptr;
    void* running_ = nullptr;  // within the stack that runs, or ran last
    void* ended_ = nullptr;    // never resumed
    uint32_t warp_ = 0;        // whose turn it is
    uint32_t started_ = 0;
    uint32_t looks_ = 0;
    Meeting meeting_{};
    std::array<Warp, simt::kMostThreads / simt::kWarpLanes> warps_{};
    std::array<Waiter, simt::kMostThreads> waiters_{};
};

}  // namespace opkiln::sim
