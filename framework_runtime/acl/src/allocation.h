// Memory from aclrtMalloc, aclrtMallocHost and GmAlloc, and what is known about its contents.
#pragma once

#include <vector>

#include "calls.h"
#include "checker/interval_map.h"
#include "pages.h"

namespace opkiln::acl {

struct Content {
    enum class State : uint8_t { kUnwritten, kDefined, kUndefined };

    bool operator==(const Content& other) const { return state == other.state && site.line == other.site.line; }

    State state = State::kUnwritten;
    Site site;  // of the store that left it undefined
};

class Allocation {
public:
    enum class Kind { kDevice, kPinned, kShared };
    using Table = std::map<const uint8_t*, std::shared_ptr<Allocation>>;  // by address

    static Table& All();
    static Allocation& Create(Kind kind, size_t bytes, int32_t device, bool checked);
    // The one that holds `address` or ends there, or null.
    static std::shared_ptr<Allocation> Find(const void* address);
    // The one whose pages, with the margins, hold it.
    static std::shared_ptr<Allocation> FindByPage(const void* address);

    Allocation(Kind kind, size_t bytes, int32_t device, bool checked);
    ~Allocation();

    uint64_t OffsetOf(const void* address) const { return static_cast<const uint8_t*>(address) - data; }
    const char* Allocator() const;

    bool IsOpen() const { return pages_.IsOpen(); }
    bool IsDefined() const;
    bool IsInitialised() const { return initialised_; }

    // Under --strict, reports that it `is` in this way wasted.
    void ReportWaste(const char* is, const char* cure) const;

    void Mark(uint64_t begin, uint64_t end, Content content);
    // The host writes shared memory unseen, so before a launch only the poison tells what it has left out.
    void MarkByPoison();
    // The offset of a byte that a raw pointer has written just outside the allocation, or 0. Each is found once.
    int64_t TakeStrayWrite();

    const Kind kind;
    const int32_t device;
    const bool checked;
    const uint64_t bytes;
    const std::string name;  // such as "allocation 3"
    sim::IntervalMap<Content> contents;
    Site lastLaunch;  // that had it as an argument
    std::string lastRole;
    bool used = false;         // by a copy, a fill or a launch
    uint64_t waitingUses = 0;  // by tasks on streams
    Site origin;               // if the allocating call knows it

private:
    friend class DeviceAccess;

    // Gives it its first contents, which for device memory waits until they can be seen.
    void Initialise(bool dataToo);

    Pages pages_;
    bool initialised_ = false;

public:
    uint8_t* const data;
};

// Device memory faults when it is touched, except from when one of these is given it until the outermost ends.
class DeviceAccess {
public:
    DeviceAccess();
    ~DeviceAccess();
    DeviceAccess(const DeviceAccess&) = delete;

    // Null is ignored. The caller is about to write `writtenBytes` of it, and reads none of those before.
    void Add(const std::shared_ptr<Allocation>& allocation, uint64_t writtenBytes = 0) const;
};

}  // namespace opkiln::acl
