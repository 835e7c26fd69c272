// One launch: its cores, the memory that they share, and the rounds in which they run.
//
// In a round every runnable core runs, on any host thread, until it ends, wants a turn or has had its slice. Then the
// turns are taken in block order. Nothing that cores use to synchronise changes within a round.
#pragma once

#include <atomic>
#include <memory>

#include "machine/core.h"
#include "machine/global_memory.h"
#include "machine/signals.h"
#include "opkiln/entry.h"

namespace opkiln::sim {

class Machine {
public:
    Machine(const KernelEntry& kernel, const OpkilnLaunch& request);
    OpkilnStatus Run();

    int32_t Stop() const { return launch.stop != nullptr ? __atomic_load_n(launch.stop, __ATOMIC_RELAXED) : 0; }
    bool HasSeveralCores() const { return slots_.size() > 1; }
    uint8_t* Workspace() const;
    // Takes over what the core's block has printed and found.
    void Collect(Core& core);
    void BreakIfAsked();

    const KernelEntry& entry;
    const OpkilnLaunch& launch;
    const OpkilnSoc& soc;
    const bool checks;
    const bool strict;
    GlobalMemory global;
    Signals signals;
    std::atomic<bool> halted{false};

private:
    // A physical core. It has a Core only from its first step to its last, so that short blocks share warm memory.
    struct Slot {
        std::unique_ptr<Core> core;
        bool finished = false;
    };

    bool Refuses();
    void RunRound();
    void RunNextCores();
    void Step(uint32_t index);
    void Retire(Slot& slot);
    bool TakeTurns();
    void ReportDeadlock();

    std::vector<Slot> slots_;
    std::vector<uint32_t> runnable_;
    std::atomic<size_t> nextRunnable_{0};
    bool parallel_ = false;
    std::atomic<bool> broke_{false};
    std::mutex collectMutex_;
    std::map<uint32_t, std::string> outputs_;
    Findings findings_;
    Site lastSite_;  // of block 0
};

}  // namespace opkiln::sim
