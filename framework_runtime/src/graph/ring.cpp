#include "ring.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "../huge_pages.h"
#include "opkiln/runtime/failure.h"

namespace opkiln::runtime {
namespace {

constexpr size_t kBlockAlignment = 64;
constexpr size_t kShortestLap = 1 << 20;

[[noreturn]] void RefuseMemory(const char* what, size_t bytes) {
    throw Failure(Failure::Kind::kResources,
                  std::string("cannot allocate ") + what + " of " + std::to_string(bytes) + " bytes");
}

}  // namespace

Ring::Ring(size_t bytes) : bytes_(bytes), gaps_{{bytes, 0}} {
    void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED) RefuseMemory("a ring", bytes);
    data_ = static_cast<char*>(data);
    // A light load stays short of them, and does not wait for one to be cleared.
    if (bytes > kHugePageBytes) PreferHugePages(data_ + kHugePageBytes, bytes - kHugePageBytes);
}

Ring::~Ring() { munmap(data_, bytes_); }

std::shared_ptr<void> Ring::Take(size_t bytes) {
    if (bytes > bytes_) return nullptr;
    bytes = (std::max<size_t>(bytes, 1) + kBlockAlignment - 1) / kBlockAlignment * kBlockAlignment;
    std::unique_lock<std::mutex> lock(mutex_);
    // Turning back early keeps a light load within few pages.
    if (cursor_ > 2 * used_ + kShortestLap) cursor_ = 0;
    auto gap = gaps_.upper_bound(cursor_);
    for (size_t tried = 0; tried < gaps_.size(); ++tried, ++gap) {
        if (gap == gaps_.end()) gap = gaps_.begin();
        const size_t begin = gap->second;
        if (gap->first - begin < bytes) continue;
        cursor_ = gap->second = begin + bytes;
        used_ += bytes;
        if (gap->first == cursor_) gaps_.erase(gap);
        lock.unlock();
        return {data_ + begin, [ring = shared_from_this(), begin, bytes](void*) { ring->Give(begin, bytes); }};
    }
    return nullptr;
}

void Ring::Give(size_t begin, size_t bytes) {
    const std::lock_guard<std::mutex> lock(mutex_);
    used_ -= bytes;
    const size_t end = begin + bytes;
    if (const auto below = gaps_.find(begin); below != gaps_.end()) {
        begin = below->second;
        gaps_.erase(below);
    }
    const auto above = gaps_.upper_bound(end);
    if (above != gaps_.end() && above->second == end) {
        above->second = begin;
    } else {
        gaps_.emplace_hint(above, end, begin);
    }
}

std::shared_ptr<void> AllocateBlock(size_t bytes) {
    void* data = nullptr;
    if (posix_memalign(&data, kBlockAlignment, std::max<size_t>(bytes, 1)) != 0) RefuseMemory("a block", bytes);
    PreferHugePages(data, bytes);
    return {data, std::free};
}

}  // namespace opkiln::runtime
