// Tiling data declared with macros. Each class holds just its fields, laid out as CANN serialises them: a field is
// aligned to its own size, and a class to 8 bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "graph/ascend_string.h"
#include "opkiln/inherited_names.h"
#include "opkiln/tiling_type.h"
#include "securec.h"

namespace opkiln {

// Fails the running call if `capacity` is too small.
void SaveTilingData(void* destination, size_t capacity, const void* source, size_t bytes, const char* typeName);

// CANN's classes are handles to a buffer: a constructor or SetDataPtr chooses it, and `a = b` makes `a` share that
// of `b`. Here an object holds its fields, and these copy each change to the other place while both exist.
void MirrorTilingData(const void* object, size_t bytes, void* destination, const char* typeName);
void OpenTilingData(void* object, size_t bytes, void* buffer);  // which may be null
void AssignTilingData(void* object, size_t bytes, const void* source);
void NoteTilingChange(const void* part);  // the object, or one nested in it
void ForgetTilingData(const void* object, size_t bytes);

// Registers a class for `key`, which is an operator type, or that and `_<tiling key>`.
class TilingClass {
public:
    TilingClass(const char* key, const char* (*typeName)(), size_t bytes);
    // The class for this tiling key, else the operator's default class, else null.
    static const TilingClass* Find(const char* opType, uint64_t tilingKey);

    const char* TypeName() const { return typeName_(); }
    size_t Bytes() const { return bytes_; }

private:
    const char* key_;
    const char* (*typeName_)();
    size_t bytes_;
    const TilingClass* next_;
};

template <typename T>
constexpr size_t TilingBytes() {
    return std::is_empty<T>::value ? 0 : sizeof(T);
}

}  // namespace opkiln

namespace optiling {}

#define BEGIN_TILING_DATA_DEF(Class)                                                                            \
    class alignas(8) Class {                                                                                    \
    public:                                                                                                     \
        Class() { std::memset(static_cast<void*>(this), 0, ::opkiln::TilingBytes<Class>()); }                   \
        explicit Class(void* buffer) : Class() {                                                                \
            ::opkiln::OpenTilingData(this, ::opkiln::TilingBytes<Class>(), buffer);                             \
        }                                                                                                       \
        Class(const Class&) = default;                                                                          \
        Class& operator=(const Class& other) {                                                                  \
            ::opkiln::AssignTilingData(this, ::opkiln::TilingBytes<Class>(), &other);                           \
            return *this;                                                                                       \
        }                                                                                                       \
        ~Class() { ::opkiln::ForgetTilingData(this, sizeof(Class)); }                                           \
        size_t GetDataSize() const {                                                                            \
            ::opkiln::NoteTilingChange(this);                                                                   \
            return ::opkiln::TilingBytes<Class>();                                                              \
        }                                                                                                       \
        void SetDataPtr(void* buffer) const {                                                                   \
            ::opkiln::MirrorTilingData(this, ::opkiln::TilingBytes<Class>(), buffer,                            \
                                       ::opkiln::TilingTypeName<Class>());                                      \
        }                                                                                                       \
        void SaveToBuffer(void* buffer, size_t capacity) const {                                                \
            ::opkiln::SaveTilingData(buffer, capacity, this, GetDataSize(), ::opkiln::TilingTypeName<Class>()); \
        }

#define TILING_DATA_FIELD_DEF(Type, name)       \
    void set_##name(Type opkilnValue) {         \
        name##_ = opkilnValue;                  \
        ::opkiln::NoteTilingChange(this);       \
    }                                           \
    Type get_##name() const { return name##_; } \
    Type name##_;

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)          \
    void set_##name(const Type* opkilnValues) {               \
        std::memmove(name##_, opkilnValues, sizeof(name##_)); \
        ::opkiln::NoteTilingChange(this);                     \
    }                                                         \
    Type* get_##name() { return name##_; }                    \
    const Type* get_##name() const { return name##_; }        \
    Type name##_[count];

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) Type name;

#define END_TILING_DATA_DEF \
    }                       \
    ;

// opkiln.layouts reads the key from the name of the marker's member.
#define REGISTER_TILING_DATA_CLASS(key, Class)                                                          \
    struct OpkilnTilingClass_##key##Class {                                                             \
        ::OpkilnTilingType<Class> for_##key;                                                            \
    };                                                                                                  \
    __attribute__((used)) static const OpkilnTilingClass_##key##Class opkilnMarker_##key##Class = {};   \
    static const ::opkiln::TilingClass opkilnClass_##key##Class(#key, &::opkiln::TilingTypeName<Class>, \
                                                                ::opkiln::TilingBytes<Class>());
