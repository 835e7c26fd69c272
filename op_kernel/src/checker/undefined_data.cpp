// Undefined bits on their way into and out of instructions.
#include <cstring>
#include <optional>

#include "checker/region_lock.h"
#include "checker/results.h"
#include "checker/watch.h"

namespace opkiln::sim {
namespace {

using State = Content::State;

struct PackedRange {
    uint64_t begin, bytes;
};

// The undefined parts of an operand in global memory.
std::vector<PackedRange> FindUndefinedGlobal(const Core& core, const Operand& operand) {
    const GlobalBuffer& buffer = *operand.global;
    bool defined = buffer.Fits(operand.address, operand.extent);
    std::optional<RegionLock> lock;
    if (buffer.region != nullptr) {
        const auto origin = static_cast<uint64_t>(operand.address - buffer.region->begin);
        lock.emplace(core, *buffer.region, origin, operand.extent, false);
        defined = defined && IsPlainlyDefined(buffer, origin, origin + operand.extent, operand.footprint.RowCount());
    }
    if (defined) return {};
    std::vector<PackedRange> found;
    const auto mark = [&](uint64_t packed, uint64_t bytes) { found.push_back({packed, bytes}); };
    operand.footprint.ForEachRun([&](uint64_t packed, uint64_t offset, uint64_t bytes) {
        const uint8_t* run = operand.address + offset;
        const auto inside = static_cast<uint64_t>(
            std::clamp<int64_t>(buffer.data + buffer.bytes - run, 0, static_cast<int64_t>(bytes)));
        if (inside < bytes) mark(packed + inside, bytes - inside);
        if (buffer.region == nullptr || inside == 0) return;
        ForEachContent(*buffer.region, run, inside,
                       [&](const Content& content, const uint8_t* begin, const uint8_t* end) {
                           if (content.state == State::Untouched && buffer.Is(OPKILN_BUFFER_UNDEFINED)) {
                               for (Span span = FindPoison(begin, end); span.begin != end;
                                    span = FindPoison(span.end, end, false)) {
                                   mark(packed + static_cast<uint64_t>(span.begin - run),
                                        static_cast<uint64_t>(span.end - span.begin));
                               }
                           }
                           if (content.state == State::Undefined)
                               mark(packed + static_cast<uint64_t>(begin - run), static_cast<uint64_t>(end - begin));
                       });
    });
    return found;
}

OPKILN_SIDE_PATH void StoreUndefinedGlobal(const Core& core, const Operand& result, Site site) {
    Region& region = *result.global->region;
    const auto origin = static_cast<uint64_t>(result.address - region.begin);
    const RegionLock lock(core, region, origin, result.extent, true);
    const Content defined{State::Defined, site};
    const auto isSame = [&](const Content& content) { return content == defined; };
    if (result.undefined == nullptr && !result.footprint.contiguous &&
        region.content.Every(origin, origin + result.extent, 1, isSame))
        return;
    auto near = region.content.NewCursor();
    result.footprint.ForEachRun([&](uint64_t packed, uint64_t offset, uint64_t bytes) {
        const uint8_t* bits = result.undefined != nullptr ? result.undefined + packed : nullptr;
        for (uint64_t from = 0, to; from < bytes; from = to) {
            const bool undefined = bits != nullptr && bits[from] != 0;
            for (to = bits != nullptr ? from + 1 : bytes; to < bytes && (bits[to] != 0) == undefined;) ++to;
            region.content.Assign(near, origin + offset + from, origin + offset + to,
                                  {undefined ? State::Undefined : State::Defined, site});
        }
    });
}

// Where raw pointers can store, undefined bytes are kept at the poison's value, so a word that has another was stored.
void NoticeRawStores(const uint8_t* data, uint8_t* bits, uint64_t bytes) {
    constexpr uint64_t kWordBytes = 4;
    for (uint64_t first = 0; first < bytes; first += kWordBytes) {
        const uint64_t end = std::min(first + kWordBytes, bytes);
        bool stored = false;
        for (uint64_t at = first; at < end; ++at) stored |= bits[at] == 0xFF && data[at] != OPKILN_POISON_BYTE;
        if (stored) std::memset(bits + first, 0, end - first);
    }
}

void KeepPoisoned(uint8_t* data, const uint8_t* bits, uint64_t bytes) {
    for (uint64_t at = 0; at < bytes; ++at) data[at] = bits[at] == 0xFF ? OPKILN_POISON_BYTE : data[at];
}

}  // namespace

bool IsPlainlyDefined(const GlobalBuffer& buffer, uint64_t begin, uint64_t end, uint64_t mostParts) {
    return buffer.region->content.Every(begin, end, mostParts, [&](const Content& content) {
        return content.state == State::Untouched ? !buffer.Is(OPKILN_BUFFER_UNDEFINED)
                                                 : content.state == State::Defined;
    });
}

void LoadUndefined(const LocalMemory& memory, const uint8_t* address, uint64_t bytes, uint8_t* bits) {
    memory.definedness.Load(memory.Locate(address), bytes, bits);
    if (memory.pointedAt) NoticeRawStores(address, bits, bytes);
}

void StoreUndefined(LocalMemory& memory, uint8_t* address, uint64_t bytes, const uint8_t* bits) {
    if (bits == nullptr) return memory.definedness.Fill(memory.Locate(address), bytes, false);
    memory.definedness.Store(memory.Locate(address), bytes, bits);
    if (memory.pointedAt) KeepPoisoned(address, bits, bytes);
}

void PoisonUndefined(LocalMemory& memory, uint8_t* address, uint64_t bytes) {
    const size_t origin = memory.Locate(address);
    if (!memory.definedness.MayBeUndefined(origin, bytes)) return;
    if (memory.definedness.IsWhollyUndefined(origin, bytes))
        return void(std::memset(address, OPKILN_POISON_BYTE, bytes));
    uint8_t bits[kRepeatBytes];
    for (uint64_t at = 0; at < bytes; at += kRepeatBytes) {
        const uint64_t part = std::min<uint64_t>(bytes - at, kRepeatBytes);
        if (!memory.definedness.MayBeUndefined(origin + at, part)) continue;
        memory.definedness.Load(origin + at, part, bits);
        KeepPoisoned(address + at, bits, part);
    }
}

namespace {

bool IsDefinedOnChip(const Operand& operand) {
    const LocalMemory* memory = operand.memory;
    return operand.local != nullptr &&
           !memory->definedness.MayBeUndefined(memory->Locate(operand.address), operand.extent);
}

OPKILN_SIDE_PATH uint8_t* GatherUndefined(Core& core, const Operand& operand) {
    const uint64_t packedBytes = operand.footprint.bytes;
    uint8_t* bits = nullptr;
    const auto clear = [&] { bits = static_cast<uint8_t*>(std::memset(core.Scratch(packedBytes), 0, packedBytes)); };
    if (operand.local == nullptr) {
        for (const PackedRange range : FindUndefinedGlobal(core, operand)) {
            if (bits == nullptr) clear();
            std::memset(bits + range.begin, 0xFF, range.bytes);
        }
        return bits;
    }
    const Definedness& definedness = operand.memory->definedness;
    const size_t origin = operand.memory->Locate(operand.address);
    const Allocation* allocation = core.buffers.Find(*operand.local);
    operand.footprint.ForEachRun([&](uint64_t packed, uint64_t offset, uint64_t bytes) {
        if (!definedness.MayBeUndefined(origin + offset, bytes)) return;
        if (bits == nullptr) clear();
        if (allocation != nullptr && allocation->stale) return definedness.Load(origin + offset, bytes, bits + packed);
        LoadUndefined(*operand.memory, operand.address + offset, bytes, bits + packed);
    });
    return bits != nullptr && !AllZero(bits, packedBytes) ? bits : nullptr;
}

OPKILN_SIDE_PATH void StoreUndefinedLocal(const Operand& result) {
    result.footprint.ForEachRun([&](uint64_t packed, uint64_t offset, uint64_t bytes) {
        StoreUndefined(*result.memory, result.address + offset, bytes,
                       result.undefined != nullptr ? result.undefined + packed : nullptr);
    });
}

}  // namespace

uint8_t* LoadUndefined(Core& core, const Operand& operand) {
    return operand.extent == 0 || IsDefinedOnChip(operand) ? nullptr : GatherUndefined(core, operand);
}

void StoreUndefined(const Instruction& instruction, const Operand& result) {
    if (result.local == nullptr) return StoreUndefinedGlobal(instruction.core, result, instruction.site);
    if (result.undefined != nullptr || !IsDefinedOnChip(result)) StoreUndefinedLocal(result);
}

}  // namespace opkiln::sim
