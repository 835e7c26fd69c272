#include "machine/machine.h"

#include <pthread.h>

#include <chrono>
#include <csignal>
#include <cstring>

#include "checker/polling.h"
#include "checker/region_lock.h"
#include "checker/results.h"

namespace opkiln::sim {
namespace {

constexpr uint32_t kMaxCores = 65535;
// Below both of these, waking another thread costs more than it gives.
constexpr uint64_t kParallelBytes = 128 << 10;
constexpr std::chrono::microseconds kParallelTime{100};

// Idle cores, the warmest last. It is never destroyed, since a launch may outlive the process's destructors.
class CorePool {
public:
    static CorePool& Get() {
        static CorePool* const pool = [] {
            pthread_atfork([] { Get().mutex_.lock(); }, [] { Get().mutex_.unlock(); }, [] { Get().mutex_.unlock(); });
            return new CorePool;
        }();
        return *pool;
    }

    std::unique_ptr<Core> Take() {
        const std::lock_guard lock(mutex_);
        if (idle_.empty()) return std::make_unique<Core>();
        std::unique_ptr<Core> core = std::move(idle_.back());
        idle_.pop_back();
        return core;
    }

    void Give(std::unique_ptr<Core> core) {
        const std::lock_guard lock(mutex_);
        idle_.push_back(std::move(core));
    }

private:
    std::mutex mutex_;
    std::vector<std::unique_ptr<Core>> idle_;
};

// The types that kernels have stated against their entry's. It is never destroyed either.
struct StatedTypes {
    static StatedTypes& Get() {
        static StatedTypes* const stated = new StatedTypes;
        return *stated;
    }

    std::mutex mutex;
    std::map<std::pair<void (*)(void* const*), uint64_t>, KernelType> byKernelAndKey;
};

uint32_t SeatsOf(const OpkilnSoc& soc, KernelType type) {
    return std::min(type.cube != 0 ? soc.aic_cores : UINT32_MAX,
                    type.vector != 0 ? soc.aiv_cores / type.vector : UINT32_MAX);
}

}  // namespace

Machine::Machine(const KernelEntry& kernel, const OpkilnLaunch& request, Statement stated)
    : entry(kernel),
      launch(request),
      soc(*request.soc),
      ubBytes(soc.ub_bytes + kernel.freedUbBytes),
      type(stated.type),
      typeSource(stated.source),
      checks((request.flags & OPKILN_LAUNCH_CHECK) != 0),
      strict(checks && (request.flags & OPKILN_LAUNCH_STRICT) != 0),
      global(request, checks),
      seats_(std::min(request.blocks, SeatsOf(soc, type))),
      lastSite_(kernel.site) {
    for (uint32_t index = 0; index < SeatCount(); ++index) seats_[index].group = index;
    uint64_t bytes = 0;
    for (const GlobalBuffer& buffer : global.Buffers()) bytes += buffer.data != Workspace() ? buffer.bytes : 0;
    parallel_ = bytes >= kParallelBytes;
}

uint8_t* Machine::Workspace() const {
    return launch.workspace_buffer >= 0 ? global.Buffers()[launch.workspace_buffer].data : nullptr;
}

std::string Machine::NameOfCore(uint32_t id) const {
    return IsCube(id) ? Format("cube core %u", id - VectorCores()) : Format("core %u", id);
}

void Machine::AskToRestart(KernelType wanted, TypeSource source) {
    const std::lock_guard lock(collectMutex_);
    restart = {wanted, source};
}

std::optional<OpkilnStatus> Machine::Run() {
    if (!Refuses()) {
        profiling::StartLaunch(*this);
        do RunRound();
        while (!halted && TakeTurns());
        if (!halted) ReportDeadlock();
        for (Seat& seat : seats_) Retire(seat);
    }
    if (restart) return {};
    WithdrawPolledRaces(global, findings_);
    if (checks && !halted) {
        signals.ReportLeftovers(findings_);
        CheckResults(global, lastSite_, findings_);
        if (strict && launch.workspace_buffer >= 0)
            CheckWorkspaceUse(global.Buffers()[launch.workspace_buffer], soc.system_workspace_bytes, entry.site,
                              findings_);
    }
    global.HandOverContents(launch);
    for (const auto& [block, text] : outputs_) {
        if (launch.output.write != nullptr) launch.output.write(launch.output.context, text.data(), text.size());
    }
    if (findings_.Empty()) return OPKILN_OK;
    findings_.Report(launch, VectorCores());
    BreakIfAsked();
    return OPKILN_FAILED;
}

bool Machine::Refuses() {
    const auto refuse = [&](const Rule& rule, std::string message) {
        findings_.Open(rule, entry.site, Site(), -1)->message = std::move(message);
        return halted = true;
    };
    const uint32_t mostBlocks = kMaxCores / (type.cube + type.vector);
    if (launch.blocks > mostBlocks || seats_.empty()) {
        return refuse(rules::kOutOfRange,
                      Format("the launch has %u blocks on %u %s cores; it needs 1 to %u blocks and %s", launch.blocks,
                             type.vector != 0 ? soc.aiv_cores : soc.aic_cores, type.vector != 0 ? "vector" : "cube",
                             mostBlocks, type.IsMixed() ? "the cores for one" : "a core"));
    }
    if (launch.argument_count != entry.argumentCount) {
        return refuse(rules::kUnsupported, Format("the kernel takes %u arguments and is given %u; an operator's kernel "
                                                  "takes its inputs, its outputs, the workspace and the tiling data",
                                                  entry.argumentCount, launch.argument_count));
    }
    return false;
}

void Machine::RunRound() {
    runnable_.clear();
    const auto canRun = [](const auto& core) { return core != nullptr && core->state == Core::State::Runnable; };
    for (uint32_t index = 0; index < SeatCount(); ++index) {
        const Seat& seat = seats_[index];
        if (!seat.finished && (seat.cores[0] == nullptr || std::any_of(seat.cores.begin(), seat.cores.end(), canRun)))
            runnable_.push_back(index);
    }
    size_t next = 0;
    if (!serial && launch.threads.run != nullptr && launch.threads.count > 1 && runnable_.size() > 1) {
        const auto start = std::chrono::steady_clock::now();
        while (!parallel_ && next + 1 < runnable_.size()) {
            Step(runnable_[next++]);
            parallel_ = std::chrono::steady_clock::now() - start > kParallelTime;
        }
        if (next + 1 < runnable_.size()) {
            nextRunnable_ = next;
            const auto wanted = static_cast<uint32_t>(std::min<size_t>(launch.threads.count, runnable_.size() - next));
            launch.threads.run(
                launch.threads.context, wanted, [](void* machine) { static_cast<Machine*>(machine)->RunNextCores(); },
                this);
            // Cores that take turns, as for atomics, may stop again before a thread has woken.
            parallel_ = std::chrono::steady_clock::now() - start > 2 * kParallelTime;
            return;
        }
    }
    for (; next < runnable_.size(); ++next) Step(runnable_[next]);
}

void Machine::RunNextCores() {
    for (size_t next = nextRunnable_++; next < runnable_.size(); next = nextRunnable_++) Step(runnable_[next]);
}

void Machine::Step(uint32_t index) {
    Seat& seat = seats_[index];
    const uint32_t places = type.cube + type.vector;
    while (!seat.finished) {
        for (uint32_t place = 0; place < places && seat.cores[place] == nullptr; ++place) {
            seat.cores[place] = CorePool::Get().Take();
            seat.cores[place]->Assign(*this, IdOf(seat.group, place));
        }
        bool done = true;
        for (uint32_t place = 0; place < places; ++place) {
            Core& core = *seat.cores[place];
            if (core.state == Core::State::Runnable) core.Resume();
            done &= core.state == Core::State::Done;
        }
        if (!done) return;
        const bool failed =
            std::any_of(seat.cores.begin(), seat.cores.begin() + places, [](auto& core) { return core->failed; });
        Retire(seat);
        seat.finished = failed || !type.IsMixed() || (seat.group += SeatCount()) >= launch.blocks;
    }
}

void Machine::Retire(Seat& seat) {
    for (std::unique_ptr<Core>& core : seat.cores) {
        if (core == nullptr) continue;
        Collect(*core);
        core->cachedLines.Clear();
        CorePool::Get().Give(std::move(core));
    }
}

void Machine::Collect(Core& core) {
    if (core.block == 0) lastSite_ = core.lastSite;
    if (core.output.empty() && core.findings.Empty()) return;
    const std::lock_guard lock(collectMutex_);
    if (!core.output.empty()) outputs_[core.block] = std::move(core.output);
    core.output.clear();
    findings_.Absorb(core.findings);
}

// Returns whether any core can run.
bool Machine::TakeTurns() {
    bool anyRunnable = false;
    // An attempt that fails may still have arrived at a barrier, so one pass without success is not the last.
    for (int idlePasses = 0; idlePasses < 2; ++idlePasses) {
        for (Seat& seat : seats_) {
            for (const std::unique_ptr<Core>& core : seat.cores) {
                if (core == nullptr) break;
                if (core->state == Core::State::WantsTurn && core->turn.attempt(core->turn.context)) {
                    core->state = Core::State::Runnable;
                    idlePasses = 0;
                }
                anyRunnable |= core->state == Core::State::Runnable;
            }
        }
    }
    return anyRunnable;
}

void Machine::ReportDeadlock() {
    std::map<uint32_t, const Core*> waiting;
    std::set<uint32_t> ended;
    for (uint32_t index = 0; index < SeatCount(); ++index) {
        for (uint32_t place = 0; place < type.cube + type.vector; ++place) {
            const Core* core = seats_[index].cores[place].get();
            if (core != nullptr && core->state != Core::State::Done)
                waiting[core->block] = core;
            else
                ended.insert(core != nullptr ? core->block : IdOf(index, place));
        }
    }
    // Such as "core 0-2, 4, cube core 1".
    const auto list = [&](const std::set<uint32_t>& ids) {
        std::string text;
        for (auto at = ids.begin(); at != ids.end(); ++at) {
            const uint32_t first = *at, base = IsCube(first) ? VectorCores() : 0;
            const bool startsKind = at == ids.begin() || IsCube(*std::prev(at)) != IsCube(first);
            while (ids.count(*at + 1) != 0 && *at + 1 != VectorCores()) ++at;
            text += (text.empty() ? "" : ", ") + (startsKind ? NameOfCore(first) : Format("%u", first - base));
            if (*at != first) text += Format("-%u", *at - base);
        }
        return text;
    };
    for (const auto& [id, core] : waiting) {
        halted = true;
        const Turn& turn = core->turn;
        Finding* finding = findings_.Open(rules::kCoreDeadlock, turn.site, Site(), static_cast<int32_t>(id));
        if (finding == nullptr) continue;
        std::set<uint32_t> here;
        for (const auto& [otherId, other] : waiting) {
            if (other->turn.site == turn.site) here.insert(otherId);
        }
        finding->message = Format("waiting for ever for %s: %s", turn.waitsFor, list(here).c_str());
        if (!ended.empty()) finding->message += "; already ended: " + list(ended);
        if (launch.blocks > SeatCount())
            finding->message += Format("; %u blocks were launched on %u cores, so they never all run at once",
                                       launch.blocks, SeatCount());
    }
}

void Machine::BreakIfAsked() {
    if ((launch.flags & OPKILN_LAUNCH_BREAK) != 0 && !broke_.exchange(true)) std::raise(SIGTRAP);
}

OpkilnStatus Launch(const KernelEntry& entry, const OpkilnLaunch& launch) {
    for (Machine::Statement stated{entry.type, TypeSource::Build};;) {
        Machine machine(entry, launch, stated);
        if (const std::optional<OpkilnStatus> status = machine.Run()) return *status;
        stated = *machine.restart;
        const std::lock_guard lock(StatedTypes::Get().mutex);
        StatedTypes::Get().byKernelAndKey[{entry.run, launch.tiling_key}] = stated.type;
    }
}

KernelType KnownType(const KernelEntry& entry, uint64_t tilingKey) {
    StatedTypes& stated = StatedTypes::Get();
    const std::lock_guard lock(stated.mutex);
    const auto found = stated.byKernelAndKey.find({entry.run, tilingKey});
    return found != stated.byKernelAndKey.end() ? found->second : entry.type;
}

void Abandon(int signal, const void* address) {
    Core* core = Core::CurrentOrNull();
    if (core == nullptr) return;
    // Other cores would wait for that lock for ever. The watchdog asks again.
    if (signal == 0 && RegionLock::isHeldByThread) return;
    if (signal == 0) core->HaltOnStop();
    if (signal == SIGSEGV || signal == SIGBUS)
        core->Fail(rules::kCrash, core->lastSite, "the kernel touched address %p, which is not mapped for that",
                   address);
    core->Fail(rules::kCrash, core->lastSite, "the kernel stopped on a signal: %s",
               signal == SIGFPE ? "an integer division by zero, or one that overflows" : strsignal(signal));
}

}  // namespace opkiln::sim
