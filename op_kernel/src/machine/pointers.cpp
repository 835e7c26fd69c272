#include "opkiln/engine/pointers.h"

#include "machine/arrays.h"
#include "machine/machine.h"
#include "opkiln/engine/address_sanitizer.h"

namespace opkiln::sim {
namespace {

constexpr PoolId kArrayPool = ~PoolId{0};
constexpr Rule kStrayPointer{"out-of-bounds", "take the pointer from an on-chip array, or from asc_get_phy_buf_addr"};
constexpr Position kPositionOfMemory[kMemoryCount] = {Position::GM, Position::VECCALC,  Position::A1,
                                                      Position::A2, Position::B2,       Position::CO1,
                                                      Position::C2, Position::C2PIPE2GM};

// The bytes of a memory that no array holds. The unified buffer's arrays lie at its top, so that the dynamic memory,
// which on a device follows them, has a start before all of them are known.
struct Vacancy {
    Vacancy(const Core& core, OpkilnMemory memory)
        : end(memory == OPKILN_MEMORY_UB ? core.machine->ubBytes : core.memory.Capacity(memory)), whole(end) {
        for (const Allocation& each : core.buffers) {
            if (each.tensor.serial == 0 || each.pool != kArrayPool || MemoryOf(each.tensor.position) != memory)
                continue;
            const auto address = static_cast<uint64_t>(each.tensor.data - core.memory.Base(memory));
            held += static_cast<uint64_t>(each.tensor.bytes);
            if (memory == OPKILN_MEMORY_UB) end = std::min(end, address);
            if (memory != OPKILN_MEMORY_UB) begin = std::max(begin, address + static_cast<uint64_t>(each.tensor.bytes));
        }
    }

    uint64_t begin = 0;
    uint64_t end;
    uint64_t whole;
    uint64_t held = 0;
};

// From here on the kernel may load and store these bytes of the unified buffer itself.
void HandOut(Core& core, uint8_t* data, uint64_t bytes) {
    core.memory.loans.Close();
    core.memory.pointedAt = true;
    if (HasAddressSanitizer()) AllowAccess(data, bytes);
}

uint64_t PlaceArray(Core& core, OpkilnMemory memory, uint64_t bytes, uint64_t alignment, Site site) {
    Vacancy free(core, memory);
    if (!core.buffers.pools.empty())
        free.begin = std::max<uint64_t>(free.begin, core.buffers.pools.front().next[memory]);
    const uint64_t first = (free.begin + alignment - 1) / alignment * alignment;
    if (first > free.end || bytes > free.end - first) {
        core.Fail(rules::kCapacity, site,
                  "an array of %lu bytes does not fit in %s: it has %lu bytes, and %lu are in use", bytes,
                  NameOf(memory), free.whole, free.whole - (free.end - free.begin));
    }
    // SIMT threads leave part of UB to their cache, so there is room for a gap that shows an overrun.
    const uint64_t gap = core.inThread != nullptr ? std::min<uint64_t>(8 * kBlockBytes, free.end - first - bytes) : 0;
    return memory == OPKILN_MEMORY_UB ? (free.end - gap - bytes) / alignment * alignment : first;
}

// The engine would choose a copy's path by where the operands are, but these calls name theirs. A bias may be in L0C.
void RequireMemory(Core& core, OpkilnMemory found, Position expected, Site site) {
    if (found == MemoryOf(expected) || (expected == Position::C2 && found == OPKILN_MEMORY_L0C)) return;
    core.Fail(kStrayPointer, site, "this call needs a pointer into %s, and it is given one into %s",
              NameOf(MemoryOf(expected)), NameOf(found));
}

}  // namespace

void LeaveArrays(Core& core, Pool& pipe) {
    for (int memory = OPKILN_MEMORY_UB; memory < kMemoryCount; ++memory) {
        const Vacancy free(core, static_cast<OpkilnMemory>(memory));
        const uint64_t alignment = AlignmentOf(static_cast<OpkilnMemory>(memory));
        const auto first = static_cast<uint32_t>((free.begin + alignment - 1) / alignment * alignment);
        if (first > pipe.next[memory]) pipe.begin[memory] = pipe.next[memory] = first;
        pipe.end[memory] = std::min(pipe.end[memory], static_cast<uint32_t>(free.end));
    }
}

uint64_t ArraysStart(const Core& core) { return Vacancy(core, OPKILN_MEMORY_UB).end; }

uint64_t ArrayBytes(Core& core) { return Vacancy(core, OPKILN_MEMORY_UB).held; }

uint8_t* StaticArray(const void* declaration, Position position, uint64_t bytes, uint64_t alignment, Site site) {
    Core& core = Core::Current();
    BufferTable& table = core.buffers;
    // The declarations of one library differ in their low bits.
    const auto tag = static_cast<int32_t>(reinterpret_cast<uintptr_t>(declaration));
    for (const Allocation& each : table) {
        if (each.tensor.serial != 0 && each.pool == kArrayPool && each.userTag == tag) return each.tensor.data;
    }
    if (table.used == BufferTable::kMostAllocations)
        core.Fail(rules::kCapacity, site, "a core has more than %zu arrays and buffers", table.used);
    const OpkilnMemory memory = MemoryOf(position);
    // Mmad writes whole fractals of L0C, and a quantiser's address counts in 128 bytes.
    const uint64_t least = memory == OPKILN_MEMORY_L0C ? 1024 : memory == OPKILN_MEMORY_FB ? 128 : AlignmentOf(memory);
    const uint64_t address = PlaceArray(core, memory, bytes, std::max(alignment, least), site);
    memory == OPKILN_MEMORY_UB ? core.memory.Open(memory, address + bytes) : core.memory.Claim(memory, address + bytes);
    core.memory.NoteStart(memory, address);
    const LocalRef tensor{core.memory.Base(memory) + address, static_cast<int64_t>(bytes), ++table.lastSerial,
                          static_cast<uint8_t>(table.used), position};
    table.allocations[table.used++] = {tensor, kArrayPool, Allocation::State::Plain, 0, EventFlags::kNone, 0, tag,
                                       site,   site};
    if (!table.pools.empty()) LeaveArrays(core, table.pools.front());
    if (memory == OPKILN_MEMORY_UB) HandOut(core, tensor.data, bytes);
    return tensor.data;
}

uint8_t* ChipAddress(Position position, uint64_t offset, Site site) {
    Core& core = Core::Current();
    const OpkilnMemory memory = MemoryOf(position);
    if (offset > LocalMemory::kWindowBytes / 2)
        core.Fail(rules::kLocalBounds, site, "the address %lu is beyond every on-chip memory", offset);
    if (memory == OPKILN_MEMORY_UB) {
        core.memory.Open(memory, core.memory.Capacity(memory));
        HandOut(core, core.memory.Base(memory), core.memory.Capacity(memory));
    }
    return core.memory.Base(memory) + offset;
}

LocalRef TensorAt(const void* pointer, Position expected, DType dtype, Site site) {
    Core& core = Core::Current();
    const auto value = reinterpret_cast<uintptr_t>(pointer);
    for (const Allocation& each : core.buffers) {
        const auto inside = static_cast<int64_t>(value - reinterpret_cast<uintptr_t>(each.tensor.data));
        if (each.tensor.serial == 0 || inside < 0 || inside >= each.tensor.bytes) continue;
        const LocalRef& whole = each.tensor;
        RequireMemory(core, MemoryOf(whole.position), expected, site);
        // Like a tensor that was placed by address, a cube core's array may be passed by whole fractals.
        const bool spills = each.pool == kArrayPool && MemoryOf(whole.position) != OPKILN_MEMORY_UB;
        return {whole.data + inside, whole.bytes - inside, spills ? 0 : whole.serial,
                whole.allocation,    whole.position,       dtype};
    }
    const uint64_t located = value - reinterpret_cast<uintptr_t>(core.memory.Base(OPKILN_MEMORY_GM));
    const uint64_t window = located / LocalMemory::kWindowBytes;
    const bool isOffset = value < LocalMemory::kWindowBytes;
    if (!isOffset && (window == OPKILN_MEMORY_GM || window >= kMemoryCount))
        core.Fail(kStrayPointer, site, "this call needs a pointer into %s, and it is given one to other memory",
                  NameOf(MemoryOf(expected)));
    const Position position = isOffset || window == OPKILN_MEMORY_UB ? expected : kPositionOfMemory[window];
    const OpkilnMemory memory = MemoryOf(position);
    RequireMemory(core, memory, expected, site);
    const uint64_t address = isOffset ? value : located % LocalMemory::kWindowBytes;
    const Vacancy free(core, memory);
    const uint64_t end = std::min(free.end, core.memory.Capacity(memory));
    core.memory.Open(memory, end);
    return {core.memory.Base(memory) + address, static_cast<int64_t>(end - address), 0, 0, position, dtype};
}

}  // namespace opkiln::sim
