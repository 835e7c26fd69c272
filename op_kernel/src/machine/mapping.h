#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <new>

namespace opkiln::sim {

// Zeroed memory that costs nothing until it is touched, between two pages that fault.
class Mapping {
public:
    // With an `alignment`, both that and the size are multiples of kGuardBytes.
    explicit Mapping(size_t bytes, size_t alignment = 0) : bytes_(bytes) {
        void* whole = mmap(nullptr, bytes + 2 * kGuardBytes + alignment, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (whole == MAP_FAILED) throw std::bad_alloc();
        data_ = static_cast<uint8_t*>(whole) + kGuardBytes;
        if (alignment != 0) {
            const size_t skipped = -reinterpret_cast<size_t>(data_) % alignment;
            data_ += skipped;
            munmap(whole, skipped);
            munmap(data_ + bytes + kGuardBytes, alignment - skipped);
        }
        if (mprotect(data_, bytes, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
    }
    ~Mapping() { munmap(data_ - kGuardBytes, bytes_ + 2 * kGuardBytes); }
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;

    uint8_t* Data() const { return data_; }
    size_t Bytes() const { return bytes_; }

    static constexpr size_t kGuardBytes = 64 << 10;  // the largest page size of aarch64

private:
    uint8_t* data_;
    size_t bytes_;
};

}  // namespace opkiln::sim
