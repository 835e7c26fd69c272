// What the threads of a SIMT function call: their indices, scopes, barriers, warp calls and atomics.
#include <cstring>

#include "machine/code_sites.h"
#include "simt/thread_block.h"

namespace opkiln::sim::simt {
namespace {

using Entered = ThreadBlock::Entered;

constexpr Rule kShuffleWidth{"out-of-range", "give the width 1, 2, 4, 8, 16 or 32"};

// The sum of a tree's two halves, without the lanes that are not there.
std::optional<Scalar> Fold(const ThreadBlock::Meeting& meeting, Combiner combine, uint32_t first, uint32_t lanes) {
    if (lanes == 1) return (meeting.lanes >> first & 1) != 0 ? std::optional(meeting.values[first]) : std::nullopt;
    const auto low = Fold(meeting, combine, first, lanes / 2),
               high = Fold(meeting, combine, first + lanes / 2, lanes / 2);
    return low && high ? combine(*low, *high) : low ? low : high;
}

// Without a call, for the usual size.
OPKILN_IN_THREAD void CopyElement(void* to, const void* from, uint32_t bytes) {
    bytes == sizeof(uint32_t) ? std::memcpy(to, from, sizeof(uint32_t)) : std::memcpy(to, from, bytes);
}

template <typename Update>
Scalar Atomically(void* address, uint32_t bytes, const void* code, Update update) {
    const Site site = SiteOfCall(code);
    const Entered entered("this atomic", site);
    ThreadBlock& block = entered.block;
    Core& core = block.core;
    if (!IsInUnifiedWindow(core, address)) {
        // Blocks that run side by side would get to it in another order each time.
        if (!core.machine->serial) core.TakeTurn("its turn", site, [&] { return core.machine->serial = true; });
    } else if (bytes == sizeof(uint64_t)) {
        core.Fail(rules::kUnsupported, site, "a 64-bit atomic works on global memory only, and this one is given UB");
    }
    if (block.watched) block.watch.See(static_cast<uint8_t*>(address), bytes, Touch::Atomic, bytes, code);
    Scalar old;
    CopyElement(&old.bits, address, bytes);
    const Scalar updated = update(old);
    CopyElement(address, &updated.bits, bytes);
    if (updated.bits == old.bits) block.Look();
    return old;
}

OPKILN_SIDE_PATH Threads& ThreadsOutside() {
    Core* const core = Core::CurrentOrNull();
    // Host code passes through scopes too.
    static thread_local const std::unique_ptr<Threads> none = std::make_unique<Threads>();
    if (core == nullptr) return *none;
    Threads& threads = ThreadBlock::Of(*core).threads;
    threads.count = 0;
    threads.scope = nullptr;
    threads.grid = core->machine->VectorCores();
    threads.block = {core->block, 0, 0};
    return threads;
}

}  // namespace

__attribute__((noinline)) Threads& CurrentThreads() {
    ThreadBlock* const block = ThreadBlock::RunningOrNull();
    return block != nullptr ? block->threads : ThreadsOutside();
}

void EndThreads() { ThreadBlock::RunningOrNull()->End(); }

Scope::Scope(uint32_t placeInSource) : place(placeInSource) {
    parent = std::exchange(CurrentThreads().scope, this);
    ordinal = parent != nullptr ? parent->children++ : 0;
    depth = parent != nullptr ? parent->depth + 1 : 1;
}

Scope::~Scope() { CurrentThreads().scope = parent; }

void Barrier(Site site) { ThreadBlock::Running("a barrier", site).WaitAtBarrier(site); }

void Fence(bool acrossBlocks) {
    const Entered entered("a fence", SiteOfCall(__builtin_return_address(0)));
    entered.block.order.PassFence(entered.block.threads.Rank());
    entered.block.order.fencedAcrossBlocks |= acrossBlocks;
    __atomic_thread_fence(__ATOMIC_ACQ_REL);
}

void Look() { Entered("this load", SiteOfCall(__builtin_return_address(0))).block.Look(); }

void MakeWay() {
    if (ThreadBlock* block = ThreadBlock::RunningOrNull()) block->MakeWay();
}

uint32_t Ballot(bool vote, Site site) {
    const Entered entered("a warp vote", site);
    ThreadBlock::Meeting& meeting = entered.block.Meet({vote}, site);
    if (!meeting.result) {
        uint32_t votes = 0;
        for (uint32_t lane = 0; lane < kWarpLanes; ++lane) votes |= uint32_t{meeting.values[lane].bits != 0} << lane;
        meeting.result = Scalar{votes & meeting.lanes};
    }
    return meeting.result->As<uint32_t>();
}

Scalar Shuffle(Shuffling shuffling, Scalar value, uint32_t operand, int32_t width, Site site) {
    const Entered entered("a shuffle", site);
    const auto size = static_cast<uint32_t>(width);
    if (size - 1 >= kWarpLanes || (size & (size - 1)) != 0)
        entered.block.core.Fail(kShuffleWidth, site, "this shuffle's width is %d", width);
    const ThreadBlock::Meeting& meeting = entered.block.Meet(value, site);
    const uint32_t lane = entered.block.threads.Rank() % kWarpLanes, place = lane & (size - 1), first = lane - place;
    uint32_t source = lane;
    if (shuffling == Shuffling::Index) source = first + (operand & (size - 1));
    if (shuffling == Shuffling::Up && operand <= place) source = lane - operand;
    if (shuffling == Shuffling::Down && operand < size - place) source = lane + operand;
    if (shuffling == Shuffling::Xor && (lane ^ operand) < first + size) source = lane ^ operand;
    return (meeting.lanes >> source & 1) != 0 ? meeting.values[source] : Scalar{kPoisonWord};
}

Scalar ReduceWarp(Combiner combine, Scalar value, Site site) {
    const Entered entered("a warp reduction", site);
    ThreadBlock::Meeting& meeting = entered.block.Meet(value, site);
    if (!meeting.result) meeting.result = Fold(meeting, combine, 0, kWarpLanes);
    return *meeting.result;
}

Scalar UpdateAtomically(void* address, uint32_t bytes, Combiner combine, Scalar value) {
    return Atomically(address, bytes, __builtin_return_address(0), [&](Scalar old) { return combine(old, value); });
}

Scalar CompareAndSwap(void* address, uint32_t bytes, Scalar expected, Scalar value) {
    return Atomically(address, bytes, __builtin_return_address(0),
                      [&](Scalar old) { return old.bits == expected.bits ? value : old; });
}

Space SpaceOf(const void* address) {
    const Entered entered("this test of an address", SiteOfCall(__builtin_return_address(0)));
    if (address == nullptr) return Space::None;
    if (entered.block.OnStack(address)) return Space::Local;
    return IsInUnifiedWindow(entered.block.core, address) ? Space::Unified : Space::Global;
}

uint8_t* UnifiedBase() { return Core::Current().memory.Base(OPKILN_MEMORY_UB); }

}  // namespace opkiln::sim::simt
