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

}  // namespace

// Freed and closed, the oldest first. Never destroyed, since programs call ACL from their own destructors.
struct Pages::Spares : std::vector<Range> {
    static Spares& All() {
        static Spares* const all = new Spares;
        return *all;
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
    // Opening and closing cost by the page, so large memory ends where a huge one does.
    const size_t alignment = bytes < runtime::kHugePageBytes ? pageBytes : runtime::kHugePageBytes;
    const size_t mappedBytes = bytes + 2 * kGuardBytes + alignment - pageBytes;
    void* mapping = mmap(nullptr, mappedBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    uint8_t* const last = static_cast<uint8_t*>(mapping) + mappedBytes - kGuardBytes;
    range_ = {last - reinterpret_cast<uintptr_t>(last) % alignment, bytes, mapping, mappedBytes};
    runtime::PreferHugePages(Begin(), bytes);
}

Pages::~Pages() {
    Close();
    Spares& spares = Spares::All();
    spares.push_back(range_);
    spares.bytes += range_.bytes;
    while (spares.size() > kMostSpares || spares.bytes > kMostSpareBytes) {
        munmap(spares.front().mapping, spares.front().mappedBytes);
        spares.bytes -= spares.front().bytes;
        spares.erase(spares.begin());
    }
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
