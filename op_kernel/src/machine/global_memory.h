// The buffers of a launch, and what the checker knows about them.
#pragma once

#include <forward_list>
#include <memory_resource>
#include <mutex>

#include "checker/access_log.h"
#include "machine/element.h"
#include "opkiln/abi/kernel.h"

namespace opkiln::sim {

// What the kernel has left in a range.
struct Content {
    enum class State : uint8_t { Untouched, Defined, Undefined };

    bool operator==(const Content& other) const { return state == other.state && site == other.site; }
    bool IsSameAs(const Content& other) const { return *this == other; }

    State state = State::Untouched;
    Site site;  // of the store
};

inline constexpr uint64_t kLineBytes = 64;

// A line of the data cache that a scalar store has gone to.
struct StoredLine {
    Access store;
    uint64_t dirtyBytes = 0;  // one bit each; 0 once it is flushed
    Epoch flush;
};

// The last write of at most one block, which another core may be polling for.
struct WrittenFlag {
    // Before the write is made.
    void NoteWrite(uint64_t at, const uint8_t* address, uint64_t size) {
        offset = at;
        bytes = static_cast<uint8_t>(size);
        CopyElement(before.data(), address, size);
    }

    uint64_t offset;
    uint8_t bytes;
    std::array<uint8_t, kBlockBytes> before;
    std::pmr::vector<Progress> writers;  // none once a larger write has covered it
};

class ScalarRun;

// A page of which a scalar run has yet to enter its accesses in the region's records.
struct PageClaim {
    ScalarRun* run;
    uint32_t page;  // among the run's
};

// Buffers that overlap share one region. Only regions that can be written are watched.
struct Region {
    uint64_t LineCount() const { return CeilDivide(static_cast<uint64_t>(end - begin), kLineBytes); }

    uint8_t* begin;
    uint8_t* end;
    uint64_t firstLine;                         // in a count of the lines of all regions
    bool startsUndefined = false;               // whether any of its buffers does
    std::mutex mutex;                           // see RegionLock
    std::multimap<uint64_t, PageClaim> claims;  // by the page's first byte
    GlobalHistory history;                      // exact only where the `log` has nothing
    AccessLog log;
    PagedMap<Content> content;
    SparseArray<StoredLine> storedLines;        // by line, counted from `begin`, which a device aligns
    std::pmr::monotonic_buffer_resource arena;  // for the flags, which a scalar loop adds by the thousand
    SparseArray<WrittenFlag> flags;             // by block
    std::mutex pollsMutex;
    std::vector<Site> polls;  // the reads that were seen to poll
};

struct GlobalBuffer {
    bool Holds(const uint8_t* at) const { return static_cast<uint64_t>(at - data) < bytes; }
    bool Is(OpkilnBufferFlag flag) const { return (flags & flag) != 0; }
    bool Fits(const uint8_t* begin, uint64_t size) const {
        return Holds(begin) && size <= static_cast<uint64_t>(data + bytes - begin);
    }
    bool Allows(const uint8_t* begin, uint64_t size, bool write) const {
        return Fits(begin, size) && (!write || Is(OPKILN_BUFFER_WRITABLE));
    }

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
    Region& AddRegion(uint8_t* begin, uint8_t* end);

    std::vector<GlobalBuffer> buffers_;
    std::forward_list<Region> regions_;
};

}  // namespace opkiln::sim
