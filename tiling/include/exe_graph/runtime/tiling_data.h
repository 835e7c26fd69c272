#pragma once

#include <cstddef>
#include <cstdint>

#include "graph/ge_error_codes.h"
#include "opkiln/owned_bytes.h"

namespace gert {

// The bytes that tiling hands to the kernel, in memory that the caller owns.
class TilingData {
public:
    TilingData(void* data, size_t capacity) : data_(static_cast<uint8_t*>(data)), capacity_(capacity) {}

    // An empty TilingData followed by its `capacity` bytes.
    static opkiln::OwnedBytes CreateCap(size_t capacity);

    size_t GetCapacity() const { return capacity_; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    const void* GetData() const { return data_; }
    void* GetData() {
        cleanBytes_ = capacity_;  // the operator may write anywhere from now on
        return data_;
    }

    // Grows the data and returns the new bytes, or null if they do not fit.
    void* Expand(size_t bytes);
    template <typename T>
    ge::graphStatus Append(const T& value) {
        return AppendBytes(&value, sizeof(T), 1);
    }
    template <typename T>
    ge::graphStatus Append(const T* values, size_t count) {
        return AppendBytes(values, sizeof(T), count);
    }

    // The rest is not part of CANN's class.

    // Makes the data one object, zeroed at first. Null, with a message, if it does not fit.
    void* Hold(const char* typeName, size_t bytes);
    // Notes that an object was copied to `destination`, which may lie outside the data.
    void NoteSaved(const void* destination, const char* typeName, size_t bytes);
    const char* TypeName() const { return typeName_; }
    // The extent of what was held, saved or appended.
    size_t DeclaredBytes() const { return declaredBytes_; }

private:
    ge::graphStatus AppendBytes(const void* values, size_t itemBytes, size_t count);
    void Declare(size_t end);

    uint8_t* data_;
    size_t capacity_;
    size_t size_ = 0;
    size_t cleanBytes_ = 0;  // beyond this lies whatever the caller's memory held
    size_t declaredBytes_ = 0;
    const char* typeName_ = nullptr;
};

}  // namespace gert
