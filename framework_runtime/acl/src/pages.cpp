#include "pages.h"

#include <unistd.h>

#include <algorithm>
#include <new>
#include <vector>

#include "huge_pages.h"

namespace opkiln::acl {
namespace {

constexpr size_t kGuardBytes = 64 << 10;  // the largest page size of aarch64
constexpr size_t kMostSpares = 64;
constexpr size_t kMostSpareBytes = 512 << 20;
constexpr size_t kMostKeptApart = 1024;

size_t mappingCount = 0;

}  // namespace

// Freed and closed, the oldest first. Never destroyed, since programs call ACL from their own destructors.
struct Pages::Spares : std::vector<Range> {
    static Spares& All() {
        static Spares* const all = new Spares;
        return *all;
    }

    iterator Unmap(iterator spare) {
        munmap(spare->mapping, spare->mappedBytes);
        --mappingCount;
        bytes -= spare->bytes;
        return erase(spare);
    }

    // The system then has these pages at hand. On a virtual machine, others can cost many times as much.
    void UnmapLarge(size_t wanted) {
        const size_t before = bytes;
        for (auto spare = begin(); spare != end() && before - bytes < wanted;)
            spare = spare->bytes >= runtime::kHugePageBytes ? Unmap(spare) : std::next(spare);
    }

    size_t bytes = 0;
};

Pages::Pages(size_t bytes) {
    static const size_t pageBytes = sysconf(_SC_PAGESIZE);
    bytes = (bytes + pageBytes - 1) / pageBytes * pageBytes;
    Spares& spares = Spares::All();
    const auto spare = std::find_if(spares.rbegin(), spares.rend(), [&](auto& each) { return each.bytes == bytes; });
    if (spare != spares.rend()) {
        range_ = *spare;
        new_ = false;
        spares.erase(std::next(spare).base());
        spares.bytes -= bytes;
        return;
    }
    const bool large = bytes >= runtime::kHugePageBytes;
    if (large) spares.UnmapLarge(bytes);
    // Opening and closing cost by the page, so large memory ends where a huge one does.
    const size_t alignment = large ? runtime::kHugePageBytes : pageBytes;
    const size_t mappedBytes = bytes + 2 * kGuardBytes + alignment - pageBytes;
    void* mapping = mmap(nullptr, mappedBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    uint8_t* const last = static_cast<uint8_t*>(mapping) + mappedBytes - kGuardBytes;
    range_ = {last - reinterpret_cast<uintptr_t>(last) % alignment, bytes, mapping, mappedBytes};
    runtime::PreferHugePages(Begin(), bytes);
    // Any advice keeps the system from joining closed pages to their guards, and parting them again to open them. That
    // is most of what either costs, but a process may have only so many parts.
    if (++mappingCount <= kMostKeptApart) madvise(Begin(), bytes, MADV_RANDOM);
}

Pages::~Pages() {
    Close();
    Spares& spares = Spares::All();
    spares.push_back(range_);
    spares.bytes += range_.bytes;
    while (spares.size() > kMostSpares || spares.bytes > kMostSpareBytes) spares.Unmap(spares.begin());
}

void Pages::Open() {
    if (!open_ && mprotect(Begin(), Bytes(), PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
    open_ = true;
}

void Pages::Close() {
    if (open_) mprotect(Begin(), Bytes(), PROT_NONE);
    open_ = false;
}

}  // namespace opkiln::acl
