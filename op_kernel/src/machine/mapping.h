#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <new>

namespace opkiln::sim {

// Zeroed memory that costs nothing until it is touched, between two pages that fault.
class Mapping {
public:
    explicit Mapping(size_t bytes) : bytes_(bytes) {
        void* whole =
            mmap(nullptr, bytes + 2 * kGuardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        data_ = static_cast<uint8_t*>(whole) + kGuardBytes;
        if (whole == MAP_FAILED || mprotect(data_, bytes, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
    }
    ~Mapping() { munmap(data_ - kGuardBytes, bytes_ + 2 * kGuardBytes); }
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;

    uint8_t* Data() const { return data_; }
    size_t Bytes() const { return bytes_; }

private:
    static constexpr size_t kGuardBytes = 64 << 10;  // the largest page size of aarch64

    uint8_t* data_;
    size_t bytes_;
};

}  // namespace opkiln::sim
