#include "machine/machine.h"

#include <pthread.h>

#include <chrono>
#include <csignal>
#include <cstring>

#include "checker/polling.h"
#include "checker/results.h"

namespace opkiln::sim {
namespace {

constexpr uint32_t kMaxBlocks = 65535;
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

}  // namespace

Machine::Machine(const KernelEntry& kernel, const OpkilnLaunch& request)
    : entry(kernel),
      launch(request),
      soc(*request.soc),
      checks((request.flags & OPKILN_LAUNCH_CHECK) != 0),
      strict(checks && (request.flags & OPKILN_LAUNCH_STRICT) != 0),
      global(request, checks),
      slots_(std::min(request.blocks, soc.aiv_cores)),
      lastSite_(kernel.site) {
    uint64_t bytes = 0;
    for (const GlobalBuffer& buffer : global.Buffers()) bytes += buffer.data != Workspace() ? buffer.bytes : 0;
    parallel_ = bytes >= kParallelBytes;
}

uint8_t* Machine::Workspace() const {
    return launch.workspace_buffer >= 0 ? global.Buffers()[launch.workspace_buffer].data : nullptr;
}

OpkilnStatus Machine::Run() {
    if (!Refuses()) {
        do RunRound();
        while (!halted && TakeTurns());
        if (!halted) ReportDeadlock();
        for (Slot& slot : slots_) {
            if (slot.core != nullptr) Retire(slot);
        }
    }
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
    findings_.Report(launch);
    BreakIfAsked();
    return OPKILN_FAILED;
}

bool Machine::Refuses() {
    const auto refuse = [&](const Rule& rule, std::string message) {
        findings_.Open(rule, entry.site, Site(), -1)->message = std::move(message);
        return halted = true;
    };
    if (launch.blocks == 0 || launch.blocks > kMaxBlocks || soc.aiv_cores == 0) {
        return refuse(rules::kOutOfRange,
                      Format("the launch has %u blocks on %u vector cores; it needs 1 to %u blocks and a core",
                             launch.blocks, soc.aiv_cores, kMaxBlocks));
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
    for (uint32_t index = 0; index < slots_.size(); ++index) {
        const Slot& slot = slots_[index];
        if (!slot.finished && (slot.core == nullptr || slot.core->state == Core::State::Runnable))
            runnable_.push_back(index);
    }
    size_t next = 0;
    if (launch.threads.run != nullptr && launch.threads.count > 1 && runnable_.size() > 1) {
        const auto start = std::chrono::steady_clock::now();
        while (!parallel_ && next + 1 < runnable_.size()) {
            Step(runnable_[next++]);
            parallel_ = std::chrono::steady_clock::now() - start > kParallelTime;
        }
        if (next + 1 < runnable_.size()) {
            nextRunnable_ = next;
            const auto wanted = static_cast<uint32_t>(std::min<size_t>(launch.threads.count, runnable_.size() - next));
            return launch.threads.run(
                launch.threads.context, wanted, [](void* machine) { static_cast<Machine*>(machine)->RunNextCores(); },
                this);
        }
    }
    for (; next < runnable_.size(); ++next) Step(runnable_[next]);
}

void Machine::RunNextCores() {
    for (size_t next = nextRunnable_++; next < runnable_.size(); next = nextRunnable_++) Step(runnable_[next]);
}

void Machine::Step(uint32_t index) {
    Slot& slot = slots_[index];
    if (slot.core == nullptr) {
        slot.core = CorePool::Get().Take();
        slot.core->Assign(*this, index);
    }
    slot.core->Resume();
    if (slot.core->state == Core::State::Done) Retire(slot);
}

void Machine::Retire(Slot& slot) {
    Collect(*slot.core);
    CorePool::Get().Give(std::move(slot.core));
    slot.finished = true;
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
        for (Slot& slot : slots_) {
            Core* core = slot.core.get();
            if (core == nullptr) continue;
            if (core->state == Core::State::WantsTurn && core->turn.attempt(core->turn.context)) {
                core->state = Core::State::Runnable;
                idlePasses = 0;
            }
            anyRunnable |= core->state == Core::State::Runnable;
        }
    }
    return anyRunnable;
}

void Machine::ReportDeadlock() {
    const auto listBlocks = [&](auto belongs) {
        std::string list;
        for (uint32_t first = 0, end; first < slots_.size(); first = end + 1) {
            for (end = first; end < slots_.size() && belongs(slots_[end]);) ++end;
            if (end > first)
                list += (list.empty() ? "" : ", ") +
                        (end == first + 1 ? Format("%u", first) : Format("%u-%u", first, end - 1));
        }
        return list;
    };
    for (const Slot& slot : slots_) {
        if (slot.core == nullptr) continue;
        halted = true;
        const Turn& turn = slot.core->turn;
        Finding* finding =
            findings_.Open(rules::kCoreDeadlock, turn.site, Site(), static_cast<int32_t>(slot.core->block));
        if (finding == nullptr) continue;
        const std::string waiting =
            listBlocks([&](const Slot& other) { return other.core != nullptr && other.core->turn.site == turn.site; });
        const std::string ended = listBlocks([](const Slot& other) { return other.finished; });
        finding->message = Format("waiting for ever for %s: core %s", turn.waitsFor, waiting.c_str());
        if (!ended.empty()) finding->message += Format("; already ended: core %s", ended.c_str());
        if (launch.blocks > soc.aiv_cores)
            finding->message += Format("; %u blocks were launched on %u cores, so they never all run at once",
                                       launch.blocks, soc.aiv_cores);
    }
}

void Machine::BreakIfAsked() {
    if ((launch.flags & OPKILN_LAUNCH_BREAK) != 0 && !broke_.exchange(true)) std::raise(SIGTRAP);
}

OpkilnStatus Launch(const KernelEntry& entry, const OpkilnLaunch& launch) { return Machine(entry, launch).Run(); }

void Abandon(int signal, const void* address) {
    Core* core = Core::CurrentOrNull();
    if (core == nullptr) return;
    if (signal == 0) core->HaltOnStop();
    if (signal == SIGSEGV || signal == SIGBUS)
        core->Fail(rules::kCrash, core->lastSite, "the kernel touched address %p, which is not mapped for that",
                   address);
    core->Fail(rules::kCrash, core->lastSite, "the kernel stopped on a signal: %s",
               signal == SIGFPE ? "an integer division by zero, or one that overflows" : strsignal(signal));
}

}  // namespace opkiln::sim
