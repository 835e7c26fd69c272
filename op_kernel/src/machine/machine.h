// One launch: its cores, the memory that they share, and the rounds in which they run.
//
// A block has a cube core, a vector core or both kinds. The cores of one block run on one host thread at a time, so
// they may touch each other's memory.
//
// In a round every runnable core runs, on any host thread, until it ends, wants a turn or has had its slice. Then the
// turns are taken in block order. Nothing that cores use to synchronise changes within a round.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "machine/core.h"
#include "machine/global_memory.h"
#include "machine/signals.h"
#include "opkiln/entry.h"

namespace opkiln::sim {

class Machine {
public:
    struct Statement {
        KernelType type;
        TypeSource source;
    };

    Machine(const KernelEntry& kernel, const OpkilnLaunch& request, Statement stated);
    // Has no status if the launch must start again with `restart`.
    std::optional<OpkilnStatus> Run();
    void AskToRestart(KernelType wanted, TypeSource source);

    int32_t Stop() const { return launch.stop != nullptr ? __atomic_load_n(launch.stop, __ATOMIC_RELAXED) : 0; }
    bool HasSeveralCores() const { return seats_.size() > 1 || type.IsMixed(); }
    // How many blocks run at once.
    uint32_t SeatCount() const { return static_cast<uint32_t>(seats_.size()); }
    uint32_t VectorCores() const { return launch.blocks * type.vector; }
    uint32_t CubeCores() const { return launch.blocks * type.cube; }
    bool IsCube(uint32_t id) const { return id >= VectorCores(); }
    // "core 3" or "cube core 1".
    std::string NameOfCore(uint32_t id) const;
    // The other cores of a mixed kernel's block.
    Core& VectorCoreOf(const Core& core, uint32_t subBlock) {
        return *seats_[core.group % SeatCount()].cores[subBlock];
    }
    Core& CubeCoreOf(const Core& core) { return VectorCoreOf(core, type.vector); }
    uint8_t* Workspace() const;
    // Takes over what the core's block has printed and found.
    void Collect(Core& core);
    void BreakIfAsked();

    const KernelEntry& entry;
    const OpkilnLaunch& launch;
    const OpkilnSoc& soc;
    const uint64_t ubBytes;  // of the SoC, and what the kernel is compiled not to reserve
    const KernelType type;
    const TypeSource typeSource;
    const bool checks;
    const bool strict;
    GlobalMemory global;
    Signals signals;
    std::atomic<bool> halted{false};
    bool serial = false;  // set in a turn: from then on the cores run one by one, in block order
    std::optional<Statement> restart;

private:
    // The physical cores of one block, the vector cores first. It has Cores only from a block's first step to its last,
    // so that short blocks share warm memory.
    struct Seat {
        std::array<std::unique_ptr<Core>, 3> cores;
        uint32_t group = 0;
        bool finished = false;
    };

    uint32_t IdOf(uint32_t group, uint32_t place) const {
        return place < type.vector ? group * type.vector + place : VectorCores() + group;
    }

    bool Refuses();
    void RunRound();
    void RunNextCores();
    void Step(uint32_t index);
    void Retire(Seat& seat);
    bool TakeTurns();
    void ReportDeadlock();

    std::vector<Seat> seats_;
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
