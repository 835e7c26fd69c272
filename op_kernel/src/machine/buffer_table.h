// The on-chip buffers of one core, and the pools that they come from.
#pragma once

#include <string>
#include <vector>

#include "machine/event_flags.h"
#include "machine/local_memory.h"
#include "opkiln/engine/buffers.h"

namespace opkiln::sim {

struct Allocation {
    enum class State : uint8_t { Plain, Free, Held, Queued };  // Plain: a TBuf's, which is always usable

    bool IsUsable() const { return state == State::Plain || state == State::Held; }

    LocalRef tensor;  // all of it. Its serial is 0 while the entry is unused.
    PoolId pool;
    State state;
    uint8_t ordinal;        // within its queue
    EventFlags::Flag owed;  // what its next user waits for
    uint32_t place;         // how many buffers had entered its queue before it
    int32_t userTag;
    Site declared;
    Site changed;  // the call that put it in its state
    // Its undefined bytes are what the last user left, not the poison, and no pointer to it has been taken since.
    bool stale = false;
};

struct Pool {
    PoolId id;
    PoolId parent;
    std::array<uint32_t, kMemoryCount> begin;
    std::array<uint32_t, kMemoryCount> next;
    std::array<uint32_t, kMemoryCount> end;
    Site opened;
    uint32_t laterPipes = 0;  // the TPipes that were made while this one stood, and share it
};

struct BufferTable {
    static constexpr size_t kMostAllocations = 256;

    void Reset() {
        while (used > 0) allocations[--used].tensor.serial = 0;
        pools.clear();
        pipeOwner = nullptr;
    }

    // Null if the tensor was placed by address, or its buffer has ended.
    Allocation* Find(uint8_t index, uint32_t serial) {
        return serial != 0 && allocations[index].tensor.serial == serial ? &allocations[index] : nullptr;
    }
    Allocation* Find(const LocalRef& tensor) { return Find(tensor.allocation, tensor.serial); }

    Allocation* begin() { return allocations.data(); }
    Allocation* end() { return allocations.data() + used; }
    const Allocation* begin() const { return allocations.data(); }
    const Allocation* end() const { return allocations.data() + used; }

    std::array<Allocation, kMostAllocations> allocations{};
    size_t used = 0;
    std::vector<Pool> pools;  // the pipe comes first
    void* pipeOwner = nullptr;
    uint32_t lastSerial = 0;
};

// Such as "VECIN buffer 1 of add.cpp:42".
std::string NameOf(const Allocation& allocation);

}  // namespace opkiln::sim
