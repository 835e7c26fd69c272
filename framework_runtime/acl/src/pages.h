// The pages of an allocation.
#pragma once

#include <cstddef>
#include <cstdint>

namespace opkiln::acl {

// They lie between pages that always fault, and fault themselves until they are opened. They may hold what an earlier
// allocation left, since using freed pages again is many times cheaper than touching new ones.
class Pages {
public:
    // Of at least so many bytes. Throws std::bad_alloc, as Open does.
    explicit Pages(size_t bytes);
    ~Pages();
    Pages(const Pages&) = delete;

    void Open();
    void Close();

    bool IsOpen() const { return open_; }
    bool AreNew() const { return new_; }  // and so held zeros
    uint8_t* Begin() const { return range_.end - range_.bytes; }
    uint8_t* End() const { return range_.end; }
    size_t Bytes() const { return range_.bytes; }

private:
    struct Range {
        uint8_t* end;
        size_t bytes;
        void* mapping;
        size_t mappedBytes;
    };
    struct Spares;

    Range range_;
    bool new_ = true;
    bool open_ = false;
};

}  // namespace opkiln::acl
