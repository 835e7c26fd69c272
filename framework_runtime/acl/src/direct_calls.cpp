// PTO kernels that a program calls as plain functions. Linked into the programs that do so.
//
// The first instruction outside a launch starts one, on a fiber. That launch's kernel does nothing but switch back to
// the caller, which thus goes on as the core until it resumes the fiber.
#include <unistd.h>

#include <cstring>
#include <iostream>
#include <utility>

#include "machine/machine.h"
#include "machine/outside_launch.h"
#include "opkiln/simulated_acl.h"

extern "C" const OpkilnSoc opkiln_program_soc;
extern "C" const bool opkiln_auto_sync;
extern "C" const bool opkiln_checks;

namespace opkiln::sim::tiles {
namespace {

constexpr uint64_t kUncheckedBytes = LocalMemory::kWindowBytes / 2;
constexpr Site kSite = Site::Here("a direct call", 0);

class DirectLaunch {
public:
    ~DirectLaunch() { End(); }

    void Start() {
        fiber_.Restart(Submit);
        open_ = true;
        fiber_.Resume();
    }

    void End() {
        if (std::exchange(open_, false)) fiber_.Resume();
    }

private:
    static void Submit();
    static void BecomeCore(void* const*);
    static OpkilnStatus LaunchOnAllMemory(const OpkilnLaunch* given);

    Fiber fiber_;
    bool open_ = false;
};

thread_local DirectLaunch direct;

void DirectLaunch::Submit() {
    static const char* const name = "direct call";
    static const OpkilnKernels table = {sizeof(OpkilnKernels),
                                        OPKILN_ABI_VERSION,
                                        opkiln_program_soc.arch,
                                        1,
                                        &name,
                                        LaunchOnAllMemory,
                                        Abandon,
                                        nullptr};
    const OpkilnProgramLaunch request{&table,  nullptr, [](void*) {}, nullptr,    0, 1, 0, 0,
                                      nullptr, 1,       kSite.line,   kSite.file, 0};
    opkiln_acl_launch(&request);
    if (!direct.open_) direct.fiber_.Leave();
    // The core has stopped in the middle of the caller's code, which cannot go on.
    std::fflush(nullptr);
    _exit(1);
}

void DirectLaunch::BecomeCore(void* const*) {
    Core& core = Core::Current();
    core.reach.fill(UINT8_MAX);
    core.cubeRegisters = {};
    for (int index = OPKILN_MEMORY_UB; index < kMemoryCount && !core.checks; ++index) {
        const auto memory = static_cast<OpkilnMemory>(index);
        core.memory.Open(memory, kUncheckedBytes);
        std::memset(core.memory.Base(memory), 0, kUncheckedBytes);
        if (memory == OPKILN_MEMORY_L0A || memory == OPKILN_MEMORY_L0B)
            std::memset(core.memory.Annex(memory), 0, kUncheckedBytes / 4);
    }
    direct.fiber_.Yield();
}

// A direct call may use any of the host's memory, so what lies between the allocations becomes buffers too.
OpkilnStatus DirectLaunch::LaunchOnAllMemory(const OpkilnLaunch* given) {
    std::vector<OpkilnBuffer> buffers(given->buffers, given->buffers + given->buffer_count), sorted = buffers;
    std::sort(sorted.begin(), sorted.end(),
              [](const OpkilnBuffer& a, const OpkilnBuffer& b) { return a.data < b.data; });
    constexpr uintptr_t kPage = 4096, kEnd = uintptr_t{1} << 56;
    sorted.push_back({reinterpret_cast<void*>(kEnd), 0, "", 0});
    uintptr_t begin = kPage;
    for (const OpkilnBuffer& next : sorted) {
        const auto start = reinterpret_cast<uintptr_t>(next.data), end = start / kPage * kPage;
        if (end > begin)
            buffers.push_back(
                {reinterpret_cast<void*>(begin), end - begin, "the host's memory", OPKILN_BUFFER_WRITABLE});
        begin = (start + next.bytes) / kPage * kPage + kPage;
    }
    OpkilnLaunch launch = *given;
    OpkilnSoc soc = *given->soc;
    if ((launch.flags & OPKILN_LAUNCH_CHECK) == 0) {
        soc.ub_bytes = soc.l1_bytes = soc.l0a_bytes = soc.l0b_bytes = soc.l0c_bytes = soc.bias_table_bytes =
            soc.fixpipe_bytes = kUncheckedBytes;
    }
    launch.soc = &soc;
    launch.buffers = buffers.data();
    launch.buffer_count = static_cast<uint32_t>(buffers.size());
    launch.keep = nullptr;
    return Launch({BecomeCore, 1, opkiln_auto_sync, 0, kSite, {}, nullptr}, launch);
}

}  // namespace

bool AllowDirectCalls() {
    startOutsideLaunch = [] { direct.Start(); };
    return true;
}

void EndDirectCalls() { direct.End(); }

// Without checks there is one kind of memory, as on a CPU, and either call frees it.
void* AllocateDirectly(size_t bytes, bool onHost, Site site) {
    direct.End();
    if (onHost && opkiln_checks) return std::calloc(bytes, 1);
    return opkiln_acl_allocate_shared(bytes, site.file, site.line);
}

void FreeDirectly(void* data, bool onHost, Site site) {
    direct.End();
    if (onHost && opkiln_checks) return std::free(data);
    opkiln_acl_free_shared(data, site.file, site.line);
}

void PrintDirectly(const char* text) { std::cout << text << std::flush; }

}  // namespace opkiln::sim::tiles
