#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace opkiln {

// Stands where CANN returns a std::unique_ptr<uint8_t[]>, and converts to one. This keeps <memory>, which is slow
// to compile, out of the headers that every operator includes.
class OwnedBytes {
public:
    OwnedBytes() = default;
    // Zeros for a header and `count` items; null if there is no room.
    OwnedBytes(size_t headerBytes, size_t count, size_t itemBytes);
    OwnedBytes(OwnedBytes&& other) noexcept : bytes_(other.release()) {}
    OwnedBytes& operator=(OwnedBytes&& other) noexcept {
        uint8_t* taken = other.release();
        delete[] bytes_;
        bytes_ = taken;
        return *this;
    }
    ~OwnedBytes() { delete[] bytes_; }

    uint8_t* get() const { return bytes_; }
    uint8_t* release() {
        uint8_t* bytes = bytes_;
        bytes_ = nullptr;
        return bytes;
    }
    explicit operator bool() const { return bytes_ != nullptr; }
    bool operator==(std::nullptr_t) const { return bytes_ == nullptr; }
    bool operator!=(std::nullptr_t) const { return bytes_ != nullptr; }

    template <typename Pointer,
              typename = typename std::enable_if<std::is_same<typename Pointer::pointer, uint8_t*>::value>::type>
    operator Pointer() && {
        return Pointer(release());
    }

private:
    uint8_t* bytes_ = nullptr;
};

}  // namespace opkiln
