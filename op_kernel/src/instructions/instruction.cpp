#include "instructions/instruction.h"

#include <cstring>

#include "checker/watch.h"
#include "instructions/overlap.h"
#include "machine/arrays.h"

namespace opkiln::sim {
namespace {

using Kind = Access::Kind;

const char* Verb(const Operand& operand) { return operand.kind == Kind::Read ? "reads" : "writes"; }

// A device allocation is rounded up to whole blocks and has one more, all of which may be read.
uint64_t ReadableBytes(const GlobalBuffer& buffer) { return WholeBlocks(buffer.bytes) + kBlockBytes; }

}  // namespace

inline Operand& Instruction::Add(const char* role, uint8_t* address, const Footprint& footprint, Kind kind) {
    Operand& operand = operands_[count_++];
    operand.data = operand.address = address;
    operand.undefined = nullptr;
    operand.role = role;
    operand.footprint.Assign(footprint);
    operand.extent = footprint.Extent();
    operand.local = nullptr;
    operand.global = nullptr;
    operand.kind = kind;
    return operand;
}

__attribute__((always_inline)) inline Operand& Instruction::AddLocal(const char* role, const LocalRef& tensor,
                                                                     const Footprint& footprint, Kind kind,
                                                                     uint32_t alignment) {
    Operand& operand = Add(role, tensor.data, footprint, kind);
    if (tensor.position == Position::MAX)
        core.Fail(rules::kNoMemory, site, "%s's %s is a LocalTensor with no memory", name, role);
    operand.local = &tensor;
    operand.dtype = tensor.dtype;
    operand.memory = memory_;
    if (footprint.bytes == 0) return operand;
    if ((core.reach[static_cast<int>(pipe)] >> MemoryOf(tensor.position) & 1) == 0 && !reachesAll) FailReach(operand);
    const auto address = reinterpret_cast<uintptr_t>(tensor.data);
    if ((address & (alignment - 1)) != 0) {
        FailOn(rules::kMisaligned, operand, "%s's %s starts %lu bytes past a %u-byte boundary", name, role,
               address % alignment, alignment);
    }
    // Buffers come in whole blocks, whatever size a tensor was given.
    const int64_t room =
        tensor.bytes + static_cast<int64_t>(-(address + static_cast<uint64_t>(tensor.bytes)) % kBlockBytes);
    if ((tensor.bytes < 0 || operand.extent > static_cast<uint64_t>(room)) &&
        (core.strict || !memory_->ClaimSpill(tensor, operand.extent))) {
        FailOn(rules::kLocalBounds, operand, "%s %s %lu bytes of %s, which has %ld from there on", name, Verb(operand),
               operand.extent, role, std::max<int64_t>(tensor.bytes, 0));
    }
    // First, so that an operand that is too large is refused before the checker follows its runs.
    if (!footprint.contiguous) operand.data = core.Scratch(footprint.bytes);
    if (core.checks) WatchLocal(*this, operand);
    return operand;
}

Operand& Instruction::AddGlobal(const char* role, const GlobalRef& tensor, const Footprint& footprint, Kind kind,
                                uint32_t alignment) {
    Operand& operand = Add(role, tensor.data, footprint, kind);
    if (operand.extent == 0) return operand;
    const bool write = kind != Kind::Read;
    core.wroteGlobal |= write;
    const GlobalBuffer* buffer = operand.global =
        core.machine->global.Find(tensor.anchor, tensor.data, operand.extent, write);
    if (tensor.anchor == nullptr)
        core.Fail(rules::kNoMemory, site, "%s's %s is a GlobalTensor with no memory", name, role);
    if (buffer == nullptr)
        core.Fail(rules::kGlobalBounds, site, "%s %s %s at %p, which is in no buffer of the launch", name,
                  Verb(operand), role, tensor.data);
    const int64_t offset = tensor.data - buffer->data;
    // Only a transfer may run into the padding: no scalar read has a use for it.
    const uint64_t limit = write || pipe == Pipe::S ? buffer->bytes : ReadableBytes(*buffer);
    if (offset < 0 || static_cast<uint64_t>(offset) > limit || operand.extent > limit - static_cast<uint64_t>(offset)) {
        FailOn(rules::kGlobalBounds, operand, "%s %s bytes %ld to %ld of %s, which has %lu", name, Verb(operand),
               offset, offset + static_cast<int64_t>(operand.extent), buffer->name, buffer->bytes);
    }
    if (write && !buffer->Is(OPKILN_BUFFER_WRITABLE))
        FailOn(rules::kReadOnly, operand, "%s writes to %s, which this launch may only read", name, buffer->name);
    // A device aligns every buffer, so only the offset counts.
    if ((offset & (alignment - 1)) != 0) {
        FailOn(rules::kMisaligned, operand, "%s's %s is at byte %ld of %s; it must be a multiple of %u", name, role,
               offset, buffer->name, alignment);
    }
    if (core.checks && buffer->region != nullptr) WatchGlobal(*this, operand);
    return operand;
}

const Operand& Instruction::Read(const char* role, const LocalRef& tensor, const Footprint& footprint,
                                 uint32_t alignment) {
    Operand& source = AddLocal(role, tensor, footprint, Kind::Read, alignment);
    uint8_t* const held = memory_->loans.Find(source.address, source.extent);
    footprint.contiguous ? void(source.data = held) : footprint.Pack(held, source.data);
    if (core.checks) anyUndefined_ |= (source.undefined = LoadUndefined(core, source)) != nullptr;
    return source;
}

const Operand& Instruction::Read(const char* role, const GlobalRef& tensor, const Footprint& footprint,
                                 uint32_t alignment) {
    core.NotePoll(tensor.data);
    Operand& source = AddGlobal(role, tensor, footprint, Kind::Read, alignment);
    if (source.extent == 0) return source;
    const int64_t inside = source.global->data + source.global->bytes - source.address;
    if (static_cast<int64_t>(source.extent) > inside) {
        // The caller's memory has no padding, so those bytes are made up.
        source.data =
            static_cast<uint8_t*>(std::memset(core.Scratch(footprint.bytes), OPKILN_POISON_BYTE, footprint.bytes));
        footprint.ForEachRun([&](uint64_t packed, uint64_t offset, uint64_t bytes) {
            const int64_t real = std::min(static_cast<int64_t>(bytes), inside - static_cast<int64_t>(offset));
            if (real > 0) std::memcpy(source.data + packed, source.address + offset, static_cast<size_t>(real));
        });
    } else if (!footprint.contiguous) {
        footprint.Pack(source.address, source.data = core.Scratch(footprint.bytes));
    }
    if (core.checks) anyUndefined_ |= (source.undefined = LoadUndefined(core, source)) != nullptr;
    return source;
}

Operand& Instruction::Write(const char* role, const LocalRef& tensor, const Footprint& footprint, Overlap overlap,
                            uint32_t alignment) {
    Operand& result = AddLocal(role, tensor, footprint, Kind::Write, alignment);
    memory_->loans.End(result.address, result.extent, footprint.contiguous);
    bool staged = false;
    for (const Operand* source = operands_; source != &result; ++source) {
        const bool apart =
            result.address >= source->address + source->extent || source->address >= result.address + result.extent;
        if (apart || source->kind != Kind::Read) continue;
        const bool lanewise = overlap == Overlap::Lanewise || overlap == Overlap::Checked;
        staged |= !(lanewise && result.address == source->address && footprint.SameAs(source->footprint));
        if (core.checks) CheckOverlap(result, *source, overlap);
    }
    if (staged && footprint.contiguous) result.data = core.Scratch(footprint.bytes);
    if (anyUndefined_) UndefinedBits(result);
    return result;
}

Operand& Instruction::Write(const char* role, const GlobalRef& tensor, const Footprint& footprint, uint32_t alignment,
                            bool atomic) {
    Operand& result = AddGlobal(role, tensor, footprint, atomic ? Kind::Atomic : Kind::Write, alignment);
    if (atomic || !footprint.contiguous) result.data = core.Scratch(footprint.bytes);
    if (anyUndefined_ && !atomic) UndefinedBits(result);
    return result;
}

OPKILN_SIDE_PATH void Instruction::Spoil(const char* role, const LocalRef& tensor, const Footprint& footprint,
                                         Overlap overlap, uint32_t alignment) {
    Operand& space = Write(role, tensor, footprint, overlap, alignment);
    std::memset(space.data, OPKILN_POISON_BYTE, footprint.bytes);
    if (core.checks) std::memset(UndefinedBits(space), 0xFF, footprint.bytes);
    // The call reads back what it put there, so the next write makes no dead store of it.
    if (core.strict) Read(role, tensor, footprint, alignment);
}

void Instruction::LoadAtomic(Operand& result) {
    result.footprint.Pack(result.address, result.data);
    if (core.checks) result.undefined = LoadUndefined(core, result);
}

bool Instruction::Lend(const Operand& source, const Operand& result) {
    const GlobalBuffer* from = source.global;
    // Loops read past the end of a source, and expect its elements to be aligned.
    const bool lendable = from != nullptr && from->constant && source.data == source.address &&
                          from->Holds(source.address + source.extent + kSlackBytes) &&
                          reinterpret_cast<uintptr_t>(source.address) % sizeof(uint64_t) == 0;
    return lendable && memory_->loans.Lend(result.address, source.address, source.extent);
}

void Instruction::Forward(const Operand& source, Operand& result) {
    const bool overlaps =
        source.data < result.address + result.extent && result.address < source.data + source.footprint.bytes;
    if (overlaps && !result.footprint.contiguous) {
        std::memcpy(result.data, source.data, result.footprint.bytes);
    } else if (result.footprint.contiguous) {
        result.data = result.address;
        if (!Lend(source, result)) std::memmove(result.address, source.data, result.footprint.bytes);
        if (core.vectorUnit != nullptr && source.global != nullptr)
            core.vectorUnit->Anticipate(source.address + source.extent, source.extent);
    } else {
        result.data = source.data;
    }
    result.undefined = source.undefined;
}

void Instruction::Retire() {
    for (const Operand* result = operands_; result != operands_ + count_; ++result) {
        if (result->kind == Kind::Read || result->extent == 0) continue;
        if (result->data != result->address || !result->footprint.contiguous)
            result->footprint.Unpack(result->data, result->address);
        if (core.checks) StoreUndefined(*this, *result);
    }
}

OPKILN_SIDE_PATH void Instruction::CheckOverlap(const Operand& result, const Operand& source, Overlap overlap) const {
    if (overlap == Overlap::Checked) return;
    const Hazard hazard = overlap == Overlap::Never
                              ? Hazard::SameRepeat
                              : FindHazard(result.address, result.footprint, source.address, source.footprint);
    if (hazard == Hazard::None || (hazard == Hazard::SameRepeat && overlap == Overlap::Forward)) return;
    if (Finding* finding = Note(rules::kOverlap, result, 0, static_cast<int64_t>(result.extent))) {
        const char* how = overlap == Overlap::Never      ? "shares memory with"
                          : hazard == Hazard::SameRepeat ? "partly overlaps"
                                                         : "overwrites what a later repeat reads of";
        finding->message = Format("%s's %s %s %s", name, result.role, how, source.role);
    }
}

OPKILN_SIDE_PATH uint8_t* Instruction::UndefinedBits(const Operand& operand) {
    Operand& own = operands_[&operand - operands_];
    if (own.undefined == nullptr) {
        own.undefined = static_cast<uint8_t*>(std::memset(core.Scratch(own.footprint.bytes), 0, own.footprint.bytes));
    }
    return own.undefined;
}

void Instruction::RequireDefined(const Operand& source, const char* use) {
    if (source.undefined == nullptr) return;
    bool found = false;
    source.footprint.ForEachRun([&](uint64_t packed, uint64_t offset, uint64_t bytes) {
        const uint8_t* run = source.undefined + packed;
        const uint8_t* first = std::find_if(run, run + bytes, [](uint8_t bits) { return bits != 0; });
        if (found || first == run + bytes) return;
        found = true;
        const auto at = static_cast<int64_t>(offset);
        if (Finding* finding =
                Note(rules::kUndefinedUse, source, at + (first - run), at + (std::find(first, run + bytes, 0) - run))) {
            finding->message = Format("%s's %s is %s, and it is undefined", name, source.role, use);
        }
    });
}

void Instruction::RequireSpareBuffer() {
    constexpr uint64_t kSpareBytes = 8 << 10;
    if (core.arch != 2201 || core.buffers.pools.empty()) return;
    const uint64_t used = core.buffers.pools.front().next[OPKILN_MEMORY_UB] + ArrayBytes(core);
    if (used + kSpareBytes > core.machine->soc.ub_bytes) {
        core.Report(rules::kCapacity, site, "%s needs the last %lu bytes of UB for itself, and %lu of %lu are in use",
                    name, kSpareBytes, used, core.machine->soc.ub_bytes);
    }
}

OPKILN_SIDE_PATH Finding* Instruction::Note(const Rule& rule, const Operand& operand, int64_t begin, int64_t end,
                                            Site relatedSite) const {
    Finding* finding = core.Note(rule, site, relatedSite);
    if (finding == nullptr) return nullptr;
    const uint8_t* base = nullptr;
    if (operand.local == nullptr) {
        finding->buffer = operand.global->name;
        base = operand.global->data;
    } else {
        const OpkilnMemory memory = MemoryOf(operand.local->position);
        const Allocation* allocation = core.buffers.Find(*operand.local);
        finding->buffer = allocation != nullptr ? NameOf(*allocation) : NameOf(memory);
        base = allocation != nullptr ? allocation->tensor.data : operand.memory->Base(memory);
    }
    finding->pipe = pipe;
    finding->firstByte = operand.address - base + begin;
    finding->endByte = operand.address - base + end;
    return finding;
}

void Instruction::FailOn(const Rule& rule, const Operand& operand, const char* format, ...) const {
    va_list arguments;
    va_start(arguments, format);
    if (Finding* finding = Note(rule, operand, 0, static_cast<int64_t>(operand.extent)))
        finding->message = FormatList(format, arguments);
    va_end(arguments);
    core.Halt();
}

LocalRef Instruction::CrossTo(Core& owner, const LocalRef& tensor) {
    const OpkilnMemory memory = MemoryOf(tensor.position);
    const uint32_t address = AddressOf(tensor);
    memory_ = &owner.memory;
    memory_->shared = reachesAll = true;
    if (tensor.bytes > 0) memory_->Open(memory, address + static_cast<uint64_t>(tensor.bytes));
    return {memory_->Base(memory) + address, tensor.bytes, 0, 0, tensor.position, tensor.dtype};
}

OPKILN_SIDE_PATH void Instruction::FailOtherCore() const {
    core.Fail(rules::kOtherCore, site, "this %s needs a %s core, and the kernel runs on %s cores only", name,
              core.cube ? "vector" : "cube", core.cube ? "cube" : "vector");
}

OPKILN_SIDE_PATH void Instruction::FailReach(const Operand& operand) const {
    const Position position = operand.local->position;
    if (MemoryOf(position) != OPKILN_MEMORY_UB) {
        FailOn(rules::kUnsupported, operand, "%s's %s is in %s; it must be in the unified buffer", name, operand.role,
               NameOf(position));
    }
    if (!core.machine->type.IsMixed()) FailOtherCore();
    FailOn(rules::kCoreReach, operand, "%s's %s is in the unified buffer, and a cube core has none", name,
           operand.role);
}

OPKILN_SIDE_PATH void Instruction::FailRange(const char* parameter, int64_t value, int64_t least, int64_t most) const {
    if (least == most)
        core.Fail(rules::kOutOfRange, site, "%s's %s is %ld; it must be %ld", name, parameter, value, most);
    core.Fail(rules::kOutOfRange, site, "%s's %s is %ld; it must be %ld to %ld", name, parameter, value, least, most);
}

}  // namespace opkiln::sim
