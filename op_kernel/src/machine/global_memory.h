// The buffers of a launch, and what the checker knows about them.
#pragma once

#include <forward_list>
#include <mutex>

#include "checker/access.h"
#include "opkiln/abi/kernel.h"

namespace opkiln::sim {

// What the kernel has left in a range.
struct Content {
    enum class State : uint8_t { Untouched, Defined, Undefined };

    bool operator==(const Content& other) const { return state == other.state && site.line == other.site.line; }

    State state = State::Untouched;
    Site site;  // of the store
};

// A 64-byte line that a scalar store has gone to.
struct StoredLine {
    Access store;
    uint64_t dirtyBytes = 0;  // one bit each; 0 once it is flushed
    Epoch flush;
};

// The last write of at most one block, which another core may be polling for.
struct WrittenFlag {
    uint64_t offset;
    uint8_t bytes;
    std::array<uint8_t, kBlockBytes> before;
    std::vector<Progress> writers;
};

// Buffers that overlap share one region. Only regions that can be written are watched.
struct Region {
    uint8_t* begin;
    uint8_t* end;
    std::mutex mutex;
    AccessHistory history;
    IntervalMap<Content> content;
    std::map<uint64_t, StoredLine> storedLines;  // by line, counted from `begin`, which a device aligns
    std::map<uint64_t, WrittenFlag> flags;       // by block
    std::vector<Site> polls;                     // the reads that were seen to poll
};

struct GlobalBuffer {
    bool Holds(const uint8_t* at) const { return at >= data && at < data + bytes; }
    bool Is(OpkilnBufferFlag flag) const { return (flags & flag) != 0; }

    uint8_t* data;
    uint64_t bytes;
    const char* name;
    uint32_t flags;
    bool constant;   // nothing in this launch may write it
    Region* region;  // null if it is not watched
};

class GlobalMemory {
public:
    GlobalMemory(const OpkilnLaunch& launch, bool watch);

    // The buffer that an access through `anchor` is held to, or null. Of several, one that allows the access.
    const GlobalBuffer* Find(const uint8_t* anchor, const uint8_t* begin, uint64_t bytes, bool write) const;
    const std::vector<GlobalBuffer>& Buffers() const { return buffers_; }
    void HandOverContents(const OpkilnLaunch& launch) const;

private:
    void Watch(GlobalBuffer& buffer);

    std::vector<GlobalBuffer> buffers_;
    std::forward_list<Region> regions_;
};

}  // namespace opkiln::sim
