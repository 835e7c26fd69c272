// TPipe and its pools: giving out on-chip memory.
#include <algorithm>

#include "machine/arrays.h"
#include "machine/machine.h"
#include "machine/placed_tensors.h"
#include "machine/queues.h"
#include "opkiln/engine/core.h"

namespace opkiln::sim {
namespace {

constexpr size_t kMaxBuffersPerPool = 64;

Pool& FindPool(Core& core, PoolId id, Site site) {
    for (Pool& pool : core.buffers.pools) {
        if (pool.id == id) return pool;
    }
    core.Fail(rules::kQueueSetUp, site, "this TPipe was destroyed, or InitBufPool was never called for this pool");
}

// All of every memory but the declared arrays.
Pool WholeChip(Core& core, PoolId id, Site site) {
    Pool pool{id, 0, {}, {}, {}, site};
    for (int memory = 0; memory < kMemoryCount; ++memory)
        pool.end[memory] = static_cast<uint32_t>(core.memory.Capacity(static_cast<OpkilnMemory>(memory)));
    LeaveArrays(core, pool);
    return pool;
}

// Returns the offset of `count` pieces of `bytes` each.
uint32_t Carve(Core& core, Pool& pool, OpkilnMemory memory, int64_t count, int64_t bytes, Site site) {
    const uint32_t offset = pool.next[memory];
    if (bytes < 0 || bytes > (pool.end[memory] - offset) / count) {
        core.Fail(rules::kCapacity, site, "%ld x %ld bytes do not fit in %s: %s has %u bytes, and %u are in use", count,
                  bytes, NameOf(memory), pool.parent == 0 ? "it" : "the pool", pool.end[memory] - pool.begin[memory],
                  offset - pool.begin[memory]);
    }
    pool.next[memory] += static_cast<uint32_t>(count * bytes);
    core.memory.Claim(memory, pool.next[memory]);
    core.memory.NoteStart(memory, offset);
    return offset;
}

int64_t Aligned(int64_t bytes, OpkilnMemory memory) {
    const int64_t alignment = AlignmentOf(memory);
    return bytes < 0 ? bytes : (bytes + alignment - 1) / alignment * alignment;
}

// The first of `count` neighbouring entries that are unused.
size_t FindRoom(const BufferTable& table, size_t count) {
    size_t first = 0;
    for (size_t at = 0; at < table.used && at < first + count; ++at) {
        if (table.allocations[at].tensor.serial != 0) first = at + 1;
    }
    return first;
}

// Gives a set its entries in the table, with no bytes yet.
Allocation* OpenBuffers(Core& core, PoolId id, BufferSet& set, int64_t count, Site site) {
    BufferTable& table = core.buffers;
    const int64_t inUse = std::count_if(table.begin(), table.end(), [&](const Allocation& other) {
        return other.tensor.serial != 0 && other.pool == id;
    });
    if (count < 1)
        core.Fail(rules::kOutOfRange, site, "InitBuffer is asked for %ld buffers; it needs at least 1", count);
    if (inUse + count > static_cast<int64_t>(kMaxBuffersPerPool)) {
        core.Fail(rules::kCapacity, site, "this makes %ld buffers; the limit is %zu", inUse + count,
                  kMaxBuffersPerPool);
    }
    const size_t first = FindRoom(table, static_cast<size_t>(count));
    const size_t end = first + static_cast<size_t>(count);
    if (end > BufferTable::kMostAllocations) {
        core.Fail(rules::kCapacity, site, "all pools together have more than %zu buffers",
                  BufferTable::kMostAllocations);
    }
    table.used = std::max(table.used, end);
    const bool blockWide = set.blockWide;
    set = {set.from, set.to, set.depth, ++table.lastSerial, static_cast<uint8_t>(first), static_cast<uint8_t>(count)};
    set.blockWide = blockWide;
    const auto state = set.depth == BufferSet::kNoQueue ? Allocation::State::Plain : Allocation::State::Free;
    const Position position = BufferPosition(set);
    for (uint8_t i = 0; i < set.count; ++i) {
        const LocalRef tensor{core.memory.Base(MemoryOf(position)), 0, set.serial, static_cast<uint8_t>(first + i),
                              position};
        table.allocations[first + i] = {tensor, id, state, i, EventFlags::kNone, 0, 0, site, site};
    }
    return &table.allocations[first];
}

void EndBuffers(Core& core, PoolId id, Site site) {
    for (Allocation& allocation : core.buffers) {
        if (allocation.tensor.serial != 0 && allocation.pool == id) EndAllocation(core, allocation, site);
    }
    std::vector<Pool>& pools = core.buffers.pools;
    // A pool comes after its parent, so this leaves the indices that are still to be visited as they are.
    for (size_t index = pools.size(); index-- > 0;) {
        if (pools[index].parent != id) continue;
        EndBuffers(core, pools[index].id, site);
        pools.erase(pools.begin() + static_cast<ptrdiff_t>(index));
    }
}

}  // namespace

std::string NameOf(const Allocation& allocation) {
    const std::string ordinal = allocation.state == Allocation::State::Plain ? "" : Format(" %u", allocation.ordinal);
    return Format("%s buffer%s of %s", NameOf(allocation.tensor.position), ordinal.c_str(),
                  ShortName(allocation.declared).c_str());
}

PoolId OpenPipe(void* owner, Site site) {
    Core& core = Core::Enter(site);
    BufferTable& table = core.buffers;
    if (!table.pools.empty()) {
        // While the first has given nothing out, the two can go on as one.
        Pool& first = table.pools.front();
        const bool joins = first.next == first.begin;
        if (Finding* finding = core.checks || !joins ? core.Note(rules::kQueueSetUp, site, first.opened) : nullptr) {
            finding->message = "a core can have one TPipe at a time, and this is a second";
            finding->related = "the first";
        }
        if (!joins) core.Halt();
        ++first.laterPipes;
        ResetRegisters();
        return first.id;
    }
    const Pool& pipe = table.pools.emplace_back(WholeChip(core, ++table.lastSerial, site));
    table.pipeOwner = owner;
    ResetRegisters();
    return pipe.id;
}

void* CurrentPipe() { return Core::Current().buffers.pipeOwner; }

void ResetPool(PoolId id, Site site) {
    Core& core = Core::Enter(site);
    EndBuffers(core, id, site);
    Pool& pool = FindPool(core, id, site);
    pool.next = pool.begin;
    if (pool.parent == 0) core.events.ReleaseAll();
}

void ClosePipe(PoolId pipe, bool drain, Site site) {
    // Destructors come here too, and they have no site of their own.
    Core& core = Core::Current();
    if (core.buffers.pools.empty() || core.buffers.pools.front().id != pipe) return;
    if (site.file == nullptr) site = core.lastSite;
    ResetPool(pipe, site);
    if (drain) PipeBarrier(Pipe::All, site);
    if (core.buffers.pools.front().laterPipes-- != 0) return;
    core.buffers.pools.clear();
    core.buffers.pipeOwner = nullptr;
}

PoolId OpenPool(PoolId parent, Position position, int64_t bytes, PoolId shared, Site site) {
    Core& core = Core::Enter(site);
    const OpkilnMemory memory = OnChip(core, position, site);
    bytes = Aligned(bytes, memory);
    Pool donor = FindPool(core, shared != 0 ? shared : parent, site);
    donor.next = donor.begin;
    const uint32_t offset = Carve(core, shared != 0 ? donor : FindPool(core, parent, site), memory, 1, bytes, site);
    Pool& pool = core.buffers.pools.emplace_back(Pool{++core.buffers.lastSerial, parent, {}, {}, {}, site});
    pool.begin[memory] = pool.next[memory] = offset;
    pool.end[memory] = offset + static_cast<uint32_t>(bytes);
    return pool.id;
}

void InitBuffers(PoolId id, BufferSet& set, int64_t count, int64_t bytes, Site site) {
    Core& core = Core::Enter(site);
    const OpkilnMemory memory = OnChip(core, BufferPosition(set), site);
    // The vector cores of a block have their TSCM in one L1, side by side.
    const bool staggered = set.to == Position::TSCM && !set.blockWide && !core.cube;
    const int64_t owners = staggered ? core.machine->type.vector : 1;
    Allocation* buffers = OpenBuffers(core, id, set, count, site);
    bytes = Aligned(bytes, memory);
    uint8_t* data =
        core.memory.Base(memory) + Carve(core, FindPool(core, id, site), memory, owners * count, bytes, site);
    if (staggered) data += core.subBlock * count * bytes;
    for (int64_t i = 0; i < count; ++i) {
        buffers[i].tensor.data = data + i * bytes;
        buffers[i].tensor.bytes = bytes;
    }
}

void PlaceBuffer(PoolId id, BufferSet& set, int64_t index, int64_t address, int64_t bytes, Site site) {
    Core& core = Core::Enter(site);
    const OpkilnMemory memory = OnChip(core, BufferPosition(set), site);
    const Pool& pool = FindPool(core, id, site);
    if (set.serial == 0) OpenBuffers(core, id, set, set.count, site);
    RequireRange("InitBufHandle", "index", index, 0, set.count - 1, site);
    bytes = Aligned(bytes, memory);
    if (address < pool.begin[memory] || address + bytes > pool.end[memory]) {
        core.Fail(rules::kCapacity, site, "a buffer of %ld bytes at %ld is not within its pool's bytes %u to %u", bytes,
                  address, pool.begin[memory], pool.end[memory]);
    }
    core.memory.Claim(memory, static_cast<uint64_t>(address + bytes));
    LocalRef& tensor = core.buffers.allocations[set.first + static_cast<size_t>(index)].tensor;
    tensor.data = core.memory.Base(memory) + address;
    tensor.bytes = bytes;
}

uint32_t PoolStart(PoolId id, Position position, Site site) {
    return FindPool(Core::Enter(site), id, site).begin[MemoryOf(position)];
}

LocalRef UnusedMemory(Position position, Site site) {
    Core& core = Core::Enter(site);
    const OpkilnMemory memory = OnChip(core, position, site);
    const Pool pipe = core.buffers.pools.empty() ? WholeChip(core, 0, site) : core.buffers.pools.front();
    return PlaceLocal(position, pipe.next[memory], pipe.end[memory] - pipe.next[memory], site);
}

}  // namespace opkiln::sim
