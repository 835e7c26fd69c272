// One simulated cube or vector core: a fiber and everything that it owns. Cores are pooled, and outlive launches.
#pragma once

#include <set>
#include <string>

#include "checker/sparse_array.h"
#include "machine/block_locals.h"
#include "machine/buffer_table.h"
#include "machine/cube_registers.h"
#include "machine/event_flags.h"
#include "machine/fiber.h"
#include "machine/mutexes.h"
#include "machine/registers.h"
#include "machine/rules.h"
#include "opkiln/engine/kernel_type.h"

namespace opkiln::sim {

class Machine;
class ScalarRun;
class ThreadBlock;
struct Region;

// Something that a core does to shared state, or waits for there. `attempt` returns whether it went through.
struct Turn {
    bool (*attempt)(void* context);
    void* context;
    const char* waitsFor;
    Site site;
};

// A line of the data cache, with the writes that memory had seen when it was loaded.
struct CachedLine {
    Region* region;
    std::vector<Access> writes;
};

struct alignas(kBlockBytes) ScalarMemory {
    uint8_t bytes[3 << 10];
};

// A read of global memory that may be repeated.
struct Look {
    const uint8_t* address;
    Site site;
};

// An element that operator() has given out. Whether it was read or written shows at the core's next call.
struct OpenReference {
    LocalRef local;    // no memory if the element is global
    GlobalRef global;  // its `data` is the element, wherever that is
    Site site;
    uint32_t bytes = 0;  // 0: none
    bool undefined;
    std::vector<uint8_t> before;
    Site lastStore;  // of an earlier one
};

// Instructions too small to be stated one by one, as those on vector registers are. They are stated together at the
// core's next call.
class DeferredWork {
public:
    virtual ~DeferredWork() = default;
    virtual void StartBlock() = 0;
    virtual void Settle() = 0;
    // Takes over what GetPhyAddr means to the checker.
    virtual void Expose(const LocalRef& tensor) = 0;
    // The bytes of global memory that follow a tile which was just loaded.
    virtual void Anticipate(const uint8_t* next, uint64_t bytes) = 0;
};

class Core {
public:
    enum class State { Runnable, WantsTurn, Done };

    static constexpr uint64_t kCallsPerLook = 1 << 10;

    static Core* CurrentOrNull();
    static Core& Current();
    // The current core, at the start of an API call. This is where it is stopped, or makes way for others.
    static Core& Enter(Site site) {
        Core& core = Current();
        if (++core.calls >= core.nextLook) core.LookUp();
        core.lastSite = site;
        return core;
    }

    // For work that is done outside a call: the next one settles it, and sees whether the launch has been stopped.
    void LookAtNextCall();
    // Whether a look at that call would stop the core or let others run.
    bool MustPauseBy(uint64_t call) const;

    // Prepares to run as core `id` of the launch. Unless the kernel is mixed, it goes on with each block that the same
    // physical core would get.
    void Assign(Machine& launch, uint32_t id);
    void Resume();

    // Turns are taken in block order while no core runs, so that their outcome does not depend on the host's threads.
    template <typename Attempt>
    void TakeTurn(const char* waitsFor, Site site, Attempt attempt) {
        TakeTurn({[](void* context) { return (*static_cast<Attempt*>(context))(); }, &attempt, waitsFor, site});
    }
    // Notes a look at global memory. A core that keeps looking at one place is waiting for another, and makes way.
    void NotePoll(const void* address) {
        CountPoll(address);
        if (polls_ % kPollsPerSlice == 0) MakeWay();
    }
    bool PollMakesWay(const void* address) const { return address == polled_ && (polls_ + 1) % kPollsPerSlice == 0; }
    void CountPoll(const void* address) {
        polls_ = address == polled_ ? polls_ + 1 : 1;
        polled_ = address;
    }

    // A finding to describe, or null for a repeat. The core carries on.
    __attribute__((cold)) Finding* Note(const Rule& rule, Site site, Site relatedSite = Site());
    // Like Note, if the optional checks are on.
    void Report(const Rule& rule, Site site, const char* format, ...) OPKILN_PRINTF(4);
    [[noreturn]] void Fail(const Rule& rule, Site site, const char* format, ...) OPKILN_PRINTF(4);
    // Ends the core after a finding that it cannot run past.
    [[noreturn]] void Halt();
    [[noreturn]] void HaltOnStop();

    void Print(const std::string& text);

    // Memory for the length of one instruction.
    uint8_t* Scratch(uint64_t bytes);

    Machine* machine = nullptr;
    uint32_t block = 0;  // its id in the launch: the vector cores in the order of GetBlockIdx, then the cube cores
    uint32_t group = 0;  // the block of the launch that it is a core of
    uint32_t subBlock = 0;
    bool cube = false;
    std::array<uint8_t, kPipeCount> reach{};  // for each pipe, a bit for each OpkilnMemory that it can name
    TypeSource typeSource = TypeSource::Build;
    bool wroteGlobal = false;
    bool failed = false;
    uint32_t arch = 0;
    bool checks = false;
    bool strict = false;
    bool autoSync = true;
    void* profiled = nullptr;  // the profiler's record of the block, if the launch has one
    State state = State::Done;
    Turn turn{};

    LocalMemory memory;
    std::vector<ScalarMemory> scalarMemory;  // one, from its first use
    BufferTable buffers;
    EventFlags events;
    Mutexes mutexes;
    Registers registers;
    CubeRegisters cubeRegisters;
    PipeOrder order;
    SparseArray<CachedLine> cachedLines;  // counted as Region::firstLine is
    std::set<std::string> interned;
    uint8_t* systemWorkspace = nullptr;

    std::shared_ptr<ThreadBlock> threadBlock;  // once the core has met SIMT code
    ThreadBlock* inThread = nullptr;           // while the code of one of its SIMT threads runs

    std::vector<Look> looks;
    OpenReference reference;
    std::shared_ptr<ScalarRun> scalarRunSpace;
    ScalarRun* scalarRun = nullptr;  // while one is open
    uint64_t lastScalarCall = 0;     // of those outside a run
    uint64_t noRunBefore = 0;        // in calls; its last run went to too many pages
    uint32_t scalarStreak = 0;       // how many of them it has made in a row
    // Set in a library whose kernels use vector registers.
    static inline std::unique_ptr<DeferredWork> (*makeVectorUnit)(Core&) = nullptr;
    std::unique_ptr<DeferredWork> vectorUnit;

    uint64_t calls = 0;
    uint64_t nextLook = 0;  // the call at which Enter has more to do
    size_t scratchUsed = 0;
    Site lastSite;
    Site keyTestSite;  // of a TILING_KEY_IS, until one matches
    bool keyMatched = false;
    std::string output;
    size_t lastPrint = 0;  // where in `output` it starts
    Findings findings;

private:
    static constexpr uint64_t kCallsPerSlice = 1 << 16;
    static constexpr uint32_t kPollsPerSlice = 64;

    static void RunBlocks();
    void Become(uint32_t id);
    void StartBlock();
    void FinishBlock();
    void EndScalarRun();
    void LookUp();
    void MakeWay();
    void TakeTurn(const Turn& wanted);

    Fiber fiber_;
    BlockLocals blockLocals_;
    Mapping scratch_{64 << 20};
    const void* polled_ = nullptr;
    uint32_t polls_ = 0;
    uint64_t sliceEnd_ = 0;
};

// The scratch memory that is taken while it lives is given back.
struct ScratchScope {
    ~ScratchScope() { core.scratchUsed = mark; }

    Core& core;
    const size_t mark = core.scratchUsed;
};

// Checks the access that was made through the core's open reference.
void CloseReference(Core& core);

}  // namespace opkiln::sim
