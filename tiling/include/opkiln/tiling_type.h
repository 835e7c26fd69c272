#pragma once

#include <typeinfo>

namespace opkiln {
// The result is never freed.
const char* Demangle(const char* mangledName);
}  // namespace opkiln

// Marks T as tiling data. opkiln.layouts finds this template in a library's debug information and reads T's fields
// from there. It is global because debug indexes qualify names differently from one compiler to the next.
template <typename T>
struct OpkilnTilingType {
    T* value;

    const char* Name() const {
        static const char* const name = opkiln::Demangle(typeid(T).name());
        return name;
    }
};

namespace opkiln {

template <typename T>
const char* TilingTypeName() {
    // `used` keeps the marker in the debug information of an optimised build.
    __attribute__((used)) static const OpkilnTilingType<T> marker = {nullptr};
    return marker.Name();
}

}  // namespace opkiln
