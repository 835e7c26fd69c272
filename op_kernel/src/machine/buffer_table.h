// The on-chip buffers of one core, and the pools that they come from.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "machine/local_memory.h"
#include "opkiln/engine/buffers.h"

namespace opkiln::sim {

struct Allocation {
    enum class State : uint8_t { Plain, Free, Held, Queued };  // Plain: a TBuf's, which is always usable

    uint32_t serial = 0;  // 0: the entry is unused
    PoolId pool;
    uint32_t offset;
    uint32_t bytes;
    Position position;
    State state;
    uint8_t ordinal;  // within its queue
    int8_t eventId;   // the flag that its next user waits for; -1 for none
    Event event;
    uint64_t queuedAt;  // orders a queue
    int32_t userTag;
    Site declared;
    Site changed;  // the call that put it in its state
};

struct Pool {
    PoolId id;
    PoolId parent;
    std::array<uint32_t, kMemoryCount> begin;
    std::array<uint32_t, kMemoryCount> next;
    std::array<uint32_t, kMemoryCount> end;
    Site opened;
};

struct BufferTable {
    void Reset() {
        allocations.clear();
        pools.clear();
        pipeOwner = nullptr;
    }

    // Null if the tensor was placed by address, or its buffer has ended.
    const Allocation* Find(const LocalRef& tensor) const {
        const bool live = tensor.serial != 0 && tensor.allocation < allocations.size() &&
                          allocations[tensor.allocation].serial == tensor.serial;
        return live ? &allocations[tensor.allocation] : nullptr;
    }
    Allocation* Find(const LocalRef& tensor) { return const_cast<Allocation*>(std::as_const(*this).Find(tensor)); }

    std::vector<Allocation> allocations;
    std::vector<Pool> pools;  // the pipe comes first
    void* pipeOwner = nullptr;
    uint32_t lastSerial = 0;
};

// Such as "VECIN buffer 1 of add.cpp:42".
std::string NameOf(const Allocation& allocation);

}  // namespace opkiln::sim
