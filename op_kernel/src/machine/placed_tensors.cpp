// On-chip tensors by their addresses, whoever has given out the memory.
#include "machine/placed_tensors.h"

#include "opkiln/engine/address_sanitizer.h"

namespace opkiln::sim {

OpkilnMemory OnChip(Core& core, Position position, Site site) {
    const OpkilnMemory memory = MemoryOf(position);
    if (memory == OPKILN_MEMORY_GM)
        core.Fail(rules::kUnsupported, site, "%s is not in on-chip memory", NameOf(position));
    return memory;
}

LocalRef PlaceLocal(Position position, uint64_t address, uint64_t bytes, Site site) {
    Core& core = Core::Enter(site);
    const OpkilnMemory memory = OnChip(core, position, site);
    const uint64_t capacity = core.memory.Capacity(memory);
    if (address > capacity || bytes > capacity - address) {
        core.Fail(rules::kCapacity, site, "a tensor of %lu bytes at %lu does not fit in %s, which has %lu bytes", bytes,
                  address, NameOf(memory), capacity);
    }
    core.memory.Claim(memory, address + bytes);
    core.memory.NoteStart(memory, address);
    return {core.memory.Base(memory) + address, static_cast<int64_t>(bytes), 0, 0, position};
}

void Resize(LocalRef& tensor, int64_t bytes, Site site) {
    Core& core = Core::Enter(site);
    if (const Allocation* allocation = core.buffers.Find(tensor)) {
        const int64_t room = allocation->tensor.data + allocation->tensor.bytes - tensor.data;
        if (bytes > room)
            core.Fail(rules::kLocalBounds, site, "the tensor is given %ld bytes, and its buffer has %ld from there on",
                      bytes, room);
    } else if (tensor.position != Position::MAX) {
        PlaceLocal(tensor.position, AddressOf(tensor), static_cast<uint64_t>(bytes), site);
    }
    tensor.bytes = bytes;
}

uint32_t AddressOf(const LocalRef& tensor) {
    return static_cast<uint32_t>(tensor.data - Core::Current().memory.Base(MemoryOf(tensor.position)));
}

uint8_t* Expose(const LocalRef& tensor) {
    Core& core = Core::Current();
    core.memory.loans.Close();
    if (HasAddressSanitizer() && tensor.data != nullptr && tensor.bytes > 0) {
        const Allocation* allocation = core.buffers.Find(tensor);
        const LocalRef& whole = allocation != nullptr ? allocation->tensor : tensor;
        AllowAccess(whole.data, static_cast<size_t>(whole.bytes));
    }
    if (core.checks && tensor.data != nullptr && tensor.bytes > 0) {
        if (core.vectorUnit != nullptr && MemoryOf(tensor.position) == OPKILN_MEMORY_UB) {
            core.vectorUnit->Expose(tensor);
        } else {
            core.memory.definedness.Fill(core.memory.Locate(tensor.data), static_cast<size_t>(tensor.bytes), false);
        }
    }
    return tensor.data;
}

}  // namespace opkiln::sim
